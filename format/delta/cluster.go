package delta

import (
	"encoding/json"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

const (
	orderTag, cubeTag = "tarn.order", "tarn.cube"
	maxOrderColumns   = 4
)

// OrderColumns finds the columns that files are to be sorted by. It refuses those by which no file could be skipped.
func OrderColumns(layout *format.Table, names []string) (positions []int, _ error) {
	if len(names) > maxOrderColumns {
		return nil, errs.Invalidf("DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS", "Files can be sorted by at most %d columns.", maxOrderColumns)
	}
	indexed := newStats(0, storedFields(layout), func([]string) (format.ColumnStats, bool) { return format.ColumnStats{}, true }).NullCount
	for _, name := range names {
		i, quoted := datatype.FieldIndex(layout.Fields(), name), datatype.QuoteName(name)
		if i < 0 {
			return nil, errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "The files are to be sorted by %s, which the table would not have.", quoted)
		}
		switch column := layout.Columns[i]; {
		case slices.Contains(positions, i):
			return nil, errs.Invalidf("COLUMN_ALREADY_EXISTS", "The column %s appears twice.", quoted)
		case column.Partition:
			return nil, errs.Invalidf("DELTA_ZORDERING_ON_PARTITION_COLUMN", "Files cannot be sorted by the partition column %s.", quoted)
		case indexed[column.Stored.Name] == nil || !column.Type.IsNumeric() && !column.Type.IsDatetime() && column.Type.Kind != datatype.KindString:
			return nil, errs.Invalidf("DELTA_CLUSTERING_COLUMN_MISSING_STATS",
				"Files cannot be skipped by %s. Only numbers, strings, dates and timestamps among the first %d columns have bounds.", quoted, indexedColumns)
		}
		positions = append(positions, i)
	}
	return positions, nil
}

func (s *Snapshot) clusterNames() ([]string, error) {
	if s.Protocol.has(clustering) {
		return s.domainColumns()
	}
	return s.propertyColumns()
}

func (s *Snapshot) propertyColumns() (names []string, _ error) {
	if text, ok := s.Metadata.Configuration[format.ClusterProperty]; ok && json.Unmarshal([]byte(text), &names) != nil {
		return nil, errs.BadValuef("The property %s must be a JSON array of column names. Set it with CLUSTER BY.", format.ClusterProperty)
	}
	return names, nil
}

// keepClustering has a draft's clustering follow its renamed columns, and checks it.
func (s *Snapshot) keepClustering(renamed map[string]string) error {
	names, err := s.clusterNames()
	if err != nil || len(names) == 0 {
		return err
	}
	if len(s.Metadata.PartitionColumns) > 0 {
		return errs.Invalidf("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", "A table is either partitioned or clustered.")
	}
	for to, from := range renamed {
		if i := slices.IndexFunc(names, func(name string) bool { return catalog.Fold(name) == catalog.Fold(from) }); i >= 0 {
			names[i] = to
			s.Metadata.Configuration = format.WithClustering(s.Metadata.Configuration, names)
		}
	}
	layout, err := s.Layout()
	if err == nil {
		_, err = OrderColumns(layout, names)
	}
	return err
}

// Arrangement describes the snapshot's files for upkeep.
func (s *Snapshot) Arrangement() (a format.Arrangement, _ error) {
	table, err := s.Table()
	if err != nil {
		return a, err
	}
	names, err := s.clusterNames()
	if err == nil {
		a.ClusterBy, err = OrderColumns(table, names)
	}
	a.FileSize = parseSize(s.Metadata.Configuration[fileSizeProperty])
	current, drops := fingerprint(table), mappingMode(s.Metadata.Configuration) != ""
	for file := range s.files() {
		kept := format.KeptFile{
			File: table.Files[len(a.Files)], Cube: file.cube(),
			Spare: drops && file.Tags[layoutTag] != current,
		}
		if file.DeletionVector != nil {
			kept.DeletedRows = file.DeletionVector.Cardinality
		}
		a.Files = append(a.Files, kept)
	}
	return a, err
}

func withCube(tags map[string]string, cube format.Cube) map[string]string {
	if cube.Order == "" {
		return tags
	}
	return map[string]string{layoutTag: tags[layoutTag], orderTag: cube.Order, cubeTag: cube.ID}
}
