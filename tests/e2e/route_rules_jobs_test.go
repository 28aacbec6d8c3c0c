package e2e

import "maps"

func init() {
	const (
		views, runs = "VIEW|RUN|MANAGE", "RUN|MANAGE"
		theJob      = `{"job_id":$JOB_ID}`
		theRun      = `{"run_id":$RUN_ID}`
		// Its runs are skipped, so each has ended by the time that it is given.
		newJob  = `{"name":"j$N","max_concurrent_runs":0,"tasks":[{"task_key":"t","sql_task":{"query":{"query_text":"SELECT 1"}}}]}`
		newFile = `{"path":"/Shared/f$N.sql","content":"eA=="}`
	)
	givenJob := []string{"createJob " + newJob, "grant job $JOB_ID"}
	givenRun := append(givenJob[:2:2], "runJob "+theJob)
	givenSource := []string{"importWorkspaceFile " + newFile}
	maps.Copy(routeRules, map[string]routeRule{
		"createJob": {needs: anyone, call: newJob},
		"getJob":    {needs: views, call: "?job_id=$JOB_ID", given: givenJob},
		"listJobs":  {needs: views, call: "?name=listed", shows: "listed", given: []string{`createJob {"name":"listed"}`, "grant job $JOB_ID"}},
		"resetJob":  {needs: manages, call: `{"job_id":$JOB_ID,"new_settings":` + newJob + `}`, given: givenJob},
		"updateJob": {needs: manages, call: `{"job_id":$JOB_ID,"new_settings":{"name":"renamed"}}`, given: givenJob},
		"deleteJob": {needs: manages, call: theJob, given: givenJob},
		"runJob":    {needs: runs, call: theJob, given: givenJob},

		"getJobRun":        {needs: views, call: "?run_id=$RUN_ID", given: givenRun},
		"getJobRunOutput":  {needs: views, call: "?run_id=$RUN_ID", given: givenRun},
		"listJobRuns":      {needs: views, call: "?job_id=$JOB_ID", given: givenRun},
		"cancelJobRun":     {needs: runs, call: theRun, given: givenRun},
		"cancelAllJobRuns": {needs: runs, call: theJob, given: givenJob},
		"deleteJobRun":     {needs: manages, call: theRun, given: givenRun},
		"repairJobRun": {
			needs: runs, call: theRun,
			given: append(givenRun[:3:3], `updateJob {"job_id":$JOB_ID,"new_settings":{"max_concurrent_runs":1}}`),
		},

		"getWorkflowPermissions":      {needs: manages, call: "jobs $JOB_ID", given: givenJob},
		"setWorkflowPermissions":      {needs: manages, call: "jobs $JOB_ID {}", given: givenJob},
		"updateWorkflowPermissions":   {needs: manages, call: "jobs $JOB_ID {}", given: givenJob},
		"getWorkflowPermissionLevels": {needs: views, call: "jobs $JOB_ID", given: givenJob},

		"importWorkspaceFile": {needs: anyone, call: newFile},
		"makeWorkspaceFolder": {needs: adminOnly, call: `{"path":"/Users/admin/d$N"}`},
		"exportWorkspaceFile": {needs: anyone, call: "?path=/Shared/f$N.sql", given: givenSource},
		"statWorkspaceFile":   {needs: anyone, call: "?path=/Shared/f$N.sql", given: givenSource},
		"listWorkspace":       {needs: adminOnly, call: "?path=/Users/admin"},
		"deleteWorkspaceFile": {needs: adminOnly, call: `{"path":"/Shared/f$N.sql"}`, given: givenSource},
	})
}
