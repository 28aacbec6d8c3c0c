package folder

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/format/record"
	"tarn/internal/errs"
)

// A stream's batch ends with the file that takes it to either.
const (
	batchFiles = 10_000
	batchBytes = 2 << 30
)

// The values of schemaEvolutionMode.
const (
	addNewColumns    = "addnewcolumns"
	rescue           = "rescue"
	failOnNewColumns = "failonnewcolumns"
	noEvolution      = "none"
)

// Settings is a [Spec] with its options understood.
type Settings struct {
	Spec
	// These are a stream's. Without TakesExisting it passes over the files that are there when it first runs, and with
	// TakesOverwrites a file that has changed is a new one.
	MaxFiles, MaxBytes             int64
	TakesExisting, TakesOverwrites bool

	text             record.Options
	mode             record.Mode
	evolution        string
	rescued, corrupt string
	hints            []syntax.Hint
	infersTypes      bool
	// fixesPartitions is set if PartitionBy has them all, even if it is empty.
	fixesPartitions bool

	recursive     bool
	namePattern   string
	after, before time.Time
}

// option is a row of the table of options.
type option struct {
	// names and formats are separated by spaces. No formats means all.
	names, formats string
	// least is the first use that has it, and only the one that alone does.
	least, only Use
	set         func(s *Settings, value string) error
}

const textFormats = "CSV JSON XML"

var options = []option{
	{names: "schema", least: ReadFiles, set: setSchema},
	{names: "schemahints", least: ReadFiles, set: setHints},
	{names: "schemaevolutionmode", least: ReadFiles, set: func(s *Settings, value string) error {
		s.evolution = strings.ToLower(value)
		return validIf(slices.Contains([]string{addNewColumns, rescue, failOnNewColumns, noEvolution}, s.evolution))
	}},
	{names: "rescueddatacolumn", formats: textFormats + " AVRO PARQUET", least: ReadFiles, set: text(func(s *Settings) *string { return &s.rescued })},
	{names: "infercolumntypes inferschema", set: flag(func(s *Settings) *bool { return &s.infersTypes })},
	{names: "partitioncolumns", least: ReadFiles, set: func(s *Settings, value string) error {
		s.PartitionBy, s.fixesPartitions = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' }), true
		return nil
	}},
	{names: "pathglobfilter filenamepattern", set: func(s *Settings, value string) error { s.namePattern = value; return CheckPattern(value) }},
	{names: "recursivefilelookup", set: flag(func(s *Settings) *bool { return &s.recursive })},
	{names: "modifiedafter", set: moment(func(s *Settings) *time.Time { return &s.after })},
	{names: "modifiedbefore", set: moment(func(s *Settings) *time.Time { return &s.before })},

	{names: "maxfilespertrigger", only: Stream, set: func(s *Settings, value string) (err error) {
		s.MaxFiles, err = strconv.ParseInt(value, 10, 64)
		return validIf(err == nil && s.MaxFiles > 0)
	}},
	{names: "maxbytespertrigger", only: Stream, set: func(s *Settings, value string) error {
		size, err := humanize.ParseBytes(value)
		s.MaxBytes = int64(size)
		return validIf(err == nil && s.MaxBytes > 0)
	}},
	{names: "includeexistingfiles", only: Stream, set: flag(func(s *Settings) *bool { return &s.TakesExisting })},
	{names: "allowoverwrites", only: Stream, set: flag(func(s *Settings) *bool { return &s.TakesOverwrites })},

	{names: "mode", formats: textFormats + " AVRO", set: func(s *Settings, value string) error {
		s.mode = record.Mode(strings.ToUpper(value))
		return validIf(s.mode == record.Fail || s.mode == record.Keep || s.mode == record.Drop)
	}},
	{names: "columnnameofcorruptrecord", formats: textFormats, set: text(func(s *Settings) *string { return &s.corrupt })},
	{names: "encoding charset", formats: textFormats + " TEXT", set: text(func(s *Settings) *string { return &s.text.Encoding })},
	{names: "timezone", set: text(func(s *Settings) *string { return &s.text.Zone })},
	{names: "dateformat", formats: textFormats, set: text(func(s *Settings) *string { return &s.text.DatePattern })},
	{names: "timestampformat", formats: textFormats, set: text(func(s *Settings) *string { return &s.text.TimestampPattern })},
	{names: "timestampntzformat", formats: textFormats, set: text(func(s *Settings) *string { return &s.text.WallClockPattern })},
	{names: "locale", formats: textFormats, set: func(s *Settings, value string) error {
		tag, err := language.Parse(value)
		if s.text.Decimal = "point"; strings.Contains(message.NewPrinter(tag).Sprint(0.5), ",") {
			s.text.Decimal = "comma"
		}
		return validIf(err == nil)
	}},
	{names: "nullvalue", formats: "CSV XML", set: func(s *Settings, value string) error { s.text.Null = []string{value}; return nil }},
	{names: "multiline", formats: "CSV JSON", set: flag(func(s *Settings) *bool { return &s.text.MultiLine })},
	{names: "singlevariantcolumn", formats: "JSON XML", least: ReadFiles, set: func(s *Settings, value string) error {
		s.Columns, s.text.WholeRecord = datatype.FieldsOf(datatype.Variant, value), true
		return catalog.CheckName("column", value, "")
	}},

	{names: "header", formats: "CSV", set: flag(func(s *Settings) *bool { return &s.text.Header })},
	{names: "sep delimiter", formats: "CSV", set: func(s *Settings, value string) error {
		s.text.Delimiter = strings.ReplaceAll(value, `\t`, "\t")
		return validIf(value != "" && !strings.ContainsAny(value, "\r\n\x00\uFFFD"))
	}},
	{names: "quote", formats: "CSV", set: func(s *Settings, value string) error {
		if s.text.Unquoted = value == "" || value == "\x00"; s.text.Unquoted {
			return nil
		}
		return character(func(s *Settings) *string { return &s.text.Quote })(s, value)
	}},
	{names: "escape", formats: "CSV", set: character(func(s *Settings) *string { return &s.text.Escape })},
	{names: "comment", formats: "CSV", set: character(func(s *Settings) *string { return &s.text.Comment })},
	{names: "skiprows", formats: "CSV", set: func(s *Settings, value string) (err error) {
		s.text.SkipLines, err = strconv.Atoi(value)
		return validIf(err == nil && s.text.SkipLines >= 0)
	}},
	{names: "ignoreleadingwhitespace", formats: "CSV", set: flag(func(s *Settings) *bool { s.text.TrimLeft = new(bool); return s.text.TrimLeft })},
	{names: "ignoretrailingwhitespace", formats: "CSV", set: flag(func(s *Settings) *bool { s.text.TrimRight = new(bool); return s.text.TrimRight })},

	{names: "infertimestamp", formats: "JSON", set: flag(func(s *Settings) *bool { return &s.text.InfersTimes })},

	{names: "rowtag", formats: "XML", set: text(func(s *Settings) *string { return &s.text.RowTag })},
	{names: "attributeprefix", formats: "XML", set: func(s *Settings, value string) error { s.text.AttributePrefix = value; return nil }},
	{names: "valuetag", formats: "XML", set: text(func(s *Settings) *string { return &s.text.ValueTag })},
	{names: "excludeattribute", formats: "XML", set: flag(func(s *Settings) *bool { return &s.text.SkipsAttributes })},
	{names: "ignoresurroundingspaces", formats: "XML", set: flag(func(s *Settings) *bool { s.text.TrimLeft = new(bool); return s.text.TrimLeft })},

	{names: "wholetext", formats: "TEXT", set: flag(func(s *Settings) *bool { return &s.text.WholeRecord })},
	{names: "linesep", formats: "TEXT", set: text(func(s *Settings) *string { return &s.text.LineSeparator })},

	// The rest tune what Tarn has no need of, or ask for what it does anyway.
	{names: "mergeschema enforceschema usestrictglobber validateoptions usenotifications usemanagedfileevents", set: flag(func(*Settings) *bool { return new(bool) })},
	{names: "schemalocation backfillinterval useincrementallisting maxfileage samplingratio", set: func(*Settings, string) error { return nil }},
	{names: "maxcolumns maxcharspercolumn", formats: "CSV", set: func(*Settings, string) error { return nil }},
	// Pipelines often give every source the same options.
	{names: "header sep delimiter", formats: "JSON XML PARQUET AVRO", least: ReadFiles, set: func(*Settings, string) error { return nil }},
	{names: "multiline", formats: "XML PARQUET AVRO", least: ReadFiles, set: flag(func(*Settings) *bool { return new(bool) })},
	{names: "cleansource", set: always("off")},
	{names: "ignorecorruptfiles ignoremissingfiles readercasesensitive", set: always("false")},
	{names: "allowsinglequotes allownonnumericnumbers", formats: "JSON", set: always("true")},
	{names: "preferdate", formats: "CSV", set: always("true")},
	{names: "ignorenamespace", formats: "XML", set: always("true")},
	{names: "linesep", formats: "CSV JSON", set: always("\n", "\r\n", "\r")},
}

var (
	errValue       = errors.New("the value is not valid")
	errUnsupported = errors.New("the value is not supported")
)

func (s *Settings) set(name, value string) error {
	key, err := strings.TrimPrefix(strings.ToLower(name), "cloudfiles."), errUnsupported
	for _, o := range options {
		switch {
		case !slices.Contains(strings.Fields(o.names), key) || s.Use < o.least || o.only != AsTable && o.only != s.Use:
		case o.formats == "" || slices.Contains(strings.Fields(o.formats), s.Format):
			err = o.set(s, value)
		case s.Format == "":
			return nil
		}
	}
	switch {
	case errors.Is(err, errUnsupported):
		return errs.Unsupportedf("The %s %s = %q", strings.TrimSpace(s.Format+" option"), datatype.QuoteName(name), value)
	case errors.Is(err, errValue):
		return errs.BadValuef("%q is not a valid value of the option %s.", value, datatype.QuoteName(name))
	}
	return err
}

func validIf(valid bool) error {
	if !valid {
		return errValue
	}
	return nil
}

func flag(at func(*Settings) *bool) func(*Settings, string) error {
	return func(s *Settings, value string) (err error) {
		*at(s), err = strconv.ParseBool(value)
		return validIf(err == nil)
	}
}

func text(at func(*Settings) *string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		*at(s) = value
		return validIf(value != "")
	}
}

func character(at func(*Settings) *string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		*at(s) = value
		return validIf(utf8.RuneCountInString(value) == 1 && !strings.ContainsAny(value, "\r\n\x00\uFFFD"))
	}
}

func moment(at func(*Settings) *time.Time) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		zone, err := scalar.Zone(s.Zone)
		if err != nil {
			return err
		}
		micros, err := scalar.ParseIn(value, datatype.Timestamp, zone)
		if err == nil {
			*at(s) = time.UnixMicro(micros.(int64))
		}
		return validIf(err == nil)
	}
}

func always(values ...string) func(*Settings, string) error {
	return func(_ *Settings, value string) error {
		if !slices.Contains(values, strings.ToLower(value)) {
			return errUnsupported
		}
		return nil
	}
}

func setSchema(s *Settings, value string) error {
	t, err := syntax.ParseSchema(value)
	if err != nil {
		return errs.BadValuef("The schema must list columns, as in 'id INT, name STRING': %s", errs.From(err).Message)
	}
	if s.Columns = t.Fields; len(s.Columns) == 0 {
		return errValue
	}
	return (&catalog.Body{Columns: s.Columns}).Check()
}

func setHints(s *Settings, value string) (err error) {
	if s.hints, err = syntax.ParseHints(value); err != nil {
		return errs.BadValuef("The hints must list columns or fields, as in 'day DATE, user.id BIGINT': %s", errs.From(err).Message)
	}
	return nil
}
