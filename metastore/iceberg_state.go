package metastore

import (
	"bytes"
	"context"
	"log/slog"

	iceberggo "github.com/apache/iceberg-go"
	"github.com/klauspost/compress/s2"
	"github.com/maypok86/otter/v2"

	"tarn/catalog"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/memo"
	"tarn/storage"
)

// The metadata of an Iceberg table or view is a second body, named by the record's Metadata. So Postgres decides what
// it is, and the file in the table's folder, which any writer could replace, is only a copy.

const (
	icebergCacheBytes = 512 << 20
	// parsedWeight is about what a byte of JSON takes in memory, with its parsed form.
	parsedWeight = 4
)

// icebergStates remembers metadata, and which files it leads to.
type icebergStates struct {
	memo.Cache[stateKey, *metadata.Table]
	icebergFiles
}

type stateKey struct{ table, metadata catalog.ID }

func stateKeyOf(table *catalog.Securable) stateKey { return stateKey{table.ID, table.Metadata} }

func (m *Metastore) openIceberg(context.Context) error {
	m.icebergStates = &icebergStates{otter.Must(&otter.Options[stateKey, *metadata.Table]{
		MaximumWeight: icebergCacheBytes,
		Weigher:       func(_ stateKey, state *metadata.Table) uint32 { return uint32(len(state.JSON) * parsedWeight) },
	}), newIcebergFiles()}
	m.uniforms, m.plannedTasks = newUniforms(), newPlannedTasks()
	return nil
}

// icebergState returns the metadata that an Iceberg table's record names. It authorizes nothing.
func (m *Metastore) icebergState(ctx context.Context, table *catalog.Securable) (*metadata.Table, error) {
	if state, ok := m.icebergStates.GetIfPresent(stateKeyOf(table)); ok {
		return state, nil
	}
	// Others wait for the same load, so this caller's leaving must not end it.
	return m.icebergStates.Get(context.WithoutCancel(ctx), stateKeyOf(table), otter.LoaderFunc[stateKey, *metadata.Table](
		func(ctx context.Context, _ stateKey) (*metadata.Table, error) {
			document, err := m.icebergDocument(ctx, table)
			if err != nil {
				return nil, err
			}
			return metadata.ParseTable(document)
		}))
}

func (m *Metastore) icebergDocument(ctx context.Context, object *catalog.Securable) (metadata.Document, error) {
	bodies, err := m.store.Bodies(ctx, object.Metadata)
	if err != nil {
		return metadata.Document{}, err
	}
	content, err := s2.Decode(nil, bodies[0].Iceberg.Packed)
	return metadata.Document{File: bodies[0].Iceberg.File, JSON: content}, err
}

// packIceberg compresses a document, which keeps a long history's time under the version lock short.
func packIceberg(document metadata.Document) *catalog.Body {
	return &catalog.Body{Iceberg: catalog.IcebergDocument{File: document.File, Packed: bytes.Clone(s2.Encode(nil, document.JSON))}}
}

// commentProperty is where Iceberg's engines keep the comment of a namespace, table or view.
const commentProperty = "comment"

// icebergBody is what the catalog shows of an Iceberg table or view.
func icebergBody(schema *iceberggo.Schema, properties map[string]string) (*catalog.Body, error) {
	body := &catalog.Body{
		Columns: iceberg.Fields(schema), Comment: properties[commentProperty], Properties: merged(properties, nil, []string{commentProperty}),
	}
	return body, body.Check()
}

func icebergTableBody(state *metadata.Table) (*catalog.Body, error) {
	schema, spec := state.CurrentSchema(), state.PartitionSpec()
	body, err := icebergBody(schema, state.Properties())
	for _, column := range schema.Fields() {
		for _, field := range spec.FieldsBySourceID(column.ID) {
			if field.Transform.Equals(iceberggo.IdentityTransform{}) {
				body.PartitionBy = append(body.PartitionBy, column.Name)
			}
		}
	}
	return body, err
}

// icebergFolder opens the folder at root, and authorizes nothing.
func (c *Call) icebergFolder(ctx context.Context, root storage.Location) (iceberg.Folder, error) {
	store, err := c.m.storeFor(ctx, c.snapshot, root)
	return iceberg.Folder{Store: store, Root: root}, err
}

// discardIcebergFiles deletes files that no metadata names. One that stays does no harm.
func discardIcebergFiles(ctx context.Context, folder iceberg.Folder, files ...string) {
	for _, file := range files {
		if err := folder.IO(context.WithoutCancel(ctx)).Remove(file); err != nil {
			slog.Warn("A metadata file that is no longer needed could not be deleted", "location", folder.Root, "error", err)
		}
	}
}
