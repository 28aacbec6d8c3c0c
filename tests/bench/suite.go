package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/engine/sqlgen"
)

// suite is TPC-H or TPC-DS, from DuckDB's generators.
type suite struct {
	tables, queries []string
	// native is a DuckDB database with the tables.
	native string
}

// generate writes the tables into a new DuckDB database, and beside it as Parquet.
func generate(ctx context.Context, native string) error {
	generator := map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"}[*suiteName]
	if generator == "" {
		return fmt.Errorf("there is no suite %q", *suiteName)
	}
	db, err := openDuckDB(ctx, "ATTACH "+sqlgen.Text(native)+" (STORAGE_VERSION 'latest')", "USE native", fmt.Sprintf("CALL %s(sf = %g)", generator, *scale))
	if err != nil {
		return err
	}
	defer db.close()
	tables, err := db.ask(ctx, listTables)
	for i := 0; err == nil && i < len(tables); i++ {
		_, err = db.ask(ctx, fmt.Sprintf("COPY %s TO %s", tables[i][0], sqlgen.Text(filepath.Join(filepath.Dir(native), tables[i][0]+".parquet"))))
	}
	return err
}

const listTables = "SELECT table_name FROM duckdb_tables()"

func openSuite(ctx context.Context, native string) (*suite, error) {
	s := &suite{native: native}
	db, err := s.openNative(ctx)
	if err != nil {
		return nil, err
	}
	defer db.close()
	tables, tablesErr := db.ask(ctx, listTables)
	queries, queriesErr := db.ask(ctx, "SELECT query FROM "+*suiteName+"_queries() ORDER BY query_nr")
	s.tables, s.queries = slices.Concat(tables...), slices.Concat(queries...)
	return s, errors.Join(tablesErr, queriesErr)
}

func (s *suite) openNative(ctx context.Context) (duckDB, error) {
	return openDuckDB(ctx, "ATTACH "+sqlgen.Text(s.native)+" (READ_ONLY)", "USE native")
}

// variations give a query other literals in each run, so that no system can answer from an earlier result.
var variations = map[*regexp.Regexp]func(found string, run int) string{
	regexp.MustCompile(`'\d{4}-\d\d-\d\d'`): func(found string, run int) string {
		day, _ := time.Parse(time.DateOnly, strings.Trim(found, "'")) // the pattern is the layout's
		return "'" + day.AddDate(0, 0, -run).Format(time.DateOnly) + "'"
	},
	regexp.MustCompile(`(?i)\b(p_size = |\(l_quantity\) > |d_moy = |d_month_seq BETWEEN |i_manager_id ?= ?|t_hour = )\d+\b`): func(found string, run int) string {
		start := len(strings.TrimRight(found, "0123456789"))
		n, _ := strconv.Atoi(found[start:]) // those are digits
		return found[:start] + strconv.Itoa(max(1, n-run%8))
	},
	regexp.MustCompile(`'Brand#\d`):                 func(_ string, run int) string { return fmt.Sprintf("'Brand#%d", 1+run%5) },
	regexp.MustCompile(`'(GERMANY|SAUDI ARABIA)'`):  rotate("'GERMANY'", "'KENYA'", "'PERU'", "'JAPAN'", "'IRAN'", "'CHINA'", "'INDIA'", "'EGYPT'", "'BRAZIL'"),
	regexp.MustCompile(`%green%`):                   rotate("%green%", "%plum%", "%khaki%", "%linen%", "%olive%", "%peach%", "%coral%", "%wheat%", "%ivory%"),
	regexp.MustCompile(`%special%requests%`):        rotate("%special%requests%", "%pending%deposits%", "%unusual%accounts%", "%express%packages%"),
	regexp.MustCompile(`'13', '31', '23', '29', '`): func(_ string, run int) string { return fmt.Sprintf("'%d', '31', '23', '29', '", 10+run%7) },
}

func rotate(choices ...string) func(string, int) string {
	return func(_ string, run int) string { return choices[run%len(choices)] }
}

func varied(sql string, run int) string {
	for pattern, vary := range variations {
		sql = pattern.ReplaceAllStringFunc(sql, func(found string) string { return vary(found, run) })
	}
	return strings.Trim(sql, "; \n")
}
