package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/storage"
)

// maxTiles keeps the files that one query has open below DuckDB's limit, past which it would split them.
const maxTiles = 96

// rewriting is one commit's worth of OPTIMIZE or REORG.
type rewriting struct {
	*Engine
	format.Rewrite
	write *metastore.TableWrite
	// table has the stored rows, without any filter or mask.
	table *analyze.Table
	files []format.KeptFile
	keys  []int
}

func (e *Engine) beginRewrite(ctx context.Context, write *metastore.TableWrite, name catalog.Name, orderBy []string) (*rewriting, error) {
	rows, arrangement, err := write.Stored(ctx, orderBy)
	if err != nil && write.Protected() {
		return nil, withoutAnyPath(err)
	} else if err != nil {
		return nil, err
	}
	r := &rewriting{Engine: e, write: write, table: e.relation(name, nil, rows), files: arrangement.Files, keys: arrangement.ClusterBy}
	for _, key := range r.keys {
		r.Order = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.Order+rows.Columns[key].Stored.Name)))
	}
	r.FileSize = arrangement.TargetSize(r.Order != "")
	return r, nil
}

// commit rewrites the first bins, as many as are one commit's worth. It reports whether any are left.
func (r *rewriting) commit(ctx context.Context, bins []format.Bin, parameters map[string]string) (_ format.Change, more bool, _ error) {
	dir, err := os.MkdirTemp(r.workDir, "optimize-")
	if err != nil {
		return format.Change{}, false, err
	}
	defer os.RemoveAll(dir)
	change, size := format.Change{Rearranges: true, Parameters: parameters}, int64(0)
	for ; len(bins) > 0 && size < format.MaxRewriteBytes; bins = bins[1:] {
		added, err := r.rewrite(ctx, bins[0], dir)
		if err != nil {
			return change, false, r.write.Fail(err)
		}
		change.Remove, change.Add, size = append(change.Remove, bins[0].Files()...), append(change.Add, added...), size+bins[0].Size()
	}
	change.Metrics = map[string]int64{"numRemovedFiles": int64(len(change.Remove)), "numRemovedBytes": size, "numAddedFiles": int64(len(change.Add))}
	for _, file := range change.Add {
		change.Metrics["numAddedBytes"] += file.Size
	}
	return change, len(bins) > 0, r.write.Rearrange(ctx, change)
}

func (r *rewriting) rewrite(ctx context.Context, bin format.Bin, dir string) ([]format.NewFile, error) {
	table, layout := withFiles(r.table, bin.Files()), r.write.Layout
	var plan analyze.Plan = analyze.NewScan(table)
	if r.Order != "" { // each tile is written as if it were a partition
		plan = analyze.Tiled(table, r.keys, format.Slices(min((bin.Size()+r.FileSize-1)/r.FileSize, maxTiles), len(r.keys)))
		tile := datatype.Field{Name: "tile", Type: datatype.Long}
		layout = layout.With(format.Column{Field: tile, Stored: tile, Partition: true})
	}
	files, err := r.writeFiles(ctx, plan, layout, dir)
	if err != nil {
		return nil, r.withoutValues(err)
	}
	cube := format.Cube{Order: r.Order, ID: rand.Text()[:10]}
	for i, file := range files {
		if r.Order != "" {
			files[i].Cube, files[i].Partition = cube, file.Partition[:len(file.Partition)-1]
		}
	}
	if rows, known := bin.Rows(); known && rows != countWritten(files) {
		if err := format.CheckRowCounts(ctx, rowsOf(table).Store, bin.Files()); err != nil {
			return nil, r.withoutValues(err)
		}
		return nil, errs.Invalidf("DELTA_LOG_CORRUPT", "The table's files do not hold as many rows as its log says. Nothing was rewritten.")
	}
	return files, nil
}

// withoutValues keeps a failure from quoting a row that the caller may not see.
func (r *rewriting) withoutValues(err error) error {
	if !r.write.Protected() {
		return err
	}
	failure := *errs.From(err)
	failure.Message = "The table's files could not be rewritten."
	return &failure
}

// Compact does the rewriting that a table is due for unasked, as far as one commit goes. It reports whether any is left.
func (e *Engine) Compact(ctx context.Context, write *metastore.TableWrite) (more bool, _ error) {
	r, err := e.beginRewrite(ctx, write, nil, nil)
	if err != nil {
		return false, err
	}
	r.Automatic = true
	bins := r.Plan(r.files)
	if bins == nil {
		return false, nil
	}
	if err = write.GiveWay(ctx); err == nil {
		_, more, err = r.commit(ctx, bins, map[string]string{"auto": "true"})
	}
	return more, err
}

// optimization is an OPTIMIZE or REORG, which may take several commits.
type optimization struct {
	*execution
	*syntax.Optimize
	name catalog.Name
	// first holds the files that the table had at the start. Later ones are left alone, so that the statement ends.
	first     map[storage.Location]bool
	metrics   map[string]int64
	protected bool
	done      bool
}

var optimizeMetrics = []string{"numAddedFiles", "numRemovedFiles", "numAddedBytes", "numRemovedBytes"}

func (x *execution) optimize(ctx context.Context, name catalog.Name, command *syntax.Optimize) error {
	o := &optimization{execution: x, Optimize: command, name: name, metrics: map[string]int64{}}
	for !o.done {
		if err := x.call.Retrying(ctx, name, func() error { return o.step(ctx) }); err != nil {
			return err
		}
	}
	counts := make([]any, len(optimizeMetrics))
	for i := 0; i < len(counts) && !o.protected; i++ {
		counts[i] = o.metrics[optimizeMetrics[i]]
	}
	return x.reply(datatype.FieldsOf(datatype.Long, "num_files_added", "num_files_removed", "bytes_added", "bytes_removed"), counts)
}

func (o *optimization) step(ctx context.Context) error {
	operation, parameters := metastore.Operation{Name: "OPTIMIZE", Rearranges: true}, map[string]string{}
	if o.Purge {
		operation.Name = "REORG"
	}
	write, err := o.call.Write(ctx, o.name, operation)
	if err != nil {
		return err
	}
	r, err := o.beginRewrite(ctx, write, o.name, o.ZOrderBy)
	if err != nil {
		return write.Fail(err)
	}
	if o.first == nil {
		o.first = map[storage.Location]bool{}
		for _, file := range r.files {
			o.first[file.Location] = true
		}
	}
	r.Full, r.Purge, o.protected = o.Full, o.Purge, o.protected || write.Protected()
	bins := r.Plan(slices.DeleteFunc(r.files, func(file format.KeptFile) bool { return !o.first[file.Location] }))
	if o.Condition != nil {
		parameters["predicate"] = o.ConditionSQL
		if bins, err = o.matching(ctx, r, bins); err != nil {
			return write.Fail(err)
		}
	}
	if len(bins) == 0 {
		o.done = true
		return write.Skip()
	}
	change, more, err := r.commit(ctx, bins, parameters)
	if err != nil {
		return err
	}
	for name, count := range change.Metrics {
		o.metrics[name] += count
	}
	o.done = !more
	return nil
}

// matching keeps the bins whose partitions meet the condition. Under a filter or mask it keeps all, since
// whether there is a commit would tell of hidden values.
func (o *optimization) matching(ctx context.Context, r *rewriting, bins []format.Bin) ([]format.Bin, error) {
	samples := make([]format.File, len(bins))
	for i, bin := range bins {
		samples[i] = bin[0].File
		samples[i].Number, samples[i].Deleted = i, nil
	}
	located := withLocator(withFiles(r.table, samples))
	plan, err := analyze.Matching(syntax.Source(o.SQL), o.Condition, located, r.write.Definition().PartitionBy, positionBits, o.environment(ctx))
	if err != nil || o.protected {
		return bins, err
	}
	numbers, err := o.evaluate(ctx, plan)
	matched := make([]format.Bin, len(numbers))
	for i := 0; err == nil && i < len(numbers); i++ {
		matched[i] = bins[numbers[i].(int64)]
	}
	return matched, err
}
