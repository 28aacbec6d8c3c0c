openapi: 3.0.3
info: {title: Monitors, version: "2.1"}
paths:
  /api/2.1/unity-catalog/tables/{full_name}/monitor:
    parameters: [&table {name: full_name, in: path, required: true, schema: &string {type: string}}]
    post:
      operationId: createMonitor
      summary: Monitor a table, and start the first refresh. Needs a manager with SELECT, and CREATE TABLE in the output schema.
      requestBody: &settings {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MonitorSettings"}}}}
      responses: &monitor
        "200": {description: The monitor., content: {application/json: {schema: {$ref: "#/components/schemas/MonitorInfo"}}}}
    get: {operationId: getMonitor, summary: Describe a monitor. For the table's readers and managers., responses: *monitor}
    put:
      operationId: updateMonitor
      summary: Replace a monitor's settings, and become its owner. Needs a manager with SELECT.
      requestBody: *settings
      responses: *monitor
    delete:
      operationId: deleteMonitor
      summary: Stop monitoring a table. For its managers.
      parameters: [{name: purge, in: query, description: Also delete what it has recorded., schema: {type: boolean}}]
      responses: &done {"200": {description: Done., content: {application/json: {schema: {type: object}}}}}
  /api/2.1/unity-catalog/tables/{full_name}/monitor/refreshes:
    parameters: [*table]
    post:
      operationId: refreshMonitor
      summary: Start a refresh. For the table's managers.
      responses: &refresh
        "200": {description: The refresh., content: {application/json: {schema: {$ref: "#/components/schemas/MonitorRefresh"}}}}
    get:
      operationId: listMonitorRefreshes
      summary: List the latest 25 refreshes. For the table's readers and managers.
      responses:
        "200": {description: Newest first., content: {application/json: {schema: {$ref: "#/components/schemas/MonitorRefreshList"}}}}
  /api/2.1/unity-catalog/tables/{full_name}/monitor/refreshes/{refresh_id}:
    parameters: &one [*table, {name: refresh_id, in: path, required: true, schema: &long {type: integer, format: int64}}]
    get: {operationId: getMonitorRefresh, summary: Describe a refresh. For the table's readers and managers., responses: *refresh}
  /api/2.1/unity-catalog/tables/{full_name}/monitor/refreshes/{refresh_id}/cancel:
    parameters: *one
    post: {operationId: cancelMonitorRefresh, summary: End a refresh. For the table's managers., responses: *done}
components:
  schemas:
    MonitorSettings:
      properties:
        output_schema_name: &output {type: string, description: Where the metric tables go. By default the table's own schema.}
        baseline_table_name: *string
        slicing_exprs: &strings {type: array, items: *string}
        snapshot: &object {type: object, x-go-type-skip-optional-pointer: false}
        time_series: &series {allOf: [{$ref: "#/components/schemas/MonitorTimeSeries"}], x-go-type-skip-optional-pointer: false}
        schedule: &schedule {allOf: [{$ref: "#/components/schemas/MonitorSchedule"}], x-go-type-skip-optional-pointer: false}
        on_change: &change {allOf: [{$ref: "#/components/schemas/MonitorOnChange"}], x-go-type-skip-optional-pointer: false}
        inference_log: {type: object, description: Refused.}
        custom_metrics: {type: array, items: {type: object}, description: Refused.}
        notifications: {type: object, description: Refused.}
        data_classification_config: {type: object, description: Refused if it is enabled.}
    MonitorTimeSeries: {required: [timestamp_col, granularities], properties: {timestamp_col: *string, granularities: *strings}}
    MonitorSchedule:
      required: [quartz_cron_expression, timezone_id]
      properties: {quartz_cron_expression: *string, timezone_id: *string, pause_status: {type: string, description: PAUSED or UNPAUSED.}}
    MonitorOnChange:
      description: Tarn's own. Each commit is followed by a refresh, and commits that are close share one.
      properties: {min_interval_seconds: {type: integer, format: int32, default: 60, x-go-type-skip-optional-pointer: false}}
    MonitorInfo:
      required: [table_name, status, monitor_version, owner]
      properties:
        table_name: *string
        status: *string
        monitor_version: {type: integer}
        owner: *string
        profile_metrics_table_name: *string
        drift_metrics_table_name: *string
        latest_monitor_failure_msg: *string
        output_schema_name: *output
        baseline_table_name: *string
        slicing_exprs: *strings
        snapshot: *object
        time_series: *series
        schedule: *schedule
        on_change: *change
    MonitorRefresh:
      required: [refresh_id, state, trigger, start_time_ms]
      properties:
        refresh_id: *long
        state: {type: string, description: "PENDING, RUNNING, SUCCESS, FAILED or CANCELED."}
        trigger: {type: string, description: "MANUAL, SCHEDULE or DATA_CHANGE."}
        start_time_ms: *long
        end_time_ms: *long
        message: *string
    MonitorRefreshList: {required: [refreshes], properties: {refreshes: {type: array, items: {$ref: "#/components/schemas/MonitorRefresh"}}}}
