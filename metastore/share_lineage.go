package metastore

import (
	"tarn/audit"
	"tarn/lineage"
)

// TraceRead has the recipient's read of the table recorded as lineage, if the call succeeds.
func (t *SharedTable) TraceRead() { t.call.sharedRead = t.Object }

// recordSharedRead commits that lineage together with the call's audit records.
func (c *Call) recordSharedRead(events ...audit.Event) error {
	read := c.lineageEvent(newLineageID(), []lineage.Source{{Node: lineage.NodeOf(c.sharedRead)}}, nil)
	read.By = c.Actor()
	_, err := c.m.statementWrites.Do(statementWrite{events: events, queue: read.Queue})
	return err
}
