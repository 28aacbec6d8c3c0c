// Package pipeline runs declarative pipelines: streaming tables and materialized views, with their flows and expectations.
//
// Start at [Service]. An update reads the pipeline's SQL into a graph (graph.go) and runs each table's flows once its inputs
// are done (run.go). Every batch is one commit, which holds its rows, its progress and its counts, so an update can die at
// any point and go on elsewhere. A standalone table is a pipeline of one statement (standalone.go).
//
// Jobs, bundles, schedules and notebooks have the packages beneath this one.
package pipeline

import (
	"tarn/engine"
	"tarn/metastore"
)

// The queues of background work. Both are keyed by pipeline.
const (
	updateQueue   = "pipeline_updates"
	scheduleQueue = "table_schedules"
	// updatesAtOnce is for each replica. A continuous update keeps its place, and the engine has a limit of its own.
	updatesAtOnce   = 100
	schedulesAtOnce = 4
)

// Service is one replica's part in pipelines. Its methods that take a call run inside [metastore.Call.Run].
type Service struct {
	metastore *metastore.Metastore
	engine    *engine.Engine
}

// Start has this replica run updates, and the statements that need them.
func Start(m *metastore.Metastore, e *engine.Engine) (*Service, error) {
	s := &Service{metastore: m, engine: e}
	e.RunDatasetsWith(s.runStatement)
	if err := m.HandleWork(updateQueue, updatesAtOnce, s.work); err != nil {
		return nil, err
	}
	return s, m.HandleWork(scheduleQueue, schedulesAtOnce, s.fire)
}
