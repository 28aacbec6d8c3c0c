// Package explain describes a query in its author's terms: the plan that Tarn made of it ([Plan]), and what the
// engine did with that ([Profile]).
//
// Nothing of DuckDB's own text is passed on, since it holds paths, generated names and generated SQL.
package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"tarn/dialect/analyze"
)

const (
	// Lists, expressions and indents are cut short, so that the text grows no faster than the query.
	maxListed       = 20
	maxLabelLength  = 300
	maxIndent       = 300
	maxPushedLength = 4000
)

// Step is one line of a plan, above those that feed it.
type Step struct {
	text   string
	facts  []string
	inputs []*Step
}

// Files is how many of a table's files a query reads, and how many it skips. Hot counts those that it reads from the hot cache.
type Files struct{ Read, Pruned, Hot int }

// Lines draws the steps as a tree.
func (s *Step) Lines() []string { return s.draw(nil, "", "") }

func (s *Step) draw(lines []string, branch, indent string) []string {
	line := branch + s.text
	if len(s.facts) > 0 {
		line += "  [" + strings.Join(s.facts, ", ") + "]"
	}
	lines = append(lines, line)
	for i, input := range s.inputs {
		branch, below := indent+"├─ ", indent+"│  "
		if i == len(s.inputs)-1 {
			branch, below = indent+"└─ ", indent+"   "
		}
		if len(below) > maxIndent {
			below = indent
		}
		lines = input.draw(lines, branch, below)
	}
	return lines
}

func (s *Step) addFiles(files Files, known bool) {
	if known {
		s.facts = append(s.facts, count(int64(files.Read), "file")+" read", humanize.Comma(int64(files.Pruned))+" pruned")
	}
	if files.Hot > 0 {
		s.facts = append(s.facts, humanize.Comma(int64(files.Hot))+" from the hot cache")
	}
}

// addPushed shows the query that a table in another database is read with.
func (s *Step) addPushed(table *analyze.Table) {
	if source, ok := table.Source.(interface{ Pushed() string }); ok {
		s.facts = append(s.facts, fmt.Sprintf("pushed: %.*s", maxPushedLength, source.Pushed()))
	}
}

// Total sums up a run.
func Total(rows int64, elapsed time.Duration) string {
	return "Total: " + count(rows, "row") + " in " + milliseconds(elapsed.Seconds())
}

func tableName(table *analyze.Table) string {
	if table.Name == nil {
		return "read_files"
	}
	return table.Name.String()
}

func count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

func milliseconds(seconds float64) string { return fmt.Sprintf("%.1f ms", seconds*1000) }

func list(items []string) string {
	if len(items) > maxListed {
		items = append(slices.Clip(items[:maxListed]), fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	return strings.Join(items, ", ")
}

// clause is a list after its opening words, or nothing if it is empty.
func clause(opening string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return opening + list(items)
}

func each[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}
