package iceberg

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
)

type rangeKey struct {
	id int
	of string
}

// Range implements [tarn/format.Statistics], from the file's own bounds and from its partition.
func (f *dataFile) Range(path []string, _ datatype.Type) bounds.Range {
	field, ok := f.snapshot.leaves()[strings.Join(path, "\x00")]
	if !ok {
		return bounds.Range{}
	}
	key := rangeKey{field.ID, field.Type.Type()}
	if known, ok := f.ranges.Load(key); ok {
		return known.(bounds.Range)
	}
	r := f.countedRange(field, len(path) > 1)
	if spec := f.snapshot.Metadata.PartitionSpecByID(int(f.file.SpecID())); spec != nil {
		for _, part := range spec.FieldsBySourceID(field.ID) {
			if value, present := f.file.Partition()[part.FieldID]; present {
				r = r.Intersect(partitionRange(part.Transform, value, field.Type))
			}
		}
	}
	f.ranges.Store(key, r)
	return r
}

// indexLeaves holds the fields that only structs lead to, and whose values Tarn orders as Iceberg does, by their joined names.
func indexLeaves(fields []iceberg.NestedField, prefix string, index map[string]iceberg.NestedField) map[string]iceberg.NestedField {
	for _, field := range fields {
		if inner, ok := field.Type.(*iceberg.StructType); ok {
			indexLeaves(inner.FieldList, prefix+field.Name+"\x00", index)
		} else if t := nearestType(field.Type); t.Kind == datatype.KindDecimal || !t.IsNested() && field.Type.Equals(primitives[t.Kind]) {
			index[prefix+field.Name] = field
		}
	}
	return index
}

// countedRange takes no count of NULLs for a nested field, since writers differ on those of the struct around it.
func (e *entry) countedRange(field iceberg.NestedField, nested bool) bounds.Range {
	r := bounds.Range{Min: boundOf(e.file.LowerBoundValues()[field.ID], field.Type), Max: boundOf(e.file.UpperBoundValues()[field.ID], field.Type)}
	if nulls, counted := e.file.NullValueCounts()[field.ID]; counted && !nested {
		r.NoNulls, r.AllNulls = nulls == 0, nulls > 0 && nulls == e.file.Count()
	}
	if _, floats := r.Max.(float64); floats { // the bound leaves NaN out, which follows all numbers
		if nans, counted := e.file.NaNValueCounts()[field.ID]; !counted || nans > 0 {
			r.Max = nil
		}
	}
	return r
}

// identityValue is the value that the file's partition gives a field in every row, if it does.
func (f *dataFile) identityValue(field iceberg.NestedField) (_ any, partitioned bool) {
	spec := f.snapshot.Metadata.PartitionSpecByID(int(f.file.SpecID()))
	if spec == nil {
		return nil, false
	}
	for _, part := range spec.FieldsBySourceID(field.ID) {
		if value, present := f.file.Partition()[part.FieldID]; present && part.Transform.Equals(iceberg.IdentityTransform{}) {
			return columnValue(value, field.Type)
		}
	}
	return nil, false
}

func columnValue(partitionValue any, of iceberg.Type) (any, bool) {
	if date, ok := partitionValue.(iceberg.Date); ok {
		return widened(int64(date), of), true
	}
	return Value(partitionValue)
}

// partitionRange holds all values that a transform takes to a partition's.
func partitionRange(transform iceberg.Transform, partitionValue any, of iceberg.Type) bounds.Range {
	value, known := Value(partitionValue)
	name, width := nameAndWidth(transform)
	number, whole := value.(int64)
	r := bounds.Range{NoNulls: true}
	switch text, isText := value.(string); {
	case !known || name == "void":
		return bounds.Range{}
	case name == "identity":
		value, _ = columnValue(partitionValue, of)
		return bounds.Exactly(value)
	case width == 0 && periods[name] == nil:
		return bounds.Range{}
	case value == nil:
		return bounds.Exactly(nil)
	case name == "bucket":
		r.Sieve = &bucket{transform, of, int32(number)}
	case name == "truncate" && isText:
		if r.Min = text; nearestType(of).Kind == datatype.KindString {
			r.Max = text + "\xff" // no character starts with that byte
		}
	case name == "truncate" && whole:
		if nearEnd := func(end int64) bool { return number <= end && number > end-int64(width) }; !nearEnd(math.MaxInt32) && !nearEnd(math.MaxInt64) {
			r.Min, r.Max = number, number+int64(width)-1 // or else the smallest numbers have wrapped around to here
		}
	case name == "truncate":
		r.Min = value
	case whole && math.Abs(float64(number)) < periodLimits[name]:
		r.Min, r.Max = periodRange(periods[name], int(number), of)
	}
	return r
}

// bucket holds the values that a transform gives one number.
type bucket struct {
	transform iceberg.Transform
	of        iceberg.Type
	number    int32
}

func (b *bucket) Admits(value any) bool {
	literal := Literal(value, b.of)
	return literal == nil || b.transform.Apply(iceberg.Optional[iceberg.Literal]{Val: literal, Valid: true}).Val.Any() == any(b.number)
}

// periods give when the year, month, day or hour with a number starts. Within periodLimits, that fits a timestamp.
var (
	periods = map[string]func(int) time.Time{
		"year":  func(n int) time.Time { return time.Date(1970+n, 1, 1, 0, 0, 0, 0, time.UTC) },
		"month": func(n int) time.Time { return time.Date(1970, time.Month(1+n), 1, 0, 0, 0, 0, time.UTC) },
		"day":   func(n int) time.Time { return time.Date(1970, 1, 1+n, 0, 0, 0, 0, time.UTC) },
		"hour":  func(n int) time.Time { return time.Date(1970, 1, 1, n, 0, 0, 0, time.UTC) },
	}
	periodLimits = map[string]float64{"year": 2e5, "month": 2e6, "day": 7e7, "hour": 1e9}
)

func periodRange(start func(int) time.Time, number int, of iceberg.Type) (low, high int64) {
	first := number
	if number <= 0 { // early writers rounded these towards 1970
		first--
	}
	low, high = start(first).UnixMicro(), start(number+1).UnixMicro()
	if _, isDate := of.(iceberg.DateType); isDate {
		low, high = low/microsPerDay, high/microsPerDay
	}
	return low, high - 1
}

// mayShareKeys is false only if bounds prove that an equality delete file names none of the file's rows.
func (f *dataFile) mayShareKeys(deletes *entry) bool {
	for _, id := range deletes.file.EqualityFieldIDs() {
		field, known := f.snapshot.schema.FindFieldByID(id)
		if path, _ := pathTo(f.snapshot.schema.Fields(), id); !known || nearestType(field.Type).IsFloating() || len(path) != 1 {
			continue
		}
		rows, keys := f.countedRange(field, false), deletes.countedRange(field, false)
		before := func(a, b bounds.Range) bool { return a.Max != nil && b.Min != nil && bounds.Compare(a.Max, b.Min) < 0 }
		if (rows.NoNulls || keys.NoNulls) && (before(rows, keys) || before(keys, rows)) {
			return false
		}
	}
	return true
}

// wholeDigits is the most digits before the point in each column of exact numbers, if the file is Tarn's own.
func (e *entry) wholeDigits(columns []iceberg.NestedField) map[int]int {
	if e.ownParts() == nil {
		return nil
	}
	digits, lower, upper := map[int]int{}, e.file.LowerBoundValues(), e.file.UpperBoundValues()
	for _, column := range columns {
		if t := nearestType(column.Type); t.IsNumeric() && !t.IsFloating() {
			if low, high := boundOf(lower[column.ID], column.Type), boundOf(upper[column.ID], column.Type); low != nil && high != nil {
				digits[column.ID] = max(countWholeDigits(low), countWholeDigits(high))
			}
		}
	}
	return digits
}

func countWholeDigits(number any) int {
	if whole, ok := number.(int64); ok {
		return len(strings.TrimLeft(strconv.FormatInt(whole, 10), "-0"))
	}
	return len(strings.TrimLeft(number.(scalar.Decimal).BigInt().String(), "-0"))
}

func (l *listing) wholeDigits(columns []iceberg.NestedField) map[string]int {
	most := map[string]int{}
	for _, file := range l.data {
		file.counting.Do(func() { file.digits = file.wholeDigits(columns) })
	}
	for _, column := range columns {
		for _, file := range l.data {
			digits, known := file.digits[column.ID]
			if most[column.Name] = max(most[column.Name], digits); !known {
				delete(most, column.Name)
				break
			}
		}
	}
	return most
}
