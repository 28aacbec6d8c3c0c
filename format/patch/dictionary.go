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
	// slots is a hash table of indices plus one. It is empty until a value is looked up.
	slots []int32
}

func (d *dictionary) load(c *coder, p page) (err error) {
	header := p.Dictionary.V
	if header.Encoding != parquet.Plain && header.Encoding != parquet.PlainDictionary || c.physical == parquet.Boolean {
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
	if 2*d.count() >= len(d.slots) {
		d.slots = append(d.slots[:0], make([]int32, 4<<bits.Len(uint(d.count())))...)
		for i := range d.count() {
			*d.slot(d.at(i)) = int32(i + 1)
		}
	}
	slot := d.slot(value)
	if *slot == 0 {
		d.data = append(d.data, value...)
		d.starts = append(d.starts, uint32(len(d.data)))
		*slot = int32(d.count())
	}
	return uint32(*slot - 1)
}

func (d *dictionary) slot(value []byte) *int32 {
	for hash := xxhash.Sum64(value); ; hash++ {
		if slot := &d.slots[hash&uint64(len(d.slots)-1)]; *slot == 0 || bytes.Equal(d.at(int(*slot-1)), value) {
			return slot
		}
	}
}

// compact returns only the values that indices name, and renumbers those if any other has gone.
func (d *dictionary) compact(indices []int32) (data []byte, count int) {
	numbers := append(d.slots[:0], make([]int32, d.count())...)
	d.slots = numbers[:0]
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
