package worker

import (
	"context"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/format/patch"
)

// patchShare divides the memory cap. The engine takes two thirds of it, and more at times.
const patchShare = 6

// patchVerb starts a statement that is not the engine's.
const patchVerb = "PATCH "

// Patch is a query that patches files. [PatchResults] reads its answer.
func Patch(request patch.Request) (Query, error) {
	text, err := json.Marshal(request)
	return Query{SQL: patchVerb + string(text)}, err
}

// answerPatch gives a row for each file.
func answerPatch(ctx context.Context, patcher *patch.Patcher, text string, begin func(*arrow.Schema), emit func(arrow.RecordBatch) error) error {
	var request patch.Request
	if err := json.Unmarshal([]byte(text), &request); err != nil {
		return err
	}
	results, err := patcher.Run(ctx, &request)
	if err != nil {
		return err
	}
	return answerJSON(begin, emit, results...)
}

// PatchResults appends those in a batch of the answer to a [Patch].
func PatchResults(results []patch.Result, batch arrow.RecordBatch) ([]patch.Result, error) {
	for row := range int(batch.NumRows()) {
		results = append(results, patch.Result{})
		if err := json.Unmarshal([]byte(batch.Column(0).ValueStr(row)), &results[len(results)-1]); err != nil {
			return nil, err
		}
	}
	return results, nil
}
