package pipeline

import (
	"context"

	"tarn/catalog"
	"tarn/metastore"
)

// retireFlows gives up the replication slots of flows that the sources no longer have, which would fill their database's disk.
func (g *graph) retireFlows(ctx context.Context, call *metastore.Call) error {
	reads := map[[2]string]bool{}
	for _, d := range g.datasets {
		if d.isView() {
			continue
		}
		for _, f := range d.flows {
			table := d.stored
			if f.Changes != nil {
				table = catalog.JournalName(g.pipeline, d.stored)
			}
			reads[[2]string{table.String(), f.key}] = f.reading() != nil
		}
	}
	return call.RetireFlows(ctx, func(table catalog.Name, flow string) bool { return !reads[[2]string{table.String(), flow}] })
}
