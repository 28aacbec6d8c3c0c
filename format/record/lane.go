package record

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// The keys that rescued data has besides those of the record.
const (
	PathKey    = "_file_path"
	corruptKey = "_corrupt_record"
)

// lane reads one file after another into batches.
type lane struct {
	*Scan
	builder          *array.RecordBuilder
	numbers          *array.Int64Builder
	corrupt, rescued *array.StringBuilder
	top              *members
	scratch          []byte

	// source is own, or else a piece of another lane's file.
	source *source
	own    source
	file   int
	// places has the column of each of a file's fields, or -1.
	places []int

	// problem is the first in the current row. Outgrown is set if the row would have changed inferred columns.
	problem  error
	outgrown bool
}

func newLane(scan *Scan) *lane {
	l := &lane{Scan: scan, builder: array.NewRecordBuilder(memory.DefaultAllocator, scan.Schema)}
	builders := l.builder.Fields()
	l.source = &l.own
	l.numbers, builders = builders[0].(*array.Int64Builder), builders[1:]
	l.top = l.newMembers("", l.job.Columns, func(i int) (made array.Builder) {
		if l.job.uses(i) {
			made, builders = builders[0], builders[1:]
		}
		if text, isText := made.(*array.StringBuilder); isText && l.job.Columns[i].Name == l.job.Corrupt {
			l.corrupt = text
			return nil
		}
		return made
	}, l.job.Sample)
	if l.job.GivesRescued {
		l.rescued = builders[0].(*array.StringBuilder)
	}
	return l
}

// batch is nil when no rows are left for this lane.
func (l *lane) batch() (arrow.RecordBatch, error) {
	if err := l.share(); err != nil {
		return nil, err
	}
	for size := 0; l.numbers.Len() < datatype.BatchRows && size < MaxRecordBytes; {
		if l.source.next == nil {
			next, ok := l.takeWork()
			if !ok {
				break
			}
			if l.file, l.source, l.places = next.file, next.piece, next.places; l.source == nil {
				if err := l.startFile(); err != nil {
					return nil, err
				}
			}
		}
		r, err := l.source.next()
		if errors.Is(err, io.EOF) {
			l.source.close()
			continue
		} else if err == nil {
			err = l.add(r)
		}
		if size += len(r.text); err != nil {
			return nil, l.source.explain(err)
		}
	}
	rows := l.numbers.Len()
	if rows == 0 {
		return nil, nil
	}
	batch := l.builder.NewRecordBatch()
	for i := 0; rows == datatype.BatchRows && i < int(batch.NumCols()); i++ {
		reserveLike(l.builder.Field(i), batch.Column(i))
	}
	return batch, nil
}

// share gives a piece of the lane's file to other threads, if they are short of work.
func (l *lane) share() error {
	if !l.wantsPiece() {
		return nil
	}
	piece, err := l.source.split()
	if piece != nil {
		l.offer(work{l.file, piece, l.places})
	}
	return err
}

// reserveLike saves the next batch from growing step by step.
func reserveLike(builder array.Builder, column arrow.Array) {
	if column.Len() <= 1 {
		return
	}
	builder.Reserve(column.Len() - 1) // it takes the next greater power of two
	switch builder := builder.(type) {
	case *array.StringBuilder:
		builder.ReserveData(len(column.(*array.String).ValueBytes()) * 9 / 8)
	case *array.ListBuilder:
		reserveLike(builder.ValueBuilder(), column.(*array.List).ListValues())
	case *array.StructBuilder:
		for i := range builder.NumField() {
			reserveLike(builder.FieldBuilder(i), column.(*array.Struct).Field(i))
		}
	}
}

func (l *lane) startFile() error {
	l.source = &l.own
	if err := l.source.open(l.job, l.job.Files[l.file], l.open); err != nil {
		return err
	}
	for _, name := range l.source.names {
		l.places = append(l.places, l.top.place(name))
	}
	var inOrder []int
	for i, column := range l.job.Columns {
		if column.Name != l.job.Corrupt {
			inOrder = append(inOrder, i)
		}
	}
	misplaced, named := false, false
	for i, place := range l.places {
		named, misplaced = named || place >= 0, misplaced || place >= 0 && (i >= len(inOrder) || place != inOrder[i])
	}
	if l.job.Matching == ByPosition || l.job.Matching == AsHeaderSuggests && !misplaced && (!named || len(l.places) == len(inOrder)) {
		l.places = inOrder
	}
	switch unknown := slices.Index(l.places, -1); {
	case unknown >= 0 && l.job.Sample != nil:
		return errOutgrown
	case unknown >= 0 && l.job.RefusesUnknown:
		l.source.line = 1
		return l.source.explain(complainf("", "the header names the column %s, which the table does not have", datatype.QuoteName(l.source.names[unknown])))
	}
	return nil
}

func (l *lane) add(r row) error {
	l.problem, l.outgrown = nil, false
	var rest []byte
	switch {
	case r.fields != nil:
		rest = l.addFields(r.fields)
		r.flaw = widthFlaw(r.fields, len(l.places))
	case r.object == nil:
		l.top.finish()
		if l.corrupt == nil {
			rest = scalar.AppendQuoted(appendKey(nil, corruptKey), string(r.text))
		}
	case l.job.WholeRecord:
		if whole := l.top.columns[0]; whole != nil && whole.addJSON(r.object) != nil {
			rest = scalar.AppendQuoted(appendKey(nil, corruptKey), string(r.text))
		}
		l.top.given[0] = true
		l.top.finish()
	default:
		rest = l.top.addObject(r.object.GetObject())
	}
	if r.flaw != "" {
		l.problem = complaint{r.flaw, l.job.Advice.Malformed}
	}
	switch {
	case l.outgrown && l.job.Sample != nil:
		return errOutgrown
	case l.problem != nil && l.job.Mode == Fail:
		return l.problem
	case l.problem != nil && l.job.Mode == Drop:
		l.numbers.AppendNull()
	default:
		l.numbers.Append(int64(l.file))
	}
	if l.corrupt != nil {
		appendIf(l.corrupt, l.problem != nil, r.text)
	}
	if l.rescued != nil {
		if rest != nil {
			rest = closed(scalar.AppendQuoted(appendKey(rest, PathKey), l.source.file.Name))
		}
		appendIf(l.rescued, rest != nil, rest)
	}
	return nil
}

func appendIf(builder *array.StringBuilder, valid bool, text []byte) {
	if valid {
		builder.BinaryBuilder.Append(text)
	} else {
		builder.AppendNull()
	}
}

func widthFlaw(fields []string, columns int) string {
	if len(fields) == columns || len(fields) > columns && width(fields) <= columns {
		return ""
	}
	return fmt.Sprintf("the line has %d fields, and there are %d columns", len(fields), columns)
}

// addFields is [members.addObject] for the fields of a line.
func (l *lane) addFields(fields []string) (rest []byte) {
	for i, field := range fields {
		if field == "" && !l.source.isText(i) {
			continue
		}
		name := ""
		if i < len(l.places) && l.places[i] >= 0 {
			column := l.top.columns[l.places[i]]
			if l.top.given[l.places[i]] = true; column == nil || column.addText(field) {
				continue
			}
			name = l.job.Columns[l.places[i]].Name
		} else if i < len(l.places) {
			name = l.source.names[i]
		} else {
			name = unnamed(i)
		}
		if l.job.GivesRescued {
			rest = scalar.AppendQuoted(appendKey(rest, name), field)
		}
	}
	l.top.finish()
	return rest
}

func (l *lane) complain(format string, args ...any) {
	if l.problem == nil && !l.job.Rescues {
		l.problem = complainf(l.job.Advice.Malformed, format, args...)
	}
}

func (l *lane) repeats(key string) {
	l.complain("an object has the key %.100s twice", datatype.QuoteName(key))
}

func (l *lane) lacks(path string) {
	if l.job.RefusesUnknown {
		l.complain("the table has no column %.200s", path)
	}
}
