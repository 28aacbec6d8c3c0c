package main

import (
	"context"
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

// generate also writes each table into dir as Parquet.
func generate(ctx context.Context, dir string) (_ *suite, err error) {
	generator := map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"}[*suiteName]
	if generator == "" {
		return nil, fmt.Errorf("there is no suite %q", *suiteName)
	}
	s := &suite{native: filepath.Join(dir, "native.duckdb")}
	db, err := openDuckDB(ctx, "ATTACH "+sqlgen.Text(s.native)+" (STORAGE_VERSION 'latest')", "USE native", fmt.Sprintf("CALL %s(sf = %g)", generator, *scale))
	if err != nil {
		return nil, err
	}
	defer db.close()
	tables, err := db.ask(ctx, "SELECT table_name FROM duckdb_tables()")
	for i := 0; err == nil && i < len(tables); i++ {
		s.tables = append(s.tables, tables[i][0])
		_, err = db.ask(ctx, fmt.Sprintf("COPY %s TO %s", tables[i][0], sqlgen.Text(filepath.Join(dir, tables[i][0]+".parquet"))))
	}
	if err != nil {
		return nil, err
	}
	queries, err := db.ask(ctx, "SELECT query FROM "+*suiteName+"_queries() ORDER BY query_nr")
	s.queries = slices.Concat(queries...)
	return s, err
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
