package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"tarn/internal/client"
)

// deltaTable is a catalog-managed table behind Unity Catalog's Delta API. No catalog reads its data files, so it has none.
// Its writers sync nothing, and publish a commit with a hard link.
type deltaTable struct {
	writer           client.Client
	path, id, folder string
}

func localPath(location string) string { return filepath.Clean(strings.TrimPrefix(location, "file:")) }

func createDelta(ctx context.Context, as client.Client, schema, name string) (*deltaTable, error) {
	path := client.Unity + "/delta/v1/catalogs/" + catalogName + "/schemas/" + schema
	staged, err := call(ctx, as, http.MethodPost, path+"/staging-tables", object{"name": name})
	if err != nil {
		return nil, err
	}
	t := &deltaTable{as, path + "/tables/" + name, staged.Get("table-id").String(), localPath(staged.Get("location").String())}
	fields := make([]object, len(columns))
	for i, column := range columns {
		fields[i] = object{"name": column[0], "type": column[1], "nullable": true, "metadata": object{}}
	}
	shape, now := object{"type": "struct", "fields": fields}, time.Now().UnixMilli()
	protocol, properties := staged.Get("required-protocol"), staged.Get("required-properties").Value()
	first := lines(commitInfo(now), object{"protocol": object{
		"minReaderVersion": protocol.Get("min-reader-version").Int(), "minWriterVersion": protocol.Get("min-writer-version").Int(),
		"readerFeatures": protocol.Get("reader-features").Value(), "writerFeatures": protocol.Get("writer-features").Value(),
	}}, object{"metaData": object{
		"id": t.id, "format": object{"provider": "parquet"}, "schemaString": strings.TrimSpace(string(lines(shape))),
		"partitionColumns": []string{}, "configuration": properties,
	}})
	if err := errors.Join(os.MkdirAll(t.stagedFile(""), 0o700), os.WriteFile(t.logFile(0), first, 0o600)); err != nil {
		return nil, err
	}
	_, err = call(ctx, as, http.MethodPost, path+"/tables", object{
		"name": name, "table-type": "MANAGED", "location": staged.Get("location").String(), "columns": shape,
		"protocol": protocol.Value(), "properties": properties, "last-commit-timestamp-ms": now,
	})
	return t, err
}

func lines(values ...object) (content []byte) {
	for _, value := range values {
		line, _ := json.Marshal(value) // plain data always encodes
		content = append(append(content, line...), '\n')
	}
	return content
}

func commitInfo(millis int64) object {
	return object{"commitInfo": object{"inCommitTimestamp": millis, "timestamp": millis, "operation": "WRITE", "txnId": uuid.New()}}
}

func (t *deltaTable) logFile(version int64) string {
	return filepath.Join(t.folder, "_delta_log", fmt.Sprintf("%020d.json", version))
}

func (t *deltaTable) stagedFile(name string) string {
	return filepath.Join(t.folder, "_delta_log", "_staged_commits", name)
}

// publish does the writer's duty, unless the catalog or another writer has.
func (t *deltaTable) publish(version int64, staged string) error {
	if err := os.Link(t.stagedFile(staged), t.logFile(version)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (t *deltaTable) load(ctx context.Context) (head, error) {
	loaded, err := call(ctx, t.writer, http.MethodGet, t.path, nil)
	for _, commit := range loaded.Get("commits").Array() {
		err = errors.Join(err, t.publish(commit.Get("version").Int(), commit.Get("file-name").String()))
	}
	version := loaded.Get("latest-table-version").Int()
	newest, readErr := os.ReadFile(t.logFile(version))
	return head{version: version, millis: gjson.GetBytes(newest, "commitInfo.inCommitTimestamp").Int()}, errors.Join(err, readErr)
}

// commit reports in the same request that the versions before it are published, which saves the peer a request.
func (t *deltaTable) commit(ctx context.Context, base head) (head, error) {
	next := head{version: base.version + 1, millis: max(time.Now().UnixMilli(), base.millis+1)}
	name := fmt.Sprintf("%020d.%s.json", next.version, uuid.New())
	content := lines(commitInfo(next.millis), object{"add": object{
		"path": uuid.NewString() + ".parquet", "size": 9000, "partitionValues": object{}, "modificationTime": next.millis, "dataChange": true,
		"stats": `{"numRecords":1000}`,
	}})
	if err := os.WriteFile(t.stagedFile(name), content, 0o600); err != nil {
		return next, err
	}
	updates := []object{{"action": "add-commit", "commit": object{
		"version": next.version, "timestamp": next.millis, "file-name": name, "file-size": len(content), "file-modification-timestamp": next.millis,
	}}}
	if base.version > 0 {
		updates = append(updates, object{"action": "set-latest-backfilled-version", "latest-published-version": base.version})
	}
	_, err := call(ctx, t.writer, http.MethodPost, t.path, object{"requirements": []object{{"type": "assert-table-uuid", "uuid": t.id}}, "updates": updates})
	if err != nil {
		return next, err
	}
	return next, t.publish(next.version, name)
}

func (t *deltaTable) check(ctx context.Context, count int) error {
	newest, err := t.load(ctx)
	published, _ := filepath.Glob(filepath.Join(t.folder, "_delta_log", "0*.json")) // fails only for a malformed pattern
	if err == nil && (newest.version != int64(count) || len(published) != count+1) {
		err = fmt.Errorf("%s is at version %d, with %d files in its log, after %d commits", t.path, newest.version, len(published), count)
	}
	return err
}
