openapi: 3.0.3
info: {title: Jobs, version: "2.2"}
paths:
  /api/2.2/jobs/create:
    post:
      operationId: createJob
      summary: Create a job that the caller owns. The body is its settings, and may have an access_control_list.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobSettings"}}}}
      responses:
        "200": {description: Its id., content: {application/json: {schema: {$ref: "#/components/schemas/JobRef"}}}}
  /api/2.2/jobs/get:
    get:
      operationId: getJob
      summary: Describe a job. Needs VIEW.
      parameters: [{name: job_id, in: query, required: true, schema: &long {type: integer, format: int64}}]
      responses:
        "200": {description: The job., content: {application/json: {schema: {$ref: "#/components/schemas/JobInfo"}}}}
  /api/2.2/jobs/list:
    get:
      operationId: listJobs
      summary: List the jobs that the caller sees.
      parameters:
        - {name: name, in: query, description: Only those of this name in any case., schema: &string {type: string}}
        - &limit {name: limit, in: query, description: 20 by default and 100 at most., schema: &int {type: integer}}
        - &offset {name: offset, in: query, schema: *int}
        - &token {name: page_token, in: query, schema: *string}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/JobList"}}}}
  /api/2.2/jobs/reset:
    post:
      operationId: resetJob
      summary: Replace a job's settings. Needs MANAGE and, to change what runs, being its run_as or an admin.
      requestBody: &change {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobChange"}}}}
      responses: &done
        "200": {description: Done., content: {application/json: {schema: {type: object}}}}
  /api/2.2/jobs/update:
    post: {operationId: updateJob, summary: Change some of a job's settings. Needs the same as a reset., requestBody: *change, responses: *done}
  /api/2.2/jobs/delete:
    post:
      operationId: deleteJob
      summary: Delete a job with its runs. Needs MANAGE.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobRef"}}}}
      responses: *done
  /api/2.2/jobs/run-now:
    post:
      operationId: runJob
      summary: Start or queue a run. Needs RUN.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobRunRequest"}}}}
      responses:
        "200": {description: Its id., content: {application/json: {schema: {$ref: "#/components/schemas/JobRunRef"}}}}
  /api/2.2/jobs/runs/get:
    get:
      operationId: getJobRun
      summary: Describe a run, or an attempt at one of its tasks. Needs VIEW.
      parameters:
        - &run {name: run_id, in: query, required: true, schema: *long}
        - {name: include_history, in: query, description: Adds repair_history., schema: &bool {type: boolean}}
      responses:
        "200": {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/JobRun"}}}}
  /api/2.2/jobs/runs/get-output:
    get:
      operationId: getJobRunOutput
      summary: Get a task's error or first rows. Needs VIEW; what may be data goes only to run_as and admins.
      parameters: [*run]
      responses:
        "200": {description: The output., content: {application/json: {schema: {$ref: "#/components/schemas/JobRunOutput"}}}}
  /api/2.2/jobs/runs/list:
    get:
      operationId: listJobRuns
      summary: List the runs of one job, or of all that the caller sees, newest first.
      parameters:
        - {name: job_id, in: query, schema: *long}
        - {name: active_only, in: query, schema: *bool}
        - {name: completed_only, in: query, schema: *bool}
        - {name: expand_tasks, in: query, schema: *bool}
        - {name: run_type, in: query, description: Every run is a JOB_RUN., schema: *string}
        - {name: start_time_from, in: query, schema: *long}
        - {name: start_time_to, in: query, schema: *long}
        - *limit
        - *offset
        - *token
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/JobRunList"}}}}
  /api/2.2/jobs/runs/repair:
    post:
      operationId: repairJobRun
      summary: Run some tasks of an ended run again, with the job's present settings. Needs RUN.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobRepairRequest"}}}}
      responses:
        "200": {description: The repair's id., content: {application/json: {schema: {required: [repair_id], properties: {repair_id: *long}}}}}
  /api/2.2/jobs/runs/cancel:
    post:
      operationId: cancelJobRun
      summary: Have a run stop. Needs RUN.
      requestBody: &runRef {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/JobRunRef"}}}}
      responses: *done
  /api/2.2/jobs/runs/cancel-all:
    post:
      operationId: cancelAllJobRuns
      summary: Have all runs of a job stop, or only its queued ones. Needs RUN.
      requestBody: {required: true, content: {application/json: {schema: {required: [job_id], properties: {job_id: *long, all_queued_runs: *bool}}}}}
      responses: *done
  /api/2.2/jobs/runs/delete:
    post: {operationId: deleteJobRun, summary: Delete a run that has ended. Needs MANAGE., requestBody: *runRef, responses: *done}

components:
  schemas:
    JobSettings: &raw {type: object, x-go-type: json.RawMessage, description: "As in Databricks' Jobs API."}
    JobRef: {required: [job_id], properties: {job_id: *long}}
    JobRunRef: {required: [run_id], properties: {run_id: *long, number_in_job: *long}}
    JobChange:
      required: [job_id]
      properties: {job_id: *long, new_settings: *raw, fields_to_remove: &strings {type: array, items: *string}}
    JobInfo:
      required: [job_id, settings, creator_user_name, run_as_user_name, created_time]
      properties: {job_id: *long, settings: *raw, creator_user_name: *string, run_as_user_name: *string, created_time: *long}
    JobList:
      required: [jobs, has_more]
      properties: {jobs: {type: array, items: {$ref: "#/components/schemas/JobInfo"}}, has_more: *bool, next_page_token: *string}
    JobRefresh:
      x-go-type-skip-optional-pointer: false
      properties: {full_refresh: *bool, refresh_selection: *strings, full_refresh_selection: *strings}
    JobRunRequest:
      required: [job_id]
      properties:
        job_id: *long
        idempotency_token: *string
        only: *strings
        queue: {x-go-type-skip-optional-pointer: false, required: [enabled], properties: {enabled: *bool}}
        <<: &values
          job_parameters: &map {type: object, additionalProperties: *string}
          sql_params: *map
          notebook_params: *map
          pipeline_params: {$ref: "#/components/schemas/JobRefresh"}
    JobRepairRequest:
      required: [run_id]
      properties: {run_id: *long, latest_repair_id: *long, rerun_tasks: *strings, rerun_all_failed_tasks: *bool, rerun_dependent_tasks: *bool, <<: *values}
    JobRunState:
      required: [life_cycle_state, state_message, user_cancelled_or_timedout]
      properties: {life_cycle_state: *string, result_state: *string, state_message: *string, user_cancelled_or_timedout: *bool}
    JobRunStatus:
      required: [state]
      properties: {state: *string, termination_details: {$ref: "#/components/schemas/JobTermination"}}
    JobTermination:
      x-go-type-skip-optional-pointer: false
      required: [code, type, message]
      properties: {code: *string, type: *string, message: *string}
    JobRunParameter: {required: [name, default, value], properties: {name: *string, default: *string, value: *string}}
    JobRun:
      required: [job_id, run_id, number_in_job, job_run_id, run_name, run_type, trigger, state, status, start_time, end_time, run_duration, run_page_url]
      properties:
        <<: &progress
          state: {$ref: "#/components/schemas/JobRunState"}
          status: {$ref: "#/components/schemas/JobRunStatus"}
          start_time: *long
          end_time: *long
        job_id: *long
        run_id: *long
        number_in_job: *long
        job_run_id: *long
        run_name: *string
        run_type: *string
        trigger: *string
        creator_user_name: *string
        run_duration: *long
        queue_duration: *long
        run_page_url: *string
        job_parameters: {type: array, items: {$ref: "#/components/schemas/JobRunParameter"}}
        tasks: {type: array, description: Every attempt in the order in which they were made., items: {$ref: "#/components/schemas/JobRunTask"}}
        repair_history: {type: array, items: {$ref: "#/components/schemas/JobRepair"}}
    JobRunTask:
      required: [run_id, task_key, attempt_number, state, status, start_time, end_time, execution_duration]
      properties:
        <<: *progress
        run_id: *long
        task_key: *string
        attempt_number: *int
        execution_duration: *long
        description: *string
        run_if: *string
        depends_on: {type: array, items: {type: object}, x-go-type: json.RawMessage}
        sql_task: *raw
        notebook_task: *raw
        pipeline_task: *raw
        run_job_task: *raw
        condition_task: *map
    JobRepair:
      required: [id, type, state, status, start_time, end_time, task_run_ids]
      properties: {<<: *progress, id: *long, type: *string, task_run_ids: {type: array, items: *long}}
    JobRunList:
      required: [runs, has_more]
      properties: {runs: {type: array, items: {$ref: "#/components/schemas/JobRun"}}, has_more: *bool, next_page_token: *string}
    JobRunOutput:
      required: [metadata]
      properties:
        metadata: {$ref: "#/components/schemas/JobRun"}
        error: *string
        info: {type: string, description: Why the caller does not get all of the output.}
        sql_output: {$ref: "#/components/schemas/JobSQLOutput"}
        run_job_output: {x-go-type-skip-optional-pointer: false, allOf: [{$ref: "#/components/schemas/JobRunRef"}]}
    JobSQLOutput:
      x-go-type-skip-optional-pointer: false
      required: [file_output]
      properties: {file_output: {required: [query_result], properties: {query_result: {$ref: "#/components/schemas/JobResult"}}}}
    JobResult:
      required: [columns, rows, truncated]
      properties:
        columns: {type: array, items: *map}
        rows: {type: array, items: {$ref: "#/components/schemas/JobResultRow"}}
        truncated: *bool
    JobResultRow:
      required: [values]
      properties: {values: {type: array, description: Each has a string_value unless it is NULL., items: *map}}
