package worker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/storage"
)

// ReadRecords is the engine's table function that gives the rows of a [record.Job], which it takes as JSON.
const ReadRecords = "tarn_read_records"

const surveyVerb = "SURVEY "

// Opener opens the files that the worker may read, and follows no link to them.
func (c Config) Opener() record.Opener {
	var bases []storage.Location
	for _, dir := range c.Dirs {
		if base, err := storage.LocalLocation(dir); err == nil {
			bases = append(bases, base)
		}
	}
	return func(path string) (io.ReadSeekCloser, error) {
		file, err := storage.LocalLocation(path)
		for _, base := range bases {
			if err == nil && base.Contains(file) {
				return storage.Local{Base: base}.Open(context.Background(), file)
			}
		}
		return nil, errors.Join(err, fs.ErrPermission)
	}
}

// Survey is a query that runs [record.Survey]. [MergeFindings] reads its answer.
func Survey(job record.Job) (Query, error) {
	text, err := json.Marshal(job)
	return Query{SQL: surveyVerb + string(text)}, err
}

func answerSurvey(ctx context.Context, open record.Opener, text string, begin func(*arrow.Schema), emit func(arrow.RecordBatch) error) error {
	var job record.Job
	if err := json.Unmarshal([]byte(text), &job); err != nil {
		return err
	}
	findings, err := record.Survey(ctx, &job, open)
	if errs.Is(err, errs.Internal) {
		return err
	} else if err != nil {
		return errors.New("Invalid Input Error: " + strings.ToValidUTF8(err.Error(), "\uFFFD")) // as the engine passes on one that has a class
	}
	return answerJSON(begin, emit, findings)
}

// answerJSON gives a row for each result.
func answerJSON[T any](begin func(*arrow.Schema), emit func(arrow.RecordBatch) error, results ...T) error {
	columns := datatype.FieldsOf(datatype.String, "result")
	begin(datatype.ArrowSchema(columns))
	writer := datatype.NewRowWriter(columns, emit)
	for _, result := range results {
		text, err := json.Marshal(result)
		if err == nil {
			err = writer.Add(string(text))
		}
		if err != nil {
			return err
		}
	}
	return writer.Flush()
}

// MergeFindings takes in the answer to a [Survey].
func MergeFindings(all *record.Findings, batch arrow.RecordBatch) error {
	var findings record.Findings
	err := json.Unmarshal([]byte(batch.Column(0).ValueStr(0)), &findings)
	all.Merge(&findings)
	return err
}
