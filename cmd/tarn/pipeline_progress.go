package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tarn/internal/client"
	api "tarn/openapi/pipelinesapi"
	"tarn/pipeline"
)

// outageLimit is how long following an update outlasts a server that does not answer. The update goes on regardless.
const outageLimit = 30 * time.Second

func fetchUpdate(ctx context.Context, c console, id, update string) (api.PipelineUpdate, error) {
	var answer api.PipelineUpdateAnswer
	err := c.Do(ctx, http.MethodGet, client.Path(client.Pipelines, id, "updates", update), nil, &answer)
	return answer.Update, err
}

// followUpdate shows an update's progress on standard error, and then its counts. An interrupt stops the update.
func followUpdate(ctx context.Context, c console, id, updateID string) error {
	started, answered, shown := time.Now(), time.Now(), map[string]string{}
	for {
		update, err := fetchUpdate(ctx, c, id, updateID)
		refusal, refused := errors.AsType[*client.Error](err)
		switch {
		case ctx.Err() != nil:
			stopErr := c.Do(context.WithoutCancel(ctx), http.MethodPost, client.Path(client.Pipelines, id, "stop"), nil, nil)
			return errors.Join(errors.New("interrupted; the batches so far are kept, and the next update carries on"), stopErr)
		case err == nil:
			answered = time.Now()
		case refused && refusal.Status != http.StatusServiceUnavailable || time.Since(answered) > outageLimit:
			return err
		}
		for _, flow := range update.Flows {
			if state := flowState(flow); state != shown[flow.Name] && flow.Status != pipeline.Queued && flow.Status != pipeline.Excluded {
				shown[flow.Name] = state
				fmt.Fprintf(os.Stderr, "%6.1fs  %s: %s\n", time.Since(started).Seconds(), printable(flow.Name), state)
			}
		}
		if update.EndTime != 0 {
			return concludeUpdate(c, update)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(20*time.Millisecond+time.Since(started)/20, time.Second)):
		}
	}
}

func flowStatus(flow api.PipelineFlowRun) string {
	if flow.Unchanged {
		return "up to date"
	}
	return strings.ToLower(flow.Status)
}

func flowState(flow api.PipelineFlowRun) string {
	state := flowStatus(flow)
	for _, count := range []struct {
		number int64
		what   string
	}{{flow.Rows, "written"}, {flow.Deleted, "deleted"}, {flow.Dropped, "dropped"}} {
		if count.number > 0 {
			state += ", " + humanize.Comma(count.number) + " " + count.what
		}
	}
	return state
}

func updateDuration(update api.PipelineUpdate) string {
	if update.EndTime == 0 {
		return ""
	}
	return (time.Duration(update.EndTime-update.CreationTime) * time.Millisecond).Round(10 * time.Millisecond).String()
}

func concludeUpdate(c console, update api.PipelineUpdate) error {
	if len(update.Flows) > 0 || c.format == "json" {
		if err := showFlows(c, update); err != nil {
			return err
		}
	}
	switch {
	case update.State == pipeline.Failed:
		failures := strings.Split(update.Error, "\n")
		for _, failure := range failures[:len(failures)-1] {
			fmt.Fprintln(os.Stderr, "tarn:", printable(failure))
		}
		return errors.New(failures[len(failures)-1])
	case update.State == pipeline.Canceled:
		return errors.New("the update was canceled")
	case update.ValidateOnly:
		return c.say("\nThe pipeline is valid.")
	}
	return c.say("\nUpdate %s completed in %s.", update.UpdateID, updateDuration(update))
}

func showFlows(c console, update api.PipelineUpdate) error {
	rows := make([][]string, len(update.Flows))
	for i, flow := range update.Flows {
		var quality []string
		for _, e := range flow.Expectations {
			quality = append(quality, fmt.Sprintf("%s: %d of %d failed", e.Name, e.FailedRecords, e.FailedRecords+e.PassedRecords))
		}
		rows[i] = []string{flow.Name, flowStatus(flow), fmt.Sprint(flow.Rows), fmt.Sprint(flow.Deleted), fmt.Sprint(flow.Dropped), strings.Join(quality, "; ")}
		if flow.CountsHidden {
			copy(rows[i][2:], []string{"hidden", "hidden", "hidden"})
		}
	}
	return c.show(update, []string{"flow", "status", "written", "deleted", "dropped", "expectations"}, rows...)
}
