openapi: 3.0.3
info: {title: Lineage, version: "1"}
paths:
  /api/tarn/v1/lineage:
    get:
      operationId: getLineage
      summary: Follow a table, view, function or column upstream and downstream, as far as the caller sees.
      parameters:
        - &type {name: securable_type, in: query, description: table by default., schema: &string {type: string}}
        - &fullName {name: full_name, in: query, required: true, schema: *string}
        - &column {name: column, in: query, schema: *string}
        - {name: direction, in: query, description: upstream or downstream. Both by default., schema: *string}
        - {name: depth, in: query, description: How many steps to take. All by default., schema: &integer {type: integer}}
      responses:
        "200": {description: The graph., content: {application/json: {schema: {$ref: "#/components/schemas/LineageGraph"}}}}
  /api/tarn/v1/lineage/impact:
    get:
      operationId: getLineageImpact
      summary: List what would be affected if a table, view, function or column were dropped.
      parameters: [*type, *fullName, *column]
      responses:
        "200": {description: Nearest first., content: {application/json: {schema: {$ref: "#/components/schemas/LineageImpact"}}}}
  /api/tarn/v1/lineage/exposure:
    get:
      operationId: getLineageExposure
      summary: List the columns that are derived from tagged ones, and have neither the tag nor a mask.
      parameters: [{name: tag, in: query, required: true, description: KEY or KEY=VALUE., schema: *string}]
      responses:
        "200": {description: By name., content: {application/json: {schema: {$ref: "#/components/schemas/LineageExposure"}}}}
  /api/v1/lineage:
    post:
      operationId: reportLineage
      summary: Take an OpenLineage event, which may be gzipped. The caller must be able to read its inputs and write its outputs.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/OpenLineageEvent"}}}}
      responses: {"200": {description: Taken.}}
  /api/v1/lineage/batch:
    post:
      operationId: reportLineageBatch
      summary: Take several OpenLineage events. One that is refused fails alone.
      requestBody:
        {required: true, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/OpenLineageEvent"}}}}}
      responses:
        "200": {description: Some were refused., content: {application/json: {schema: {$ref: "#/components/schemas/OpenLineageFailures"}}}}
        "204": {description: All were taken.}
components:
  schemas:
    LineageNode:
      required: [id, type, name, distance]
      properties:
        id: {type: string, description: It survives a rename.}
        type: {type: string, description: "TABLE, VIEW, FUNCTION, SHARE, PATH, or DATASET for one outside Tarn."}
        name: *string
        distance: {type: integer, description: "The steps from the subject, negative upstream."}
    LineageLink: {required: [source, target], properties: {source: *string, target: *string}}
    LineageRun:
      required: [at, by]
      properties: {at: {type: string, format: date-time}, by: *string, job: {type: string, description: Set for one outside Tarn.}}
    LineageEdge:
      required: [source, target, columns, indirect, last_run]
      properties:
        source: {type: string, description: A node's id.}
        target: *string
        columns: {type: array, items: {$ref: "#/components/schemas/LineageLink"}}
        indirect: {type: boolean, description: The data flowed only through something that has been dropped.}
        last_run: {$ref: "#/components/schemas/LineageRun"}
    LineageGraph:
      required: [nodes, edges, truncated]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/LineageNode"}}
        edges: {type: array, items: {$ref: "#/components/schemas/LineageEdge"}}
        truncated: {type: boolean, description: One direction has more than 500 nodes.}
    Impacted:
      required: [type, name, effect, through]
      properties:
        type: *string
        name: *string
        effect: {type: string, description: "BREAKS, BREAKS_LOAD, UNSHARES or PREVENTS."}
        through: {type: string, description: "What it depends on directly, or the filter or mask that prevents the drop."}
        last_run: {allOf: [$ref: "#/components/schemas/LineageRun"], x-go-type-skip-optional-pointer: false}
    LineageImpact: {required: [impacted], properties: {impacted: {type: array, items: {$ref: "#/components/schemas/Impacted"}}}}
    ExposedColumn:
      required: [type, name, column, origins, readers]
      properties:
        type: *string
        name: *string
        column: *string
        origins: {type: array, items: *string, description: The tagged columns that it is derived from.}
        readers: {type: array, items: *string, description: Who may select it. Null unless the caller manages it.}
    LineageExposure: {required: [columns], properties: {columns: {type: array, items: {$ref: "#/components/schemas/ExposedColumn"}}}}
    OpenLineageEvent: {type: object, x-go-type: json.RawMessage, description: "As https://openlineage.io specifies it."}
    OpenLineageFailure: {required: [index, reason, retriable], properties: {index: *integer, reason: *string, retriable: {type: boolean}}}
    OpenLineageSummary: {required: [received, successful, failed], properties: {received: *integer, successful: *integer, failed: *integer}}
    OpenLineageFailures:
      required: [status, summary, failed_events]
      properties:
        status: *string
        summary: {$ref: "#/components/schemas/OpenLineageSummary"}
        failed_events: {type: array, items: {$ref: "#/components/schemas/OpenLineageFailure"}}
