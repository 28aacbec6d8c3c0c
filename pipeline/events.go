package pipeline

import (
	"fmt"

	"tarn/metastore"
)

// The events have the types and the details that queries of Databricks' event log look for.

type details = map[string]any

func (p *Plan) event(eventType string, about details, format string, args ...any) metastore.PipelineEvent {
	return metastore.PipelineEvent{
		Pipeline: p.Pipeline, PipelineName: p.Spec.Name, Type: eventType, Level: "INFO", Message: fmt.Sprintf(format, args...), Details: about,
	}
}

func (u *Update) event(eventType string, about details, format string, args ...any) metastore.PipelineEvent {
	event := u.Plan.event(eventType, about, format, args...)
	event.Update = u.ID
	return event
}

func (p *Plan) userAction(verb string) metastore.PipelineEvent {
	return p.event("user_action", details{"action": verb, "user_name": p.StartedBy}, "%s has asked for %s.", p.StartedBy, verb)
}

func (u *Update) creation() []metastore.PipelineEvent {
	created := u.event("create_update", details{
		"cause": u.Cause, "run_as": u.RunAs, "full_refresh": u.FullRefresh, "refresh_selection": u.Refresh, "full_refresh_selection": u.FullRefreshOf,
		"validate_only": u.ValidateOnly,
	}, "Update %s was started by %s, and runs as %s.", u.ID, u.Cause, u.RunAs)
	if u.StartedBy == "" {
		return []metastore.PipelineEvent{created}
	}
	asked := u.userAction("START")
	asked.Update = u.ID
	return []metastore.PipelineEvent{asked, created}
}

func (u *Update) progress(state string, failure *metastore.Failure) metastore.PipelineEvent {
	return failing(u.event("update_progress", details{"state": state}, "Update %s is %s.", u.ID, state), failure)
}

func failing(event metastore.PipelineEvent, failure *metastore.Failure) metastore.PipelineEvent {
	if event.Failure = failure; failure != nil {
		event.Level = "ERROR"
	}
	return event
}

func (u *Update) definitions(g *graph, datasets []DatasetRun, flows []FlowRun) (events []metastore.PipelineEvent) {
	for _, text := range g.warnings {
		warning := u.event("unsupported_operation", details{}, "%s", text)
		warning.Level = "WARN"
		events = append(events, warning)
	}
	for _, dataset := range datasets {
		event := u.event("dataset_definition", details{"dataset_type": dataset.Type}, "Dataset '%s' is defined as %s.", dataset.Name, dataset.Type)
		event.Dataset = dataset.Name
		events = append(events, event)
	}
	for _, flow := range flows {
		event := u.event("flow_definition", details{"output_dataset": flow.Target, "input_datasets": append([]string{}, flow.Inputs...), "flow_type": flow.Type},
			"Flow '%s' is defined as %s.", flow.Name, flow.Type)
		event.Flow, event.Dataset = flow.Name, flow.Target
		events = append(events, event)
	}
	return events
}

func (u *Update) flowProgress(flow FlowRun, r report) metastore.PipelineEvent {
	event := failing(u.event("flow_progress", details{"status": r.status}, "Flow '%s' is %s.", flow.Name, r.status), r.failure)
	event.Flow, event.Dataset = flow.Name, flow.Target
	switch {
	case r.unchanged:
		event.Message, event.Details["technique"] = fmt.Sprintf("Flow '%s' is up to date, and was not run.", flow.Name), "NO_OP"
	case r.status == Skipped:
		event.Level, event.Message = "WARN", fmt.Sprintf("Flow '%s' is SKIPPED, because one of its inputs has failed.", flow.Name)
	}
	if r.counts == nil {
		return event
	}
	if event.Counter = u.Delegation.Principal; r.status == Running {
		event.Level, event.Message = "METRICS", fmt.Sprintf("Flow '%s' has committed a batch.", flow.Name)
	}
	if event.Details["metrics"] = (details{"num_output_rows": r.counts.Rows}); flow.Type == changeFlow {
		event.Details["metrics"] = details{"num_upserted_rows": r.counts.Rows, "num_deleted_rows": r.counts.Deleted}
	}
	if r.counts.Expectations != nil {
		event.Details["data_quality"] = details{"dropped_records": r.counts.Dropped, "expectations": r.counts.Expectations}
	}
	return event
}
