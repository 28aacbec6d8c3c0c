// Package load bounds the work that one replica has taken on, for each principal and for all together.
//
// A principal past its share is throttled (429), and leaves room for the others. Past the whole, the replica is
// overloaded (503). Nothing here waits, and principals share no lock.
package load

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"tarn/internal/errs"
)

// Limits are one replica's. A zero field has its default.
type Limits struct {
	// Rate is how many requests a principal may make in a second.
	Rate int
	// Requests is how many may be under way.
	Requests int
	// Patience is how long an authenticated client may stall.
	Patience time.Duration
}

// Defaults are far above what one busy engine brings.
var Defaults = Limits{Rate: 100_000, Requests: 8192, Patience: 10 * time.Minute}

const (
	// Shares is how many principals it takes to fill a replica.
	Shares       = 4
	maxBodyBytes = 512 << 20
)

// Meter counts against its limits. It is safe for concurrent use.
type Meter struct {
	limits  Limits
	all     usage
	changes atomic.Int64
	shares  sync.Map
}

type usage struct{ requests, bodyBytes atomic.Int64 }

type share struct {
	usage
	pace *rate.Limiter
}

// NewMeter returns a meter with nothing under way.
func NewMeter(limits Limits) *Meter {
	return &Meter{limits: Limits{
		cmp.Or(limits.Rate, Defaults.Rate), cmp.Or(limits.Requests, Defaults.Requests), cmp.Or(limits.Patience, Defaults.Patience),
	}}
}

func (m *Meter) shareOf(principal string) *share {
	if known, ok := m.shares.Load(principal); ok {
		return known.(*share)
	}
	first, _ := m.shares.LoadOrStore(principal, &share{pace: rate.NewLimiter(rate.Limit(m.limits.Rate), m.limits.Rate)})
	return first.(*share)
}

// take adds n to a count, unless that would pass its limit.
func take(count *atomic.Int64, n, limit int) bool {
	if count.Add(int64(n)) > int64(limit) {
		count.Add(-int64(n))
		return false
	}
	return true
}

// Seat is a request that is under way. It is not safe for concurrent use.
type Seat struct {
	meter     *Meter
	share     *share
	bodyBytes int
}

// Enter admits a request, which must [Seat.Leave].
func (m *Meter) Enter(principal string) (Seat, error) {
	own := m.shareOf(principal)
	switch {
	case !own.pace.Allow():
		return Seat{}, errs.Throttledf("You may make %d requests a second.", m.limits.Rate)
	case !take(&own.requests, 1, m.limits.Requests/Shares):
		return Seat{}, errs.Throttledf("You may have %d requests under way.", m.limits.Requests/Shares)
	case !take(&m.all.requests, 1, m.limits.Requests):
		own.requests.Add(-1)
		return Seat{}, errs.Overloadedf("The server has %d requests under way.", m.limits.Requests)
	}
	return Seat{meter: m, share: own}, nil
}

// Hold counts bytes of the request's body that are now in memory.
func (s *Seat) Hold(bytes int) error {
	switch {
	case !take(&s.share.bodyBytes, bytes, maxBodyBytes/Shares):
		return errs.Throttledf("Your requests that are under way may have %d bytes together.", maxBodyBytes/Shares)
	case !take(&s.meter.all.bodyBytes, bytes, maxBodyBytes):
		s.share.bodyBytes.Add(-int64(bytes))
		return errs.Overloadedf("The server holds %d bytes of requests.", maxBodyBytes)
	}
	s.bodyBytes += bytes
	return nil
}

// Patience is how long the request's client may stall.
func (s *Seat) Patience() time.Duration { return s.meter.limits.Patience }

// Leave gives back all that the request took. It does nothing for the zero Seat.
func (s *Seat) Leave() {
	if s.meter == nil {
		return
	}
	for _, used := range [...]*usage{&s.share.usage, &s.meter.all} {
		used.requests.Add(-1)
		used.bodyBytes.Add(-int64(s.bodyBytes))
	}
	*s = Seat{}
}

// Change runs commit, unless too many changes wait already. They get half of the seats, so that a stuck writer leaves room for reads.
func (m *Meter) Change(commit func() error) error {
	if !take(&m.changes, 1, m.limits.Requests/2) {
		return errs.Overloadedf("%d changes are waiting for the database. Yours was not made.", m.limits.Requests/2)
	}
	defer m.changes.Add(-1)
	return commit()
}
