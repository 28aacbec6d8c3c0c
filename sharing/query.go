package sharing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"tarn/catalog"
	"tarn/engine"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/storage"
)

// Query asks for the files of one version.
type Query struct {
	// At is nil for the table as it is.
	At *catalog.Moment
	Hints
	Page
	// RefreshToken asks for the files of an earlier answer again, and WantsRefresh for such a token.
	RefreshToken string
	WantsRefresh bool
}

// refreshing is the question of every refresh token, since clients send those with other hints.
const refreshing = "refresh"

// Query lists the files that hold the table's rows.
func (r Reader) Query(ctx context.Context, q Query) (*Answer, error) {
	return r.read(ctx, "QueryTable", func(x *reading) (err error) {
		if x.log == nil { // a token is bound to what this finds
			if err := x.describeQuery(ctx, q.At); err != nil {
				return err
			}
		}
		question, refresh := []any{q.At, q.Hints, x.Client}, []any{refreshing, x.Client}
		var from metastore.Bookmark
		if q.Token != "" {
			from, err = x.table.Resume(question, q.Token)
		} else if q.RefreshToken != "" {
			from, err = x.table.Resume(refresh, q.RefreshToken)
		}
		if err != nil {
			return err
		}
		if err := x.listFiles(ctx, q, from); err != nil {
			return err
		}
		mark := metastore.Bookmark{Version: x.Answer.Version, Copy: from.Copy}
		if x.copies != nil {
			mark.Copy = x.copies[0].ID
		}
		if q.WantsRefresh && q.At == nil {
			if x.RefreshToken, err = x.table.Mark(refresh, mark); err != nil {
				return err
			}
		}
		mark.Skip = from.Skip
		return x.finish(ctx, question, mark, q.MaxFiles)
	})
}

func (x *reading) listFiles(ctx context.Context, q Query, from metastore.Bookmark) error {
	var own []format.File
	var commit *Commit
	extract, wanted := &engine.Extract{Statement: engine.Statement{SQL: x.rowsSQL}}, func(format.File) bool { return true }
	if x.log == nil && from.Copy != "" {
		x.Answer.Version = from.Version
	} else if x.log != nil {
		version, err := x.describeVersion(ctx, q.At)
		if err != nil {
			return err
		}
		wanted = q.filter(version.Table)
		if own, extract, err = x.divide(ctx, version, wanted); err != nil {
			return err
		}
		if q.At != nil {
			commit = &Commit{version.Version, version.Time}
		}
	}
	var copied []format.File
	if extract != nil {
		made, err := x.copy(ctx, *extract, from.Copy)
		if err != nil {
			return err
		}
		copied = made.Files
	}
	x.Entries = make([]Entry, 0, len(own)+len(copied))
	var rows int64
	for _, file := range append(own, copied...) {
		if q.enough(rows) {
			break
		}
		if wanted(file) {
			x.Entries, rows = append(x.Entries, Entry{File: file, Layout: x.Head.Layout, Commit: commit}), rows+liveRows(file)
		}
	}
	return nil
}

// liveRows is zero if it is not known.
func liveRows(file format.File) int64 {
	if vector, _ := delta.VectorOf(file); vector != nil {
		return max(0, file.Rows-vector.Cardinality)
	}
	return file.Rows
}

// needsCopy holds for a file that the client would misread, or whose deleted rows are history that is not shared. It
// holds for all of a shallow clone's, since they are another table's.
func (x *reading) needsCopy(file format.File) bool {
	return x.Head.Lacks != "" || file.Deleted != nil && !x.Head.Thins() || x.table.Loans != nil
}

// divide returns the files that can go out as they are, and what copies the rest, if any of those is wanted. A copy
// takes no notice of hints, so that it serves all queries.
func (x *reading) divide(ctx context.Context, version metastore.SharedVersion, wanted func(format.File) bool) ([]format.File, *engine.Extract, error) {
	own, unfit := make([]format.File, 0, len(version.Table.Files)), []format.File(nil)
	for _, file := range version.Table.Files {
		if x.needsCopy(file) {
			unfit = append(unfit, file)
		} else {
			own = append(own, file)
		}
	}
	withheld, err := x.log.WithheldAt(ctx, version.Snapshot, own)
	if err != nil {
		return nil, nil, err
	}
	own = slices.DeleteFunc(own, func(file format.File) bool {
		if withheld[file.Location] {
			unfit = append(unfit, file)
		}
		return withheld[file.Location]
	})
	// Their statistics cover what is not shared, which a client could find by trying hints.
	if !slices.ContainsFunc(unfit, func(file format.File) bool { file.Statistics = nil; return wanted(file) }) {
		return own, nil, nil
	}
	statement := engine.Statement{SQL: fmt.Sprintf("%s VERSION AS OF %d", selectAll(x.table), version.Version)}
	return own, &engine.Extract{Statement: statement, Columns: x.Head.Layout.Columns, Keep: among(unfit)}, nil
}

func among(files []format.File) func(format.File) bool {
	locations := make(map[storage.Location]bool, len(files))
	for _, file := range files {
		locations[file.Location] = true
	}
	return func(file format.File) bool { return locations[file.Location] }
}

// copy materializes an extract, unless an earlier answer has: its files must stay the same.
func (x *reading) copy(ctx context.Context, extract engine.Extract, earlier catalog.ID) (made metastore.Materialization, err error) {
	if earlier == "" {
		made, err = x.Engine.Materialize(ctx, x.Call, extract)
	} else if made, err = x.Call.KeepMaterialization(ctx, earlier); errs.Is(err, errs.NotFound) {
		err = metastore.StaleToken()
	}
	x.copies = append(x.copies, made)
	return made, err
}

// finish cuts the entries down to a page, and prepares its links and its audit record.
func (x *reading) finish(ctx context.Context, question any, mark metastore.Bookmark, maxFiles int) (err error) {
	x.Entries = x.Entries[min(mark.Skip, len(x.Entries)):]
	if maxFiles > 0 && len(x.Entries) > maxFiles {
		x.Entries, mark.Skip = x.Entries[:maxFiles], mark.Skip+maxFiles
		x.NextPage, err = x.table.Mark(question, mark)
	}
	var files, bytes int64
	for _, entry := range x.Entries {
		if entry.Definition == nil {
			files, bytes = files+1, bytes+entry.Size
		}
	}
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	x.table.Note("version", number(x.Answer.Version), "num_files", number(files), "num_bytes", number(bytes),
		"materialized", strconv.FormatBool(x.copies != nil))
	x.table.TraceRead()
	var linksErr error
	x.Links, linksErr = x.table.Links(ctx, x.copies...)
	return cmp.Or(err, linksErr)
}
