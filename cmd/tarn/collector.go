package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The heap may grow by headroom between collections, within these percentages of what is live. Requests churn a small
// heap, so Go's default of 100 would spend a tenth of the time collecting. It would also double a large catalog's memory.
const (
	headroom                  = 320 << 20
	leastGrowth, mostGrowth   = 50, 400
	collectorAdjustmentPeriod = 100 * time.Millisecond
)

// paceCollector adjusts the garbage collector until ctx ends, unless the operator has set it.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick, set := time.Tick(collectorAdjustmentPeriod), 0; ; {
		metrics.Read(live)
		if growth := int(min(max(100*headroom/(live[0].Value.Uint64()+1), leastGrowth), mostGrowth)); growth != set {
			set = growth
			debug.SetGCPercent(growth)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
