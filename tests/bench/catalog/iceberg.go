package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// icebergTable is a table behind the Iceberg REST API. No catalog reads a snapshot's manifests, so it has none.
type icebergTable struct {
	server             *server
	path, id, location string
}

func (s *server) createIceberg(ctx context.Context, name string) (*icebergTable, error) {
	fields := make([]object, len(columns))
	for i, column := range columns {
		fields[i] = object{"id": i + 1, "name": column[0], "type": column[1], "required": false}
	}
	path := s.iceberg + "/v1/catalogs/" + catalogName + "/namespaces/" + writeSchema + "/tables"
	created, err := s.post(ctx, path, object{"name": name, "schema": object{"type": "struct", "schema-id": 0, "fields": fields}})
	return &icebergTable{s, path + "/" + name, created.Get("metadata.table-uuid").String(), created.Get("metadata.location").String()}, err
}

func (t *icebergTable) load(ctx context.Context) (head, error) {
	loaded, err := t.server.get(ctx, t.path)
	metadata := loaded.Get("metadata")
	return head{version: metadata.Get("last-sequence-number").Int(), snapshot: max(metadata.Get("current-snapshot-id").Int(), 0)}, err
}

func (t *icebergTable) commit(ctx context.Context, base head) (head, error) {
	return t.append(ctx, base, 1)
}

// append adds snapshots, with the summary that Spark writes, in one commit.
func (t *icebergTable) append(ctx context.Context, base head, count int) (head, error) {
	unmoved := object{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": nil}
	if base.snapshot != 0 {
		unmoved["snapshot-id"] = base.snapshot
	}
	var updates []object
	for range count {
		next := head{version: base.version + 1, snapshot: rand.Int64()}
		files := strconv.FormatInt(next.version, 10)
		snapshot := object{
			"snapshot-id": next.snapshot, "sequence-number": next.version, "timestamp-ms": time.Now().UnixMilli(), "schema-id": 0,
			"manifest-list": fmt.Sprintf("%s/metadata/snap-%d-1-%s.avro", t.location, next.snapshot, uuid.New()),
			"summary": map[string]string{
				"operation": "append", "added-data-files": "1", "added-records": "1000", "added-files-size": "9000", "changed-partition-count": "1",
				"total-records": files + "000", "total-files-size": files + "000", "total-data-files": files, "total-delete-files": "0",
				"total-position-deletes": "0", "total-equality-deletes": "0", "engine-name": "spark", "engine-version": "4.1.1",
			},
		}
		if base.snapshot != 0 {
			snapshot["parent-snapshot-id"] = base.snapshot
		}
		updates, base = append(updates, object{"action": "add-snapshot", "snapshot": snapshot}), next
	}
	_, err := t.server.post(ctx, t.path, object{
		"requirements": []object{{"type": "assert-table-uuid", "uuid": t.id}, unmoved},
		"updates":      append(updates, object{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": base.snapshot}),
	})
	return base, err
}

func (t *icebergTable) check(ctx context.Context, count int) error {
	loaded, err := t.server.get(ctx, t.path)
	if err != nil {
		return err
	}
	parents := map[int64]int64{}
	for _, snapshot := range loaded.Get("metadata.snapshots").Array() {
		parents[snapshot.Get("snapshot-id").Int()] = snapshot.Get("parent-snapshot-id").Int()
	}
	line := 0
	for id := loaded.Get("metadata.current-snapshot-id").Int(); id > 0 && line <= count; id = parents[id] {
		line++
	}
	if fields := loaded.Get("metadata.schemas.0.fields.#").Int(); line != count || len(parents) != count || fields != int64(len(columns)) {
		return fmt.Errorf("%s has %d columns and %d snapshots, %d of them in main, after %d commits", t.path, fields, len(parents), line, count)
	}
	return nil
}
