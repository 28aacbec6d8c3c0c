package metastore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	// materializationsFolder is under the storage root, which no external location may overlap.
	materializationsFolder = "materializations"
	// commonShelf holds those that no credential reaches as a group.
	commonShelf = "common"
	// longestKept ends the life of files that a reader goes on asking for by their id.
	longestKept = 24 * time.Hour
	buildPoll   = 25 * time.Millisecond
)

// Materialization is short-lived Parquet files that hold the rows of a governed read, and nothing else.
type Materialization struct {
	ID      catalog.ID
	Columns []datatype.Field
	// Folder is no table's, and holds only these files.
	Folder  storage.Location
	Files   []format.File
	Expires time.Time
}

// materialized is what Postgres keeps of a finished materialization.
type materialized struct {
	Columns []datatype.Field
	Files   []materializedFile
}

type materializedFile struct {
	Name       string
	Size, Rows int64
	Partition  []string
}

// Recipe says how to make a materialization of what the call has just been permitted to read.
type Recipe struct {
	// Key is equal only for equal files. It is nil if the rows may differ each time.
	Key     []byte
	Sources []Rows
	Layout  *format.Table
	// Shelf, if set, is a folder for one reader's materializations. They are not shared with others.
	Shelf string
	// Write makes the files on this machine. It gives up once they take more than limit bytes.
	Write func(ctx context.Context, limit int64) ([]format.NewFile, error)
}

// Fingerprint is the same on every replica, and only for the same rows. It is empty where that cannot be told.
func (r Rows) Fingerprint() string {
	if r.Table == nil || r.root.IsZero() {
		return ""
	}
	state, _ := r.state()
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %q %s\n", r.root, state, r.Encoding, r.Reading.Fingerprint())
	for _, column := range r.Columns {
		fmt.Fprintf(digest, "%q %q %q %v\n", column.Name, column.Stored.Name, column.Type, column.FieldID)
	}
	for _, file := range r.Files {
		if file.Deleted != nil && state == "" {
			return ""
		}
		fmt.Fprintf(digest, "%q %d %d %q\n", file.Location, file.Size, file.Modified.UnixNano(), file.Partition)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// state names the version that the rows are, if they are one. The number is not later than the version that made them.
func (r Rows) state() (name string, number int64) {
	snapshot := r.snapshot
	if r.earlier != nil {
		snapshot = r.earlier
	}
	if snapshot == nil {
		return "", -1
	}
	state := snapshot.State()
	return fmt.Sprint(state.ID, "/", state.Version, "/", state.Snapshot), state.Since
}

// Materialize returns the files of a recipe. Of all requests with one key, on all replicas, only the first writes them.
func (c *Call) Materialize(ctx context.Context, recipe Recipe) (made Materialization, err error) {
	sources := map[string]int64{}
	for _, rows := range recipe.Sources {
		root := rows.root.String()
		_, version := rows.state()
		if other, twice := sources[root]; !twice || version < other {
			sources[root] = version
		}
	}
	if recipe.Shelf = cmp.Or(recipe.Shelf, commonShelf); recipe.Key != nil {
		recipe.Key = append([]byte(recipe.Shelf), recipe.Key...)
	}
	var claimed bool
	for found := false; err == nil && !found && !claimed; {
		if made, found, err = c.m.renewMaterialization(ctx, `key = $1`, recipe.Key); err == nil && !found {
			made.ID = catalog.NewID()
			claimed, err = c.claimBuild(ctx, made.ID, recipe, sources)
		}
	}
	if claimed {
		made, err = c.build(ctx, made.ID, recipe)
	}
	_ = c.record(action{catalogService, "materialize", []string{
		"materialization_id", string(made.ID), "reused", strconv.FormatBool(!claimed),
		"files", strconv.Itoa(len(made.Files)), "bytes", strconv.FormatInt(format.TotalSize(made.Files), 10),
	}}, withoutMessage(err))
	return made, err
}

// KeepMaterialization returns a materialization again, and extends its life. It authorizes nothing: its caller
// must know that the id was given to the same reader, and that the reader may still make the read.
func (c *Call) KeepMaterialization(ctx context.Context, id catalog.ID) (Materialization, error) {
	made, found, err := c.m.renewMaterialization(ctx, `id = $1 AND created_at > now() - $3::interval`, id, longestKept)
	if err == nil && !found {
		err = errMaterializationGone()
	}
	return made, err
}

func errMaterializationGone() error {
	return errs.New(errs.NotFound, "MATERIALIZATION_EXPIRED", "The files that were made for this read are gone. Start the read again.")
}

// renewMaterialization finds a finished one by a condition on $1, and on any parameters from $3 on.
func (m *Metastore) renewMaterialization(ctx context.Context, where string, first any, more ...any) (made Materialization, found bool, err error) {
	var stored materialized
	var shelf string
	found, err = m.queryRow(ctx, `
		UPDATE materializations SET asked_at = now(), expires_at = greatest(expires_at, now() + $2)
		WHERE `+where+` AND files IS NOT NULL AND expires_at > now() RETURNING id::text, shelf, files, expires_at`,
		append([]any{first, m.config.Storage.CredentialLifetime}, more...), &made.ID, &shelf, &stored, &made.Expires)
	made.Columns, made.Folder = stored.Columns, m.shelfFolder(shelf).Child(string(made.ID))
	for _, file := range stored.Files {
		made.Files = append(made.Files, format.File{Location: made.Folder.Child(file.Name), Size: file.Size, Rows: file.Rows, Partition: file.Partition})
	}
	return made, found, err
}

func (m *Metastore) shelfFolder(shelf string) storage.Location {
	return m.config.StorageRoot.Child(materializationsFolder, shelf)
}

// claimBuild waits a moment if another request has the key. It takes the key from one that has expired or died.
func (c *Call) claimBuild(ctx context.Context, id catalog.ID, recipe Recipe, sources map[string]int64) (bool, error) {
	claimed, err := c.m.exec(ctx, `
		INSERT INTO materializations (id, key, shelf, author, sources, expires_at) VALUES ($1, $2, $3, $4, $5, now() + $6) ON CONFLICT DO NOTHING`,
		id, recipe.Key, recipe.Shelf, c.Caller().ID, sources, statementLease)
	if err != nil || claimed {
		return claimed, err
	}
	freed, err := c.m.exec(ctx, `UPDATE materializations SET key = NULL WHERE key = $1 AND expires_at <= now()`, recipe.Key)
	if err == nil && !freed {
		time.Sleep(buildPoll)
	}
	return false, err
}

func (c *Call) build(ctx context.Context, id catalog.ID, recipe Recipe) (made Materialization, err error) {
	m := c.m
	building, stop := context.WithCancel(ctx)
	defer stop()
	go m.renewBuildLease(building, id)
	finished := false
	defer func() {
		if !finished {
			cleaning, cancel := context.WithTimeout(context.WithoutCancel(ctx), promptPurgeTimeout)
			defer cancel()
			_ = m.discardMaterializations(cleaning, `id = $1`, id) // or the sweep does, when the lease has ended
		}
	}()
	written, err := recipe.Write(ctx, m.materializationShare())
	if err != nil {
		return made, err
	}
	stored, size := materialized{Columns: recipe.Layout.Fields()}, int64(0)
	_, partitions := recipe.Layout.Split()
	for _, file := range written {
		kept := materializedFile{filepath.Base(file.Path), file.Size, file.Rows, delta.PartitionText(partitions, file.Partition)}
		stored.Files, size = append(stored.Files, kept), size+file.Size
	}
	if err := m.reserveSpace(ctx, id, c.Caller().ID, size); err != nil {
		return made, err
	}
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return made, err
	}
	err = format.Each(ctx, written, func(ctx context.Context, i int, file format.NewFile) error {
		return files.Adopt(ctx, file.Path, m.shelfFolder(recipe.Shelf).Child(string(id), stored.Files[i].Name))
	})
	if err == nil {
		_, err = m.exec(ctx, `UPDATE materializations SET files = $2 WHERE id = $1`, id, stored)
	}
	if err == nil {
		made, err = c.KeepMaterialization(ctx, id)
	}
	finished = err == nil
	return made, err
}

func (m *Metastore) renewBuildLease(ctx context.Context, id catalog.ID) {
	for beat := time.Tick(statementLease / 4); ; {
		select {
		case <-ctx.Done():
			return
		case <-beat: // if renewals fail until the lease ends, so does the build
			_, _ = m.exec(ctx, `UPDATE materializations SET expires_at = now() + $2 WHERE id = $1 AND files IS NULL AND expires_at > now()`,
				id, statementLease)
		}
	}
}
