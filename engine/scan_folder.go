package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/format/folder"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Survey is the engine's [metastore.Surveyor].
func (e *Engine) Survey(ctx context.Context, rows metastore.Rows, job record.Job) (*record.Findings, error) {
	source, all, described := newFileSource(rows, e.worker), &record.Findings{}, job.Files
	for _, wave := range source.cacheWaves() {
		job.Files, described = described[:len(wave)], described[len(wave):]
		for i, local := range source.paths(wave) {
			job.Files[i].Path = local
		}
		if err := e.survey(ctx, job, source.hold(wave), all); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (e *Engine) survey(ctx context.Context, job record.Job, hold func(context.Context) (func(), error), into *record.Findings) error {
	query, err := worker.Survey(job)
	if query.Hold = hold; err == nil {
		_, err = e.run(ctx, query, func(batch arrow.RecordBatch) error { return worker.MergeFindings(into, batch) })
	}
	return err
}

// recordsSQL is the relation of a job's rows: file_index, and then its other output under the given names.
func recordsSQL(job record.Job, names []string) string {
	text, err := json.Marshal(job)
	if err != nil {
		panic(errs.From(err))
	}
	relation := fmt.Sprintf("%s(%s) AS stored(%s)", worker.ReadRecords, sqlgen.Text(string(text)), strings.Join(append([]string{fileNumber.Name}, names...), ", "))
	if job.Mode == record.Drop {
		return "(SELECT * FROM " + relation + " WHERE file_index IS NOT NULL) AS stored"
	}
	return relation
}

// readFolder is [readStored] for files without a log. Those of one call have the same [folder.Misfit].
func readFolder(source *fileSource, files []format.File, used []bool, values []string) string {
	reading, stored := source.Reading, len(source.Reading.Columns)
	described := make([]record.File, len(files))
	for i, local := range source.paths(files) {
		described[i] = reading.File(files[i])
		described[i].Path = local
	}
	rescues := reading.Rescued != "" && used[stored]
	for i := stored; i < len(values); i++ {
		if values[i] = sqlgen.Null(source.Columns[i].Type); used[i] && source.Columns[i].Name == reading.Metadata {
			values[i] = metadataOf(described)
		}
	}
	if source.Encoding == format.Parquet {
		layout := &format.Table{Columns: slices.Clone(source.Columns[:stored])}
		misfit := reading.MisfitOf(files[0])
		if misfit == nil {
			return sqlgen.ReadParquet(source.paths(files), layout, 0)
		}
		if rescued := setAside(misfit, layout, values, described); rescues && misfit.Rescued != nil {
			values[stored] = rescued
		}
		return sqlgen.ReadNanoParquet(source.paths(files), layout, misfit.Nanos)
	}
	job := reading.Job
	job.Files, job.GivesRescued, job.Private = described, rescues, source.private
	// What is dropped, rescued or set aside must not depend on the columns that a query happens to use.
	corrupt := datatype.FieldIndex(reading.Columns, job.Corrupt)
	all := rescues || job.Mode == record.Drop || corrupt >= 0 && used[corrupt]
	var names []string
	for i, column := range source.Columns[:stored] {
		if column.Partition {
			continue
		}
		if job.Used = append(job.Used, all || used[i]); all || used[i] {
			names = append(names, values[i])
		} else {
			values[i] = sqlgen.Null(column.Type)
		}
	}
	if rescues {
		values[stored], names = "rescued", append(names, "rescued")
	}
	return recordsSQL(job, names)
}

// setAside adds to a layout the columns that Parquet files have no place for, and returns their JSON.
func setAside(misfit *folder.Misfit, layout *format.Table, values []string, files []record.File) string {
	for i, column := range layout.Columns {
		if slices.Contains(misfit.Absent, column.Name) {
			layout.Columns[i].Locator, values[i] = true, sqlgen.Null(column.Type) // which is not read
		}
	}
	var fields []datatype.Field
	var members, present []string
	for _, field := range misfit.Rescued {
		i := slices.IndexFunc(layout.Columns, func(column format.Column) bool { return !column.Locator && strings.EqualFold(column.Name, field.Name) })
		rescued := fmt.Sprintf("f%d", i)
		switch {
		case i < 0:
			i, layout.Columns = len(layout.Columns), append(layout.Columns, format.Column{Field: field, Stored: field})
			rescued = fmt.Sprintf("f%d", i)
		case field.Type.IsIntegral(): // it is wider than its column
			layout.Columns[i].Stored, values[i] = field, fmt.Sprintf("TRY_CAST(f%d AS %s)", i, analyze.Physical(layout.Columns[i].Type))
			rescued = fmt.Sprintf("CASE WHEN %s IS NULL THEN f%d END", values[i], i)
		default: // it has more fields than its column, and can be read only once
			field.Type = analyze.Grown(layout.Columns[i].Type, field.Type)
			layout.Columns[i].Stored, values[i] = field, fmt.Sprintf("CAST(f%d AS %s)", i, analyze.Physical(layout.Columns[i].Type))
		}
		fields, members, present = append(fields, field), append(members, fmt.Sprintf("f%d: %s", i, rescued)), append(present, rescued+" IS NOT NULL")
	}
	fields = append(fields, datatype.Field{Name: record.PathKey, Type: datatype.String})
	exact := scalar.TextOptions{TimestampPattern: "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", WallClockPattern: "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"}
	return fmt.Sprintf("CASE WHEN %s THEN tarn_to_json({%s, path: %s}, %s, %s) END", strings.Join(present, " OR "), strings.Join(members, ", "),
		textByFile(files, func(file record.File) string { return file.Name }), sqlgen.Text(datatype.Struct(fields...).String()), sqlgen.Text(exact.Encode()))
}

// textByFile is [byFile] for text without line breaks.
func textByFile(files []record.File, of func(record.File) string) string {
	texts := make([]string, len(files))
	for i, file := range files {
		texts[i] = of(file)
	}
	return fmt.Sprintf("string_split(%s, chr(10))[CAST(file_index AS BIGINT) + 1]", sqlgen.Text(strings.Join(texts, "\n")))
}

// metadataOf is a value of [analyze.MetadataType].
func metadataOf(files []record.File) string {
	sizes, times := make([]string, len(files)), make([]string, len(files))
	for i, file := range files {
		sizes[i], times[i] = fmt.Sprint(file.Size), fmt.Sprint(file.Modified.UnixMicro())
	}
	return fmt.Sprintf("{file_path: %s, file_name: %s, file_size: %s, file_block_start: CAST(0 AS BIGINT), file_block_length: %[3]s, "+
		"file_modification_time: make_timestamptz(%s)}", textByFile(files, func(file record.File) string { return file.Name }),
		textByFile(files, func(file record.File) string { return path.Base(file.Name) }), byFile(sizes), byFile(times))
}

// byMisfit parts files without a log into those that can be read together.
func byMisfit(reading *folder.Reading, files []format.File) (groups [][]format.File) {
	if reading == nil {
		return nil
	}
	places := map[*folder.Misfit]int{}
	for _, file := range files {
		misfit := reading.MisfitOf(file)
		if _, known := places[misfit]; !known {
			places[misfit], groups = len(groups), append(groups, nil)
		}
		groups[places[misfit]] = append(groups[places[misfit]], file)
	}
	return groups
}
