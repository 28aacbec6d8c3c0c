openapi: 3.0.3
info: {title: Pipelines, version: "2.0"}
paths:
  /api/2.0/pipelines:
    post:
      operationId: createPipeline
      summary: Create a pipeline that the caller owns. A continuous one starts at once, unless it is in development.
      requestBody: &settings
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PipelineSettings"}}}
      responses:
        "200": {description: Its id or with dry_run its settings., content: {application/json: {schema: {$ref: "#/components/schemas/CreatedPipeline"}}}}
    get:
      operationId: listPipelines
      summary: List the pipelines that the caller may view, by id.
      parameters:
        - {name: filter, in: query, description: "name LIKE 'pattern', or notebook = 'path'.", schema: &string {type: string}}
        - &order {name: order_by, in: query, schema: &strings {type: array, items: *string}}
        - &size {name: max_results, in: query, schema: {type: integer}}
        - &token {name: page_token, in: query, schema: *string}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/PipelineList"}}}}
  /api/2.0/pipelines/{pipeline_id}:
    parameters: [&pipeline {name: pipeline_id, in: path, required: true, schema: *string}]
    get:
      operationId: getPipeline
      summary: Describe a pipeline. Needs VIEW.
      responses:
        "200": {description: The pipeline., content: {application/json: {schema: {$ref: "#/components/schemas/PipelineInfo"}}}}
    put:
      operationId: editPipeline
      summary: Replace a pipeline's settings. Needs MANAGE, and being its run_as or an admin.
      requestBody: *settings
      responses: &done
        "200": {description: Done., content: {application/json: {schema: {type: object}}}}
    delete:
      operationId: deletePipeline
      summary: Delete a pipeline and drop its tables. Needs MANAGE on all of them.
      parameters:
        - {name: cascade, in: query, description: False keeps the tables as ordinary ones., schema: {type: boolean, x-go-type-skip-optional-pointer: false}, x-go-type-skip-optional-pointer: false}
        - {name: force, in: query, description: Has no effect., schema: &bool {type: boolean}}
      responses: *done
  /api/2.0/pipelines/{pipeline_id}/stop:
    parameters: [*pipeline]
    post: {operationId: stopPipeline, summary: Cancel the running update if there is one. Needs RUN., responses: *done}
  /api/2.0/pipelines/{pipeline_id}/updates:
    parameters: [*pipeline]
    post:
      operationId: startPipelineUpdate
      summary: Start an update, unless one is running. Needs RUN.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PipelineUpdateRequest"}}}}
      responses:
        "200": {description: Its id., content: {application/json: {schema: {$ref: "#/components/schemas/StartedPipelineUpdate"}}}}
    get:
      operationId: listPipelineUpdates
      summary: List a pipeline's updates, newest first. Needs VIEW.
      parameters: [*size, *token, {name: until_update_id, in: query, description: The last one to list., schema: *string}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/PipelineUpdateList"}}}}
  /api/2.0/pipelines/{pipeline_id}/updates/{update_id}:
    parameters: &update [*pipeline, {name: update_id, in: path, required: true, schema: *string}]
    get:
      operationId: getPipelineUpdate
      summary: Describe an update, with its flows and their counts. Needs VIEW.
      responses:
        "200": {description: The update., content: {application/json: {schema: {$ref: "#/components/schemas/PipelineUpdateAnswer"}}}}
  /api/2.0/pipelines/{pipeline_id}/updates/{update_id}/graph/elements:
    parameters: *update
    get:
      operationId: listPipelineGraph
      summary: List the datasets and flows of an update, in one page. Needs VIEW.
      responses:
        "200": {description: The graph., content: {application/json: {schema: {$ref: "#/components/schemas/PipelineGraph"}}}}
  /api/2.0/pipelines/{pipeline_id}/events:
    parameters: [*pipeline]
    get:
      operationId: listPipelineEvents
      summary: List a pipeline's events, newest first unless order_by is "timestamp asc". Needs VIEW.
      parameters: [{name: filter, in: query, description: "Tests of level and timestamp, joined by AND.", schema: *string}, *order, *size, *token]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/PipelineEventList"}}}}

components:
  schemas:
    PipelineSettings:
      type: object
      x-go-type: json.RawMessage
      description: "name, catalog, schema, libraries, configuration, parameters, continuous, development, event_log and run_as, as Databricks has them."
    CreatedPipeline:
      properties: {pipeline_id: *string, effective_settings: &spec {$ref: "#/components/schemas/PipelineSettings"}}
    PipelineInfo:
      required: [pipeline_id, name, state, creator_user_name, run_as_user_name, last_modified, spec]
      properties:
        pipeline_id: *string
        name: *string
        state: {type: string, description: "IDLE or RUNNING."}
        health: {type: string, description: UNHEALTHY if its last update to end has failed.}
        creator_user_name: *string
        run_as_user_name: *string
        last_modified: &millis {type: integer, format: int64, description: Milliseconds since 1970.}
        latest_updates: {type: array, items: {$ref: "#/components/schemas/PipelineUpdateState"}}
        parameters: &map {type: object, additionalProperties: *string}
        spec: *spec
    PipelineUpdateState:
      required: [update_id, state, creation_time]
      properties: {update_id: *string, state: *string, creation_time: &time {type: string, format: date-time}}
    PipelineList:
      required: [statuses]
      properties: {statuses: {type: array, items: {$ref: "#/components/schemas/PipelineInfo"}}, next_page_token: *string}
    PipelineUpdateRequest:
      type: object
      x-go-type: json.RawMessage
      description: "full_refresh, refresh_selection, full_refresh_selection, validate_only, parameters and cause."
    StartedPipelineUpdate: {required: [update_id], properties: {update_id: *string}}
    PipelineUpdateAnswer: {required: [update], properties: {update: {$ref: "#/components/schemas/PipelineUpdate"}}}
    PipelineUpdateList:
      required: [updates]
      properties: {updates: {type: array, items: {$ref: "#/components/schemas/PipelineUpdate"}}, next_page_token: *string}
    PipelineUpdate:
      required: [pipeline_id, update_id, state, cause, mode, creation_time, full_refresh, validate_only, config]
      properties:
        pipeline_id: *string
        update_id: *string
        state: {type: string, description: "QUEUED, RUNNING, COMPLETED, FAILED or CANCELED."}
        cause: *string
        mode: *string
        creation_time: *millis
        full_refresh: *bool
        refresh_selection: *strings
        full_refresh_selection: *strings
        validate_only: *bool
        parameters: *map
        config: *spec
        end_time: *millis
        started_by: *string
        error: {type: string, description: Why it has failed. This and the other fields that Databricks lacks are Tarn's.}
        flows: {type: array, items: {$ref: "#/components/schemas/PipelineFlowRun"}}
    PipelineFlowRun:
      required: [name, target, type, status, rows, deleted, dropped]
      properties:
        name: *string
        target: *string
        type: *string
        status: *string
        unchanged: {type: boolean, description: There was nothing to compute.}
        counts_hidden: {type: boolean, description: "The counts are zero, because a filter or mask on the target binds the caller."}
        rows: &count {type: integer, format: int64}
        deleted: *count
        dropped: *count
        expectations: {type: array, items: {$ref: "#/components/schemas/PipelineQuality"}}
    PipelineQuality:
      required: [name, dataset, passed_records, failed_records]
      properties: {name: *string, dataset: *string, passed_records: *count, failed_records: *count}
    PipelineGraph:
      required: [graph_elements]
      properties:
        graph_elements: {type: array, items: &object {type: object}, description: "Each has an identifier, and a dataset or a flow."}
    PipelineEventList:
      required: [events]
      properties: {events: {type: array, items: {$ref: "#/components/schemas/PipelineEvent"}}, next_page_token: *string}
    PipelineEvent:
      required: [id, sequence, origin, timestamp, message, level, maturity_level, event_type, details]
      properties:
        id: *string
        sequence: {type: object, additionalProperties: *count}
        origin: *map
        timestamp: *time
        message: *string
        level: *string
        maturity_level: *string
        event_type: *string
        details: *object
        error: {$ref: "#/components/schemas/PipelineError", x-go-type-skip-optional-pointer: false}
    PipelineError:
      x-go-type-skip-optional-pointer: false
      required: [fatal, exceptions]
      properties: {fatal: *bool, exceptions: {type: array, items: *map, description: Each has a class_name and a message.}}
