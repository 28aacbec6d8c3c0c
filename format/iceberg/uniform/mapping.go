package uniform

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	iceberggo "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// firstStrayID lies past the id of any column.
const firstStrayID = 2 * (firstMadeID + madeIDs)

func (s Shape) mapping() (mapping iceberggo.NameMapping) {
	for _, column := range s.Columns {
		mapping = append(mapping, mapped(column.Stored, column.FieldID))
	}
	return mapping
}

func indexOf(fields []iceberggo.MappedField, name string) int {
	return slices.IndexFunc(fields, func(field iceberggo.MappedField) bool { return field.Names[0] == name })
}

// straysOf lists the fields that a file has and the table does not, such as dropped ones. NUL precedes each name in a path.
func straysOf(stored []arrow.Field, known []iceberggo.MappedField, parent string) (paths []string) {
	for _, field := range stored {
		var inner []iceberggo.MappedField
		path := parent + "\x00" + field.Name
		if i := indexOf(known, field.Name); i >= 0 {
			inner = known[i].Fields
		} else {
			paths = append(paths, path)
		}
		paths = append(paths, straysOf(storedChildren(field.Type), inner, path)...)
	}
	return paths
}

func distinct(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// properties map the strays too, since PyIceberg fails on a field that has neither an id nor a mapping.
func (s Shape) properties(strays []string) (map[string]string, error) {
	mapping, id := []iceberggo.MappedField(s.mapping()), firstStrayID
	for _, path := range distinct(strays) {
		fields := &mapping
		for name := range strings.SplitSeq(path[1:], "\x00") {
			if indexOf(*fields, name) < 0 {
				*fields, id = append(*fields, iceberggo.MappedField{Names: []string{name}, FieldID: new(id)}), id+1
			}
			fields = &(*fields)[indexOf(*fields, name)].Fields
		}
	}
	encoded, err := json.Marshal(mapping)
	return map[string]string{
		table.DefaultNameMappingKey: string(encoded),
		// Delta's bounds may be wider than the values. Without this, Spark would answer min and max from them.
		table.DefaultWriteMetricsModeKey: "counts",
	}, err
}
