package main

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/lineageapi"
)

const (
	lineagePath = client.Tarn + "/lineage"
	subjectHelp = `SUBJECT is catalog.schema.table or catalog.schema.table.column, for a view too, or "function" and a full name.`
)

func lineageCommand() *cobra.Command {
	commands := []*cobra.Command{
		graphCommand("upstream", "Show where data has come from"), graphCommand("downstream", "Show where data has gone"),
		clientCommand("impact SUBJECT", "Show what would break if a column or table were dropped", cobra.MinimumNArgs(1), showImpact),
	}
	for _, cmd := range commands {
		cmd.Long = cmd.Short + ".\n\n" + subjectHelp
	}
	return group("lineage", "Follow data from table to table", append(commands,
		clientCommand("exposure TAG[=VALUE]", "List columns derived from tagged ones that have neither the tag nor a mask", cobra.ExactArgs(1), showExposure),
	)...)
}

func subjectQuery(args []string) url.Values {
	kind := "table"
	if len(args) > 1 {
		kind, args = args[0], args[1:]
	}
	parts := strings.SplitN(strings.Join(args, " "), ".", 4)
	table := min(len(parts), 3)
	return url.Values{"securable_type": {kind}, "full_name": {strings.Join(parts[:table], ".")}, "column": parts[table:]}
}

func runCells(run lineageapi.LineageRun) []string {
	if run.Job != "" {
		run.By += " in " + run.Job
	}
	return []string{run.At.Format(time.RFC3339), run.By}
}

func graphCommand(direction, short string) *cobra.Command {
	var depth int
	cmd := clientCommand(direction+" SUBJECT", short, cobra.MinimumNArgs(1), func(ctx context.Context, c console, args []string) error {
		query := subjectQuery(args)
		query.Set("direction", direction)
		query.Set("depth", strconv.Itoa(depth))
		var graph lineageapi.LineageGraph
		if err := c.Do(ctx, http.MethodGet, lineagePath+"?"+query.Encode(), nil, &graph); err != nil {
			return err
		}
		rows := edgeRows(graph, query.Get("column") != "")
		if graph.Truncated {
			rows = append(rows, []string{"…", "and more; lower --depth, or start further along", "", ""})
		}
		return c.show(graph, []string{"source", "target", "last_run", "by"}, rows...)
	})
	cmd.Flags().IntVar(&depth, "depth", 0, "how many steps to take (default: all)")
	return cmd
}

func edgeRows(graph lineageapi.LineageGraph, byColumn bool) (rows [][]string) {
	names := map[string]string{}
	for _, node := range graph.Nodes {
		names[node.ID] = node.Name
	}
	for _, edge := range graph.Edges {
		if !byColumn {
			rows = append(rows, append([]string{names[edge.Source], names[edge.Target]}, runCells(edge.LastRun)...))
			continue
		}
		for _, link := range edge.Columns {
			ends := []string{names[edge.Source] + "." + link.Source, names[edge.Target] + "." + link.Target}
			rows = append(rows, slices.Concat(ends, runCells(edge.LastRun)))
		}
	}
	return rows
}

var effectTexts = map[string]string{
	"BREAKS": "fails at once", "BREAKS_LOAD": "its next load fails", "UNSHARES": "recipients lose it", "PREVENTS": "refuses the drop",
}

func showImpact(ctx context.Context, c console, args []string) error {
	var impact lineageapi.LineageImpact
	if err := c.Do(ctx, http.MethodGet, lineagePath+"/impact?"+subjectQuery(args).Encode(), nil, &impact); err != nil {
		return err
	}
	rows := make([][]string, len(impact.Impacted))
	for i, impacted := range impact.Impacted {
		rows[i] = []string{impacted.Name, impacted.Type, effectTexts[impacted.Effect], impacted.Through}
	}
	return c.show(impact, []string{"name", "type", "effect", "through"}, rows...)
}

func showExposure(ctx context.Context, c console, args []string) error {
	var exposure lineageapi.LineageExposure
	if err := c.Do(ctx, http.MethodGet, lineagePath+"/exposure?"+url.Values{"tag": args}.Encode(), nil, &exposure); err != nil {
		return err
	}
	rows := make([][]string, len(exposure.Columns))
	for i, exposed := range exposure.Columns {
		readers := strings.Join(exposed.Readers, ", ")
		if exposed.Readers == nil {
			readers = "(unknown to you)"
		}
		rows[i] = []string{exposed.Name + "." + exposed.Column, exposed.Type, strings.Join(exposed.Origins, ", "), readers}
	}
	return c.show(exposure, []string{"column", "type", "derived_from", "readers"}, rows...)
}
