// Package admission decides which waiting query runs next, fairly between principals.
//
// A principal may start a query only while it runs fewer than there are free slots. So one alone gets half
// of the slots, a second half of the rest, and so on: a newcomer finds room even if nobody's queries end.
package admission

import (
	"context"
	"slices"
	"sync"
)

// Queue hands out slots. It is safe for concurrent use.
type Queue struct {
	mu      sync.Mutex
	free    int
	running map[string]int
	// waiting is in order of arrival.
	waiting []*waiter
}

type waiter struct {
	principal string
	admitted  chan struct{}
}

// NewQueue returns a queue that lets at most slots queries run at once.
func NewQueue(slots int) *Queue { return &Queue{free: slots, running: map[string]int{}} }

// Lengths counts the free slots, and those who wait.
func (q *Queue) Lengths() (free, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.free, len(q.waiting)
}

// Enter waits for a slot, which is the principal's until leave is called.
func (q *Queue) Enter(ctx context.Context, principal string) (leave func(), _ error) {
	w := q.join(principal)
	select {
	case <-w.admitted:
		return func() { q.leave(w) }, nil
	case <-ctx.Done():
		q.leave(w)
		return nil, context.Cause(ctx)
	}
}

func (q *Queue) join(principal string) *waiter {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := &waiter{principal, make(chan struct{})}
	q.waiting = append(q.waiting, w)
	q.admit()
	return w
}

// leave gives up a place in the queue, or the slot that it has become.
func (q *Queue) leave(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, w); i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
		return
	}
	q.free++
	if q.running[w.principal]--; q.running[w.principal] == 0 {
		delete(q.running, w.principal)
	}
	q.admit()
}

// admit serves first whoever runs the fewest queries, and among those the one that has waited longest.
func (q *Queue) admit() {
	for len(q.waiting) > 0 {
		next := slices.MinFunc(q.waiting, func(a, b *waiter) int { return q.running[a.principal] - q.running[b.principal] })
		if q.running[next.principal] >= q.free {
			return
		}
		q.waiting = slices.DeleteFunc(q.waiting, func(w *waiter) bool { return w == next })
		q.free--
		q.running[next.principal]++
		close(next.admitted)
	}
}
