package folder

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/record"
	"tarn/internal/errs"
)

// Use is what files are read for, which sets the defaults of their options.
type Use uint8

// The uses.
const (
	AsTable Use = iota
	ReadFiles
	Stream
	CopyInto
)

// Spec is what some files without a log are declared to be.
type Spec struct {
	// Format is found from the files if it is empty.
	Format string
	// Columns are inferred from the files if there are none, and PartitionBy from their folders.
	Columns     []datatype.Field
	PartitionBy []string
	// Options have Spark's names, in any case.
	Options map[string]string

	// The rest is for reading by path.
	Use Use
	// Pattern, if set, matches the paths below the root of the files to read, or of folders that hold them.
	Pattern string
	// Only, if set, has those paths.
	Only []string
	// Zone is the session's.
	Zone string
	// Guesses lets columns come from a sample. The read then fails with [record.Outgrown] if that was wrong.
	Guesses bool
	// Known is what a stream has read so far.
	Known *Schema
	// Target has the columns of a table that the files are copied to. Those that the files have take its types.
	Target []datatype.Field
	// InOrder says that the files' columns go to the target's by position, whatever their names.
	InOrder bool
}

// Schema is the columns that files have, or that their folders give them.
type Schema struct {
	Format      string
	Columns     []datatype.Field
	PartitionBy []string
}

var formats = []string{format.Parquet, record.CSV, record.JSON, record.XML, record.Avro, record.Text, record.Binary}

// Settings reads the options, and refuses a format, a column or an option that Tarn would not honour. Until the format
// is known, it passes over the options that depend on it.
func (s Spec) Settings() (*Settings, error) {
	switch {
	case s.Format == "ORC":
		return nil, errs.Unsupportedf("Reading the format ORC, for which Go has no maintained library,")
	case !slices.Contains(formats, s.Format) && (s.Format != "" || s.Use == AsTable):
		return nil, errs.Unsupportedf("Reading the format %s", s.Format)
	}
	settings := s.defaults()
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		if err := settings.set(name, s.Options[name]); err != nil {
			return nil, err
		}
	}
	return settings, settings.complete()
}

func (s Spec) defaults() *Settings {
	settings := &Settings{
		Spec: s, recursive: true, infersTypes: s.Use != CopyInto || s.Format != record.CSV, MaxFiles: batchFiles, MaxBytes: batchBytes, TakesExisting: true,
		corrupt: "_corrupt_record",
	}
	settings.text = record.Options{
		Format: s.Format, Header: s.Use == ReadFiles || s.Use == Stream, KeepsEmptyRows: s.Use == AsTable, AttributePrefix: "_", ValueTag: "_VALUE",
		Spelling: record.Spelling{Zone: s.Zone},
	}
	return settings
}

// complete settles what depends on several options.
func (s *Settings) complete() error {
	declared := len(s.Columns) > 0
	if s.evolution == "" {
		if s.evolution = addNewColumns; declared || s.text.WholeRecord || s.Use == AsTable || s.Use == CopyInto {
			s.evolution = noEvolution
		}
	}
	if s.evolution != noEvolution && record.FixedColumns[s.Format] == nil {
		s.rescued = cmp.Or(s.rescued, "_rescued_data")
	}
	switch text := s.text; {
	case declared && s.evolution == addNewColumns:
		return errs.BadValuef("A schema cannot grow. Give schemaHints instead, or another schemaEvolutionMode.")
	case declared && s.hints != nil:
		return errs.BadValuef("Give a schema or schemaHints, but not both.")
	case s.Format == record.XML && text.RowTag == "":
		return errs.Invalidf("XML_ROW_TAG_MISSING", "XML needs the option rowTag: the name of the elements that are rows.")
	case text.Delimiter != "" && (text.Delimiter == cmp.Or(text.Quote, `"`) && !text.Unquoted || text.Delimiter == text.Escape):
		return errs.BadValuef("The delimiter must differ from the quote and the escape.")
	case text.Comment != "" && strings.ContainsAny(text.Comment, cmp.Or(text.Delimiter, ",;|\t")+`"`):
		return errs.BadValuef("The comment mark must differ from the delimiter and the quote.")
	}
	return cmp.Or(s.text.Check(), record.CheckEncoding(s.text.Encoding), s.checkColumns(s.Columns, s.PartitionBy))
}

func (s Spec) checkColumns(columns []datatype.Field, partitionBy []string) error {
	for _, column := range columns {
		t := column.Type
		inPath := slices.ContainsFunc(partitionBy, sameName(column.Name))
		if t.Contains(datatype.KindYearMonth) || t.Contains(datatype.KindDayTime) || t.Contains(datatype.KindCalendar) || t.Contains(datatype.KindNull) ||
			t.Contains(datatype.KindVariant) && s.Format == format.Parquet || t.Kind >= datatype.KindArray && inPath {
			return errs.Invalidf("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "The column %s of type %s cannot be read from %s files.",
				datatype.QuoteName(column.Name), t.Upper(), s.Format)
		}
	}
	return nil
}

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}
