package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/format/folder"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/storage"
)

func init() { streamFunctions["read_files"] = (*execution).streamFiles }

// glanceFiles is how many files are listed when only their columns are wanted.
const glanceFiles = 64

// fileStream is STREAM read_files. Its position is its [folder.Schema], and its entries are the ledger.
type fileStream struct {
	x        *execution
	path     string
	folder   *metastore.Folder
	spec     folder.Spec
	settings *folder.Settings
}

// backlog is what an update has listed and may not have taken yet, oldest first.
type backlog struct {
	files []storage.Entry
	// more is set if the listing stopped early.
	more bool
}

func (x *execution) streamFiles(ctx context.Context, stream analyze.Stream) (_ streamSource, err error) {
	root, spec := x.fileSpec(folder.Stream, stream.Path, stream.Options)
	s := &fileStream{x: x, path: stream.Path, spec: spec}
	if s.folder, err = x.call.OpenLanding(ctx, root); err != nil {
		return nil, err
	}
	s.settings, err = spec.Settings()
	return s, err
}

func (s *fileStream) key() string {
	return "files " + s.folder.Identity(s.folder.Root) + " " + s.spec.Pattern
}

func (s *fileStream) next(ctx context.Context, at streamCursor) (batch streamBatch, _ error) {
	if s.folder.Missing != nil && (at.Cursor == nil || at.Position == nil) { // it may be a typing error
		return batch, s.folder.Missing
	}
	if at.Cursor == nil {
		return s.glance(ctx)
	}
	if at.Position != nil {
		if err := json.Unmarshal(at.Position, &s.spec.Known); err != nil {
			return batch, err
		}
	}
	ledger, err := s.folder.Ledger(ctx, at.Cursor, s.settings.TakesOverwrites)
	if err != nil {
		return batch, err
	}
	waiting, err := s.backlog(ctx, at, ledger)
	if err != nil {
		return batch, err
	}
	files, rest := s.cut(waiting.files, ledger)
	rows, err := s.folder.Rows(ctx, s.spec, files)
	if err != nil {
		return batch, err
	}
	if at.Position == nil && !s.settings.TakesExisting {
		if waiting.more {
			return batch, errs.Limitf("A stream can pass over at most %d existing files. Use the option modifiedAfter instead.", folder.MaxFiles)
		}
		files, rest, rows.Files, rows.Reading.Job.Sample = waiting.files, nil, nil, nil
	}
	ledger.Take(files)
	position, err := json.Marshal(rows.Reading.Schema)
	at.Advance(position)
	return streamBatch{
		table: s.x.filesTable(rows), more: len(rest) > 0 || waiting.more,
		read: StreamRead{Source: s.path, Files: int64(len(rows.Files)), Bytes: format.TotalSize(rows.Files)},
	}, err
}

// glance gives the columns that a few files have.
func (s *fileStream) glance(ctx context.Context) (streamBatch, error) {
	files, _, err := s.folder.List(ctx, s.settings, folder.Taken{}, glanceFiles)
	if err != nil {
		return streamBatch{}, err
	}
	s.spec.Guesses = true
	rows, err := s.folder.Rows(ctx, s.spec, files)
	if err != nil {
		return streamBatch{}, err
	}
	rows.Files, rows.Reading.Job.Sample = nil, nil
	return streamBatch{table: s.x.filesTable(rows)}, nil
}

// backlog lists the folder once in an update, unless there is too much to keep in mind.
func (s *fileStream) backlog(ctx context.Context, at streamCursor, ledger *metastore.FileLedger) (_ *backlog, err error) {
	waiting, _ := (*at.memory).(*backlog)
	for waiting != nil && len(waiting.files) > 0 && ledger.Has(waiting.files[0]) {
		waiting.files = waiting.files[1:]
	}
	if waiting != nil && (len(waiting.files) > 0 || !waiting.more) {
		return waiting, nil
	}
	waiting = &backlog{}
	if waiting.files, waiting.more, err = ledger.ListNew(ctx, s.settings); err != nil {
		return nil, err
	}
	slices.SortStableFunc(waiting.files, func(a, b storage.Entry) int { return a.Modified.Compare(b.Modified) })
	*at.memory = waiting
	return waiting, nil
}

// cut takes a batch from the front of a backlog. Another runner may have taken some of it.
func (s *fileStream) cut(waiting []storage.Entry, ledger *metastore.FileLedger) (files, rest []storage.Entry) {
	for size := int64(0); len(waiting) > 0 && size < s.settings.MaxBytes && int64(len(files)) < s.settings.MaxFiles; waiting = waiting[1:] {
		if !ledger.Has(waiting[0]) {
			files, size = append(files, waiting[0]), size+waiting[0].Size
		}
	}
	slices.SortFunc(files, func(a, b storage.Entry) int { return cmp.Compare(a.Location.Path(), b.Location.Path()) })
	return files, waiting
}
