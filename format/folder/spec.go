package folder

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

// Spec is what a table without a log is declared to be.
type Spec struct {
	Format string
	// Columns are inferred from the files if there are none, and PartitionBy from their folders.
	Columns     []datatype.Field
	PartitionBy []string
	// Options have Spark's names, in any case.
	Options map[string]string
}

// Check refuses a format, a column or an option that Tarn would not honour.
func (s Spec) Check() error {
	_, err := s.parse()
	return err
}

func (s Spec) parse() (format.CSVOptions, error) {
	csv := format.CSVOptions{Delimiter: ",", Quote: `"`}
	if s.Format != format.Parquet && s.Format != format.CSV && s.Format != format.JSON {
		return csv, errs.Unsupportedf("Reading the format %s", s.Format)
	}
	for _, column := range s.Columns {
		if t := column.Type; !s.holds(t) || t.IsNested() && slices.ContainsFunc(s.PartitionBy, sameName(column.Name)) {
			return csv, errs.Invalidf("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "The column %s of type %s cannot be read from %s files.",
				datatype.QuoteName(column.Name), t.Upper(), s.Format)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		if err := s.setOption(&csv, name, s.Options[name]); err != nil {
			return csv, err
		}
	}
	if csv.Escape == "" || csv.Quote == "" {
		csv.Escape = csv.Quote
	}
	if csv.Delimiter == csv.Quote || csv.Delimiter == csv.Escape {
		return csv, errs.BadValuef("The delimiter must differ from the quote and the escape.")
	}
	return csv, nil
}

func (s Spec) holds(t datatype.Type) bool {
	if t.Contains(datatype.KindYearMonth) || t.Contains(datatype.KindDayTime) || t.Contains(datatype.KindVariant) {
		return false
	}
	return s.Format == format.Parquet || !t.Contains(datatype.KindBinary) && (s.Format == format.JSON || !t.IsNested())
}

func (s Spec) setOption(csv *format.CSVOptions, name, value string) (err error) {
	isCSV, isText, key := s.Format == format.CSV, s.Format != format.Parquet, strings.ToLower(name)
	oneByte := len(value) == 1 && value != "\n" && value != "\r" && value != "\x00"
	valid := true
	switch {
	case isCSV && key == "header":
		csv.Header, err = strconv.ParseBool(value)
	case isCSV && (key == "sep" || key == "delimiter"):
		csv.Delimiter = strings.ReplaceAll(value, `\t`, "\t")
		valid = utf8.RuneCountInString(csv.Delimiter) == 1 && !strings.ContainsAny(value, "\r\n\x00")
	case isCSV && key == "quote":
		csv.Quote, valid = value, oneByte || value == ""
	case isCSV && key == "escape":
		csv.Escape, valid = value, oneByte
	case isCSV && key == "nullvalue":
		csv.Null = value
	// The rest ask for what Tarn does anyway.
	case isText && key == "multiline", key == "mergeschema":
		_, err = strconv.ParseBool(value)
	case (isCSV && key == "inferschema" || key == "recursivefilelookup") && strings.EqualFold(value, "true"):
	case isText && key == "mode" && strings.EqualFold(value, "FAILFAST"):
	case isText && (key == "encoding" || key == "charset") && strings.EqualFold(strings.ReplaceAll(value, "-", ""), "UTF8"):
	default:
		return errs.Unsupportedf("The %s option %s = %q", s.Format, datatype.QuoteName(name), value)
	}
	if err != nil || !valid {
		return errs.BadValuef("%q is not a valid value of the option %s.", value, datatype.QuoteName(name))
	}
	return nil
}
