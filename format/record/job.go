// Package record turns the records of CSV, JSON, XML, Avro, text and binary files into typed rows.
//
// No value is changed or dropped in silence: one that its column does not hold exactly is rescued, or stops the
// read, unless the [Job] asks otherwise. DuckDB's own readers cannot promise that, since they round numbers and pass
// over keys. [Survey] finds columns, and [Scan] gives rows. Both run in the worker, as a file may be hostile.
package record

import (
	"io"
	"strconv"
	"time"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// The formats, as the catalog spells them.
const (
	CSV    = "CSV"
	JSON   = "JSON"
	XML    = "XML"
	Avro   = "AVRO"
	Text   = "TEXT"
	Binary = "BINARYFILE"
)

// Limits on one record, and on a file that is read as one value.
const (
	MaxRecordBytes = 16 << 20
	MaxWholeBytes  = 256 << 20
)

// Mode says what becomes of a record that is malformed, or has a value that neither fits nor is rescued.
type Mode string

// The modes, by Spark's names.
const (
	Fail Mode = "FAILFAST"
	Keep Mode = "PERMISSIVE"
	Drop Mode = "DROPMALFORMED"
)

// Matching says how the fields of CSV find their columns.
type Matching uint8

// The ways to match.
const (
	ByName Matching = iota
	ByPosition
	// AsHeaderSuggests goes by position unless the header has a column's name in another place.
	AsHeaderSuggests
)

// Options says how files are written. The zero value of each is the usual way.
type Options struct {
	Format string
	// Encoding is that of text without a byte-order mark.
	Encoding string
	Spelling
	// Null is text that stands for NULL in CSV and XML. If there is none, so does a quoted empty field.
	Null []string

	Header bool
	// Delimiter is found from the header if it is empty. Unquoted files have no Quote at all.
	Delimiter, Quote, Escape, Comment string
	Unquoted                          bool
	SkipLines                         int
	// TrimLeft and TrimRight drop spaces around unquoted fields. If nil, they follow the header's own spacing.
	TrimLeft, TrimRight *bool
	// KeepsEmptyRows takes a line of only delimiters for a row, although spreadsheets leave them behind.
	KeepsEmptyRows bool
	Matching       Matching

	// MultiLine says that a line of JSON that starts with a brace may continue a record.
	MultiLine bool
	// InfersTimes looks for dates and timestamps in JSON's strings.
	InfersTimes bool
	// WholeRecord puts each record in the first column, a VARIANT, or for text each file.
	WholeRecord bool

	RowTag, AttributePrefix, ValueTag string
	SkipsAttributes                   bool

	LineSeparator string
}

// File is a file on this machine.
type File struct {
	// Name is what the caller knows it by. It ends as the file's own name does.
	Path, Name string
	Size       int64
	Modified   time.Time `json:",omitzero"`
}

// Job is files to read, and the rows to make of them.
type Job struct {
	Options
	Files []File
	// Columns are all that records may fill. Only those that are Used are made, or all if that is nil.
	Columns []datatype.Field
	Used    []bool
	Mode    Mode
	// Rescues says that values without a place do no harm. With GivesRescued they are the last column, as JSON.
	Rescues, GivesRescued bool
	// RefusesUnknown makes a key or header that is no column as bad as a value that does not fit.
	RefusesUnknown bool
	// Corrupt names the column, if there is one, that takes the text of a malformed record.
	Corrupt string
	// Sample is set if columns were taken from only some records. It is the type of those, and a value that would
	// have changed it is an error of the class [Outgrown].
	Sample *datatype.Type
	// Inferred names the columns whose types come from a stream's earlier files. In those, 007 is a code and no number.
	Inferred []string `json:",omitempty"`
	// Whole refuses a file that no longer has its Size, since the rest of it would never be read.
	Whole bool
	// Private keeps files, lines and values out of errors.
	Private bool
	Advice  Advice

	// SampleBytes, if set, is how much of each file a survey reads.
	SampleBytes int64
	// Tallies has a survey count the odd values of CSV.
	Tallies bool
}

// Advice ends errors with a remedy, in the words of the caller's interface.
type Advice struct{ Encoding, Spelling, Malformed, Title, Quote string }

// The classes of errors.
const (
	Malformed = "MALFORMED_RECORD_IN_PARSING"
	Outgrown  = "SAMPLE_OUTGROWN"
)

var errOutgrown = errs.Invalidf(Outgrown, "The files hold more than the sample that their columns were taken from.")

// Opener opens a file by its path, if it may be read.
type Opener func(path string) (io.ReadSeekCloser, error)

// Output is the columns of a [Scan]: the number of each row's file, which is NULL for a row to drop, then the used
// columns, and then what was rescued.
func (j *Job) Output() []datatype.Field {
	output := []datatype.Field{{Name: "file_index", Type: datatype.Long}}
	for i, column := range j.Columns {
		if j.uses(i) {
			output = append(output, datatype.Field{Name: strconv.Itoa(i), Type: column.Type.Unconstrained()})
		}
	}
	if j.GivesRescued {
		output = append(output, datatype.Field{Name: "rescued", Type: datatype.String})
	}
	return output
}

func (j *Job) uses(column int) bool { return j.Used == nil || j.Used[column] }
