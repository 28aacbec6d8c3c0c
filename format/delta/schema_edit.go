package delta

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

const (
	physicalNameKey = "delta.columnMapping.physicalName"
	columnIDKey     = "delta.columnMapping.id"
)

// node is an object in a schema's JSON.
type node = map[string]any

// partKeys are those of an array's or a map's [datatype.Type.Parts] in a node.
var partKeys = map[string]string{"element": "elementType", "key": "keyType", "value": "valueType"}

// schemaEdit works on a schema's JSON, so that a column keeps all that other writers have noted on it. It
// unwinds by panicking with an *errs.Error.
type schemaEdit struct {
	format.Definition
	before    []any
	wasMapped bool
	// uniform reports whether every file has all the fields that the table had before.
	uniform    func() bool
	properties map[string]string
}

func decode(text string) (decoded node) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		panic(errs.From(err))
	}
	return decoded
}

func encode(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(errs.From(err))
	}
	return strings.TrimSpace(text.String())
}

func (e *schemaEdit) write() string {
	for _, field := range e.before {
		if !e.wasMapped {
			e.number(field, true)
		}
	}
	fields := e.fields(e.before, e.Columns, nil)
	for i, column := range e.Columns {
		annotate(fields[i].(node), column, e.Rules.Columns[catalog.Fold(column.Name)])
		if mappingMode(e.properties) != "" && (HasUniform(e.properties) || wantsIcebergCompat(e.properties)) {
			e.numberContainers(fields[i].(node))
		}
	}
	for i, field := range e.before { // no reader sees a VOID column, but its writer still counts on it
		if field := field.(node); field["type"] == "void" && datatype.FieldIndex(e.Columns, field["name"].(string)) < 0 {
			fields = slices.Insert(fields, min(i, len(fields)), any(field))
		}
	}
	return encode(node{"type": "struct", "fields": fields})
}

// fields gives the nodes of a struct's fields. Those that it had before are edited in place.
func (e *schemaEdit) fields(before []any, after []datatype.Field, parent []string) []any {
	left := map[string]node{}
	for _, field := range before {
		if field := field.(node); parent != nil || field["type"] != "void" {
			left[field["name"].(string)] = field
		}
	}
	fields, renames := make([]any, len(after)), false
	for i, wanted := range after {
		path := append(slices.Clip(parent), wanted.Name)
		earlier := e.earlierName(path)
		field, existed := left[earlier]
		if delete(left, earlier); existed {
			field["name"], field["type"] = wanted.Name, e.reshape(field, field["type"], wanted.Type, path, nil)
			e.limitLength(field, wanted)
		} else {
			field = decode(encode(wanted))
			e.number(field, false)
		}
		fields[i], renames = field, renames || earlier != wanted.Name
	}
	if !e.wasMapped && (renames || len(left) > 0) {
		panic(errs.Invalidf("DELTA_UNSUPPORTED_COLUMN_CHANGE", "Renaming or dropping a column needs column mapping, which some older readers lack. "+
			"Turn it on with ALTER TABLE … SET TBLPROPERTIES ('%s' = 'name').", mappingModeProperty))
	}
	// The engine reads a struct only from files that have one of its fields. A file that has a field has the older ones too.
	if parent != nil && len(left) > 0 && oldestID(before) != oldestID(fields) && !e.uniform() {
		panic(errs.Invalidf("DELTA_UNSUPPORTED_COLUMN_CHANGE", "Some files may have no other field of %s than the oldest, which this would drop. "+
			"Run OPTIMIZE … FULL first.", strings.Join(parent, ".")))
	}
	return fields
}

func oldestID(fields []any) int64 {
	oldest := int64(math.MaxInt64)
	for _, field := range fields {
		if id, stored := metadataIn(field.(node))[columnIDKey].(json.Number); stored {
			number, _ := id.Int64() // the layout has read it
			oldest = min(oldest, number)
		}
	}
	return oldest
}

// hasUniformFiles reports whether Tarn has written every file, with the present columns.
func (s *Snapshot) hasUniformFiles() bool {
	layout, err := s.Layout()
	if err != nil {
		return false
	}
	current := fingerprint(layout)
	for file := range s.files() {
		if file.Tags[layoutTag] != current {
			return false
		}
	}
	return true
}

func (e *schemaEdit) earlierName(path []string) string {
	if e.RenamedField != nil && slices.Equal(e.RenamedField.Path, path) {
		return e.RenamedField.From
	} else if len(path) == 1 {
		return cmp.Or(e.Renamed[path[0]], path[0])
	}
	return path[len(path)-1]
}

// reshape gives the node of a type as it is to be. It lies in owner, the nearest field, at the path inside.
func (e *schemaEdit) reshape(owner node, stored any, to datatype.Type, path, inside []string) any {
	var from datatype.Type
	if err := json.Unmarshal([]byte(encode(stored)), &from); err != nil {
		panic(errs.From(err))
	}
	switch nested, _ := stored.(node); {
	case from.Kind == to.Kind && to.Kind == datatype.KindStruct:
		before, _ := nested["fields"].([]any)
		nested["fields"] = e.fields(before, to.Fields, path)
	case from.Kind == to.Kind && to.IsNested():
		for _, part := range to.Parts() {
			key := partKeys[part.Name]
			nested[key] = e.reshape(owner, nested[key], part.Type, append(slices.Clip(path), part.Name), append(slices.Clip(inside), part.Name))
		}
	case !from.Equal(to):
		e.checkWidening(path, from, to)
		change := node{"fromType": from, "toType": to}
		if inside != nil {
			change["fieldPath"] = strings.Join(inside, ".")
		}
		changes, _ := metadataIn(owner)[typeChangesKey].([]any)
		metadataIn(owner)[typeChangesKey] = append(changes, change)
		return to
	}
	return stored
}

func (e *schemaEdit) checkWidening(path []string, from, to datatype.Type) {
	asStored := from // Delta counts the digits of what Parquet stores
	if from.IsIntegral() && to.Kind == datatype.KindDecimal {
		asStored = datatype.Decimal(10, 0)
		if from.Kind == datatype.KindLong {
			asStored.Precision = 20
		}
	}
	if !format.Widens(asStored, to) || to.IsNested() {
		panic(cannotChange(strings.Join(path, "."), from, to))
	}
	inIceberg := from.IsIntegral() && to.IsIntegral() || from.IsFloating() || from.Kind == datatype.KindDecimal && from.Scale == to.Scale
	if !inIceberg && (HasUniform(e.properties) || wantsIcebergCompat(e.properties)) {
		panic(errs.Invalidf("DELTA_ICEBERG_COMPAT_VIOLATION", "Iceberg's clients could not follow a change from %s to %s.", from.Upper(), to.Upper()))
	}
	if property := features[typeWidening].property; !strings.EqualFold(e.properties[property], "true") {
		panic(errs.Invalidf("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP", "Changing a column's type needs type widening, which some older readers lack. "+
			"Turn it on with ALTER TABLE … SET TBLPROPERTIES ('%s' = 'true').", property))
	}
}

func cannotChange(name string, from, to datatype.Type) *errs.Error {
	return errs.Invalidf("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP", "The column %s cannot be changed from %s to %s, which is no widening that Delta has.",
		name, from.Upper(), to.Upper())
}

// limitLength lets a CHAR or VARCHAR become a longer VARCHAR, or a STRING. No file needs to change for that.
func (e *schemaEdit) limitLength(field node, wanted datatype.Field) {
	var had datatype.Field
	to := wanted.Type
	if to.Kind != datatype.KindString || json.Unmarshal([]byte(encode(field)), &had) != nil || had.Type.String() == to.String() {
		return
	}
	if to.Padded || to.Length > 0 && (had.Type.Length == 0 || to.Length < had.Type.Length) {
		panic(cannotChange(wanted.Name, had.Type, to))
	}
	if delete(metadataIn(field), datatype.LengthKey); to.Length > 0 {
		metadataIn(field)[datatype.LengthKey] = to.String()
	}
}

func metadataIn(field node) node {
	metadata, ok := field["metadata"].(node)
	if !ok {
		metadata = node{}
		field["metadata"] = metadata
	}
	return metadata
}

func annotate(field node, column datatype.Field, rule catalog.ColumnRule) {
	field["nullable"] = !column.NotNull
	metadata := metadataIn(field)
	delete(metadata, "CURRENT_DEFAULT")
	if delete(metadata, "comment"); column.Comment != "" {
		metadata["comment"] = column.Comment
	}
	spelled := ruleMetadata{Default: rule.Default, Generated: rule.Generated}
	if id := rule.Identity; id != nil {
		spelled.Start, spelled.Step, spelled.Last, spelled.ByDefault = &id.Start, &id.Step, id.Last, &id.ByDefault
	}
	maps.Copy(metadata, decode(encode(spelled)))
}

func (e *schemaEdit) nextID() int {
	last, _ := strconv.Atoi(e.properties[maxColumnIDProperty]) // absent before the first
	e.properties[maxColumnIDProperty] = strconv.Itoa(last + 1)
	return last + 1
}

// number gives an id and a physical name to each field, if the table maps columns. One that files already hold keeps its name there.
func (e *schemaEdit) number(part any, stored bool) {
	object, _ := part.(node)
	if mappingMode(e.properties) == "" {
		return
	}
	if name, isField := object["name"]; isField {
		if !stored {
			name = "col-" + uuid.NewString()
		}
		maps.Copy(metadataIn(object), node{columnIDKey: e.nextID(), physicalNameKey: name})
	}
	inner, _ := object["fields"].([]any)
	for _, key := range []string{"type", "elementType", "keyType", "valueType"} {
		if nested, ok := object[key].(node); ok {
			inner = append(inner, nested)
		}
	}
	for _, nested := range inner {
		e.number(nested, stored)
	}
}
