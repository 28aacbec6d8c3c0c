package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tarn/dialect/analyze"
	"tarn/engine/hot"
	"tarn/format"
)

// hotTable lets the scans of a table that a statement has opened use the hot cache.
type hotTable struct {
	// scan has all but what one scan needs.
	scan hot.Scan
	use  func(hot.Scan) *hot.Use
}

// hotScan is a scan that reads some of its files from a copy, and the others from rest.
type hotScan struct {
	*hot.Use
	rest *fileSource
}

// allowHot is for the current version of a table of the catalog's.
func (e *Engine) allowHot(ctx context.Context, table *analyze.Table) {
	source, ok := table.Source.(*fileSource)
	if !ok || e.hot == nil || source.Encoding != format.Parquet || source.Relation != nil || len(source.WrongSizes) > 0 {
		return
	}
	whole := *source
	source.hot = &hotTable{
		scan: hot.Scan{ID: source.Scope, Whole: source.Table, Fill: func(ctx context.Context, into *hot.Copy) error { return e.fillHot(ctx, whole, into) }},
		use:  func(scan hot.Scan) *hot.Use { return e.hot.Use(ctx, scan) },
	}
}

// hotScans describes those of a plan's scans that may use the hot cache.
func (c *compiler) hotScans() map[*analyze.Table]hot.Scan {
	scans := map[*analyze.Table]hot.Scan{}
	for _, table := range scannedFiles(c.plan) {
		source := table.Source.(*fileSource)
		if source.hot == nil {
			continue
		}
		scan := source.hot.scan
		scan.Files = source.Files
		for i, used := range c.used()[table] {
			if used {
				scan.Columns = append(scan.Columns, source.Columns[i])
			}
		}
		scans[table] = scan
	}
	return scans
}

// findHot comes before SQL is written, since a copy may hold rows that the scan must not show.
func (c *compiler) findHot() {
	c.hot = map[*analyze.Table]hotScan{}
	for table, scan := range c.hotScans() {
		if use := table.Source.(*fileSource).hot.use(scan); use != nil {
			c.hot[table] = hotScan{use, withFiles(table, use.Rest).Source.(*fileSource)}
			table.HasDeletedRows = table.HasDeletedRows || len(use.Numbers) < len(use.Files)
		}
	}
}

// cold returns the files that a scan reads as files. It is nil for a table of another kind.
func (c *compiler) cold(table *analyze.Table) *fileSource {
	if scan, isHot := c.hot[table]; isHot {
		return scan.rest
	}
	source, _ := table.Source.(*fileSource)
	return source
}

// readHot writes the narrow relation of a table, of which a copy has some files or all.
func (c *compiler) readHot(table *analyze.Table, scan hotScan) string {
	var inCopy, inFiles []string
	for i, used := range c.used()[table] {
		if used {
			inCopy, inFiles = append(inCopy, fmt.Sprint("f", scan.Positions[len(inCopy)])), append(inFiles, fmt.Sprint("#", i+1))
		}
	}
	selecting := func(values []string) string { return "SELECT " + cmp.Or(strings.Join(values, ", "), "1") + " FROM " }
	var conditions []string
	first, last := scan.Numbers[0], scan.Numbers[len(scan.Numbers)-1]
	if len(scan.Numbers) < len(scan.Files) {
		conditions = append(conditions, fmt.Sprintf("file_index BETWEEN %d AND %d", first, last))
	}
	if len(scan.Numbers) <= last-first {
		numbers := make([]string, len(scan.Numbers))
		for i, number := range scan.Numbers {
			numbers[i] = strconv.Itoa(number)
		}
		conditions = append(conditions, "file_index IN ("+strings.Join(numbers, ",")+")")
	}
	if slices.ContainsFunc(scan.Deleted, func(deleted format.Deletions) bool { return deleted != nil }) {
		conditions = append(conditions, c.keepsRow(scan.rest.Store, scan.Deleted))
	}
	c.Setup = append(c.Setup, attachHot(scan.Copy))
	sql := selecting(inCopy) + scan.Name + "." + scan.Name
	if conditions != nil {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	if scan.Rest != nil {
		sql += " UNION ALL " + selecting(inFiles) + c.scan(table, scan.rest)
	}
	return "(" + sql + ")"
}
