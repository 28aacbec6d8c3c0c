package metastore

import (
	"context"
	"log/slog"
	"time"

	"tarn/catalog"
	"tarn/storage"
)

const (
	replicaBeat = time.Second
	answerPoll  = 50 * time.Millisecond
)

// replica is this server's row among those that upkeep asks before it deletes or replaces files.
type replica struct {
	id    catalog.ID
	leave func()
}

func (m *Metastore) joinReplicas(ctx context.Context) error {
	m.pins.held, m.replica.id = map[*pin]bool{}, catalog.NewID()
	if err := m.answerUpkeep(ctx); err != nil {
		return err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	m.replica.leave = func() { stop(); <-stopped }
	go func() {
		defer close(stopped)
		for beat, sweep, failing := time.Tick(replicaBeat), time.Tick(forgetInterval), false; ; {
			select {
			case <-life.Done():
				leaving, cancel := context.WithTimeout(context.WithoutCancel(life), replicaBeat)
				defer cancel()
				_, _ = m.exec(leaving, `DELETE FROM replicas WHERE id = $1 OR lease_ends < now() - interval '1 day'`, m.replica.id) // or the lease ends
				return
			case <-sweep:
				m.forgetObsolete()
			case <-beat:
			}
			err := m.answerUpkeep(life)
			if err != nil && !failing && life.Err() == nil {
				slog.Warn("This replica's lease could not be renewed", "error", err)
			}
			failing = err != nil
		}
	}()
	return nil
}

// answerUpkeep renews the lease when a quarter of it has passed, and answers what has been asked.
func (m *Metastore) answerUpkeep(ctx context.Context) error {
	var asked, answered int64
	var forget []string
	var fresh bool
	_, err := m.queryRow(ctx, `SELECT asked, answered, forget, lease_ends > now() + $2::interval * 0.75 FROM replicas WHERE id = $1`,
		[]any{m.replica.id, statementLease}, &asked, &answered, &forget, &fresh)
	if err == nil && !fresh {
		_, err = m.exec(ctx, `INSERT INTO replicas (id, lease_ends) VALUES ($1, now() + $2) ON CONFLICT (id) DO UPDATE SET lease_ends = now() + $2`,
			m.replica.id, statementLease)
	}
	if err != nil || asked == answered {
		return err
	}
	m.forgetCopies(forget)
	uses, err := m.ownUses()
	if err == nil {
		_, err = m.exec(ctx, `UPDATE replicas SET answered = $2, answer = $3, forget = forget[$4:] WHERE id = $1`, m.replica.id, asked, uses, len(forget)+1)
	}
	return err
}

// askReplicas has every replica drop its copies of some files, and say what its statements need of a table. Each has
// then seen all changes of the catalog so far. A replica is waited for until its lease ends, like its statements.
func (m *Metastore) askReplicas(ctx context.Context, root storage.Location, forget []storage.Location) (_ tableUse, used bool, _ error) {
	files := []string{}
	for _, file := range forget {
		files = append(files, file.String())
	}
	m.forgetCopies(files)
	var questions map[string]int64
	_, err := m.queryRow(ctx, `
		WITH others AS (SELECT id FROM replicas WHERE id <> $1 AND lease_ends > now() - interval '1 day' ORDER BY id FOR UPDATE),
		asking AS (UPDATE replicas SET asked = asked + 1, forget = forget || $2::text[] WHERE id IN (TABLE others) RETURNING id, asked)
		SELECT coalesce(jsonb_object_agg(id, asked), '{}') FROM asking`, []any{m.replica.id, files}, &questions)
	var answers []tableUse
	for waiting := len(questions) > 0; waiting && err == nil; {
		time.Sleep(answerPoll)
		_, err = m.queryRow(ctx, `
			SELECT coalesce(bool_or(answered < ($1::jsonb ->> id::text)::bigint), false),
				coalesce(jsonb_agg(answer -> $2::text) FILTER (WHERE answer ? $2), '[]')
			FROM replicas WHERE $1::jsonb ? id::text AND lease_ends > now()`, []any{questions, root.String()}, &waiting, &answers)
	}
	if err != nil {
		return tableUse{}, false, err
	}
	uses, err := m.ownUses()
	if err != nil {
		return tableUse{}, false, err
	}
	for _, answer := range answers {
		uses.add(root.String(), answer)
	}
	use, used := uses[root.String()]
	return use, used, nil
}
