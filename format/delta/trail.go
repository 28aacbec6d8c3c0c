package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/storage"
)

// trail implements [format.Trail]. It lists the log only when it is asked for a commit.
type trail struct {
	log     Log
	latest  *Snapshot
	changes bool
	history *History
}

// Follow implements [format.Snapshot].
func (s *Snapshot) Follow(store storage.Store, changes bool) (format.Trail, error) {
	return &trail{log: Log{Store: store, Root: s.root}, latest: s, changes: changes}, nil
}

func (t *trail) Newest() int64 { return t.latest.Version }

func (t *trail) Empty() (*format.Table, error) {
	layout, err := t.latest.Layout()
	if err != nil || !t.changes {
		return layout, err
	}
	return feedTable(layout, nil), requireFeed(t.latest)
}

func (t *trail) list(ctx context.Context) (err error) {
	if t.history == nil {
		t.history, err = t.log.History(ctx, t.latest)
	}
	return err
}

func (t *trail) Before(ctx context.Context, moment catalog.Moment) (first int64, err error) {
	if err := t.list(ctx); err != nil {
		return 0, err
	}
	if first = moment.Version; moment.Time != nil {
		first, err = t.history.After(ctx, moment.Time.Add(-time.Microsecond))
	}
	mayFollowGap := first > 0 && (first <= t.history.readable || first == t.history.Oldest && moment.Time != nil)
	if err == nil && (first < t.history.Oldest || first > t.latest.Version+1 || mayFollowGap) {
		err = t.history.notFound(first)
	}
	return first - 1, err
}

// from starts a feed that stands after a commit.
func (t *trail) from(ctx context.Context, commit int64) (*feed, error) {
	if commit > t.latest.Version {
		return nil, format.SourceReplaced()
	}
	layout, err := t.latest.Layout()
	if err = errors.Join(err, t.list(ctx)); err != nil {
		return nil, err
	}
	f := &feed{history: t.history, layout: layout, state: &Snapshot{Version: -1, root: t.log.Root, managed: t.latest.managed}}
	switch {
	case commit+1 < t.history.Oldest || commit >= 0 && commit < t.history.readable:
		err = format.HistoryGone(commit)
	case commit >= 0:
		f.state, err = t.history.Find(ctx, catalog.Moment{Version: commit})
	}
	return f, err
}

func (t *trail) Whole(ctx context.Context, commit int64) (format.Step, error) {
	f, err := t.from(ctx, commit)
	if err != nil {
		return format.Step{}, err
	}
	if t.changes && commit < t.history.Oldest { // its time is not known
		return format.Step{}, format.HistoryGone(commit)
	}
	var sides []side
	for file := range f.state.files() {
		sides = append(sides, side{kind: "insert", file: file})
	}
	step := format.Step{Commit: commit, Needs: f.state.State()}
	return step, t.describe(ctx, f, f.state, sides, &step)
}

var errEnough = errors.New("the reader has enough commits")

func (t *trail) After(ctx context.Context, commit int64) iter.Seq2[format.Step, error] {
	return func(yield func(format.Step, error) bool) {
		if commit == t.latest.Version {
			return
		}
		f, err := t.from(ctx, commit)
		if err == nil {
			err = t.log.eachCommit(ctx, commit+1, t.latest.Version, func(content []byte) error {
				step, err := t.step(ctx, f, content)
				if err == nil && !yield(step, nil) {
					return errEnough
				}
				return err
			})
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(format.Step{}, err)
		}
	}
}

func (t *trail) step(ctx context.Context, f *feed, commit []byte) (step format.Step, _ error) {
	before, after := f.state, f.state.fork()
	if err := after.applyCommit(commit); err != nil {
		return step, err
	}
	f.state, step.Commit, step.Needs = after, after.Version, after.State()
	sides, err := sidesOf(commit, before, after, t.changes)
	if err != nil {
		return step, err
	}
	changes := slices.ContainsFunc(sides, func(s side) bool { return s.kind != "insert" || s.other != nil })
	info := provenanceOf(commit)
	operation, _ := info["operation"].(string)
	replaces := strings.Contains(operation, "REPLACE TABLE") || info.texts("operationParameters")[format.FullRefresh] != ""
	switch {
	case before.Version >= 0 && before.Metadata.ID != after.Metadata.ID || changes && replaces:
		step.Effect = format.ReplacesTable
		return step, nil
	case !t.changes && (changes || operation == "RESTORE" && sides != nil): // the rows that it brings back are not new
		step.Effect = format.ChangesRows
		return step, nil
	case changes:
		if step.Needs = before.State(); requireFeed(after) != nil {
			return step, requireFeed(after)
		}
	}
	return step, t.describe(ctx, f, before, sides, &step)
}

// provenanceOf is for a commit that has been applied, and so is valid.
func provenanceOf(commit []byte) (info provenance) {
	for line := range bytes.Lines(commit) {
		var entry struct{ CommitInfo provenance }
		if bytes.Contains(line, []byte(`"commitInfo"`)) && json.Unmarshal(line, &entry) == nil && entry.CommitInfo != nil {
			return entry.CommitInfo
		}
	}
	return nil
}

// describe gives a step the files of the commit that the feed stands after.
func (t *trail) describe(ctx context.Context, f *feed, before *Snapshot, sides []side, step *format.Step) (err error) {
	if len(sides) == 0 {
		return nil
	}
	if err := f.checkFits(f.state); err != nil {
		return format.StreamBroken("STREAM_SCHEMA_CHANGED", "a column of its source has been replaced since version %d", step.Commit).Because(err)
	}
	if t.changes {
		f.files = nil
		err = f.addSides(ctx, before, sides)
		step.Files, step.ForeignVariants = f.files, holdsVariant(f.layout)
		return err
	}
	// A snapshot of just these files, with the newest definition, tells how to read them.
	part := &Snapshot{Version: f.state.Version, Protocol: t.latest.Protocol, Metadata: t.latest.Metadata, root: t.log.Root, managed: t.latest.managed}
	for i, side := range sides {
		part.byAge.Load(int64(i), side.file)
	}
	table := new(*f.layout)
	err = part.describeFiles(table)
	step.Files, step.Uniform, step.ForeignVariants = table.Files, table.Uniform, table.ForeignVariants
	return err
}
