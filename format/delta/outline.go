package delta

import (
	"bytes"
	"context"
	"encoding/json"

	"tarn/format"
)

// LatestDefinition reads what an external table is now, without the work of knowing its files. It fails as [Log.Latest] does.
func (l Log) LatestDefinition(ctx context.Context) (format.Definition, error) {
	start, newest, err := l.findNewest(ctx)
	if err != nil {
		return format.Definition{}, err
	}
	outline := &Snapshot{Version: start.version, root: l.Root}
	if err = l.readCheckpoint(ctx, start.parts, noFiles, outline.apply); err == nil {
		err = l.eachCommit(ctx, start.version+1, newest, func(commit []byte) error { return outline.applyCommit(withoutFiles(commit)) })
	}
	if err == nil {
		err = outline.checkReadable()
	}
	if err != nil {
		return format.Definition{}, err
	}
	return outline.Definition()
}

// withoutFiles keeps a line that is not valid, for the error that it will give.
func withoutFiles(commit []byte) (rest []byte) {
	for line := range bytes.Lines(commit) {
		if isFile := bytes.HasPrefix(line, []byte(`{"add":`)) || bytes.HasPrefix(line, []byte(`{"remove":`)); !isFile || !json.Valid(line) {
			rest = append(rest, line...)
		}
	}
	return rest
}
