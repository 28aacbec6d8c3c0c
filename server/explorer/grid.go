package explorer

import (
	"encoding/json"
	"time"

	"tarn/catalog/datatype"
	"tarn/engine/result"
	"tarn/engine/statement"
	"tarn/metastore"
)

// A grid is cut to what a browser lays out quickly.
const (
	maxGridRows  = 1000
	maxGridCells = 30_000
)

// grid is the first rows of a result. NULL is nil.
type grid struct {
	*statement.Statement
	Cells       [][]*string
	Protections protections
}

// Total is the number of rows in the whole result.
func (g *grid) Total() int { return int(g.Rows) }

// run waits for a statement, and returns its failure as an error. Leaving the page cancels it.
func (v *visit) run(call *metastore.Call, request statement.Request) (*statement.Statement, error) {
	request.Result.Format, request.Wait = result.JSON, statement.UntilDone
	s, err := v.runner.Submit(v.ctx, call, request)
	if err == nil && s.Failure != nil {
		return nil, s.Failure
	}
	return s, err
}

// query runs a statement of the Explorer's own.
func (v *visit) query(request statement.Request) (*grid, error) {
	request.Tags = map[string]string{originTag: "page"}
	s, err := v.run(v.Call, request)
	if err != nil {
		return nil, err
	}
	return v.gridOf(s)
}

func (v *visit) gridOf(s *statement.Statement) (_ *grid, err error) {
	g, limit := &grid{Statement: s}, min(maxGridRows, maxGridCells/max(1, len(s.Columns)))
	if len(s.Chunks) > 0 {
		g.Cells, err = v.chunk(s, 0)
		g.Cells = g.Cells[:min(len(g.Cells), limit)]
	}
	return g, err
}

func (v *visit) chunk(s *statement.Statement, index int) (rows [][]*string, _ error) {
	content, err := v.runner.Chunk(v.ctx, s, index)
	if err != nil {
		return nil, err
	}
	return rows, json.Unmarshal(content, &rows)
}

// record is a row by its columns' names: timestamps as times, maps as maps, and all else as text, empty for NULL.
type record map[string]any

func (g *grid) records() []record {
	records := make([]record, len(g.Cells))
	for i, row := range g.Cells {
		records[i] = record{}
		for at, column := range g.Columns {
			records[i][column.Name] = decodeCell(row[at], column.Type)
		}
	}
	return records
}

func decodeCell(cell *string, t datatype.Type) any {
	text := ""
	if cell != nil {
		text = *cell
	}
	switch t.Kind {
	case datatype.KindTimestamp:
		moment, _ := time.Parse(time.RFC3339, text) // NULL is the zero time
		return moment
	case datatype.KindMap:
		var entries map[string]string
		_ = json.Unmarshal([]byte(text), &entries) // NULL is the empty map
		return entries
	}
	return text
}
