package statement

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/internal/load"
	"tarn/metastore"
)

const (
	// DefaultTimeout is how long a statement may take, unless the operator says otherwise.
	DefaultTimeout = 2 * time.Hour
	// These bound the statements that have not ended, and their text. One author gets a share of each.
	maxUnfinished      = 4000
	maxUnfinishedBytes = 256 << 20
	// watchInterval is how soon a cancellation on another replica is noticed.
	watchInterval = 250 * time.Millisecond
	// announceAfter is when a statement enters the query history as running.
	announceAfter = time.Second
)

var errStopping = errs.New(errs.Unavailable, "SERVER_STOPPED", "The server that ran the statement was stopped. The statement changed nothing.")

// Runner runs one replica's statements.
type Runner struct {
	metastore *metastore.Metastore
	engine    *engine.Engine
	timeout   time.Duration
	// life is the parent of each statement's context.
	life context.Context
	end  context.CancelCauseFunc

	mu         sync.Mutex
	unfinished map[string]*job
	byAuthor   map[catalog.ID]backlog
	all        backlog
	working    sync.WaitGroup
}

// backlog measures unfinished statements.
type backlog struct{ count, bytes int }

func (b backlog) plus(count, bytes int) backlog { return backlog{b.count + count, b.bytes + bytes} }

// fits reports whether b stays within one of so many equal parts of the limits.
func (b backlog) fits(parts int) bool {
	return b.count <= maxUnfinished/parts && b.bytes <= maxUnfinishedBytes/parts
}

// NewRunner returns a runner in which no statement takes longer than timeout.
func NewRunner(m *metastore.Metastore, e *engine.Engine, timeout time.Duration) *Runner {
	r := &Runner{metastore: m, engine: e, timeout: timeout, unfinished: map[string]*job{}, byAuthor: map[catalog.ID]backlog{}}
	r.life, r.end = context.WithCancelCause(context.Background())
	r.working.Go(r.watch)
	return r
}

// Close fails the unfinished statements and waits for them.
func (r *Runner) Close() {
	r.mu.Lock()
	r.end(errStopping)
	r.mu.Unlock()
	r.working.Wait()
}

// start runs a job in the background, if there is room.
func (r *Runner) start(j *job) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	author, bytes := j.call.Caller().ID, len(j.SQL)
	own, all := r.byAuthor[author].plus(1, bytes), r.all.plus(1, bytes)
	switch {
	case r.life.Err() != nil:
		return errStopping
	case !own.fits(load.Shares):
		return errs.Throttledf("You may have %d unfinished statements, of %d bytes together.", maxUnfinished/load.Shares, maxUnfinishedBytes/load.Shares)
	case !all.fits(1):
		return errs.Overloadedf("The server takes %d unfinished statements, of %d bytes together.", maxUnfinished, maxUnfinishedBytes)
	}
	ctx, cancel := context.WithCancelCause(r.life)
	j.cancel, r.unfinished[j.ID] = cancel, j
	r.byAuthor[author], r.all = own, all
	r.working.Go(func() {
		defer close(j.done)
		defer cancel(nil)
		j.ended = r.run(ctx, j)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.unfinished, j.ID)
		r.byAuthor[author], r.all = r.byAuthor[author].plus(-1, -bytes), r.all.plus(-1, -bytes)
		if r.byAuthor[author].count == 0 {
			delete(r.byAuthor, author)
		}
	})
	return nil
}

// Linger waits a while for a statement that is running, for clients that would ask again at once.
func (r *Runner) Linger(ctx context.Context, s *Statement, longest time.Duration) {
	if s.State != Running {
		return
	}
	var done chan struct{}
	r.mu.Lock()
	if j := r.unfinished[s.ID]; j != nil {
		done = j.done
	} else { // nothing tells when it ends elsewhere
		longest = min(longest, watchInterval)
	}
	r.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(longest):
	}
}

// stop interrupts a statement, if it is running here.
func (r *Runner) stop(id string, reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if j := r.unfinished[id]; j != nil {
		j.cancel(reason)
	}
}

// watch shows the other replicas that this one's statements are alive, and learns which they have canceled.
func (r *Runner) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-r.life.Done():
			return
		case <-ticker.C:
		}
		err := r.renew()
		if err != nil && !failing && r.life.Err() == nil {
			slog.Warn("The leases of running statements could not be renewed", "error", err)
		}
		failing = err != nil
	}
}

func (r *Runner) renew() error {
	var ids []string
	r.mu.Lock()
	for id, j := range r.unfinished {
		if time.Since(j.started) > watchInterval {
			ids = append(ids, id)
		}
	}
	r.mu.Unlock()
	if ids == nil {
		return nil
	}
	stops, err := r.metastore.RenewStatements(r.life, ids)
	for id, reason := range stops {
		r.stop(id, reason)
	}
	return err
}
