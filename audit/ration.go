package audit

import (
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	rationBurst = 200
	rationEvery = 10 * time.Second
	// maxSources is how many addresses one round of summaries names.
	maxSources = 20
)

// Ration records refusals that cost their sender nothing, so that a flood of them cannot fill the disk. Past its
// allowance it only counts them, and records the counts once in each interval.
type Ration struct {
	record    func(...Event) error
	interval  time.Duration
	allowance *rate.Limiter

	mu     sync.Mutex
	counts map[source]int64
}

// source is what the refusals of one summary have in common. Only a real credential gives one a principal.
type source struct {
	service, action, principal, address string
	status                              int
}

// NewRation returns a ration that writes through record.
func NewRation(record func(...Event) error, interval time.Duration) *Ration {
	return &Ration{record: record, interval: interval, allowance: rate.NewLimiter(rate.Every(rationEvery), rationBurst)}
}

// Record returns once the event is durable, or has been counted.
func (r *Ration) Record(event Event) error {
	if !r.allowance.Allow() {
		r.count(source{event.Service, event.Action, event.Principal, event.SourceIP, event.Status}, 1)
		return nil
	}
	event.UserAgent = fmt.Sprintf("%.200s", event.UserAgent)
	return r.record(event)
}

func (r *Ration) count(from source, refusals int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[source]int64{}
		time.AfterFunc(r.interval, r.Flush)
	}
	if r.counts[from] == 0 && len(r.counts) >= maxSources {
		from.address = ""
	}
	r.counts[from] += refusals
}

// Flush records what has been counted. If that fails, the counts wait for the next interval.
func (r *Ration) Flush() {
	r.mu.Lock()
	counts := r.counts
	r.counts = nil
	r.mu.Unlock()
	if counts == nil {
		return
	}
	var summaries []Event
	for from, refusals := range counts {
		summaries = append(summaries, Event{
			Origin: Origin{SourceIP: from.address}, Principal: from.principal, Service: from.service, Action: from.action,
			Params: []string{"count", strconv.FormatInt(refusals, 10)}, Status: from.status, Error: "These refusals were too many to record one by one.",
		})
	}
	if err := r.record(summaries...); err != nil {
		slog.Warn("The counts of refused requests could not be recorded", "error", err)
		for from, refusals := range counts {
			r.count(from, refusals)
		}
	}
}
