// Package folder reads files that have no log, perhaps in key=value folders: those of an external table, of read_files
// and of COPY INTO. It owns their options, their listing and their columns. Package record reads what is not Parquet.
//
// Start at [Folder.Table], which is [Folder.List] and then [Folder.Describe].
package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/storage"
)

const settlingTime = 5 * time.Second

// Folder is the files under Root, or the one file there.
type Folder struct {
	Store storage.Store
	Root  storage.Location
	// Shown, if set, is what the caller calls the root. A volume's location is not theirs to know.
	Shown   string
	Footers format.Footers
	// Scope is as for [format.Footers.Schemas].
	Scope string
	// Survey runs [record.Survey] on files, where a hostile one can do no harm. The job's own lack only their paths.
	Survey func(ctx context.Context, files []format.File, job record.Job) (*record.Findings, error)
}

// Reading says how the files of a table without a log become its rows.
type Reading struct {
	// Schema is what a stream keeps for its next batch.
	Schema
	// Job reads them, unless they are Parquet. It has no files yet, and its columns are the table's first that are no partitions.
	Job record.Job
	// Rescued and Metadata name columns that come last, in this order. Each is empty if there is no such column.
	Rescued, Metadata string

	folder Folder
	// recent has the real times of the files that were given others.
	recent map[storage.Location]time.Time
	// misfits has, for each Parquet file that does not fit, how to read it.
	misfits map[storage.Location]*Misfit
}

// Name is what the caller calls a file or folder.
func (f Folder) Name(at storage.Location) string {
	if f.Shown == "" {
		return at.Root().String() + at.Path()
	}
	return f.Shown + strings.TrimPrefix(at.Path(), f.Root.Path())
}

// File describes one of the table's, but for its path on this machine.
func (r *Reading) File(file format.File) record.File {
	return record.File{Name: r.folder.Name(file.Location), Size: file.Size, Modified: cmp.Or(r.recent[file.Location], file.Modified)}
}

// Fingerprint is the same only for readings that make the same rows of the same files. R may be nil.
func (r *Reading) Fingerprint() []byte {
	encoded, _ := json.Marshal(r) // its columns have been checked
	return encoded
}

// Table lists the files, and reads them as spec says.
func (f Folder) Table(ctx context.Context, spec Spec) (*format.Table, *Reading, error) {
	settings, err := spec.Settings()
	if err != nil {
		return nil, nil, err
	}
	files, more, err := f.List(ctx, settings, Taken{}, MaxFiles)
	if more {
		err = errs.Limitf("A query may read at most %d files without a log. A stream takes any number.", MaxFiles)
	}
	if err != nil {
		return nil, nil, err
	}
	return f.Describe(ctx, spec, files)
}

// Describe makes a table of some listed files.
func (f Folder) Describe(ctx context.Context, spec Spec, files []storage.Entry) (_ *format.Table, _ *Reading, err error) {
	if spec.Format == "" && spec.Known != nil {
		spec.Format = spec.Known.Format
	} else if spec.Format == "" {
		if spec.Format, err = f.detect(ctx, files); err != nil {
			return nil, nil, err
		}
	}
	s, err := spec.Settings()
	if err != nil {
		return nil, nil, err
	}
	table, r := &format.Table{Encoding: s.Format}, &Reading{folder: f, Rescued: s.rescued, Job: s.job(), recent: map[storage.Location]time.Time{}}
	for _, entry := range files {
		if extension, readable := record.Compression(entry.Location.Name()); !readable && s.Format != format.Parquet && s.Format != record.Binary {
			return nil, nil, errs.Invalidf("UNSUPPORTED_FEATURE", "%s is packed as %s, which Tarn does not read. Unpack or export it, or leave it out with pathGlobFilter.",
				f.Name(entry.Location), extension)
		}
		file := format.File{Location: entry.Location, Size: entry.Size, Modified: entry.Modified}
		// A file that was just written gets a time of its own, so that no cache takes it for an earlier one: stores
		// keep whole seconds, and it may be written again within the same.
		if now := time.Now(); now.Sub(file.Modified).Abs() < settlingTime {
			file.Modified, r.recent[file.Location] = now, entry.Modified
		}
		table.Files = append(table.Files, file)
	}
	if err := r.findSchema(ctx, s, table.Files); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(r.addColumns(s, table), f.assignPartitions(table, s.Use)); err != nil {
		return nil, nil, err
	}
	if s.Format == format.Parquet {
		err = r.checkParquet(ctx, table)
	}
	return table, r, err
}

func (s *Settings) job() record.Job {
	job := record.Job{
		Options: s.text, Mode: s.mode, Rescues: s.rescued != "", Whole: s.Use >= Stream,
		Advice: record.Advice{
			Encoding: "Name the file's encoding with the option encoding, such as 'windows-1252'.",
			Title:    "If a title stands above the header, pass over it with the option skipRows.",
			Quote:    `If the file writes a quote as \", set the option escape.`,
		},
	}
	// A column of that name that is only inferred is the files' own.
	if datatype.FieldIndex(s.Columns, s.corrupt) >= 0 || slices.ContainsFunc(s.hints, func(hint syntax.Hint) bool { return hint.Path[0] == s.corrupt }) {
		job.Corrupt = s.corrupt
	}
	if job.Mode == "" {
		if job.Mode = record.Fail; job.Rescues || job.Corrupt != "" {
			job.Mode = record.Keep
		}
	}
	if s.Known != nil && len(s.Columns) == 0 {
		for _, column := range s.Known.Columns {
			if !slices.ContainsFunc(s.hints, func(hint syntax.Hint) bool { return strings.EqualFold(hint.Path[0], column.Name) }) {
				job.Inferred = append(job.Inferred, column.Name)
			}
		}
	}
	if s.Use != AsTable {
		job.Advice.Malformed = "To keep such values aside, set the option rescuedDataColumn."
	}
	job.Advice.Spelling = strings.TrimSpace("If the file spells such values its own way, set dateFormat, timestampFormat, locale or nullValue. " + job.Advice.Malformed)
	if s.Format == record.CSV && len(s.Columns) > 0 {
		if job.Matching = record.AsHeaderSuggests; s.Use == AsTable || !s.text.Header {
			job.Matching = record.ByPosition
		}
	}
	return job
}

func (r *Reading) addColumns(s *Settings, table *format.Table) error {
	add := func(column datatype.Field, inPath bool) {
		table.Columns = append(table.Columns, format.Column{Field: column, Stored: column, Partition: inPath})
	}
	for _, column := range r.Columns {
		inPath := slices.ContainsFunc(r.PartitionBy, sameName(column.Name))
		if add(column, inPath); !inPath {
			r.Job.Columns = append(r.Job.Columns, column)
		}
	}
	if r.Job.Columns == nil {
		return errs.Invalidf("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "The files at %s have no columns besides their partition columns.", r.folder.Name(r.folder.Root))
	}
	if r.Rescued != "" {
		add(datatype.Field{Name: r.Rescued, Type: datatype.String}, false)
	}
	if err := (&catalog.Body{Columns: table.Fields()}).Check(); err != nil || s.Use == AsTable {
		return cmp.Or(err, s.checkColumns(r.Columns, r.PartitionBy))
	}
	for r.Metadata = "_metadata"; datatype.FieldIndex(r.Columns, r.Metadata) >= 0; { // as in Spark, it makes way
		r.Metadata = "_" + r.Metadata
	}
	add(datatype.Field{Name: r.Metadata, Type: analyze.MetadataType}, false)
	return s.checkColumns(r.Columns, r.PartitionBy)
}
