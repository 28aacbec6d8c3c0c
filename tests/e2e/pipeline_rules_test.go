package e2e

import "maps"

func init() {
	const (
		views, runs = "VIEW|RUN|MANAGE", "RUN|MANAGE"
		settings    = `"catalog":"c","schema":"s","libraries":[{"file":{"path":"/Shared/none.sql"}}]}`
		newPipeline = `{"name":"p$N",` + settings
	)
	given := []string{"createPipeline " + newPipeline, "grant pipeline $PIPELINE_ID"}
	givenUpdate := append(given[:2:2], "startPipelineUpdate $PIPELINE_ID {}")
	maps.Copy(routeRules, map[string]routeRule{
		"createPipeline": {needs: anyone, call: newPipeline},
		"listPipelines": {
			needs: views, call: "?filter=name+LIKE+'listed'", shows: "listed",
			given: []string{`createPipeline {"name":"listed","allow_duplicate_names":true,` + settings, "grant pipeline $PIPELINE_ID"},
		},
		"getPipeline":    {needs: views, call: "$PIPELINE_ID", given: given},
		"editPipeline":   {needs: adminOnly, call: "$PIPELINE_ID " + newPipeline, given: given}, // whom it runs as
		"deletePipeline": {needs: manages, call: "$PIPELINE_ID", given: given},
		"stopPipeline":   {needs: runs, call: "$PIPELINE_ID", given: given},

		"startPipelineUpdate": {needs: runs, call: "$PIPELINE_ID {}", given: given},
		"listPipelineUpdates": {needs: views, call: "$PIPELINE_ID", given: given},
		"listPipelineEvents":  {needs: views, call: "$PIPELINE_ID", given: given},
		"getPipelineUpdate":   {needs: views, call: "$PIPELINE_ID $UPDATE_ID", given: givenUpdate},
		"listPipelineGraph":   {needs: views, call: "$PIPELINE_ID $UPDATE_ID", given: givenUpdate},
	})
}
