package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/client"
	"tarn/lineage/personal"
)

// suggestion is a tag for a column. It holds none of the column's values.
type suggestion struct {
	Table   string `json:"table"`
	Column  string `json:"column"`
	Tag     string `json:"tag"`
	Value   string `json:"value"`
	Matched int    `json:"matched"`
	Sampled int    `json:"sampled"`
	Status  string `json:"status"`
}

// classifier works through SQL alone, so it sees and tags only what its caller could.
type classifier struct {
	*client.Session
	tag   string
	rows  int
	apply bool
}

func classifyCommand() *cobra.Command {
	var cl classifier
	cmd := clientCommand("classify CATALOG[.SCHEMA[.TABLE]]", "Sample columns, and suggest tags for personal data", cobra.ExactArgs(1),
		func(ctx context.Context, c console, args []string) error {
			cl.Session = &client.Session{Client: c.Client, Alone: true}
			found, failure := cl.classify(ctx, strings.Split(args[0], "."))
			if failure != nil && len(found) == 0 {
				return failure
			}
			rows := make([][]string, len(found))
			for i, s := range found {
				rows[i] = []string{s.Table, s.Column, s.Tag + "=" + s.Value, fmt.Sprintf("%d of %d", s.Matched, s.Sampled), s.Status}
			}
			return errors.Join(c.show(found, []string{"table", "column", "tag", "matched", "status"}, rows...), failure)
		})
	cmd.Long = cmd.Short + ": email, phone, card, iban or address.\nIt reads with your rights, and changes nothing without --apply."
	cmd.Flags().StringVar(&cl.tag, "tag", "pii", "the tag's key; its value is the kind of data")
	cmd.Flags().IntVar(&cl.rows, "rows", 1000, "how many rows of each table to sample")
	cmd.Flags().BoolVar(&cl.apply, "apply", false, "set the suggested tags on columns that lack the key")
	return cmd
}

func (cl *classifier) query(ctx context.Context, sql string) (all [][]*string, _ error) {
	result, err := cl.Execute(ctx, sql)
	if err != nil {
		return nil, err
	}
	err = result.Each(ctx, func(rows [][]*string) error { all = append(all, rows...); return nil })
	return all, err
}

// classify goes on past a table that fails, and returns those failures with what it has found.
func (cl *classifier) classify(ctx context.Context, scope catalog.Name) (found []suggestion, failures error) {
	if len(scope) > 3 || cl.rows < 1 {
		return nil, errors.New("name a catalog, schema or table, and sample at least one row")
	}
	if _, err := cl.query(ctx, "DESCRIBE "+[]string{"CATALOG ", "SCHEMA ", "TABLE "}[len(scope)-1]+scope.SQL()); err != nil {
		return nil, err
	}
	within := ""
	for i, part := range scope[1:] {
		within += fmt.Sprintf(" AND c.%s = %s", []string{"table_schema", "table_name"}[i], sqlText(catalog.Fold(part)))
	}
	// Cards and telephone numbers are often stored as numbers.
	columns, err := cl.query(ctx, fmt.Sprintf(`
		SELECT c.table_schema, c.table_name, c.column_name, t.tag_value, t.tag_name FROM %[1]s.information_schema.columns c
		LEFT JOIN %[1]s.information_schema.column_tags t ON t.schema_name = c.table_schema AND t.table_name = c.table_name
			AND lower(t.column_name) = lower(c.column_name) AND t.tag_name = %[2]s
		WHERE c.table_schema <> 'information_schema' AND upper(c.data_type) IN ('STRING', 'VARCHAR', 'CHAR', 'LONG', 'BIGINT', 'DECIMAL')%[3]s
		ORDER BY 1, 2, c.ordinal_position`, scope[:1].SQL(), sqlText(cl.tag), within))
	if err != nil {
		return nil, err
	}
	found = []suggestion{}
	for len(columns) > 0 && ctx.Err() == nil {
		table, n := catalog.Name{catalog.Fold(scope[0]), *columns[0][0], *columns[0][1]}, 1
		for n < len(columns) && *columns[n][0] == table[1] && *columns[n][1] == table[2] {
			n++
		}
		suggestions, err := cl.classifyTable(ctx, table, columns[:n])
		if found, columns = append(found, suggestions...), columns[n:]; err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", table, err))
		}
	}
	return found, errors.Join(failures, ctx.Err())
}

func (cl *classifier) classifyTable(ctx context.Context, table catalog.Name, columns [][]*string) (found []suggestion, failures error) {
	selected := make([]string, len(columns))
	for i, column := range columns {
		selected[i] = "left(string(" + datatype.QuoteName(*column[2]) + "), 300)"
	}
	rows, err := cl.query(ctx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(selected, ", "), table.SQL(), cl.rows))
	if err != nil {
		return nil, err
	}
	for i, column := range columns {
		var values []string
		for _, row := range rows {
			if row[i] != nil {
				values = append(values, *row[i])
			}
		}
		finding, isPersonal := personal.Classify(*column[2], values)
		if !isPersonal {
			continue
		}
		s := suggestion{table.String(), *column[2], cl.tag, finding.Kind, finding.Matched, finding.Sampled, "suggested"}
		if column[4] != nil {
			s.Status = "has the key already"
		} else if failures != nil { // the other columns would be refused alike
			s.Status = "refused"
		} else if cl.apply {
			_, failures = cl.query(ctx, fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s SET TAGS (%s = %s)",
				table.SQL(), datatype.QuoteName(s.Column), sqlText(s.Tag), sqlText(s.Value)))
			s.Status = map[bool]string{true: "applied", false: "refused"}[failures == nil]
		}
		found = append(found, s)
	}
	return found, failures
}

func sqlText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
