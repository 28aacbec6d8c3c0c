package upload

import (
	"cmp"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/shape"
	"tarn/format/record"
	"tarn/internal/errs"
)

// TextJob says how to read a saved CSV or JSON file. Its columns are those of target, or without one are found from all
// its values, by a function that runs [record.Survey].
func TextJob(file record.File, options Options, target []datatype.Field, survey func(record.Job) (*record.Findings, error)) (record.Job, error) {
	job, err := options.job(file)
	if job.Columns = target; err != nil || target != nil && job.Format == record.JSON {
		return job, err
	}
	asked := job
	if asked.Tallies = target == nil; target != nil {
		asked.SampleBytes = 1 // the header is enough
	}
	findings, err := survey(asked)
	if err != nil {
		return job, err
	}
	if len(findings.Shape.Fields) == 0 {
		return job, malformed("The file holds no header, or no object with any field.")
	}
	job.Columns = shape.Settled(findings.Shape.Type(shape.Rules{})).Fields
	for i, column := range job.Columns {
		switch at := datatype.FieldIndex(target, column.Name); {
		case at >= 0:
			job.Columns[i].Type = target[at].Type
		case target != nil:
			return job, malformed("The header names the column %s, which the table does not have.", datatype.QuoteName(column.Name))
		case options.keepsText(column.Name):
			job.Columns[i].Type = datatype.String
		case findings.Tallies != nil:
			err = cmp.Or(err, doubt(findings.Tallies[i], column.Name))
		}
	}
	if target != nil {
		return job, nil
	}
	return job, cmp.Or(options.CheckText(job.Columns), err, options.doubtHeader(job.Columns, findings.Tallies))
}

func (o Options) job(file record.File) (record.Job, error) {
	job := record.Job{Files: []record.File{file}, Mode: record.Fail, RefusesUnknown: true, Advice: record.Advice{
		Encoding: "Name the file's encoding, as in --encoding windows-1252.",
		Title:    "The file must start with its header, and hold one table.",
	}}
	job.Options = record.Options{Format: strings.ToUpper(o.Format), Encoding: o.Encoding, InfersTimes: true}
	if o.Format == CSV {
		job.Spelling, job.Null = record.Spelling{Decimal: o.Decimal, DateOrder: o.DateOrder}, append(slices.Clone(o.Null), "")
		job.Header, job.Delimiter, job.TrimLeft, job.TrimRight = true, strings.ReplaceAll(o.Delimiter, `\t`, "\t"), new(true), new(true)
		job.Advice.Spelling = "If the file spells such values its own way, pass --decimal, --date-order or --null."
	}
	if strings.ContainsAny(job.Delimiter, "\"\r\n\x00\uFFFD") {
		return job, errs.BadValuef("The delimiter %q is not plain text.", o.Delimiter)
	}
	return job, cmp.Or(job.Check(), record.CheckEncoding(o.Encoding))
}

// doubt returns an error if a column would become text although it was probably not meant to be.
func doubt(t record.Tally, column string) error {
	const keep = "To keep the column as text, pass --text"
	name := datatype.QuoteName(column)
	if local := t.LocalNumbers; local.Count > 0 && local.Count+t.Numbers == t.Values {
		return malformed("Line %d: %q in the column %s can be read in more than one way. Pass --decimal point or --decimal comma. %s %s.",
			local.Line, local.Value, name, keep, column)
	}
	if local := t.LocalDates; local.Count > 0 && local.Count+t.Moments == t.Values {
		return malformed("Line %d: %q in the column %s is not an ISO date. Pass --date-order dmy, mdy or ymd. %s %s.",
			local.Line, local.Value, name, keep, column)
	}
	if odd := t.Text; odd.Count == 1 && t.Values > 2 && max(t.Numbers, t.Moments) == t.Values-1 {
		return malformed("Line %d: %.100q is unlike every other value in the column %s. Correct or remove it, or pass --null if it means none. %s %s.",
			odd.Line, odd.Value, name, keep, column)
	}
	return nil
}

// doubtHeader refuses a first line that has a number, date or truth value wherever the rows below do.
func (o Options) doubtHeader(columns []datatype.Field, tallies []record.Tally) error {
	example := ""
	for i, tally := range tallies {
		if columns[i].Type.Kind == datatype.KindString {
			continue
		} else if tally.Name == shape.Text {
			return nil
		}
		example = columns[i].Name
	}
	if example == "" || o.Header {
		return nil
	}
	return malformed("The first line looks like data, such as %q. Add a header line, or pass --header if it is one.", example)
}
