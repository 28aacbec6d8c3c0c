package job

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5"

	"tarn/engine/result"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	maxOutputRows  = 1000
	maxOutputBytes = 48 << 10
)

// Output is what an attempt has left that may be data: the whole text of its error, or the first rows of its last statement.
type Output struct {
	Error     string      `json:"error,omitempty"`
	Columns   []string    `json:"columns,omitempty"`
	Rows      [][]*string `json:"rows,omitempty"`
	Truncated bool        `json:"truncated,omitempty"`
	// Withheld says why the caller gets none of it.
	Withheld string `json:"-"`
}

func outputID(attempt *Attempt) string { return "task " + strconv.FormatInt(attempt.ID, 10) }

// seal binds an output to what the call has read.
func (o Output) seal(call *metastore.Call, attempt *Attempt) []byte {
	content, _ := json.Marshal(o) // strings always encode
	return call.SealOutput(outputID(attempt), content)
}

// Output returns that of an attempt of a run that the caller has been given. It is for the principal that the attempt ran as,
// and for admins, while they could read all that its statement read.
func (s Service) Output(ctx context.Context, call *metastore.Call, attempt *Attempt) (output Output, _ error) {
	var sealed []byte
	err := s.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT (SELECT output FROM job_attempts WHERE id = $1)`, attempt.ID).Scan(&sealed)
	})
	if err != nil || sealed == nil {
		return output, err
	}
	content, err := call.OpenOutput(outputID(attempt), attempt.RunAs, sealed)
	if errs.Is(err, errs.Denied) {
		return Output{Withheld: errs.From(err).Message}, nil
	} else if err != nil {
		return output, err
	}
	return output, json.Unmarshal(content, &output)
}

// firstRows is a sink that lets a query run to its end, since a later row may be the one that fails.
type firstRows struct {
	result.Writer
	content []byte
}

func newFirstRows() *firstRows {
	sink := new(firstRows)
	sink.Options = result.Options{Format: result.JSON, Disposition: result.Inline, RowLimit: maxOutputRows, ByteLimit: maxOutputBytes}
	sink.Keep = func(_ int, content []byte) error { sink.content = content; return nil }
	return sink
}

func (f *firstRows) Write(batch arrow.RecordBatch) error {
	if f.Truncated {
		return nil
	}
	if err := f.Writer.Write(batch); !errors.Is(err, result.ErrFull) {
		return err
	}
	return nil
}

func (f *firstRows) output() (Output, error) {
	output := Output{Truncated: f.Truncated}
	for _, column := range f.Columns {
		output.Columns = append(output.Columns, column.Name)
	}
	if err := f.Finish(); err != nil || f.content == nil {
		return output, err
	}
	return output, json.Unmarshal(f.content, &output.Rows)
}
