package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tarn/dialect/analyze"
)

// Source tells how a table shows in the engine's profile.
type Source struct {
	Table *analyze.Table
	// Paths are the files that the engine may open, and Inputs the temporary tables that the server fills.
	Paths, Inputs []string
	// Copy names the table in the hot cache, if one is read.
	Copy string
	// Decoded is set for files that are not Parquet. The engine does not say which of those a step reads.
	Decoded bool
}

// has reports whether an input, or the first of a list of files, is the table's.
func (s Source) has(input, files string) bool {
	return s.isCopy(input) || slices.Contains(s.Inputs, input) || slices.ContainsFunc(s.Paths, func(path string) bool { return strings.HasPrefix(files, path) })
}

func (s Source) isCopy(input string) bool { return s.Copy != "" && strings.Contains(input, s.Copy) }

// Profile reads the engine's account of a query that has no barrier.
type Profile struct {
	Plan    analyze.Plan
	Sources []Source
	Files   map[*analyze.Table]Files
	// Columns is keyed by generated name.
	Columns map[string]*analyze.Column

	labels  labels
	holders []holder
}

// Run is what the engine did.
type Run struct {
	Steps *Step
	Rows  int64
	// Spilled is the bytes written to disk.
	Spilled uint64
}

// Spill words [Run.Spilled].
func (r Run) Spill() string { return spillText(r.Spilled) }

// ProfiledSQL makes a query give its profile, in the second column of one row, instead of its result.
func ProfiledSQL(sql string) string { return "EXPLAIN (ANALYZE, FORMAT JSON) " + sql }

// amount is what an operator gave.
type amount struct {
	Rows  int64 `json:"intermediate_rows"`
	Bytes int64 `json:"intermediate_size_bytes"`
}

type operator struct {
	amount
	Type     string           `json:"type"`
	Seconds  float64          `json:"timing"`
	Info     map[string]texts `json:"extra_info"`
	Children []*operator      `json:"children"`
}

// texts is a string or a list of them.
type texts []string

func (t *texts) UnmarshalJSON(encoded []byte) error {
	if encoded[0] == '"' {
		*t = texts{""}
		return json.Unmarshal(encoded, &(*t)[0])
	}
	return json.Unmarshal(encoded, (*[]string)(t))
}

func (o *operator) info(key string) string { return strings.Join(o.Info[key], " ") }

// output also counts for the operators that hand on their inputs' rows without seeing them.
func (o *operator) output() (sum amount) {
	switch o.Type {
	case "CTE", "LEFT_DELIM_JOIN", "RIGHT_DELIM_JOIN":
		return o.Children[1].output()
	case "UNION":
		for _, child := range o.Children {
			part := child.output()
			sum = amount{sum.Rows + part.Rows, sum.Bytes + part.Bytes}
		}
		return sum
	}
	return o.amount
}

// Read interprets the result of [ProfiledSQL].
func (p *Profile) Read(encoded string) (Run, error) {
	var profile struct {
		Operator []*operator `json:"operator"`
		IO       struct {
			Written uint64 `json:"total_bytes_written"`
		} `json:"io"`
	}
	if err := json.Unmarshal([]byte(encoded), &profile); err != nil || len(profile.Operator) == 0 {
		return Run{}, fmt.Errorf("read the profile %.200q: %w", encoded, err)
	}
	root := profile.Operator[0]
	for root.Type != "EXPLAIN_ANALYZE" {
		root = root.Children[0]
	}
	root = root.Children[0]
	p.labels = labelsOf(p.Plan)
	run := Run{Steps: p.step(root), Rows: root.output().Rows, Spilled: profile.IO.Written}
	shareSpill(run.Spilled, p.holders)
	return run, nil
}

// operatorNames words the operators that need no more than a name.
var operatorNames = map[string]string{
	"PROJECTION": "Compute", "UNION": "Union", "UNNEST": "Generate rows", "INOUT_FUNCTION": "Generate rows", "CROSS_PRODUCT": "Cross join",
	"LIMIT": "Limit", "STREAMING_LIMIT": "Limit", "DUMMY_SCAN": "Values", "EXPRESSION_SCAN": "Values", "EMPTY_RESULT": "No rows",
	"COLUMN_DATA_SCAN": "Read kept rows", "DELIM_SCAN": "Read the subquery's arguments", "CTE": "With", "RECURSIVE_CTE": "With recursive",
	"CTE_SCAN": "Read common table", "RECURSIVE_CTE_SCAN": "Read common table", "REC_CTE_SCAN": "Read common table",
}

var joinMethods = map[string]string{
	"HASH_JOIN": "Hash join", "NESTED_LOOP_JOIN": "Loop join", "BLOCKWISE_NL_JOIN": "Loop join", "PIECEWISE_MERGE_JOIN": "Merge join",
	"IE_JOIN": "Range join", "LEFT_DELIM_JOIN": "Subquery join", "RIGHT_DELIM_JOIN": "Subquery join",
}

func (p *Profile) step(o *operator) *Step {
	// The engine puts several projections between most steps. They count as one, or as none if they only pass columns on.
	for o.Type == "PROJECTION" && (o.Children[0].Type == "PROJECTION" || !strings.Contains(o.info("Projections"), "(")) {
		if child := o.Children[0]; child.Type == "PROJECTION" {
			child.Info["Projections"] = append(child.Info["Projections"], o.Info["Projections"]...)
		}
		o.Children[0].Seconds += o.Seconds
		o = o.Children[0]
	}
	step := &Step{text: p.describe(o), facts: []string{count(o.output().Rows, "row"), milliseconds(o.Seconds)}}
	if bytes := o.held(); bytes > 0 {
		p.holders = append(p.holders, holder{step, float64(bytes)})
	}
	if o.Type == "TABLE_SCAN" {
		p.scan(o, step)
	}
	for _, child := range o.Children {
		step.inputs = append(step.inputs, p.step(child))
	}
	return step
}

func (p *Profile) describe(o *operator) string {
	if method, ok := joinMethods[o.Type]; ok {
		return joinText(method, o.info("Join Type")) + clause(" on ", p.conditions(o))
	}
	switch o.Type {
	case "FILTER":
		return "Filter" + clause(" on ", p.mentioned(o, o.info("Expression")))
	case "HASH_GROUP_BY", "PERFECT_HASH_GROUP_BY", "PARTITIONED_AGGREGATE", "UNGROUPED_AGGREGATE":
		return "Aggregate" + clause(" by ", p.mentioned(o, o.info("Groups")))
	case "ORDER_BY":
		return "Sort" + clause(" by ", p.mentioned(o, o.info("Order By")))
	case "TOP_N":
		return "Top " + o.info("Top") + clause(" by ", p.mentioned(o, o.info("Order By")))
	case "WINDOW", "STREAMING_WINDOW":
		return "Window" + clause(" over ", p.mentioned(o, o.info("Projections")))
	}
	return cmp.Or(operatorNames[o.Type], "Step")
}

var (
	stringLiteral = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	// A column shows by its generated name, or by its position in the operator's input.
	reference  = regexp.MustCompile(`\bc\d+\b|#\d+`)
	storedName = regexp.MustCompile(`\bf\d+\b`)
	comparison = regexp.MustCompile(`^(c\d+) ([<>!=]+) (c\d+)$`)
)

// mentioned names the columns in one of an operator's expressions.
func (p *Profile) mentioned(o *operator, expression string) (names []string) {
	for _, found := range reference.FindAllString(stringLiteral.ReplaceAllString(expression, ""), -1) {
		if column := p.Columns[found]; column != nil {
			names = append(names, p.labels.of(column))
		} else if position, err := strconv.Atoi(found[1:]); err == nil && found[0] == '#' && len(o.Children) == 1 {
			if input := o.Children[0]; input.Type == "PROJECTION" && position < len(input.Info["Projections"]) {
				names = append(names, p.mentioned(input, input.Info["Projections"][position])...)
			}
		}
	}
	return distinct(names)
}

func (p *Profile) conditions(o *operator) (conditions []string) {
	for _, condition := range slices.Concat(o.Info["Conditions"], o.Info["Condition"]) {
		if sides := comparison.FindStringSubmatch(condition); sides != nil && p.Columns[sides[1]] != nil && p.Columns[sides[3]] != nil {
			conditions = append(conditions, p.labels.of(p.Columns[sides[1]])+" "+sides[2]+" "+p.labels.of(p.Columns[sides[3]]))
		} else if strings.Contains(stringLiteral.ReplaceAllString(condition, ""), "file_index") {
			conditions = append(conditions, "each row's file")
		} else {
			conditions = append(conditions, p.mentioned(o, condition)...)
		}
	}
	return distinct(conditions)
}

func (p *Profile) scan(o *operator, step *Step) {
	files, input := o.info("Filename(s)"), strings.TrimPrefix(o.info("Table"), `"temp".main.`)
	i := -1
	for candidate, source := range p.Sources {
		// Two scans of one table may share files, and differ in how many they have.
		if source.has(input, files) && (i < 0 || strconv.Itoa(len(source.Paths)) == o.info("Total Files Read")) {
			i = candidate
		}
	}
	isDecoded := func(source Source) bool { return source.Decoded }
	if only := slices.IndexFunc(p.Sources, isDecoded); o.info("Function") == "TARN_READ_RECORDS" && !slices.ContainsFunc(p.Sources[only+1:], isDecoded) {
		i = only
	}
	switch {
	case o.info("Function") == "RANGE":
		step.text = "Range"
		return
	case i < 0:
		step.text = "Scan"
		return
	case input != "" && p.Sources[i].Paths != nil && !p.Sources[i].isCopy(input):
		step.text = "Read the partition values of " + tableName(p.Sources[i].Table)
		return
	}
	table, filtered := p.Sources[i].Table, p.mentioned(o, o.info("Filters"))
	if o.info("Function") == "READ_PARQUET" {
		for _, found := range storedName.FindAllString(stringLiteral.ReplaceAllString(o.info("Filters"), ""), -1) {
			if position, err := strconv.Atoi(found[1:]); err == nil && position < len(table.Columns) {
				filtered = append(filtered, table.Columns[position].Name)
			}
		}
	}
	step.text = "Scan " + tableName(table) + clause(", filtered on ", distinct(filtered))
	step.addPushed(table)
	counts, known := p.Files[table]
	step.addFiles(counts, known)
}

func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}
