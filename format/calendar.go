package format

import (
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Spark's legacy calendar is Julian before the first of these days, and has other offsets of zones before the second.
var (
	FirstCommonDay     = time.Date(1582, 10, 15, 0, 0, 0, 0, time.UTC)
	FirstCommonInstant = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)
)

// The marks that [Footers.Schemas] puts on a column.
const legacyMark, misdatedMark = "tarn:legacy calendar", "tarn:misdated"

// InLegacyCalendar reports whether a file's column has dates or timestamps in Spark's legacy calendar.
func InLegacyCalendar(column arrow.Field) bool { return column.Metadata.FindKey(legacyMark) >= 0 }

// IsMisdated reports whether the footer also shows that some of them are old enough for that to matter. Of INT96 it cannot.
func IsMisdated(column arrow.Field) bool { return column.Metadata.FindKey(misdatedMark) >= 0 }

// Misdated refuses a column whose values would be off by days or minutes.
func Misdated(column, file string) error {
	return errs.Invalidf("FAILED_READ_FILE.LEGACY_CALENDAR", "The column %s has dates before 1582 or timestamps before 1900, which the file %s holds in "+
		"Spark's legacy calendar. Write it again in Spark, with datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED.",
		datatype.QuoteName(column), file)
}

func withCalendar(columns *arrow.Schema, footer *metadata.FileMetaData) *arrow.Schema {
	notes := footer.KeyValueMetadata()
	version := notes.FindValue("org.apache.spark.version")
	if version == nil {
		return columns
	}
	legacy := *version < "3.0" || slices.Contains(notes.Keys(), "org.apache.spark.legacyDateTime")
	legacyInt96 := *version < "3.1" || slices.Contains(notes.Keys(), "org.apache.spark.legacyINT96")
	fields := columns.Fields()
	for i := range footer.Schema.NumColumns() {
		leaf, marks := footer.Schema.Column(i), map[string]string{}
		if first, dated := firstCommon(leaf.LogicalType()); dated && legacy {
			if marks[legacyMark] = ""; holdsBelow(footer, i, first) {
				marks[misdatedMark] = ""
			}
		} else if leaf.PhysicalType() == parquet.Types.Int96 && legacyInt96 {
			marks[legacyMark] = ""
		}
		for _, at := range columns.FieldIndices(leaf.ColumnPath()[0]) {
			maps.Copy(marks, fields[at].Metadata.ToMap())
			fields[at].Metadata = arrow.MetadataFrom(marks)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// firstCommon is the least stored number that means the same in both calendars. Spark never moves a timestamp without a zone.
func firstCommon(of schema.LogicalType) (_ int64, dated bool) {
	switch t := of.(type) {
	case schema.DateLogicalType:
		return int64(arrow.Date32FromTime(FirstCommonDay)), true
	case schema.TimestampLogicalType:
		if t.TimeUnit() == schema.TimeUnitMillis {
			return FirstCommonInstant.UnixMilli(), t.IsAdjustedToUTC()
		}
		return FirstCommonInstant.UnixMicro(), t.IsAdjustedToUTC() && t.TimeUnit() == schema.TimeUnitMicros
	}
	return 0, false
}

func holdsBelow(footer *metadata.FileMetaData, leaf int, bound int64) (found bool) {
	for group := range footer.NumRowGroups() {
		chunk, err := footer.RowGroup(group).ColumnChunk(leaf)
		if err != nil {
			continue
		}
		switch stats, _ := chunk.Statistics(); stats := stats.(type) { // none prove nothing
		case *metadata.Int32Statistics:
			found = found || stats.HasMinMax() && int64(stats.Min()) < bound
		case *metadata.Int64Statistics:
			found = found || stats.HasMinMax() && stats.Min() < bound
		}
	}
	return found
}
