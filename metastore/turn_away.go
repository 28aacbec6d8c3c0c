package metastore

import (
	"cmp"
	"context"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/internal/load"
)

// threshold is what a replica needs to turn requests away before they reach an operation.
type threshold struct {
	load *load.Meter
	// Each kind of refusal has a ration of its own, so that a flood of one does not crowd out the other.
	strangers, shed *audit.Ration
}

func (m *Metastore) openThreshold(context.Context) error {
	interval := cmp.Or(m.config.Audit.Interval, time.Minute)
	m.threshold = threshold{load.NewMeter(m.config.Load), audit.NewRation(m.log.Record, interval), audit.NewRation(m.log.Record, interval)}
	return nil
}

func (t threshold) close() {
	t.strangers.Flush()
	t.shed.Flush()
}

// turnAway audits a failed authentication, and returns the refusal.
func (m *Metastore) turnAway(request Request, known *catalog.Principal, refusal error) error {
	name := ""
	if known != nil {
		name = known.Name
	}
	return cmp.Or(m.threshold.strangers.Record(action{service: accountsService, name: "tokenLogin"}.event(request.Origin, name, refusal)), refusal)
}

// Occupy counts a client's request against its caller's share of the replica, or refuses it. A protocol calls it once for
// each request, however often that enters, and leaves the seat once it has answered.
func (c *Call) Occupy() (load.Seat, error) {
	seat, refusal := c.m.threshold.load.Enter(string(c.Caller().ID))
	if refusal == nil {
		return seat, nil
	}
	event := action{service: accountsService, name: "shedRequest"}.event(c.request.Origin, c.Actor(), refusal)
	return seat, cmp.Or(c.m.threshold.shed.Record(event), refusal)
}

// pace is [Call.Occupy] for a request that brings its credential in its body or URL, and so has no seat.
func (c *Call) pace() error {
	seat, err := c.Occupy()
	seat.Leave()
	return err
}
