//go:build bench

package e2e

import "testing"

func TestTPCDSGivesDuckDBsAnswersAtFullScale(t *testing.T) {
	compareWithDuckDB(t, "dsdgen(sf = 1)", "tpcds_queries()", 99)
}
