package explorer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tarn/catalog"
	"tarn/pipeline"
)

type qualityRow struct {
	pipeline.Quality
	// Share is the percentage of rows that passed. It is empty if there were none.
	Share string
}

type updateDetails struct {
	Flows   []flowRow
	Quality []qualityRow
}

type flowRow struct {
	pipeline.FlowRun
	State state
}

func updateTook(update pipeline.Update) string {
	return took(update.Created, *cmp.Or(update.Ended, new(time.Time)))
}

func updatesTab(v *visit, o *object) (partial, error) {
	found, err := v.pipelines.Get(v.ctx, v.Call, o.Name)
	if err != nil {
		return partial{}, err
	}
	updates, err := v.pipelines.Updates(v.ctx, v.Call, o.Name, parseID(v.field("below")), historySize+1)
	if err != nil {
		return partial{}, err
	}
	view := &runView{object: o, ID: v.field("update"), Heading: "No updates yet", Actions: map[string]string{"start": "Update now"}}
	view.About = [][2]string{
		{"Runs as", found.RunAsName}, {"Owner", found.OwnerName}, {"Catalog", found.Spec.Catalog}, {"Schema", cmp.Or(found.Spec.Schema, found.Spec.Target)}, {"Id", o.Name},
	}
	if len(updates) > historySize {
		updates, view.Next = updates[:historySize], v.here("below", fmt.Sprint(updates[historySize-1].Number))
	}
	for _, update := range updates {
		view.ID = cmp.Or(view.ID, update.ID)
		view.History = append(view.History, pastRun{v.here("update", update.ID), update.StartedBy, updateTook(update), stateOf(update.State), update.Created, update.ID == view.ID})
	}
	if view.ID != "" {
		var update pipeline.Update
		if update, err = v.pipelines.Update(v.ctx, v.Call, o.Name, view.ID); err == nil {
			v.reloadWhile(update.Ended == nil)
			view.showUpdate(update)
		}
	}
	if !o.mayRun() {
		view.Actions = nil
	}
	return partial{"run", view}, err
}

func (r *runView) showUpdate(update pipeline.Update) {
	r.Heading, r.State, r.Started, r.Took = fmt.Sprintf("Update %.8s", update.ID), stateOf(update.State), update.Created, updateTook(update)
	if update.FullRefresh {
		r.Heading += ", a full refresh"
	}
	if update.Failure != nil {
		r.Message = update.Failure.Err().Error()
	}
	if update.Ended == nil {
		r.Actions = map[string]string{"stop": "Stop"}
	}
	var details updateDetails
	flows := map[string][]pipeline.FlowRun{}
	for _, flow := range update.Flows {
		flows[flow.Target], details.Flows = append(flows[flow.Target], flow), append(details.Flows, flowRow{flow, flowsState([]pipeline.FlowRun{flow})})
		for _, quality := range flow.Expectations {
			row := qualityRow{Quality: quality}
			if checked := quality.Passed + quality.Failed; checked > 0 { // rounded down, so that only all rows are 100%
				row.Share = humanize.Ftoa(float64(1000*quality.Passed/checked) / 10)
			}
			details.Quality = append(details.Quality, row)
		}
	}
	var steps []*step
	for _, dataset := range update.Datasets {
		steps = append(steps, datasetStep(dataset, flows[dataset.Name]))
	}
	r.Graph, r.Details = drawSteps("Datasets of "+r.Heading, steps), partial{"flows", details}
}

// flowsState is that of the flow that most needs a look.
func flowsState(flows []pipeline.FlowRun) state {
	for _, status := range []string{pipeline.Failed, pipeline.Running, pipeline.Queued, pipeline.Stopped, pipeline.Skipped, pipeline.Completed, pipeline.Excluded} {
		if slices.ContainsFunc(flows, func(flow pipeline.FlowRun) bool { return flow.Status == status && !flow.Unchanged }) {
			return stateOf(status)
		}
	}
	if len(flows) == 0 {
		return state{}
	}
	return state{"Up to date", "good"}
}

func datasetStep(dataset pipeline.DatasetRun, flows []pipeline.FlowRun) *step {
	name := catalog.Name(strings.Split(dataset.Name, "."))
	s := &step{ID: dataset.Name, Icon: "view", Title: name.Last(), Subtitle: sentence(dataset.Type), After: dataset.Inputs, State: flowsState(flows)}
	if len(name) == catalog.Table.Depth() {
		s.Icon, s.Address = "table", address(catalog.Table, name)
	}
	var written, deleted, dropped, failed int64
	for _, flow := range flows {
		written, deleted, dropped = written+flow.Rows, deleted+flow.Deleted, dropped+flow.Dropped
		for _, quality := range flow.Expectations {
			failed += quality.Failed
		}
	}
	if s.State.Label != "" {
		s.Facts = []fact{{Label: s.State.Label, Tone: s.State.Tone}}
		if slices.ContainsFunc(flows, func(flow pipeline.FlowRun) bool { return flow.CountsHidden }) {
			s.Facts[0].Value = "counts hidden"
		} else if written > 0 {
			s.Facts[0].Value = count(int(written), "row")
		}
	}
	for i, n := range []int64{deleted, dropped, failed} {
		if n > 0 {
			s.Facts = append(s.Facts, fact{Label: []string{"Deleted", "Dropped", "Failed checks"}[i], Value: humanize.Comma(n), Tone: []string{"", "warn", "warn"}[i]})
		}
	}
	return s
}
