package job

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func randomSettings(random *rand.Rand, runIfs []string) *Settings {
	settings := new(Settings)
	for i := range 1 + random.IntN(8) {
		task := Task{Key: fmt.Sprint("t", i), MaxRetries: random.IntN(3), RunIf: runIfs[random.IntN(len(runIfs))]}
		for j := range i {
			if random.IntN(3) == 0 {
				task.DependsOn = append(task.DependsOn, Dependency{Key: fmt.Sprint("t", j)})
			}
		}
		settings.Tasks = append(settings.Tasks, task)
	}
	random.Shuffle(len(settings.Tasks), func(i, j int) { settings.Tasks[i], settings.Tasks[j] = settings.Tasks[j], settings.Tasks[i] })
	return settings
}

// play works off a round in a random order, and counts each task's attempts.
func play(t *testing.T, random *rand.Rand, run *Run, broken map[string]bool) map[string]int {
	ran, now := map[string]int{}, time.Now()
	for run.begin(now); len(run.due) > 0; {
		i := random.IntN(len(run.due))
		attempt := run.due[i]
		run.due = slices.Delete(run.due, i, i+1)
		for _, dependency := range run.Settings.Task(attempt.Key).DependsOn {
			if !run.Latest()[dependency.Key].Ended() || run.Current().Ended() {
				t.Fatalf("%s runs before %s has ended, or after the run has", attempt.Key, dependency.Key)
			}
		}
		ran[attempt.Key]++
		attempt.State, attempt.Start = Running, now
		run.finish(attempt, map[bool]Result{false: Success, true: Failed}[broken[attempt.Key]], "", now)
	}
	if !run.Current().Ended() {
		t.Fatal("nothing is due, but the run has not ended")
	}
	return ran
}

func newRun(random *rand.Rand, runIfs ...string) (*Run, map[string]bool) {
	run, broken := &Run{ID: idStride, Settings: randomSettings(random, runIfs)}, map[string]bool{}
	for _, task := range run.Settings.Tasks {
		broken[task.Key] = random.IntN(4) == 0
	}
	run.addRound("", func(string) bool { return true })
	return run, broken
}

func TestTasksRunAsARecursiveModelSays(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 1))
	for range 2000 {
		run, broken := newRun(random, slices.Sorted(maps.Keys(gates))...)
		// The model's results are s for success, f for any failure, and x for excluded.
		var model func(key string) (result string, runs bool)
		model = func(key string) (string, bool) {
			task, before := run.Settings.Task(key), ""
			for _, dependency := range task.DependsOn {
				result, _ := model(dependency.Key)
				before += result
			}
			all, some := func(r string) bool { return strings.Trim(before, r) == "" }, func(r string) bool { return strings.Contains(before, r) }
			runs := before == "" || !all("x") && map[string]bool{
				"ALL_SUCCESS": all("s"), "AT_LEAST_ONE_SUCCESS": some("s"), "NONE_FAILED": !some("f"),
				"ALL_DONE": true, "AT_LEAST_ONE_FAILED": some("f"), "ALL_FAILED": all("f"),
			}[task.RunIf]
			switch {
			case runs && !broken[key]:
				return "s", true
			case runs || some("f") && task.RunIf != "ALL_FAILED":
				return "f", runs
			}
			return "x", false
		}
		ran := play(t, random, run, broken)
		for _, task := range run.Settings.Tasks {
			want := 0
			result, runs := model(task.Key)
			if runs {
				want = 1 + task.MaxRetries*map[bool]int{true: 1}[broken[task.Key]]
			}
			if ran[task.Key] != want || run.Latest()[task.Key].Result.IsFailure() != (result == "f") {
				t.Fatalf("%s ran %d times, not %d, in %+v with %v broken", task.Key, ran[task.Key], want, run.Settings.Tasks, broken)
			}
		}
	}
}

func TestARepairRunsExactlyWhatHasNotSucceeded(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 2))
	for range 1000 {
		run, broken := newRun(random, allSuccess)
		first := play(t, random, run, broken)
		failed := run.Current().Result == Failed
		if err := run.repair("", nil, true); (err == nil) != failed {
			t.Fatalf("the run ended as %s, and its repair gave %v", run.Current().Result, err)
		}
		if !failed {
			continue
		}
		second := play(t, random, run, nil)
		for _, task := range run.Settings.Tasks {
			if succeeded := first[task.Key] > 0 && !broken[task.Key]; succeeded == (second[task.Key] == 1) || run.Current().Result != Success {
				t.Fatalf("%s ran %d and then %d times, and the run ended as %s", task.Key, first[task.Key], second[task.Key], run.Current().Result)
			}
		}
	}
}
