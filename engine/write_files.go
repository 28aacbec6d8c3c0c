package engine

import (
	"context"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/engine/sqlgen"
	"tarn/format"
)

// writeFiles has DuckDB write a plan's rows, which have a table's columns, to new files under dir.
func (e *Engine) writeFiles(ctx context.Context, plan analyze.Plan, layout *format.Table, dir string) (files []format.NewFile, err error) {
	query, err := compile(plan)
	if err != nil {
		return nil, err
	}
	if query.SQL, err = sqlgen.WriteParquet(query.SQL, layout, dir); err != nil {
		return nil, err
	}
	var keys []datatype.Type
	for _, derived := range layout.Derived {
		keys = append(keys, derived.Type)
	}
	_, partitions := layout.Split()
	for _, column := range partitions {
		keys = append(keys, column.Type)
	}
	_, err = e.run(ctx, query, func(batch arrow.RecordBatch) error {
		column := func(name string) arrow.Array { return batch.Column(batch.Schema().FieldIndices(name)[0]) }
		for row := range int(batch.NumRows()) {
			file := format.NewFile{
				Path: strings.Clone(column("filename").ValueStr(row)), Rows: int64(column("count").(*array.Uint64).Value(row)),
				Size:     int64(column("file_size_bytes").(*array.Uint64).Value(row)),
				Observed: observedStats(column("column_statistics").(*array.Map), row),
			}
			for i, key := range keys {
				value, err := partitionValue(entries(column("partition_keys").(*array.Map), row)[sqlgen.PartitionKey(i)], key)
				if err != nil {
					return err
				}
				file.Partition = append(file.Partition, value)
			}
			if file.Rows > 0 {
				files = append(files, file)
			}
		}
		return nil
	})
	return files, err
}

// partitionValue reads a key of [sqlgen.WriteParquet].
func partitionValue(key string, t datatype.Type) (any, error) {
	text, present := strings.CutPrefix(key, sqlgen.PresentMark)
	if !present {
		return nil, nil
	}
	if t.Kind == datatype.KindBinary {
		data, err := hex.DecodeString(text)
		return string(data), err
	}
	if t.IsDatetime() || t.IsIntegral() {
		t = datatype.Long
	}
	return scalar.Parse(text, t)
}

func entries(maps *array.Map, row int) map[string]string {
	byName := map[string]string{}
	for entry, end := maps.ValueOffsets(row); entry < end; entry++ {
		byName[strings.Clone(maps.Keys().ValueStr(int(entry)))] = strings.Clone(maps.Items().ValueStr(int(entry)))
	}
	return byName
}

// observedStats reads what DuckDB reports of one file: facts by name, for each column by its quoted path.
func observedStats(statistics *array.Map, row int) func(path []string) (format.ColumnStats, bool) {
	byPath := map[string]map[string]string{}
	for column, end := statistics.ValueOffsets(row); column < end; column++ {
		byPath[strings.Clone(statistics.Keys().ValueStr(int(column)))] = entries(statistics.Items().(*array.Map), int(column))
	}
	return func(path []string) (format.ColumnStats, bool) {
		quoted := make([]string, len(path))
		for i, name := range path {
			quoted[i] = analyze.PhysicalName(name)
		}
		known := byPath[strings.Join(quoted, ".")]
		nulls, err := strconv.ParseInt(known["null_count"], 10, 64)
		bounded := known["min_is_exact"] == "true" && known["max_is_exact"] == "true" && known["has_nan"] != "true"
		return format.ColumnStats{Nulls: nulls, Bounded: bounded, Min: known["min"], Max: known["max"]}, err == nil
	}
}
