package delta

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"tarn/catalog/datatype"
	"tarn/format"
)

const (
	// indexedColumns is Delta's default for delta.dataSkippingNumIndexedCols.
	indexedColumns = 32
	// Longer bounds are left out, since every reader of the log would pay for them.
	maxBoundBytes = 256
)

// Stats is what a reader may use to skip a file. A missing entry proves nothing.
type Stats struct {
	NumRecords int64          `json:"numRecords"`
	MinValues  map[string]any `json:"minValues,omitzero"`
	MaxValues  map[string]any `json:"maxValues,omitzero"`
	NullCount  map[string]any `json:"nullCount,omitzero"`
	// TightBounds is false once rows have been deleted from the file.
	TightBounds *bool `json:"tightBounds,omitempty"`
}

// newStats builds a file's statistics. Observed finds a column, or a field of a struct, by its path.
func newStats(rows int64, columns []datatype.Field, observed func(path []string) (format.ColumnStats, bool)) Stats {
	budget := indexedColumns
	var collect func(fields []datatype.Field, path []string) Stats
	collect = func(fields []datatype.Field, path []string) Stats {
		stats := Stats{NumRecords: rows, MinValues: map[string]any{}, MaxValues: map[string]any{}, NullCount: map[string]any{}}
		for _, field := range fields {
			if budget == 0 {
				break
			}
			path := append(path[:len(path):len(path)], field.Name)
			if field.Type.Kind == datatype.KindStruct {
				inner := collect(field.Type.Fields, path)
				stats.MinValues[field.Name], stats.MaxValues[field.Name] = inner.MinValues, inner.MaxValues
				stats.NullCount[field.Name] = inner.NullCount
				continue
			}
			budget--
			if column, ok := observed(path); ok && !field.Type.IsNested() {
				stats.add(field, column)
			}
		}
		return stats
	}
	return collect(columns, nil)
}

func (s Stats) add(field datatype.Field, column format.ColumnStats) {
	s.NullCount[field.Name] = column.Nulls
	low, high := bound(field.Type, column.Min, 0), bound(field.Type, column.Max, time.Millisecond-time.Microsecond)
	if column.Bounded && low != nil && high != nil {
		s.MinValues[field.Name], s.MaxValues[field.Name] = low, high
	}
}

// bound is a value as statistics hold it, or nil if they cannot. They hold whole milliseconds, so an
// upper bound is moved up by slack before it is cut.
func bound(t datatype.Type, text string, slack time.Duration) any {
	switch {
	case len(text) > maxBoundBytes:
		return nil
	case t.Kind == datatype.KindString:
		return text
	case t.Kind == datatype.KindFloat:
		// Readers that widen to DOUBLE would misplace the shortest spelling.
		var value float32
		if json.Unmarshal([]byte(text), &value) == nil {
			return float64(value)
		}
	case t.IsNumeric():
		if json.Valid([]byte(text)) {
			return json.Number(text)
		}
	case t.Kind == datatype.KindDate:
		if _, err := time.Parse(time.DateOnly, text); err == nil {
			return text
		}
	case t.IsDatetime():
		moment, err := time.Parse(time.DateTime, strings.TrimSuffix(text, "+00"))
		if moment = moment.Add(slack); err != nil || moment.Year() > 9999 {
			return nil
		}
		if t.Kind == datatype.KindTimestampNTZ {
			return moment.Format("2006-01-02T15:04:05.000")
		}
		return moment.Format("2006-01-02T15:04:05.000Z")
	}
	return nil
}

func parseStats(text string) Stats {
	var stats Stats
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&stats) != nil {
		return Stats{} // statistics are optional, and never trusted in part
	}
	return stats
}

// countRecords reads the count where writers put it, first, without parsing all that follows. It is zero if it is not there.
func countRecords(stats string) int64 {
	for _, token := range [...]string{"{", `"numRecords"`, ":"} {
		var found bool
		if stats, found = strings.CutPrefix(strings.TrimSpace(stats), token); !found {
			return 0
		}
	}
	const bits = 40 // as many as a row's position has
	count, err := strconv.ParseUint(strings.TrimSpace(stats[:max(0, strings.IndexAny(stats, ",}"))]), 10, bits)
	if err != nil {
		return 0
	}
	return int64(count)
}

// wholeDigits returns, for each numeric column whose bounds are plain numbers, the most digits that one
// of its values has before the point.
func (s Stats) wholeDigits() map[string]int {
	digits := map[string]int{}
	for name, low := range s.MinValues {
		low, lowOK := low.(json.Number)
		high, highOK := s.MaxValues[name].(json.Number)
		if lowOK && highOK && !strings.ContainsAny(string(low+high), "eE") {
			digits[name] = max(countWholeDigits(low), countWholeDigits(high))
		}
	}
	return digits
}

func countWholeDigits(number json.Number) int {
	whole, _, _ := strings.Cut(string(number), ".")
	return len(strings.TrimLeft(whole, "-0"))
}
