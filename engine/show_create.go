package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// showCreate gives a statement that would define a table or view again.
func (x *execution) showCreate(ctx context.Context, show *syntax.ShowCreate) error {
	name, err := x.nameOf(show.Securable)
	if err != nil {
		return err
	}
	info, err := x.get(ctx, show.Securable)
	if err != nil {
		return err
	}
	var statement string
	switch {
	case info.Builtin || info.Foreign:
		return errs.Unsupportedf("SHOW CREATE TABLE for a system table or a foreign table")
	case info.Dataset != nil:
		statement = info.Query.Statement
	case info.Kind == catalog.View:
		statement = viewStatement(info)
	default:
		table, err := x.openTable(ctx, name) // its rules are in its files
		if err != nil {
			return err
		}
		statement = tableStatement(info, table.Columns, rowsOf(table).Rules, x.keysOf(info))
	}
	return x.reply(datatype.FieldsOf(datatype.String, "createtab_stmt"), []any{statement})
}

func viewStatement(info metastore.Info) string {
	var columns []string
	for _, column := range info.Columns {
		columns = append(columns, datatype.QuoteName(column.Name)+clause(" COMMENT ", quoted(column.Comment)))
	}
	return "CREATE VIEW " + info.FullName().SQL() + block(" ", columns) + clause("\nCOMMENT ", quoted(info.Comment)) +
		block("\nTBLPROPERTIES ", assignments(info.Properties)) + "\nAS " + info.Query.SQL
}

func tableStatement(info metastore.Info, columns []datatype.Field, rules catalog.TableRules, keys []metastore.Key) string {
	masks, filter := map[string]string{}, ""
	for _, attached := range info.Attached {
		// Leaving out one whose function is hidden would make a statement that runs, and protects nothing.
		function, arguments := "(a function that is dropped or hidden)", catalog.ArgumentList(attached.Arguments)
		if attached.FunctionName != nil {
			function = attached.FunctionName.SQL()
		}
		if attached.IsFilter() {
			filter = function + " ON (" + arguments + ")"
		} else if masks[attached.Column] = function; arguments != "" {
			masks[attached.Column] += " USING COLUMNS (" + arguments + ")"
		}
	}
	var parts []string
	for _, column := range columns {
		parts = append(parts, columnDefinition(column, rules.Of(column.Name))+clause(" MASK ", masks[catalog.Fold(column.Name)]))
	}
	for _, key := range keys {
		parts = append(parts, "CONSTRAINT "+datatype.QuoteName(key.Name)+" "+key.String())
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Checks)) {
		parts = append(parts, "CONSTRAINT "+datatype.QuoteName(name)+" CHECK ("+rules.Checks[name]+")")
	}
	properties := maps.Clone(info.Properties)
	maps.DeleteFunc(properties, func(key, _ string) bool {
		return key == format.ClusterProperty || key == "delta.columnMapping.maxColumnId" || strings.HasPrefix(key, "delta.constraints.")
	})
	var location string
	if info.External {
		location = info.Storage.String()
	}
	return "CREATE TABLE " + info.FullName().SQL() + block(" ", parts) + "\nUSING " + strings.ToLower(info.DataFormat()) +
		block("\nOPTIONS ", assignments(info.Options)) + clause("\nPARTITIONED BY ", columnList(info.PartitionBy, columns)) +
		clause("\nCLUSTER BY ", columnList(clusteringOf(info), columns)) + clause("\nWITH ROW FILTER ", filter) + clause("\nCOMMENT ", quoted(info.Comment)) +
		clause("\nLOCATION ", quoted(location)) + block("\nTBLPROPERTIES ", assignments(properties))
}

func columnDefinition(column datatype.Field, rule catalog.ColumnRule) string {
	definition := datatype.QuoteName(column.Name) + " " + column.Type.Upper()
	if column.NotNull {
		definition += " NOT NULL"
	}
	if identity := rule.Identity; identity != nil {
		when := map[bool]string{false: "ALWAYS", true: "BY DEFAULT"}[identity.ByDefault]
		definition += fmt.Sprintf(" GENERATED %s AS IDENTITY (START WITH %d INCREMENT BY %d)", when, identity.Start, identity.Step)
	}
	if rule.Generated != "" {
		definition += " GENERATED ALWAYS AS (" + rule.Generated + ")"
	}
	return definition + clause(" DEFAULT ", rule.Default) + clause(" COMMENT ", quoted(column.Comment))
}

// clause is empty if its content is.
func clause(lead, content string) string {
	if content == "" {
		return ""
	}
	return lead + content
}

func block(lead string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return lead + "(\n  " + strings.Join(lines, ",\n  ") + ")"
}

// columnList leaves alone what is no column: Iceberg's transforms are SQL already.
func columnList(names []string, columns []datatype.Field) string {
	if len(names) == 0 {
		return ""
	}
	names = slices.Clone(names)
	for i, name := range names {
		if datatype.FieldIndex(columns, name) >= 0 {
			names[i] = datatype.QuoteName(name)
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func assignments(values map[string]string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, "'"+literalEscapes.Replace(key)+"' = '"+literalEscapes.Replace(values[key])+"'")
	}
	return lines
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, "'", `\'`)

// quoted is a string literal, or nothing for no text.
func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "'" + literalEscapes.Replace(text) + "'"
}
