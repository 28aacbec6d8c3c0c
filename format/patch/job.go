package patch

import (
	"context"
	"errors"
	"math"
	"slices"

	"tarn/internal/errs"
)

// job patches one file.
type job struct {
	*Request
	File
	room int64
	// ahead is how many chunks are edited at once.
	ahead int

	source *source
	leaves []leaf
	news   newValues
}

// step is one chunk on its way into the new file.
type step struct {
	leaf int
	meta chunk
	// rows is how many its group will have.
	rows int64
	done chan struct{}

	// editor is nil if the chunk was not read, and bounds if nothing is known of it.
	editor *editor
	bounds *bounds
	err    error
}

func (j *job) run(ctx context.Context) (_ Result, err error) {
	if j.source, err = open(j.Source, j.room); err != nil {
		return Result{}, err
	}
	defer j.source.Close()
	if err := j.source.verify(); err != nil {
		return Result{}, err
	}
	if j.leaves, err = j.source.leaves(j.Schema, j.IDs); err != nil {
		return Result{}, err
	}
	if err := j.check(); err != nil {
		return Result{}, err
	}
	drops, updates := j.Dropped.ToArray(), j.Updated.ToArray()
	if j.news, err = j.readValues(updates); err != nil {
		return Result{}, err
	}
	out, err := create(j.Target, j.source, j.leaves)
	if err != nil {
		return Result{}, err
	}
	defer out.file.Close()

	var pending []*step
	defer func() { // they read the source
		for _, s := range pending {
			<-s.done
		}
	}()
	writeAllBut := func(count int) (err error) {
		for ; err == nil && len(pending) > count; pending = pending[1:] {
			<-pending[0].done
			err = errors.Join(ctx.Err(), out.add(pending[0]))
		}
		return err
	}
	first, rest := uint64(0), edits{drops: drops, updates: updates}
	for _, group := range j.source.Groups {
		all, onlyDrops := rest.take(first, uint64(group.Rows))
		first += uint64(group.Rows)
		for number := 0; number < len(j.leaves) && int64(len(onlyDrops)) < group.Rows; number++ {
			s := &step{leaf: number, meta: group.Chunks[number].Meta, rows: group.Rows - int64(len(onlyDrops)), done: make(chan struct{})}
			pending = append(pending, s)
			go func() {
				defer close(s.done)
				s.err = errs.Guard(func() error { return j.prepare(s, group.Rows, all, onlyDrops) })
			}()
			if err := writeAllBut(j.ahead - 1); err != nil {
				return Result{}, err
			}
		}
	}
	if err := writeAllBut(0); err != nil {
		return Result{}, err
	}
	return out.finish()
}

func (j *job) check() error {
	const bytesPerEdit = 24
	if int64(j.Dropped.GetCardinality()+j.Updated.GetCardinality())*bytesPerEdit > j.room {
		return errTooLarge
	}
	if !j.Dropped.IsEmpty() && slices.ContainsFunc(j.leaves, func(l leaf) bool { return l.repeated }) {
		return errors.New("rows are dropped from arrays or maps")
	}
	var rows int64
	for _, group := range j.source.Groups {
		elsewhere := slices.ContainsFunc(group.Chunks, func(c columnChunk) bool { return c.OtherFile != "" })
		if rows += group.Rows; group.Rows < 0 || group.Rows > math.MaxInt32 || len(group.Chunks) != len(j.leaves) || elsewhere {
			return errCorrupt
		}
	}
	if rows != j.Rows {
		return errors.New("the file does not have as many rows as its table says")
	}
	return nil
}

// edits are the positions that are yet to be handed to a row group.
type edits struct {
	drops, updates []uint64
	updated        int32
}

func (e *edits) take(first, count uint64) (all, onlyDrops []edit) {
	for {
		drops, updates := len(e.drops) > 0 && e.drops[0] < first+count, len(e.updates) > 0 && e.updates[0] < first+count
		switch {
		case drops && (!updates || e.drops[0] < e.updates[0]):
			next := edit{int32(e.drops[0] - first), dropped}
			all, onlyDrops, e.drops = append(all, next), append(onlyDrops, next), e.drops[1:]
		case updates:
			all, e.updates, e.updated = append(all, edit{int32(e.updates[0] - first), e.updated}), e.updates[1:], e.updated+1
		default:
			return all, onlyDrops
		}
	}
}

// prepare edits a chunk. One that stays is read only if the footer does not tell its bounds.
func (j *job) prepare(s *step, rows int64, edits, onlyDrops []edit) error {
	l := j.leaves[s.leaf]
	if j.news[l.column] == nil {
		edits = onlyDrops
	}
	if s.meta.Type != l.physical {
		return errCorrupt
	}
	if known, ok := boundsIn(s.meta); len(edits) == 0 && l.repeated {
		return nil
	} else if len(edits) == 0 && ok {
		s.bounds = &known
		return nil
	}
	s.editor = editors.Get().(*editor)
	pages, err := s.editor.load(j.source, l, s.meta, j.room)
	if s.bounds = &s.editor.bounds; err != nil {
		return err
	}
	return s.editor.apply(pages, rows, edits, j.news[l.column])
}
