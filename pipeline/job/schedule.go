package job

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline/quartz"
)

const (
	scheduleQueue = "job_schedules"
	paused        = "PAUSED"
	maxInterval   = 10_000
)

// Schedule starts runs at the times of a Quartz expression.
type Schedule struct {
	Expression  string `json:"quartz_cron_expression"`
	TimeZone    string `json:"timezone_id"`
	PauseStatus string `json:"pause_status"`
}

// Trigger starts runs at an interval, which counts from the job's creation.
type Trigger struct {
	Periodic struct {
		Interval int    `json:"interval"`
		Unit     string `json:"unit"`
	} `json:"periodic"`
	PauseStatus string `json:"pause_status"`

	FileArrival json.RawMessage `json:"file_arrival"`
	TableUpdate json.RawMessage `json:"table_update"`
}

var units = map[string]time.Duration{"MINUTES": time.Minute, "HOURS": time.Hour, "DAYS": 24 * time.Hour, "WEEKS": 7 * 24 * time.Hour}

func (s *Settings) checkSchedule() error {
	var status string
	switch t := s.Trigger; {
	case t != nil && s.Schedule != nil:
		return errs.BadValuef("A job has a schedule or a trigger, not both.")
	case s.Schedule != nil:
		if _, err := quartz.Parse(s.Schedule.Expression, s.Schedule.TimeZone); err != nil {
			return err
		}
		status = s.Schedule.PauseStatus
	case t == nil:
	case t.FileArrival != nil || t.TableUpdate != nil:
		return errs.Unsupportedf("A trigger on file_arrival or table_update")
	case units[t.Periodic.Unit] == 0 || t.Periodic.Interval < 1 || t.Periodic.Interval > maxInterval:
		return errs.BadValuef("A periodic trigger needs an interval from 1 to %d, and the unit MINUTES, HOURS, DAYS or WEEKS.", maxInterval)
	default:
		status = t.PauseStatus
	}
	if status != "" && status != paused && status != "UNPAUSED" {
		return errs.BadValuef("pause_status must be PAUSED or UNPAUSED, not %.50q.", status)
	}
	return nil
}

// NextRun is when the job is next due after a time. It is zero if it never is.
func (j Job) NextRun(after time.Time) time.Time {
	if s := j.Settings.Schedule; s != nil && s.PauseStatus != paused {
		if schedule, err := quartz.Parse(s.Expression, s.TimeZone); err == nil {
			return schedule.Next(after)
		}
	}
	if t := j.Settings.Trigger; t != nil && t.PauseStatus != paused {
		interval := time.Duration(t.Periodic.Interval) * units[t.Periodic.Unit]
		return j.Created.At.Add(after.Sub(j.Created.At).Truncate(interval) + interval)
	}
	return time.Time{}
}

// plan makes due the job's next scheduled time.
func (s Service) plan(ctx context.Context, tx pgx.Tx, job int64, due time.Time) error {
	args, _ := json.Marshal(due.UnixMilli()) // a number always encodes
	return s.m.ScheduleWork(ctx, tx, metastore.Work{Queue: scheduleQueue, Key: strconv.FormatInt(job, 10), Args: args}, due)
}

// fire starts a scheduled run and plans the next, in one transaction. Of the times that pass while no replica is up, the first fires late.
func (s Service) fire(ctx context.Context, work metastore.Work) error {
	job, err := jobOf(s.m.StoredWorkflow(ctx, catalog.Job, work.Key))
	if err != nil {
		return errs.Ignore(err, errs.NotFound)
	}
	var millis int64
	if err := json.Unmarshal(work.Args, &millis); err != nil {
		return err
	}
	return s.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		// An edit of the schedule may hold the job's lock and wait for this work. It wins.
		if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '500ms'`); err != nil {
			return err
		}
		runs, err := s.lock(ctx, tx, job.ID)
		if err != nil {
			return err
		}
		if _, err := runs.start(job, &Run{Trigger: bySchedule, Triggered: time.UnixMilli(millis)}, RunRequest{}, ""); err != nil {
			return err
		}
		return s.plan(ctx, tx, job.ID, job.NextRun(time.UnixMilli(max(millis, time.Now().UnixMilli()))))
	})
}

// When describes the schedule for people. It is empty if there is none.
func (s *Settings) When() string {
	var text, status string
	if s.Schedule != nil {
		text, status = s.Schedule.Expression+" in "+s.Schedule.TimeZone, s.Schedule.PauseStatus
	} else if s.Trigger != nil {
		text, status = fmt.Sprintf("every %d %s", s.Trigger.Periodic.Interval, strings.ToLower(s.Trigger.Periodic.Unit)), s.Trigger.PauseStatus
	}
	if status == paused {
		text += ", paused"
	}
	return text
}
