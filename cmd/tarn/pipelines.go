package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	api "tarn/openapi/pipelinesapi"
	"tarn/pipeline"
)

func pipelineCommand() *cobra.Command {
	return group("pipeline", "Keep streaming tables and materialized views up to date; PIPELINE is a name or an id",
		pipelineRunCommand(), pipelineStartCommand(), pipelineEventsCommand(), pipelineDeleteCommand(),
		clientCommand("list", "List the pipelines that you may view", cobra.NoArgs, func(ctx context.Context, c console, _ []string) error {
			all, err := listPipelines(ctx, c)
			if err != nil {
				return err
			}
			return showPipelines(c, all, all...)
		}),
		clientCommand("create FILE", "Create a pipeline from its settings in JSON", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
			var created api.CreatedPipeline
			if err := sendSettings(ctx, c, http.MethodPost, client.Pipelines, args[0], &created); err != nil {
				return err
			}
			return c.show(created, []string{"id"}, []string{created.PipelineID})
		}),
		onPipeline("edit PIPELINE FILE", "Replace a pipeline's settings by those in a JSON file", 2, func(ctx context.Context, c console, p api.PipelineInfo, args []string) error {
			return sendSettings(ctx, c, http.MethodPut, client.Path(client.Pipelines, p.PipelineID), args[1], nil)
		}),
		onPipeline("get PIPELINE", "Describe a pipeline and its last update", 1, describePipeline),
		onPipeline("stop PIPELINE", "Cancel a pipeline's running update", 1, func(ctx context.Context, c console, p api.PipelineInfo, _ []string) error {
			return c.Do(ctx, http.MethodPost, client.Path(client.Pipelines, p.PipelineID, "stop"), nil, nil)
		}),
		onPipeline("updates PIPELINE", "List a pipeline's last updates", 1, listUpdates),
	)
}

// onPipeline is a command whose first argument is a pipeline.
func onPipeline(use, short string, args int, run func(context.Context, console, api.PipelineInfo, []string) error) *cobra.Command {
	return clientCommand(use, short, cobra.ExactArgs(args), func(ctx context.Context, c console, args []string) error {
		all, err := listPipelines(ctx, c)
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(p api.PipelineInfo) bool { return p.PipelineID != args[0] && !strings.EqualFold(p.Name, args[0]) })
		switch len(all) {
		case 0:
			return fmt.Errorf("there is no pipeline %q, or you may not see it", args[0])
		case 1:
			return run(ctx, c, all[0], args)
		}
		return fmt.Errorf("%d pipelines have the name %q: give the id, from tarn pipeline list", len(all), args[0])
	})
}

func listPipelines(ctx context.Context, c console) ([]api.PipelineInfo, error) {
	all := []api.PipelineInfo{}
	for query := (url.Values{"max_results": {"1000"}}); ; {
		var page api.PipelineList
		err := c.Do(ctx, http.MethodGet, client.Pipelines+"?"+query.Encode(), nil, &page)
		if all = append(all, page.Statuses...); err != nil || page.NextPageToken == "" {
			slices.SortStableFunc(all, func(a, b api.PipelineInfo) int { return strings.Compare(a.Name, b.Name) })
			return all, err
		}
		query.Set("page_token", page.NextPageToken)
	}
}

func sendSettings(ctx context.Context, c console, method, path, file string, answer any) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	settings, err := pipeline.ParseSettings([]byte(strings.TrimPrefix(string(content), "\uFEFF")))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return c.Do(ctx, method, path, settings, answer)
}

func showPipelines(c console, answer any, all ...api.PipelineInfo) error {
	rows := make([][]string, len(all))
	for i, p := range all {
		var spec pipeline.Spec
		if err := json.Unmarshal(p.Spec, &spec); err != nil {
			return err
		}
		last, target := "", strings.TrimPrefix(spec.Catalog+"."+spec.Schema+spec.Target, ".")
		if len(p.LatestUpdates) > 0 {
			last = p.LatestUpdates[0].State + " " + p.LatestUpdates[0].CreationTime.Local().Format(time.DateTime)
		}
		rows[i] = []string{p.Name, p.PipelineID, target, p.RunAsUserName, p.State, last}
	}
	return c.show(answer, []string{"name", "id", "target", "run as", "state", "last update"}, rows...)
}

func describePipeline(ctx context.Context, c console, p api.PipelineInfo, _ []string) error {
	if err := showPipelines(c, p, p); err != nil || c.format != "table" || len(p.LatestUpdates) == 0 {
		return err
	}
	update, err := fetchUpdate(ctx, c, p.PipelineID, p.LatestUpdates[0].UpdateID)
	if err == nil {
		err = c.say("")
	}
	if err == nil {
		err = showFlows(c, update)
	}
	if err != nil || update.Error == "" {
		return err
	}
	return c.say("\n%s", printable(update.Error))
}

func listUpdates(ctx context.Context, c console, p api.PipelineInfo, _ []string) error {
	var list api.PipelineUpdateList
	if err := c.Do(ctx, http.MethodGet, client.Path(client.Pipelines, p.PipelineID, "updates"), nil, &list); err != nil {
		return err
	}
	rows := make([][]string, len(list.Updates))
	for i, u := range list.Updates {
		rows[i] = []string{u.UpdateID, time.UnixMilli(u.CreationTime).Format(time.DateTime), updateDuration(u), u.StartedBy, u.Cause, u.State, u.Error}
	}
	return c.show(list.Updates, []string{"id", "started", "took", "by", "cause", "state", "error"}, rows...)
}

func pipelineEventsCommand() *cobra.Command {
	var limit int
	cmd := onPipeline("events PIPELINE", "Show the end of a pipeline's event log", 1, func(ctx context.Context, c console, p api.PipelineInfo, _ []string) error {
		var list api.PipelineEventList
		if err := c.Do(ctx, http.MethodGet, client.Path(client.Pipelines, p.PipelineID, "events")+"?max_results="+strconv.Itoa(limit), nil, &list); err != nil {
			return err
		}
		slices.Reverse(list.Events)
		rows := make([][]string, len(list.Events))
		for i, event := range list.Events {
			if event.Error != nil {
				event.Message += " " + event.Error.Exceptions[0]["message"]
			}
			rows[i] = []string{event.Timestamp.Local().Format(time.DateTime), event.Level, event.EventType, event.Message}
		}
		return c.show(list.Events, []string{"time", "level", "type", "message"}, rows...)
	})
	cmd.Flags().IntVar(&limit, "limit", 50, "how many events, up to 1000")
	return cmd
}

func pipelineDeleteCommand() *cobra.Command {
	var keep bool
	cmd := onPipeline("delete PIPELINE", "Delete a pipeline, and drop its tables", 1, func(ctx context.Context, c console, p api.PipelineInfo, _ []string) error {
		return c.Do(ctx, http.MethodDelete, client.Path(client.Pipelines, p.PipelineID)+"?cascade="+strconv.FormatBool(!keep), nil, nil)
	})
	cmd.Flags().BoolVar(&keep, "keep-tables", false, "leave its tables, as ordinary ones")
	return cmd
}
