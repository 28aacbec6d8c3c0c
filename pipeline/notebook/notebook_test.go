package notebook

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const source = Header + `
-- MAGIC %md
-- MAGIC # It's a title; not SQL

-- COMMAND ----------

SELECT 'é;', ${a.b}, {{ c }}; SELECT 2

-- COMMAND ----------

-- DBTITLE 1,Third
-- MAGIC %sql
-- MAGIC SELECT 3
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(source)
	for _, saved := range []string{source, "\ufeff" + source, strings.ReplaceAll(source, "\n", "\r\n"), strings.TrimSpace(source), wide} {
		if got, err := Statements("n.sql", []byte(saved)); err != nil || !slices.Equal(got, []string{"SELECT 'é;', ${a.b}, {{ c }}", "SELECT 2", "SELECT 3"}) {
			t.Errorf("%.40q: got %q, %v", saved, got, err)
		}
	}
	for saved, want := range map[string]string{strings.Replace(source, "%sql", "%python", 1): "%python, in cell 3 of n.sql", "SELECT '\xe9'": "not text in UTF-8"} {
		if _, err := Statements("n.sql", []byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
