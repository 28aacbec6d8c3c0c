resources:
  pipelines:
    tables:
      name: shop tables
      catalog: ${var.catalog}
      schema: ${resources.schemas.shop.name}
      configuration:
        landing: ${resources.volumes.landing.volume_path}
      libraries:
        - glob: {include: ../src/pipeline/**}

  jobs:
    nightly:
      name: shop nightly
      schedule: {quartz_cron_expression: "0 30 2 * * ?", timezone_id: Europe/Oslo}
      timeout_seconds: 3600
      parameters:
        - {name: catalog, default: "${var.catalog}"}
        - {name: schema, default: "${resources.schemas.shop.name}"}
        - {name: max_dropped_share, default: "${var.max_dropped_share}"}
      tasks:
        - task_key: refresh
          pipeline_task: {pipeline_id: "${resources.pipelines.tables.id}"}
          max_retries: 1

        - task_key: measure
          depends_on: [{task_key: refresh}]
          sql_task:
            file: {path: ../src/tasks/measure.sql}

        - task_key: good_enough
          depends_on: [{task_key: measure}]
          condition_task:
            op: LESS_THAN_OR_EQUAL
            left: "{{tasks.measure.output.first_row.dropped_share}}"
            right: "{{job.parameters.max_dropped_share}}"

        - task_key: publish
          depends_on: [{task_key: good_enough, outcome: "true"}]
          notebook_task:
            notebook_path: ../src/tasks/publish.sql
            base_parameters: {run: "{{job.run_id}}"}

        - task_key: refuse
          depends_on: [{task_key: good_enough, outcome: "false"}]
          sql_task:
            query: {query_text: "SELECT raise_error('Too many orders were dropped, so nothing was published.')"}
