package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// TableStream follows the commits of a Delta or Iceberg table that the caller has opened.
type TableStream struct {
	TableStreamOptions
	call  *Call
	rows  Rows
	trail format.Trail
}

// TableStreamOptions say what a [TableStream] gives.
type TableStreamOptions struct {
	// Changes asks for the change feed, and SkipChanges leaves out the commits that change or delete rows.
	Changes, SkipChanges bool
	// From is the first commit to read, or has the name "latest". Without it, the stream starts with the whole table.
	From *catalog.Moment
	// A batch ends with the file that reaches either limit. In a change feed, it ends with that file's commit.
	MaxFiles, MaxBytes int64
}

// tablePosition stands after a commit or, if Taken is not zero, among the files of the step that comes next.
type tablePosition struct {
	Log    string `json:"log"`
	Commit int64  `json:"commit"`
	// Whole is set while the next step is the whole table at Commit.
	Whole bool `json:"whole,omitempty"`
	Taken int  `json:"taken,omitempty"`
}

// StreamTable starts following the table of rows.
func (c *Call) StreamTable(rows Rows, options TableStreamOptions) (_ *TableStream, err error) {
	switch {
	case rows.snapshot == nil:
		return nil, errs.Invalidf("NOT_A_STREAM", "Only a Delta or Iceberg table of Tarn's own can be read as a stream.")
	case options.Changes:
		err = c.RequireUnprotected(rows, "Reading the change feed")
	case options.From != nil && options.From.Name == "":
		err = c.RequireUnprotected(rows, "Streaming from an earlier version")
	}
	s := &TableStream{TableStreamOptions: options, call: c, rows: rows}
	if err == nil {
		s.trail, err = rows.snapshot.Follow(rows.Store, options.Changes)
	}
	return s, err
}

// Key is the same for as long as the table is, under any name.
func (s *TableStream) Key() string {
	kind := "table "
	if s.Changes {
		kind = "changes "
	}
	if s.rows.permit == nil {
		return kind + s.rows.root.String()
	}
	return kind + s.rows.Scope
}

// Newest is the table's last commit.
func (s *TableStream) Newest() int64 { return s.trail.Newest() }

// Protected reports whether the reader must not learn how many rows and files there are.
func (s *TableStream) Protected() bool { return s.rows.protected() }

// Empty has the stream's columns, and no rows.
func (s *TableStream) Empty() (Rows, error) {
	layout, err := s.trail.Empty()
	if err != nil {
		return Rows{}, err
	}
	rows := s.rows
	rows.Table, rows.snapshot, rows.WholeDigits, rows.WrongSizes = new(*layout), nil, nil, nil
	rows.Uniform = true
	return rows, nil
}

func (s *TableStream) position(ctx context.Context, cursor *Cursor) (at tablePosition, err error) {
	log := s.rows.snapshot.State().ID
	if cursor.Position != nil {
		if err = json.Unmarshal(cursor.Position, &at); err == nil && at.Log != log {
			err = format.SourceReplaced()
		}
		return at, err
	}
	switch at = (tablePosition{Log: log, Commit: s.Newest(), Whole: s.From == nil}); {
	case s.From == nil || strings.EqualFold(s.From.Name, "latest"):
	case s.From.Name != "":
		err = errs.BadValuef("A stream's starting version is a whole number or 'latest', not %.50q.", s.From.Name)
	default:
		at.Commit, err = s.trail.Before(ctx, *s.From)
	}
	return at, err
}

// Next gives the batch that follows a cursor, and advances that. More is set if it ends before the commit until does.
func (s *TableStream) Next(ctx context.Context, cursor *Cursor, until int64) (_ Rows, more bool, err error) {
	b := &tableBatch{TableStream: s, current: map[storage.Location]bool{}}
	for _, file := range s.rows.Files {
		b.current[file.Location] = file.Deleted == nil
	}
	if b.Rows, err = s.Empty(); err != nil {
		return Rows{}, false, err
	}
	if b.at, err = s.position(ctx, cursor); err != nil {
		return Rows{}, false, err
	}
	first := b.at.Commit
	if err = b.fill(ctx, until); err == nil {
		err = b.secure(ctx, first)
	}
	if err != nil {
		return Rows{}, false, err
	}
	position, err := json.Marshal(b.at)
	cursor.Advance(position)
	return b.Rows, b.at.Whole || b.at.Commit != until && b.at.Commit != s.Newest(), err
}

type tableBatch struct {
	*TableStream
	Rows
	at    tablePosition
	bytes int64
	// current is true for the files of which the table still has every row. Past is the first step with another.
	current map[storage.Location]bool
	past    *format.Step
}

func (b *tableBatch) full() bool { return int64(len(b.Files)) >= b.MaxFiles || b.bytes >= b.MaxBytes }

func (b *tableBatch) fill(ctx context.Context, until int64) error {
	if b.at.Whole {
		step, err := b.trail.Whole(ctx, b.at.Commit)
		if err == nil {
			b.take(step, true)
		}
		if err != nil || b.full() {
			return err
		}
	}
	if b.at.Commit == until {
		return nil
	}
	for step, err := range b.trail.After(ctx, b.at.Commit) {
		if err == nil {
			err = b.admit(step)
		}
		switch {
		case errs.Is(err, errs.Invalid) && len(b.Files) > 0: // the rows so far are good, and the next batch will tell
			return nil
		case err != nil:
			return err
		}
		if b.take(step, !b.Changes); b.full() || b.at.Commit == until {
			break
		}
	}
	return nil
}

func (b *tableBatch) admit(step format.Step) error {
	switch {
	case step.Effect == format.ReplacesTable:
		return format.SourceReplaced()
	case step.Effect == format.ChangesRows && !b.SkipChanges:
		return errs.Invalidf("DELTA_SOURCE_TABLE_IGNORE_CHANGES", "Version %d of the stream's source has changed or deleted rows, and a stream only adds. "+
			"Refresh its target fully, read the change feed, or leave such versions out: WITH (skipChangeCommits = true).", step.Commit)
	}
	return nil
}

// take adds a step's files, in an order that every replica finds.
func (b *tableBatch) take(step format.Step, divisible bool) {
	files := slices.SortedStableFunc(slices.Values(step.Files), func(a, b format.File) int {
		return cmp.Or(a.Modified.Compare(b.Modified), strings.Compare(a.Location.Path(), b.Location.Path()))
	})
	for ; b.at.Taken < len(files); b.at.Taken++ {
		if divisible && b.full() {
			return
		}
		file := files[b.at.Taken]
		b.Files, b.bytes = append(b.Files, file), b.bytes+file.Size
		b.Uniform, b.ForeignVariants = b.Uniform && step.Uniform, b.ForeignVariants || step.ForeignVariants
		if b.past == nil && !b.current[file.Location] && step.Needs.Since < b.rows.snapshot.State().Since {
			b.past = &step
		}
	}
	b.at = tablePosition{Log: b.at.Log, Commit: step.Commit}
}

// secure keeps the batch's files from VACUUM, and refuses rows that the table no longer shows to the caller.
func (b *tableBatch) secure(ctx context.Context, first int64) error {
	if b.past != nil {
		if err := b.requireOpenPast(ctx); err != nil {
			return err
		}
		if err := b.call.pin(ctx, b.root, b.rows.snapshot, tableUse{Oldest: b.past.Needs.Version}); errs.Is(err, errs.Invalid) {
			return format.HistoryGone(first).Because(err)
		} else if err != nil {
			return err
		}
	}
	err := b.call.m.vouch(ctx, &b.Rows)
	if b.past != nil && err != nil && errs.From(err).Class == "FAILED_READ_FILE" { // another program's VACUUM
		return format.HistoryGone(first).Because(err)
	}
	return err
}

// requireOpenPast lets a reader under a filter or mask have rows that have only moved since. Others may have been
// changed in order to hide them.
func (b *tableBatch) requireOpenPast(ctx context.Context) error {
	if !b.Protected() {
		return nil
	}
	kept := !b.Changes
	for step, err := range b.trail.After(ctx, b.past.Commit) {
		if err != nil {
			return err
		}
		kept = kept && step.Effect == format.KeepsRows
	}
	if kept {
		return nil
	}
	return b.call.rehearseRead(b.rows, func() error {
		return cmp.Or(b.permit.RequireUnprotected("Streaming rows that may have changed since"), b.permit.RequireUnsealed(b.past.Needs.Since))
	})
}
