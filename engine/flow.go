package engine

import (
	"context"
	"maps"

	"tarn/dialect/analyze"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Flow is one update by a named writer of a table. A statement that runs with it sees the next bounded batch of
// each stream, and commits its progress with its rows. Run the statement again while More is set; it then ends with
// what the sources had when each was first read. A new value starts a new update.
type Flow struct {
	// Name tells the flow from the table's others.
	Name string
	// Reset has all flows into the table start from nothing with the next commit, which clears it.
	Reset bool
	// Keys are the columns by which the flow applies changes, if it does.
	Keys []string

	// More and Read describe the last batch.
	More bool
	Read []StreamRead

	memory map[string]*any
}

// StreamRead is what a batch has taken from one source. What is not known, or is hidden, is zero.
type StreamRead struct {
	Source             string
	Rows, Files, Bytes int64
}

// streamSource is an opened stream, which the caller has been authorized to read.
type streamSource interface {
	// key tells the source from the flow's others, in every run.
	key() string
	// next gives the rows after at, and advances it. It may keep things until ctx ends, with the statement.
	next(ctx context.Context, at streamCursor) (streamBatch, error)
}

// streamCursor says where a source stands.
type streamCursor struct {
	// Cursor is nil if nothing will be written. Then only the columns are wanted, and the source must change nothing.
	*metastore.Cursor
	// memory is the source's own for the whole update, such as where that ends. It outlives batches that do not commit.
	memory *any
}

type streamBatch struct {
	// table gives the same rows each time that it is read.
	table *analyze.Table
	read  StreamRead
	more  bool
	// committed, if set, is called once the progress is durable. A crash may come first.
	committed func()
}

// streamFunctions open the streams that are no tables, by [analyze.Stream.Function].
var streamFunctions = map[string]func(*execution, context.Context, analyze.Stream) (streamSource, error){}

// flowAttempt holds the batches of one attempt at a write.
type flowAttempt struct {
	progress *metastore.Progress
	batches  map[string]streamBatch
	options  map[string]map[string]string
}

// flowInto makes the streams that the statement opens from now on those of a write. It does nothing outside a flow.
func (x *execution) flowInto(ctx context.Context, write *metastore.TableWrite) error {
	flow := x.Flow
	if flow == nil {
		return nil
	}
	if flow.Reset {
		write.ResetFlows()
	}
	progress, err := write.Flow(ctx, flow.Name)
	if err != nil {
		return err
	}
	attempt := &flowAttempt{progress, map[string]streamBatch{}, map[string]map[string]string{}}
	x.flowing, flow.More, flow.Read = attempt, false, nil
	progress.Committed = func() {
		flow.Reset = false
		for _, batch := range attempt.batches {
			if flow.More, flow.Read = flow.More || batch.more, append(flow.Read, batch.read); batch.committed != nil {
				batch.committed()
			}
		}
	}
	return nil
}

// streamOpener is nil outside a flow.
func (x *execution) streamOpener(ctx context.Context) func(analyze.Stream) (*analyze.Table, error) {
	if x.Flow == nil {
		return nil
	}
	return func(stream analyze.Stream) (*analyze.Table, error) {
		if stream.Table != nil && foreignRows(stream.Table).Relation != nil {
			return x.streamForeign(ctx, stream)
		} else if stream.Table != nil {
			return x.streamTable(ctx, stream)
		}
		open := streamFunctions[stream.Function]
		if open == nil {
			return nil, errs.Unsupportedf("STREAM %s", stream.Function)
		}
		source, err := open(x, ctx, stream)
		if err != nil {
			return nil, err
		}
		return x.nextBatch(ctx, source, stream.Options)
	}
}

// nextBatch gives a source that is opened twice the same batch.
func (x *execution) nextBatch(ctx context.Context, source streamSource, options map[string]string) (*analyze.Table, error) {
	key, attempt := source.key(), x.flowing
	if attempt == nil {
		batch, err := source.next(ctx, streamCursor{memory: new(any)})
		return batch.table, err
	}
	if batch, opened := attempt.batches[key]; opened {
		if !maps.Equal(options, attempt.options[key]) {
			return nil, errs.Unsupportedf("Streaming one source with two sets of options in one flow")
		}
		return batch.table, nil
	}
	if x.Flow.memory == nil {
		x.Flow.memory = map[string]*any{}
	}
	if x.Flow.memory[key] == nil {
		x.Flow.memory[key] = new(any)
	}
	batch, err := source.next(ctx, streamCursor{attempt.progress.Cursor(key), x.Flow.memory[key]})
	if err == nil {
		attempt.batches[key], attempt.options[key] = batch, options
	}
	return batch.table, err
}
