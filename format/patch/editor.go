package patch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

var errTooLarge = errors.New("it would take too much memory")

// edit is what happens to one row of a chunk.
type edit struct {
	row int32
	// value is the position of the new one, or dropped.
	value int32
}

const dropped = -1

// editor changes one chunk at a time.
type editor struct {
	coder
	// pages are the result. Changed is false if they are all the old ones.
	pages   []page
	changed bool
	bounds  bounds

	in, out    []byte
	dictionary dictionary
	// plain holds one edited page. Indexed holds all such, since their indices are known only at the end.
	plain, indexed rows
	waiting        []waitingPage
}

type waitingPage struct {
	number, rows int
	changed      bool
}

var editors = sync.Pool{New: func() any { return &editor{} }}

// load reads a chunk. It returns its data pages, and keeps its dictionary.
func (e *editor) load(file *source, l leaf, meta chunk, room int64) (pages []page, err error) {
	if 2*meta.Size+(indexWidth+1)*meta.Count > room {
		return nil, errTooLarge
	}
	e.leaf, e.codec, e.room, e.dictionary.page, e.dictionary.starts = l, meta.Codec, room, page{}, e.dictionary.starts[:0]
	if e.in, err = file.read(e.in, meta.start(), meta.Size); err != nil {
		return nil, err
	}
	if pages, err = splitPages(e.in); err != nil || len(pages) == 0 || !pages[0].Dictionary.Valid {
		return pages, err
	}
	return pages[1:], e.dictionary.load(&e.coder, pages[0])
}

// apply edits the pages of a chunk that has count rows. A new value is nil for NULL.
func (e *editor) apply(pages []page, count int64, edits []edit, news [][]byte) error {
	e.pages, e.changed, e.bounds, e.out, e.waiting = e.pages[:0], false, bounds{physical: e.physical}, e.out[:0], e.waiting[:0]
	e.indexed = rows{e.indexed.levels[:0], values{e.indexed.data[:0], indexWidth}}
	first := int32(0)
	for _, p := range pages {
		old, err := e.decode(p)
		if err != nil {
			return err
		}
		within, _ := slices.BinarySearchFunc(edits, first+p.Data.V.Count, func(e edit, row int32) int { return int(e.row - row) })
		if err := e.editPage(p, old, first, edits[:within], news); err != nil {
			return err
		}
		first, edits = first+p.Data.V.Count, edits[within:]
	}
	if int64(first) != count {
		return errCorrupt
	}
	if e.dictionary.stored == nil && len(e.waiting) == 0 {
		return nil
	}
	return e.finishIndexed()
}

func (e *editor) editPage(p page, old rows, first int32, edits []edit, news [][]byte) (err error) {
	into := &e.indexed
	if !p.indexed() {
		into, e.plain = &e.plain, rows{e.plain.levels[:0], values{e.plain.data[:0], e.width}}
	}
	before := len(into.levels)
	changed, err := e.splice(into, old, p.indexed(), first, edits, news)
	added := into.levels[before:]
	if e.changed = e.changed || changed; err != nil || len(added) == 0 {
		return err
	}
	e.bounds.nulls += int64(len(added) - e.present(added))
	if p.indexed() {
		e.waiting = append(e.waiting, waitingPage{len(e.pages), len(added), changed})
	} else if e.bounds.observe(into.values); changed {
		p, err = e.encode(&e.out, p, *into)
	}
	e.pages = append(e.pages, p)
	return err
}

// splice appends a page's rows, as edits leave them.
func (e *editor) splice(into *rows, old rows, indexed bool, first int32, edits []edit, news [][]byte) (changed bool, _ error) {
	row, full := 0, e.present(old.levels) == len(old.levels)
	keepUntil := func(end int) {
		count := end - row
		if !full {
			count = e.present(old.levels[row:end])
		}
		into.levels, into.data, row = append(into.levels, old.levels[row:end]...), append(into.data, old.take(count)...), end
	}
	for _, edit := range edits {
		keepUntil(int(edit.row - first))
		var was []byte
		if rest := old.values; old.levels[row] == e.defined {
			if was = rest.take(1); indexed {
				was = e.dictionary.value(was)
			}
		}
		if edit.value != dropped && bytes.Equal(was, news[edit.value]) {
			continue
		}
		if changed, row = true, row+1; was != nil {
			old.take(1)
		}
		switch {
		case edit.value == dropped:
		case news[edit.value] == nil && e.defined == 0:
			return false, errors.New("the file cannot hold NULL")
		case news[edit.value] == nil:
			into.levels = append(into.levels, 0)
		case indexed:
			into.levels, into.data = append(into.levels, e.defined), binary.LittleEndian.AppendUint32(into.data, e.dictionary.index(news[edit.value]))
		default:
			into.levels, into.data = append(into.levels, e.defined), append(into.data, news[edit.value]...)
		}
	}
	keepUntil(len(old.levels))
	return changed, nil
}

// finishIndexed writes the dictionary, without the values that have gone, and the pages that use it.
func (e *editor) finishIndexed() (err error) {
	head := e.dictionary.page
	if head.stored == nil {
		return errCorrupt
	}
	data, count := e.dictionary.compact(arrow.GetData[int32](e.indexed.data))
	e.bounds.observe(values{data, e.width})
	renumbered := count < e.dictionary.count()
	e.changed = e.changed || renumbered
	rest := e.indexed
	for _, waiting := range e.waiting {
		levels := rest.levels[:waiting.rows]
		edited := rows{levels, values{rest.take(e.present(levels)), indexWidth}}
		if rest.levels = rest.levels[waiting.rows:]; waiting.changed || renumbered {
			if e.pages[waiting.number], err = e.encode(&e.out, e.pages[waiting.number], edited); err != nil {
				return err
			}
		}
	}
	if renumbered || count != int(head.Dictionary.V.Count) {
		head.Dictionary.V.Count = int32(count)
		head, err = e.compress(&e.out, head.pageHeader, data)
	}
	e.pages = slices.Insert(e.pages, 0, head)
	return err
}
