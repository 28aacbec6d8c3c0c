package pipeline

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline/quartz"
)

// nextTime is zero if a schedule is never due. An interval counts from a fixed point, so asking again changes nothing.
func nextTime(schedule catalog.Schedule) (time.Time, error) {
	if every := time.Duration(schedule.Every) * unit(schedule.Unit); every > 0 {
		return time.Now().Truncate(every).Add(every), nil
	}
	if schedule.Cron == "" {
		return time.Time{}, nil
	}
	times, err := quartz.Parse(schedule.Cron, schedule.Zone)
	if err != nil {
		return time.Time{}, err
	}
	return times.Next(time.Now()), nil
}

// arm has a standalone table refreshed when its schedule is next due.
func (s *Service) arm(ctx context.Context, tx pgx.Tx, pipeline catalog.ID, schedule catalog.Schedule) error {
	due, err := nextTime(schedule)
	if err != nil {
		return err
	}
	return s.metastore.ScheduleWork(ctx, tx, metastore.Work{Queue: scheduleQueue, Key: string(pipeline)}, due)
}

// armLater is [Service.arm] once a statement has ended, with whichever schedule the table then has.
func (s *Service) armLater(ctx context.Context, tx pgx.Tx, pipeline catalog.ID) error {
	return s.metastore.ScheduleWork(ctx, tx, metastore.Work{Queue: scheduleQueue, Key: string(pipeline), Args: []byte(`"arm"`)}, time.Now().Add(time.Second))
}

// fire is the handler of [scheduleQueue]. A time that comes while the table is being refreshed is left out.
func (s *Service) fire(ctx context.Context, work metastore.Work) error {
	pipeline := catalog.ID(work.Key)
	var active *Update
	err := s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		active, err = activeUpdate(ctx, tx, pipeline)
		return err
	})
	if err != nil {
		return err
	}
	if active != nil && active.Standalone.Declares { // the table has yet to get its schedule
		return s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error { return s.armLater(ctx, tx, pipeline) })
	}
	table, err := s.metastore.StandaloneTable(pipeline)
	if err != nil || table == nil || table.Dataset.Schedule == (catalog.Schedule{}) {
		return err
	}
	if active == nil && work.Args == nil {
		if err := s.refreshOnSchedule(ctx, table); errs.Is(err, errs.Unavailable) {
			return err
		}
	}
	return s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error { return s.arm(ctx, tx, pipeline, table.Dataset.Schedule) })
}

// refreshOnSchedule acts as the table's owner. The audit log has a refusal.
func (s *Service) refreshOnSchedule(ctx context.Context, table *catalog.Object) error {
	call, err := s.metastore.EnterAs(ctx, identity.Delegation{On: table.ID, Principal: table.Owner}, "schedule")
	if err != nil {
		return err
	}
	return call.Run(func() error {
		return call.RefreshDataset(table.FullName(), false, func(ctx context.Context, tx pgx.Tx, r metastore.Refreshed) error {
			if r.Table.ID != table.ID {
				return nil
			}
			_, err := s.begin(ctx, tx, standalonePlan(r, &standalone{Table: r.Table.FullName(), Query: r.Query}, "", UpdateRequest{Cause: "SCHEDULE"}))
			return err
		})
	})
}
