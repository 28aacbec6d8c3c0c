package patch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/cespare/xxhash/v2"
	parquet "github.com/parquet-go/parquet-go/format"
)

// dictionary holds each of a chunk's distinct values once.
type dictionary struct {
	page
	data []byte
	// starts has an entry for each value in data, and a last one for its end.
	starts []uint32
	// slots is a hash table, empty until a value is looked up. The bits that would number a slot hold an index plus
	// one, and the others more of its value's hash, which spares most comparisons.
	slots   []uint32
	numbers []int32
}

func (d *dictionary) load(c *coder, p page) (err error) {
	header := p.Dictionary.V
	if header.Encoding != parquet.Plain && header.Encoding != parquet.PlainDictionary || c.physical == parquet.Boolean { //nolint:staticcheck // old files have it
		return errors.New("a dictionary is not plain")
	}
	if d.data, err = c.decompress(d.data, p); err != nil {
		return err
	}
	d.page, d.starts, d.slots = p, append(d.starts[:0], 0), d.slots[:0]
	for rest := (values{d.data, c.width}); d.count() < int(header.Count); {
		rest.take(1)
		d.starts = append(d.starts, uint32(len(d.data)-len(rest.data)))
	}
	d.data = d.data[:d.starts[d.count()]]
	return nil
}

func (d *dictionary) count() int { return len(d.starts) - 1 }

func (d *dictionary) at(index int) []byte { return d.data[d.starts[index]:d.starts[index+1]] }

func (d *dictionary) value(index []byte) []byte { return d.at(int(binary.LittleEndian.Uint32(index))) }

// index adds a value if it is new.
func (d *dictionary) index(value []byte) uint32 {
	if 3*d.count() >= 2*len(d.slots) {
		d.slots = append(d.slots[:0], make([]uint32, 2<<bits.Len(uint(max(d.count(), 4))))...)
		for i := range d.count() {
			slot, mark := d.slot(d.at(i))
			*slot = mark | uint32(i+1)
		}
	}
	slot, mark := d.slot(value)
	if *slot == 0 {
		d.data = append(d.data, value...)
		d.starts = append(d.starts, uint32(len(d.data)))
		*slot = mark | uint32(d.count())
	}
	return *slot - mark - 1
}

func (d *dictionary) slot(value []byte) (_ *uint32, mark uint32) {
	hash, mask := xxhash.Sum64(value), uint32(len(d.slots)-1)
	mark = uint32(hash>>32) &^ mask
	for place := uint32(hash); ; place++ {
		if slot := &d.slots[place&mask]; *slot == 0 || *slot&^mask == mark && bytes.Equal(d.at(int(*slot&mask-1)), value) {
			return slot, mark
		}
	}
}

// compact returns only the values that indices name, and renumbers those if any other has gone.
func (d *dictionary) compact(indices []int32) (data []byte, count int) {
	d.numbers = append(d.numbers[:0], make([]int32, d.count())...)
	numbers := d.numbers
	for _, index := range indices {
		numbers[index] = 1
	}
	data = d.data[:0]
	for i, used := range numbers {
		if used == 1 {
			data, numbers[i], count = append(data, d.at(i)...), int32(count), count+1
		}
	}
	if count < d.count() {
		for i, index := range indices {
			indices[i] = numbers[index]
		}
	}
	return data, count
}
