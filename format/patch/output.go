package patch

import (
	"bufio"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const bufferSize = 64 << 10

// output is a patched file while it is written.
type output struct {
	file   *os.File
	buffer *bufio.Writer
	// flushed is how much the system has been asked to send to the disk.
	size, flushed int64
	footer        footer

	source *source
	leaves []leaf
	totals []bounds
}

func create(path string, from *source, leaves []leaf) (*output, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, err
	}
	o := &output{file: file, buffer: bufio.NewWriterSize(file, bufferSize), footer: from.footer, source: from, leaves: leaves}
	o.footer.Groups, o.footer.Rows = nil, 0
	for _, l := range leaves {
		o.totals = append(o.totals, bounds{physical: l.physical})
	}
	o.write([]byte(magic))
	return o, nil
}

// write leaves its error to the next flush.
func (o *output) write(data []byte) {
	_, _ = o.buffer.Write(data)
	o.size += int64(len(data))
}

// copy stays inside the kernel.
func (o *output) copy(offset, size int64) error {
	_, err := o.source.Seek(offset, io.SeekStart)
	if err = errors.Join(err, o.buffer.Flush()); err == nil {
		_, err = io.CopyN(o.file, o.source.File, size)
	}
	o.size += size
	return err
}

func (o *output) add(s *step) error {
	if s.err != nil {
		return s.err
	}
	if s.leaf == 0 {
		o.footer.Groups, o.footer.Rows = append(o.footer.Groups, rowGroup{Rows: s.rows, Offset: o.size}), o.footer.Rows+s.rows
	}
	meta, start := s.meta, o.size
	if s.bounds != nil {
		meta.Statistics = s.bounds.statistics()
		o.totals[s.leaf].merge(*s.bounds)
	}
	if s.editor == nil {
		if err := o.copy(meta.start(), meta.Size); err != nil {
			return err
		}
		if meta.DataOffset += start - s.meta.start(); s.meta.DictionaryOffset > 0 {
			meta.DictionaryOffset = start
		}
	} else {
		o.writePages(&meta, s)
		editors.Put(s.editor)
	}
	group := &o.footer.Groups[len(o.footer.Groups)-1]
	group.Chunks = append(group.Chunks, columnChunk{Meta: meta})
	group.Size, group.UncompressedSize = group.Size+meta.Size, group.UncompressedSize+meta.UncompressedSize
	return o.startSync()
}

func (o *output) writePages(meta *chunk, s *step) {
	start := o.size
	meta.Count, meta.UncompressedSize, meta.DataOffset, meta.DictionaryOffset = s.rows, 0, start, 0
	if s.editor.changed { // it knows the old values, and not the new
		meta.FilterOffset, meta.FilterSize = 0, 0
	}
	for _, p := range s.editor.pages {
		if o.write(p.stored); p.Dictionary.Valid {
			meta.DictionaryOffset, meta.DataOffset = start, o.size
		}
		meta.UncompressedSize += p.uncompressedSize()
	}
	meta.Size = o.size - start
}

// startSync lets the disk work while the next chunks are edited, so that little is left for the commit to wait for.
func (o *output) startSync() error {
	const stride = 1 << 20
	if o.size-o.flushed < stride {
		return nil
	}
	err := o.buffer.Flush()
	_ = unix.SyncFileRange(int(o.file.Fd()), o.flushed, o.size-o.flushed, unix.SYNC_FILE_RANGE_WRITE) // it is only a hint
	o.flushed = o.size
	return err
}

func (o *output) finish() (Result, error) {
	if err := o.copyFilters(); err != nil {
		return Result{}, err
	}
	encoded, err := o.footer.encode()
	o.write(encoded)
	result := Result{Size: o.size, Rows: o.footer.Rows}
	for i, l := range o.leaves {
		if !l.repeated {
			result.Columns = append(result.Columns, ColumnStats{l.path, o.totals[i].describe(l.logical)})
		}
	}
	return result, errors.Join(err, o.buffer.Flush(), o.file.Close())
}

// copyFilters keeps the Bloom filters of the chunks that are as they were.
func (o *output) copyFilters() error {
	for _, group := range o.footer.Groups {
		for i := range group.Chunks {
			meta := &group.Chunks[i].Meta
			offset := meta.FilterOffset
			if meta.FilterOffset = 0; meta.FilterSize > 0 {
				meta.FilterOffset = o.size
				if err := o.copy(offset, int64(meta.FilterSize)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
