package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tarn/dialect/analyze"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/internal/errs"
)

const (
	unreadableClass = "FAILED_READ_FILE"
	unnamedFile     = "A file of a table cannot be read. It is named to those who read the table without a view, row filter or mask."
)

// withoutPath keeps an error from naming a file to a caller from whom rows may be hidden: a path can spell a partition's values.
func withoutPath(err error) error {
	if err == nil {
		return nil
	}
	if class := errs.From(err).Class; strings.HasPrefix(class, unreadableClass) || class == "DELTA_PATH_OUTSIDE_TABLE" {
		return errs.Invalidf(class, unnamedFile).Because(err)
	}
	return err
}

// withoutAnyPath is [withoutPath] for a failure to open a table, where no path in it can be the caller's own text.
func withoutAnyPath(err error) error {
	if failure := errs.From(err); failure.Class == "INVALID_PATH" || strings.Contains(failure.Message, "://") {
		return errs.New(failure.Code, failure.Class, unnamedFile).Because(err)
	}
	return withoutPath(err)
}

// refuseMisread comes after skipping, so that a file that would be misread fails only the queries that need it.
func (c *compiler) refuseMisread(table *analyze.Table, source *fileSource) {
	for _, file := range source.Files {
		var err error
		if size, wrong := source.WrongSizes[file.Location]; wrong {
			err = format.Unreadable(file.Location, nil, "it has %d bytes, and the table says %d", size, file.Size)
		}
		for _, stored := range source.Misdated[file.Location] {
			i := slices.IndexFunc(source.Columns, func(column format.Column) bool { return column.Stored.Name == stored })
			if i >= 0 && c.used()[table][i] {
				err = format.Misdated(source.Columns[i].Name, file.Location.String())
			}
		}
		if err != nil && analyze.Has[*analyze.Barrier](c.plan) {
			panic(withoutPath(err))
		} else if err != nil {
			panic(err)
		}
	}
}

// nameFile adds to a query's failure which file has caused it, if one has. DuckDB has many ways to say that a file
// is corrupt, so any message that is not understood may be one.
func (e *Engine) nameFile(ctx context.Context, query worker.Query, err error) error {
	plan, _ := query.Origin.(analyze.Plan)
	if err == nil || plan == nil {
		return err
	}
	failure := errs.From(err)
	suspect := failure.Code == errs.Internal || failure.Code == errs.Invalid
	if message, fromEngine := errors.AsType[worker.EngineError](err); fromEngine && suspect || failure.Class == "MALFORMED_VARIANT" {
		switch file := e.findDamaged(ctx, scannedFiles(plan), string(message), failure.Class); {
		case file == nil:
		case failure.Class == unreadableClass || failure.Code == errs.Internal:
			err = format.Unreadable(file.Location, message, "it is missing or corrupt, or stores a column as another type")
		case !analyze.Has[*analyze.Barrier](plan):
			err = errs.New(failure.Code, failure.Class, "In the file %s: %s", file.Location, failure.Message).Because(failure.Cause)
		}
	}
	if analyze.Has[*analyze.Barrier](plan) {
		return withoutPath(err)
	}
	return err
}

func scannedFiles(plan analyze.Plan) (tables []*analyze.Table) {
	analyze.Walk(plan, func(node any) bool {
		if scan, ok := node.(*analyze.Scan); ok && rowsOf(scan.Table).Table != nil {
			tables = append(tables, scan.Table)
		}
		return true
	})
	return tables
}

// findDamaged takes the file that DuckDB's message names. Many name none, and then it reads the files again by halves.
func (e *Engine) findDamaged(ctx context.Context, tables []*analyze.Table, message, class string) *format.File {
	for _, table := range tables {
		source := table.Source.(*fileSource)
		for i, path := range source.paths(source.Files) {
			if strings.Contains(message, `"`+path+`"`) || strings.Contains(message, "'"+path+"'") {
				return &source.Files[i]
			}
		}
	}
	for _, table := range tables {
		fails := func(files []format.File) bool {
			query, err := compile(analyze.NewScan(withFiles(table, files)))
			if err == nil {
				query.SQL, query.Origin = "SELECT max(hash(COLUMNS(*))) FROM ("+query.SQL+")", nil
				err = e.exec(ctx, query)
			}
			return err != nil && errs.From(err).Class == class
		}
		files := rowsOf(table).Files
		for len(files) > 1 {
			if half := len(files) / 2; fails(files[:half]) {
				files = files[:half]
			} else {
				files = files[half:]
			}
		}
		if len(files) == 1 && fails(files) {
			return &files[0]
		}
	}
	return nil
}
