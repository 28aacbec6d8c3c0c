package delta

import (
	"encoding/json"
	"slices"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

const (
	clusteringDomain = "delta.clustering"
	// clusteringProvider marks the files that Tarn has sorted in a table with the feature clustering.
	clusteringProvider = "tarn"
)

// clusteringColumns is the configuration of clusteringDomain. Each column is a path of stored names.
type clusteringColumns struct {
	Paths  [][]string `json:"clusteringColumns"`
	Domain string     `json:"domainName"`
}

// domainColumns gives the names of the clustering columns in a table with Delta's own feature. There are none if one
// is a field inside a column, by which Tarn does not sort.
func (s *Snapshot) domainColumns() (names []string, _ error) {
	layout, err := s.Layout()
	if err != nil || s.clustering == "" {
		return nil, err
	}
	var columns clusteringColumns
	if err := json.Unmarshal([]byte(s.clustering), &columns); err != nil {
		return nil, corrupt("its clustering columns are not valid").Because(err)
	}
	nested := false
	for _, path := range columns.Paths {
		t := datatype.Struct(storedFields(layout)...)
		for _, name := range path {
			i := datatype.FieldIndex(t.Fields, name)
			if i < 0 {
				return nil, errs.Invalidf("DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN", "The table would lack a column that it is clustered by.")
			}
			t = t.Fields[i].Type
		}
		if nested = nested || len(path) != 1; !nested {
			names = append(names, layout.Columns[datatype.FieldIndex(storedFields(layout), path[0])].Name)
		}
	}
	if nested {
		return nil, nil
	}
	return names, nil
}

// keepDomain moves the clustering that a draft's definition sets from Tarn's property to where other engines look.
func (s *Snapshot) keepDomain(d format.Definition, replace bool) error {
	if len(d.PartitionBy) > 0 {
		return errs.Invalidf("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", "A table with the feature clustering cannot be partitioned.")
	}
	layout, err := s.Layout()
	if _, named := d.Properties[format.ClusterProperty]; err != nil || !named && !replace && !d.Reclusters {
		_, err = s.domainColumns()
		return err
	}
	names, err := s.propertyColumns()
	if err != nil {
		return err
	}
	positions, err := OrderColumns(layout, names)
	columns := clusteringColumns{Paths: [][]string{}, Domain: clusteringDomain}
	for _, i := range positions {
		columns.Paths = append(columns.Paths, []string{layout.Columns[i].Stored.Name})
	}
	s.clustering = encode(columns)
	delete(s.Metadata.Configuration, format.ClusterProperty)
	return err
}

// clusteringActions record a change of the clustering columns.
func (c *Commit) clusteringActions() []action {
	if c.Defined == nil || c.Defined.clustering == c.Base.clustering || c.Defined.clustering == "" {
		return nil
	}
	return []action{{Domain: &domainMetadata{Domain: clusteringDomain, Configuration: c.Defined.clustering}}}
}

// cube keeps Tarn from sorting again what another implementation has clustered, as the protocol asks.
func (f *dataFile) cube() format.Cube {
	if !slices.Contains([]string{"", clusteringProvider}, f.Clustering) {
		return format.Cube{Order: format.OthersOrder}
	}
	return format.Cube{Order: f.Tags[orderTag], ID: f.Tags[cubeTag]}
}

func (c *Commit) provider(cube format.Cube) string {
	if cube.Order != "" && c.Base.Protocol.has(clustering) {
		return clusteringProvider
	}
	return ""
}
