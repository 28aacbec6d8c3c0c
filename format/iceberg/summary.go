package iceberg

import (
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// What a snapshot's summary tells of the statement that made it.
const (
	engineKey, userKey, operationKey = "engine-name", "tarn.user", "tarn.operation"
	parameterPrefix                  = "tarn.parameter."
)

// counter is one thing that summaries count, by the keys for what a snapshot adds, removes and has.
type counter struct{ added, removed, total string }

var (
	dataFiles       = counter{"added-data-files", "deleted-data-files", "total-data-files"}
	records         = counter{"added-records", "deleted-records", "total-records"}
	fileBytes       = counter{"added-files-size", "removed-files-size", "total-files-size"}
	deleteFiles     = counter{"added-delete-files", "removed-delete-files", "total-delete-files"}
	positionDeletes = counter{"added-position-deletes", "removed-position-deletes", "total-position-deletes"}
	equalityDeletes = counter{"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes"}
)

type summary struct {
	commit *Commit
	// previous is nil if the snapshot starts from no files.
	previous *table.Summary
	counts   map[string]int64
}

func newSummary(commit *Commit, latest *Snapshot) *summary {
	s := &summary{commit: commit, counts: map[string]int64{}}
	if latest.head != nil && !commit.replaces() {
		s.previous = new(valueOr(latest.head.Summary, table.Summary{}))
	}
	return s
}

func (s *summary) count(entries Entries) {
	for _, file := range entries.Added {
		for counted, amount := range amounts(file) {
			s.counts[counted.added] += amount
		}
	}
	for _, e := range entries.Removed {
		for counted, amount := range amounts(e.DataFile()) {
			s.counts[counted.removed] += amount
		}
	}
}

func amounts(file iceberg.DataFile) map[counter]int64 {
	files, rows := dataFiles, records
	switch file.ContentType() {
	case iceberg.EntryContentPosDeletes:
		files, rows = deleteFiles, positionDeletes
	case iceberg.EntryContentEqDeletes:
		files, rows = deleteFiles, equalityDeletes
	}
	return map[counter]int64{files: 1, rows: file.Count(), fileBytes: valueOr(file.ContentSizeInBytes(), file.FileSizeBytes())}
}

func (s *summary) finish() *table.Summary {
	c := s.commit
	properties := iceberg.Properties{engineKey: "Tarn", userKey: c.User, operationKey: c.Operation}
	for name, value := range c.Parameters {
		properties[parameterPrefix+name] = value
	}
	for key, count := range s.counts {
		properties[key] = strconv.FormatInt(count, 10)
	}
	for _, counted := range []counter{dataFiles, records, fileBytes, deleteFiles, positionDeletes, equalityDeletes} {
		earlier := "0"
		if s.previous != nil {
			earlier = s.previous.Properties[counted.total]
		}
		if total, err := strconv.ParseInt(earlier, 10, 64); err == nil {
			properties[counted.total] = strconv.FormatInt(total+s.counts[counted.added]-s.counts[counted.removed], 10)
		}
	}
	operation := table.OpOverwrite
	switch {
	case c.Rearranges:
		operation = table.OpReplace
	case !c.Deletes() || s.previous == nil && !c.replaces():
		operation = table.OpAppend
	case len(c.Add) == 0:
		operation = table.OpDelete
	}
	return &table.Summary{Operation: operation, Properties: properties}
}
