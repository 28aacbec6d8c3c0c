package engine

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/metastore"
)

type jsonObject = map[string]any

// describeAsJSON has Databricks' names. What a table lacks is left out.
func (x *execution) describeAsJSON(info metastore.Info) error {
	described := jsonObject{
		"columns": fieldsAsJSON(info.Columns), "type": info.Type(), "provider": strings.ToLower(info.DataFormat()), "comment": info.Comment,
		"owner": info.OwnerName, "created_by": info.Created.By, "location": info.Storage.String(), "view_text": info.Query.SQL,
	}
	if name := info.FullName(); name != nil { // a temporary view has none
		described["catalog_name"], described["schema_name"], described["namespace"], described["table_name"] = name[0], name[1], name[1:2], name[2]
		described["created_time"] = info.Created.At.Format(time.RFC3339)
	}
	if len(info.Properties) > 0 {
		described["table_properties"] = info.Properties
	}
	if info.PartitionBy != nil {
		described["partition_columns"] = info.PartitionBy
	}
	if clustering := clusteringOf(info); clustering != nil {
		described["clustering_columns"] = clustering
	}
	var keys []string
	for _, key := range x.keysOf(info) {
		keys = append(keys, "("+key.Name+","+key.String()+")")
	}
	if keys != nil {
		described["table_constraints"] = "[" + strings.Join(keys, ", ") + "]"
	}
	var masks []jsonObject
	for _, attached := range info.Attached {
		arguments := make([]string, len(attached.Arguments))
		for i, argument := range attached.Arguments {
			arguments[i] = argument.Column + argument.Constant
		}
		function := append(attached.FunctionName[:len(attached.FunctionName):len(attached.FunctionName)], "", "", "") // it may be hidden
		name := jsonObject{"catalog_name": function[0], "schema_name": function[1], "function_name": function[2]}
		if attached.IsFilter() {
			described["row_filter"] = jsonObject{"function_name": name, "column_names": arguments}
		} else {
			masks = append(masks, jsonObject{"column_name": attached.Column, "function_name": name, "using_column_names": arguments})
			described["column_masks"] = masks
		}
	}
	maps.DeleteFunc(described, func(_ string, value any) bool { return value == "" })
	text, _ := json.Marshal(described) // plain data always encodes
	return x.reply(datatype.FieldsOf(datatype.String, "json_metadata"), []any{string(text)})
}

func fieldsAsJSON(fields []datatype.Field) []jsonObject {
	described := make([]jsonObject, len(fields))
	for i, field := range fields {
		if described[i] = (jsonObject{"name": field.Name, "type": typeAsJSON(field.Type), "nullable": !field.NotNull}); field.Comment != "" {
			described[i]["comment"] = field.Comment
		}
	}
	return described
}

func typeAsJSON(t datatype.Type) jsonObject {
	switch {
	case t.Kind == datatype.KindArray:
		return jsonObject{"name": "array", "element_type": typeAsJSON(*t.Elem), "element_nullable": true}
	case t.Kind == datatype.KindMap:
		return jsonObject{"name": "map", "key_type": typeAsJSON(*t.Key), "value_type": typeAsJSON(*t.Elem), "value_nullable": true}
	case t.Kind == datatype.KindStruct:
		return jsonObject{"name": "struct", "fields": fieldsAsJSON(t.Fields)}
	case t.Kind == datatype.KindDecimal:
		return jsonObject{"name": "decimal", "precision": t.Precision, "scale": t.Scale}
	case t.Kind == datatype.KindTimestamp:
		return jsonObject{"name": "timestamp_ltz"}
	case t.IsInterval():
		return jsonObject{"name": "interval", "start_unit": strings.ToLower(t.From.String()), "end_unit": strings.ToLower(t.To.String())}
	case t.Length > 0:
		name, _, _ := strings.Cut(t.String(), "(")
		return jsonObject{"name": name, "length": t.Length}
	}
	return jsonObject{"name": t.String()}
}

func clusteringOf(info metastore.Info) (columns []string) {
	_ = json.Unmarshal([]byte(info.Properties[format.ClusterProperty]), &columns) // most tables have none
	return columns
}

// keysOf returns a table's keys, for a result that shows them.
func (x *execution) keysOf(info metastore.Info) []metastore.Key {
	if info.Kind != catalog.Table {
		return nil
	}
	keys := x.call.Keys(info.Object)
	for _, key := range keys {
		if key.Parent != nil {
			x.call.Shown(key.Parent)
		}
	}
	return keys
}
