package patch

import (
	"errors"
	"slices"
)

// valueOverhead is the size of a slice.
const valueOverhead = 24

// newValues holds, by a column's position, its value for each updated row of a file in turn. NULL is nil.
type newValues map[int][][]byte

// valueReader gathers one file's new values.
type valueReader struct {
	*job
	*editor
	positions   []uint64
	news        newValues
	found, size int64
}

func (j *job) readValues(positions []uint64) (newValues, error) {
	r := &valueReader{job: j, positions: positions, news: newValues{}, size: int64(len(positions)*len(j.Assigned)) * valueOverhead}
	if len(positions) == 0 {
		return nil, nil
	}
	if r.size > j.room {
		return nil, errTooLarge
	}
	r.editor = editors.Get().(*editor)
	defer editors.Put(r.editor)
	for column := range j.Assigned {
		r.news[column] = make([][]byte, len(positions))
	}
	for _, path := range j.Values {
		if err := r.readFile(path); err != nil {
			return nil, err
		}
	}
	if r.found != int64(len(positions)) {
		return nil, errors.New("the updated rows and the new values do not match")
	}
	return r.news, nil
}

func (r *valueReader) readFile(path string) error {
	file, err := open(path, r.room)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, group := range file.Groups {
		if b, known := boundsIn(group.Chunks[0].Meta); known && (b.low == nil || integer(b.high) < r.Locator || integer(b.low) >= r.Locator+r.Rows) {
			continue
		}
		places, err := r.places(file, group)
		for column, from := range r.Assigned {
			if err == nil {
				err = r.readColumn(file, group, file.firstLeaf(from), column, places)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// places says of each row which of the updated ones it is, or -1.
func (r *valueReader) places(file *source, group rowGroup) ([]int, error) {
	places, next := slices.Repeat([]int{-1}, int(group.Rows)), 0
	return places, r.each(file, group, 0, func(row int, locator []byte) {
		if locator == nil {
			return
		}
		position := uint64(integer(locator) - r.Locator)
		if position >= uint64(r.Rows) {
			return
		}
		place, found := next, next < len(r.positions) && r.positions[next] == position // they mostly come in order
		if !found {
			place, found = slices.BinarySearch(r.positions, position)
		}
		if found {
			places[row], next, r.found = place, place+1, r.found+1
		}
	})
}

func (r *valueReader) readColumn(file *source, group rowGroup, number, column int, places []int) error {
	from, to := file.leaf(number), r.leaves[r.source.firstLeaf(column)]
	if from.physical != to.physical || from.width != to.width || len(from.path) > 1 || len(to.path) > 1 {
		return errOtherSchema
	}
	var kept []byte
	news := r.news[column]
	err := r.each(file, group, number, func(row int, value []byte) {
		if places[row] < 0 || value == nil || r.size > r.room {
			return
		}
		if len(kept)+len(value) > cap(kept) {
			kept = make([]byte, 0, max(len(value), min(2*cap(kept)+64, 1<<20)))
		}
		kept, r.size = append(kept, value...), r.size+int64(len(value))
		news[places[row]] = kept[len(kept)-len(value):]
	})
	if err == nil && r.size > r.room {
		return errTooLarge
	}
	return err
}

// each visits the rows of a chunk. A value lasts only for its visit.
func (r *valueReader) each(file *source, group rowGroup, number int, visit func(row int, value []byte)) error {
	pages, err := r.load(file, file.leaf(number), group.Chunks[number].Meta, r.room)
	if err != nil {
		return err
	}
	row := 0
	for _, p := range pages {
		decoded, err := r.decode(p)
		if err != nil {
			return err
		}
		indexed := p.indexed()
		for _, level := range decoded.levels {
			var value []byte
			if level == r.defined {
				if value = decoded.take(1); indexed {
					value = r.dictionary.value(value)
				}
			}
			visit(row, value)
			row++
		}
	}
	return nil
}
