package scalar

import "tarn/catalog/datatype"

// What follows lends the rules of from_json and from_csv to the readers of files.

// AppendQuoted appends text as a JSON string.
func AppendQuoted(out []byte, text string) []byte { return appendQuoted(out, text) }

// StandardJSON is the first value in text, with Spark's single quotes made double. It is empty if there is none.
func StandardJSON(text string) string { return readJSON(text).Raw }

// ParseVariant reads JSON as parse_json does.
func ParseVariant(text string) (variant string, ok bool) {
	value, _ := jsonKernels["parse_json"].Run(Args{text, true}) // which gives NULL instead of failing
	variant, ok = value.(string)
	return variant, ok
}

// SplitCSV reads one record as Spark does. Closed is false if the text ends inside quotes.
func (o *TextOptions) SplitCSV(text string) (fields []string, closed bool) {
	const end = "\x00"
	fields = o.splitCSV(text + o.Separator + end)
	return fields[:len(fields)-1], fields[len(fields)-1] == end
}

// PatternReader returns a function that respells, as ISO 8601, a value of type t that follows a pattern.
func PatternReader(pattern string, t datatype.Type, zoneName string) (func(string) (string, bool), error) {
	reader, err := compileReader(pattern)
	if err != nil {
		return nil, err
	}
	zone, err := Zone(zoneName)
	if t.Kind != datatype.KindTimestamp {
		zone = nil
	}
	return func(text string) (string, bool) {
		switch micros, ok := reader.read(text, zone); {
		case !ok:
			return text, false
		case t.Kind == datatype.KindDate && micros%MicrosPerDay == 0:
			return Format(micros/MicrosPerDay, t), true
		default:
			return Format(micros, datatype.Timestamp) + "Z", true
		}
	}, err
}
