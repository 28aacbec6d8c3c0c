package explorer

import (
	"regexp"
	"strconv"
	"strings"

	"tarn/engine/statement"
)

// profileLine is a step of EXPLAIN ANALYZE: its branches, its text and, if it was measured, its figures.
var profileLine = regexp.MustCompile(`(?s)^([│├└─ ]*)(.*?)(?:  \[([\d,]+) rows?, ([\d.]+) ms(?:, ([^\]]*))?\])?$`)

type profileStep struct {
	Branches, Text, Rows, Facts string
	Milliseconds                float64
}

type profileView struct {
	Steps   []profileStep
	Slowest float64
	// Summary is the total, and any note after it.
	Summary []string
}

func profileStatement(v *visit) (response, error) {
	rows, err := v.query(statement.Request{SQL: "EXPLAIN ANALYZE " + v.r.PostForm.Get("sql"), SessionID: v.field("session")})
	if err != nil {
		return nil, err
	}
	var view profileView
	for _, row := range rows.Cells {
		view.add(*row[0])
	}
	return partial{"profile", view}, nil
}

func (p *profileView) add(line string) {
	if p.Summary != nil || strings.HasPrefix(line, "Total: ") {
		p.Summary = append(p.Summary, line)
		return
	}
	parts := profileLine.FindStringSubmatch(line)
	step := profileStep{Branches: parts[1], Text: parts[2], Rows: parts[3], Facts: parts[5]}
	step.Milliseconds, _ = strconv.ParseFloat(parts[4], 64) // zero if it was not measured
	p.Steps, p.Slowest = append(p.Steps, step), max(p.Slowest, step.Milliseconds)
}
