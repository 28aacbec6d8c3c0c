package explorer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/metastore"
	"tarn/pipeline"
	"tarn/pipeline/job"
)

const (
	stepHeight, factHeight = titleHeight + strandGap, 22
	// reloadSeconds is how often a page shows a run anew while that lasts.
	reloadSeconds = "3"
)

// state is that of a run, a task, an update or a flow, as a badge shows it.
type state struct{ Label, Tone string }

func stateOf[S ~string](name S) state {
	tones := map[string]string{
		"SUCCESS": "good", "COMPLETED": "good", "FAILED": "bad", "TIMEDOUT": "bad", "RUNNING": "accent", "TERMINATING": "accent",
		"SUCCESS_WITH_FAILURES": "warn", "CANCELED": "warn", "UPSTREAM_FAILED": "warn", "WAITING_FOR_RETRY": "warn",
	}
	labels := map[string]string{"TIMEDOUT": "Timed out", string(job.TooManyRuns): "Skipped"}
	return state{cmp.Or(labels[string(name)], sentence(name)), tones[string(name)]}
}

func statusOf(s job.Status) state { return stateOf(cmp.Or(string(s.Result), string(s.State))) }

// took is empty for what has not begun.
func took(start, end time.Time) string {
	if start.IsZero() {
		return ""
	}
	length := cmp.Or(end, time.Now()).Sub(start)
	if length > time.Minute {
		return length.Round(time.Second).String()
	}
	if length < time.Second {
		return fmt.Sprintf("%dms", length.Milliseconds())
	}
	return fmt.Sprintf("%.1fs", length.Seconds())
}

// step is a task or a dataset in a graph.
type step struct {
	box
	ID, Icon, Title, Subtitle, Address string
	State                              state
	Facts                              []fact
	// After are the ids of the steps that lead to it.
	After []string
}

// fact is a line of a step.
type fact struct {
	Label, Value, Tone string
	Y                  int
}

type stepGraph struct {
	Label         string
	Width, Height int
	Steps         []*step
	Curves        []curve
	Truncated     bool
}

func drawSteps(label string, steps []*step) *stepGraph {
	g := &stepGraph{Label: label, Steps: steps[:min(len(steps), maxDrawnNodes)], Truncated: len(steps) > maxDrawnNodes}
	if len(steps) == 0 {
		return nil
	}
	var boxes []*box
	byID := map[string]*step{}
	for _, s := range g.Steps {
		if s.Height = titleHeight; s.Facts != nil {
			s.Height = stepHeight
		}
		for i := range s.Facts {
			s.Facts[i].Y, s.Height = s.Height, s.Height+factHeight
		}
		boxes, byID[s.ID] = append(boxes, &s.box), s
	}
	var arrows []*arrow
	for _, s := range g.Steps {
		for _, id := range s.After {
			if from := byID[id]; from != nil && len(arrows) < maxDrawnEdges {
				arrows, g.Curves = append(arrows, &arrow{from: &from.box, to: &s.box}), append(g.Curves, curve{Title: from.Title + " → " + s.Title, From: id, To: s.ID})
			} else if from != nil {
				g.Truncated = true
			}
		}
	}
	g.Width, g.Height = arrange(boxes, arrows)
	for i, a := range arrows {
		g.Curves[i].Path = a.path(a.from.Y+titleHeight/2, a.to.Y+titleHeight/2, 0)
	}
	return g
}

// reloadWhile has the browser ask for the page again.
func (v *visit) reloadWhile(active bool) {
	if active && v.problem == nil {
		v.w.Header().Set("Refresh", reloadSeconds)
	}
}

// workflowRow is a line of the list of jobs or of pipelines.
type workflowRow struct {
	metastore.Workflow
	Detail string
	Last   state
	LastAt time.Time
}

type workflowList struct {
	Kind   catalog.Kind
	Column string
	Rows   []workflowRow
	Next   string
}

func workflowsPage(v *visit) (_ response, err error) {
	list, load := workflowList{Kind: catalog.Job, Column: "Schedule"}, v.jobRows
	if v.field("kind") == slug(catalog.Pipeline) {
		list, load = workflowList{Kind: catalog.Pipeline, Column: "Schema"}, v.pipelineRows
	}
	view := overview{Title: "Jobs and pipelines", Lead: "What loads and transforms the data, and how its latest runs went."}
	for _, kind := range []catalog.Kind{catalog.Job, catalog.Pipeline} {
		view.Tabs = append(view.Tabs, tabLink{sentence(kind) + "s", v.here("kind", slug(kind), "skip", ""), kind == list.Kind})
	}
	list.Rows, list.Next, err = load()
	view.Content, err = v.orFailure(partial{"workflows", list}, err)
	return page{Title: view.Title, Section: "workflows", Body: partial{"overview", view}}, err
}

func byTitle(a, b metastore.Workflow) int {
	return strings.Compare(catalog.Fold(a.Title), catalog.Fold(b.Title))
}

func (v *visit) jobRows() (rows []workflowRow, next string, _ error) {
	jobs, _, err := v.jobs.List(v.ctx, v.Call, "", metastore.Page{})
	if err != nil {
		return nil, "", err
	}
	slices.SortStableFunc(jobs, func(a, b job.Job) int { return byTitle(a.Workflow, b.Workflow) })
	jobs, next = pageOf(v, jobs)
	last, err := v.jobs.LastRuns(v.ctx, jobs)
	for _, j := range jobs {
		row := workflowRow{Workflow: j.Workflow, Detail: j.Settings.When()}
		if run := last[j.ID]; run != nil {
			row.Last, row.LastAt = statusOf(run.Current().Status), run.Triggered
		}
		rows = append(rows, row)
	}
	return rows, next, err
}

func (v *visit) pipelineRows() (rows []workflowRow, next string, _ error) {
	all, err := v.pipelines.List(v.ctx, v.Call, func(pipeline.Spec) bool { return true })
	slices.SortStableFunc(all, func(a, b pipeline.Pipeline) int { return byTitle(a.Workflow, b.Workflow) })
	all, next = pageOf(v, all)
	for _, p := range all {
		row := workflowRow{Workflow: p.Workflow, Detail: strings.TrimPrefix(p.Spec.Catalog+"."+cmp.Or(p.Spec.Schema, p.Spec.Target), ".")}
		if len(p.Latest) > 0 {
			row.Last, row.LastAt = stateOf(p.Latest[0].State), p.Latest[0].Created
		}
		rows = append(rows, row)
	}
	return rows, next, err
}

// pastRun is a line of a job's or a pipeline's history.
type pastRun struct {
	Address, Cause, Took string
	State                state
	Started              time.Time
	Current              bool
}

// runView is a run of a job or an update of a pipeline, with the history beside it.
type runView struct {
	*object
	// ID is empty before the first.
	ID, Heading, Took, Message string
	State                      state
	Started                    time.Time
	Graph                      *stepGraph
	// Actions are the labels of the buttons, by what they post.
	Actions map[string]string
	Details partial
	// About has pairs of a term and its value.
	About      [][2]string
	Parameters map[string]string
	History    []pastRun
	Next       string
}

func (o *object) mayRun() bool { return o.Manages || o.Usable.Has(catalog.CanRun) }
