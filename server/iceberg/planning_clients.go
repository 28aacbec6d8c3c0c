package iceberg

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"

	iceberggo "github.com/apache/iceberg-go"

	"tarn/format/iceberg/metadata"
	"tarn/format/iceberg/planning"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/server/httpx"
)

var (
	// cannotPlan matches the User-Agent, or the X-Client-Version, of releases from before scan planning.
	cannotPlan = regexp.MustCompile(`^(PyIceberg[/ ]0|Apache Iceberg 1)\.(\d|10)\.\d+`)
	// takesPartitionsAsIs matches releases that put a plan's partition values, as JSON has them, where a manifest's belong.
	takesPartitionsAsIs = regexp.MustCompile(`^PyIceberg/0\.1[12]\.`)
	// narrowsDoubles matches releases that read a manifest's DOUBLE as a FLOAT.
	narrowsDoubles = regexp.MustCompile(`^PyIceberg/0\.(\d|1[012])\.`)
)

// requirePlanner refuses a closed table to a client that is known not to plan remotely. Any other such client fails on the
// table's manifest list, whose address says why.
func requirePlanner(ctx context.Context, table metastore.IcebergTable, clientVersion string) error {
	for _, client := range []string{httpx.From(ctx).Origin.UserAgent, clientVersion} {
		if release := cannotPlan.FindString(client); release != "" && table.Closed() {
			return errs.Deniedf("A row filter or column mask on %s binds you, so the table can be read only through scan planning, which %s lacks. "+
				"Use Apache Iceberg 1.11 or later, PyIceberg 0.12 or later with scan-planning-mode=server, or Tarn's SQL.", table.Object.FullName().SQL(), release)
		}
	}
	return nil
}

// hideMisread takes the manifests from a client that would fill in a Delta table's partition column wrongly. A load does not
// tell whether the client will plan remotely, so one that does not fails on an address that says why.
func hideMisread(ctx context.Context, table metastore.IcebergTable) (*metadata.Table, error) {
	if table.Object.Metadata != "" || table.Closed() || !narrowsDoubles.MatchString(httpx.From(ctx).Origin.UserAgent) {
		return table.Table, nil
	}
	spec, isDouble := table.PartitionSpec(), func(field iceberggo.NestedField) bool { return field.Type.Equals(iceberggo.Float64Type{}) }
	if !slices.ContainsFunc(spec.PartitionType(table.CurrentSchema()).FieldList, isDouble) {
		return table.Table, nil
	}
	const reason = "pyiceberg-misreads-double-partitions--read-this-table-with-server-side-scan-planning"
	list := path.Base(table.CurrentSnapshot().ManifestList)
	return metadata.ParseTable(metadata.Document{File: table.File, JSON: bytes.ReplaceAll(table.JSON, []byte(list), []byte(reason))})
}

// spellingFor keeps PyIceberg from comparing a date's text with its number, and so skipping a file that lacks the column.
func spellingFor(ctx context.Context, table metastore.IcebergTable) func(planning.File) (planning.File, error) {
	if !takesPartitionsAsIs.MatchString(httpx.From(ctx).Origin.UserAgent) {
		return func(file planning.File) (planning.File, error) { return file, nil }
	}
	var refusal error
	lacksColumns := table.Object.Metadata == "" && !table.Closed()
	if spec := table.PartitionSpec(); lacksColumns && slices.ContainsFunc(spec.PartitionType(table.CurrentSchema()).FieldList, isSpelledAsText) {
		refusal = errs.Unsupportedf("Scan planning for PyIceberg on a Delta table with a DECIMAL or BINARY partition column")
	}
	return func(file planning.File) (planning.File, error) {
		if lacksColumns && slices.Contains(file.Partition, any(planning.NaN)) {
			return file, errs.Unsupportedf("Scan planning for PyIceberg on a Delta table's partition whose value is NaN")
		}
		if file.Untyped != nil {
			file.Partition = file.Untyped
		}
		return file, refusal
	}
}

func isSpelledAsText(field iceberggo.NestedField) bool {
	switch field.Type.(type) {
	case iceberggo.DecimalType, iceberggo.BinaryType:
		return true
	}
	return false
}
