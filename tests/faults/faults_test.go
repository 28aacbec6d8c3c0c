//go:build stores

package faults_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"tarn/internal/postgres"
	"tarn/tests/harness"
)

const (
	faultsPerWorkload = 25
	faultPause        = 20 * time.Millisecond
)

var faultCount = flag.Int("faults", len(faults), "how many faults to inject; the default is one of each kind")

// fault strikes a replica, or what both share, and returns once its cause is gone.
type fault struct {
	name   string
	inject func(*cluster, *replica)
}

var faults = []fault{
	{"a replica is killed", func(c *cluster, r *replica) {
		_ = r.Stop(syscall.SIGKILL) // which reports that
		c.start(r)
	}},
	{"a replica is killed at a commit", func(c *cluster, r *replica) {
		c.cutCommit(r, harness.CommitFault{Delivered: true, Then: func() { _ = r.Stop(syscall.SIGKILL) }})
		c.start(r)
	}},
	{"a replica freezes", func(c *cluster, r *replica) {
		must(c.t, syscall.Kill(r.PID(), syscall.SIGSTOP))
		c.wait()
		must(c.t, syscall.Kill(r.PID(), syscall.SIGCONT))
	}},
	{"a worker is killed, and its successors", func(c *cluster, r *replica) {
		for range 3 {
			var worker int
			harness.Eventually(c.t, "there is a worker", func() bool { worker = r.Child("worker"); return worker != 0 })
			_ = syscall.Kill(worker, syscall.SIGKILL) // the last one may only just have gone
			time.Sleep(time.Duration(c.rng.IntN(100)) * time.Millisecond)
		}
	}},
	{"Postgres restarts", func(c *cluster, _ *replica) { c.restartDatabase(syscall.SIGINT) }},
	{"Postgres restarts immediately", func(c *cluster, _ *replica) { c.restartDatabase(syscall.SIGQUIT) }},
	{"Postgres is killed", func(c *cluster, _ *replica) { c.restartDatabase(syscall.SIGKILL) }},
	{"a replica is cut off from Postgres", func(c *cluster, r *replica) {
		r.link.SetDown(true)
		c.wait()
		r.link.SetDown(false)
	}},
	{"a COMMIT is lost", func(c *cluster, r *replica) { c.cutCommit(r, harness.CommitFault{}) }},
	{"the reply to a COMMIT is lost, and the link", func(c *cluster, r *replica) {
		c.cutCommit(r, harness.CommitFault{Delivered: true, Then: func() { r.link.SetDown(true) }})
		if c.wait(); c.rng.IntN(6) == 0 { // for longer than the replica tries to learn the outcome
			time.Sleep(postgres.Timeout)
		}
		r.link.SetDown(false)
	}},
	{"a replica's disk is full", func(c *cluster, r *replica) { c.runOutOf(r.disk) }},
	{"the disk of local tables is full", func(c *cluster, _ *replica) { c.runOutOf(c.lake) }},
	{"the disk of Postgres is full", func(c *cluster, _ *replica) {
		c.runOutOf(c.databaseDisk)
		c.awaitDatabase(time.Time{})
	}},
	{"the store is slow", func(c *cluster, _ *replica) { c.store.strike(storeFault{count: 8, mishap: answerLate}) }},
	{"the store fails", func(c *cluster, _ *replica) {
		c.store.strike(storeFault{count: 2, method: oneOf(c.rng, http.MethodPut, ""), lasting: true, mishap: answerWithError})
	}},
	{"the store's reply to a write is lost", func(c *cluster, _ *replica) {
		c.store.strike(storeFault{count: 3, method: http.MethodPut, lasting: c.rng.IntN(4) == 0, mishap: loseReply})
	}},
	{"the store's reply to a read breaks off", func(c *cluster, _ *replica) {
		c.store.strike(storeFault{count: 4, method: http.MethodGet, mishap: cutReplyShort})
	}},
}

func (c *cluster) wait() { time.Sleep(time.Duration(50+c.rng.IntN(200)) * time.Millisecond) }

func (c *cluster) cutCommit(r *replica, fault harness.CommitFault) {
	cut, then := make(chan struct{}, 1), fault.Then
	fault.Any, fault.Then = c.rng.IntN(2) == 0, func() {
		if then != nil {
			then()
		}
		cut <- struct{}{}
	}
	r.link.FailNextCommit(fault)
	harness.Eventually(c.t, "the replica commits", func() bool { return len(cut) > 0 })
}

// restartDatabase ends Postgres, which its supervisor starts again.
func (c *cluster) restartDatabase(signal syscall.Signal) {
	var pid int
	content, err := os.ReadFile(filepath.Join(c.databaseDisk.dir, "postgres", "data", "postmaster.pid"))
	must(c.t, err)
	_, err = fmt.Sscan(string(content), &pid)
	must(c.t, err)
	ended := time.Now()
	must(c.t, syscall.Kill(pid, signal))
	c.awaitDatabase(ended)
}

func (c *cluster) awaitDatabase(startedAfter time.Time) {
	harness.Eventually(c.t, "Postgres is back", func() (back bool) {
		return c.tryQuery(`SELECT pg_postmaster_start_time() > $1`, []any{startedAfter}, &back) == nil && back
	})
}

// runOutOf keeps a disk full until a request has failed.
func (c *cluster) runOutOf(d disk) {
	before, names := c.answers.disturbed(), c.rng.IntN(3) == 0
	harness.Eventually(c.t, "the disk runs out", func() bool {
		d.fill(names) // again, since files come and go
		return c.answers.disturbed() > before || c.t.Failed()
	})
	c.wait()
	d.free()
}

func TestFaults(t *testing.T) {
	c := newCluster(t, "--audit-interval", "2s", "--upkeep-interval", "2s")
	w := c.newWorkload(faultPause)
	tally := make([]struct {
		injected, disturbed int
		took                time.Duration
	}, len(faults))
	var order []int
	for n := 1; n <= *faultCount; n++ {
		if len(order) == 0 {
			order = c.rng.Perm(len(faults))
		}
		fault, count, before, began := faults[order[0]], &tally[order[0]], c.answers.disturbed(), time.Now()
		if err := w.round(func() { c.wait(); fault.inject(c, oneOf(c.rng, c.replicas[:]...)) }); err != nil || t.Failed() {
			t.Fatalf("after fault %d of seed %d (%s):\n%v", n, *seed, fault.name, err)
		}
		count.injected++
		count.disturbed += c.answers.disturbed() - before
		count.took += time.Since(began)
		if order = order[1:]; n%faultsPerWorkload == 0 {
			w = w.next()
		}
	}
	w.stopUpkeep()
	for i, count := range tally {
		t.Logf("%3d times in %5.1f s, failing %4d requests: %s", count.injected, count.took.Seconds(), count.disturbed, faults[i].name)
	}
	_, byClass := c.answers.soFar()
	t.Log("answers:", byClass)
	c.expectNothingLeftOver()
	expectChecksToFail(w)
}

func (c *cluster) expectNothingLeftOver() {
	ended := time.Now()
	harness.Eventually(c.t, "all background work has ended", func() (done bool) {
		c.query(`SELECT NOT EXISTS (SELECT FROM river_job WHERE state = 'running' AND attempted_at < $1)`, []any{ended}, &done)
		return done
	})
	for _, r := range c.replicas {
		harness.Eventually(c.t, "the scratch folder is empty", func() bool {
			left, err := os.ReadDir(filepath.Join(r.DataDir, "scratch", "work"))
			return err == nil && len(left) == 0
		})
	}
}
