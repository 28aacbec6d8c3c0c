package explorer

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/pipeline"
	"tarn/pipeline/job"
)

const historySize = 15

var taskIcons = map[string]string{"sql_task": "file", "notebook_task": "catalog", "pipeline_task": "pipeline", "condition_task": "function", "run_job_task": "job"}

type attemptRow struct {
	*job.Attempt
	Status               state
	Took, Error, Address string
}

func parseID(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64) // nonsense names nothing
	return id
}

func runAddress(run *job.Run) string {
	return withQuery(address(catalog.Job, catalog.Name{fmt.Sprint(run.Job)}), "run", fmt.Sprint(run.ID))
}

// runPage leads from a run's id alone to its job's page.
func runPage(v *visit) (response, error) {
	run, err := v.jobs.Run(v.ctx, v.Call, parseID(v.segment("id")))
	if err != nil {
		return nil, err
	}
	return redirect{to: runAddress(run)}, nil
}

func runsTab(v *visit, o *object) (partial, error) {
	found, err := v.jobs.Get(v.ctx, v.Call, parseID(o.Name))
	if err != nil {
		return partial{}, err
	}
	runs, err := v.jobs.Runs(v.ctx, v.Call, job.RunFilter{Job: found.ID, Offset: v.offset(), Limit: historySize + 1})
	var shown *job.Run
	if v.field("run") != "" && err == nil {
		if shown, err = v.jobs.Run(v.ctx, v.Call, parseID(v.field("run"))); err == nil && shown.Job != found.ID {
			_, err = noPage(v)
		}
	} else if len(runs) > 0 {
		shown = runs[0]
	}
	if err != nil {
		return partial{}, err
	}
	view := &runView{object: o, Heading: "No runs yet", Actions: map[string]string{"start": "Run now"}, Next: v.nextPage(len(runs) > historySize, historySize)}
	view.About = [][2]string{{"Runs as", found.RunAsName}, {"Owner", found.OwnerName}, {"Schedule", found.Settings.When()}, {"Id", o.Name}}
	for _, run := range runs[:min(len(runs), historySize)] {
		view.History = append(view.History, pastRun{
			v.here("run", fmt.Sprint(run.ID)), cmp.Or(run.Rounds[0].By, "schedule"), took(run.Current().Start, run.Current().End), statusOf(run.Current().Status), run.Triggered, run.ID == shown.ID,
		})
	}
	if shown == nil {
		view.Graph = drawSteps("Tasks", taskSteps(found.Settings, nil))
	} else {
		err = view.showRun(v, shown)
	}
	if !o.mayRun() {
		view.Actions = nil
	}
	return partial{"run", view}, err
}

func (r *runView) showRun(v *visit, run *job.Run) error {
	round := run.Current()
	r.ID, r.Heading, r.State, r.Started, r.Took = fmt.Sprint(run.ID), fmt.Sprint("Run ", run.ID), statusOf(round.Status), run.Triggered, took(round.Start, round.End)
	if r.Message = round.Message; len(run.Rounds) > 1 {
		r.Heading += ", after " + count(len(run.Rounds)-1, "repair")
	}
	if v.reloadWhile(!round.Ended()); !round.Ended() {
		r.Actions["stop"] = "Cancel"
	} else if round.Result != job.Success {
		r.Actions["repair"] = "Repair"
	}
	r.Parameters = map[string]string{}
	for name, value := range run.Parameters() {
		r.Parameters[name] = value.Text
	}
	var rows []attemptRow
	for _, attempt := range run.Attempts[max(0, len(run.Attempts)-maxDrawnEdges):] {
		row := attemptRow{attempt, statusOf(attempt.Status), took(attempt.Start, attempt.End), attempt.Message, startedBy(run.Settings.Task(attempt.Key), attempt)}
		if attempt.Result == job.Failed {
			output, err := v.jobs.Output(v.ctx, v.Call, attempt)
			if err != nil {
				return err
			}
			row.Error = cmp.Or(output.Error, strings.TrimSpace(attempt.Message+" "+output.Withheld))
		}
		rows = append(rows, row)
	}
	r.Graph, r.Details = drawSteps("Tasks of "+r.Heading, taskSteps(run.Settings, run.Latest())), partial{"attempts", rows}
	return nil
}

// startedBy is the page of the update or the run that an attempt has started, if any.
func startedBy(task *job.Task, attempt *job.Attempt) string {
	switch {
	case attempt.ChildRun != 0:
		return link(fmt.Sprint("/runs/", attempt.ChildRun))
	case task != nil && task.Pipeline != nil:
		return withQuery(address(catalog.Pipeline, catalog.Name{task.Pipeline.ID}), "update", attempt.Update)
	}
	return ""
}

func taskSteps(settings *job.Settings, latest map[string]*job.Attempt) (steps []*step) {
	for _, task := range settings.Tasks {
		s := &step{ID: task.Key, Icon: taskIcons[task.Type()], Title: task.Key, Subtitle: strings.Replace(sentence(task.Type()), "Sql", "SQL", 1)}
		for _, dependency := range task.DependsOn {
			s.After = append(s.After, dependency.Key)
		}
		if attempt := latest[task.Key]; attempt != nil {
			s.State, s.Address = statusOf(attempt.Status), cmp.Or(startedBy(&task, attempt), fmt.Sprint("#attempt-", attempt.ID))
			s.Facts = []fact{{Label: s.State.Label, Tone: s.State.Tone}}
			if attempt.State != job.Skipped {
				s.Facts[0].Value = cmp.Or(attempt.Outcome, took(attempt.Start, attempt.End))
			}
			if attempt.Number > 0 {
				s.Subtitle += fmt.Sprint(", attempt ", attempt.Number+1)
			}
		}
		steps = append(steps, s)
	}
	return steps
}

// actOnWorkflow starts, stops or repairs.
func actOnWorkflow(v *visit) (redirect, error) {
	kind, name, err := v.securable()
	if err != nil {
		return redirect{}, err
	}
	next, id := redirect{to: address(kind, name)}, v.field("id")
	switch slug(kind) + " " + v.field("action") {
	case "job start":
		_, err = v.jobs.RunNow(v.Call, parseID(name.Last()), job.RunRequest{})
	case "job stop":
		next.to, err = withQuery(next.to, "run", id), v.jobs.Cancel(v.ctx, v.Call, parseID(id))
	case "job repair":
		next.to = withQuery(next.to, "run", id)
		_, err = v.jobs.Repair(v.ctx, v.Call, parseID(id), job.RepairRequest{Dependents: true})
	case "pipeline start":
		_, err = v.pipelines.StartUpdate(v.Call, name.Last(), pipeline.UpdateRequest{Cause: "USER_ACTION"})
	case "pipeline stop":
		err = v.pipelines.StopUpdate(v.Call, name.Last(), id)
	default:
		err = errs.BadValuef("There is no such action.")
	}
	return next, err
}
