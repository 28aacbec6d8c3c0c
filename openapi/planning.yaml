openapi: 3.0.3
info: {title: Iceberg scan planning, version: "1"}
paths:
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/plan:
    parameters: &ofTable
      - &catalog {name: catalog, in: path, required: true, schema: &string {type: string}}
      - &in {name: namespace, in: path, required: true, schema: *string}
      - &table {name: table, in: path, required: true, schema: *string}
    post:
      operationId: planIcebergScan
      summary: >-
        Find the files that a scan needs. Under a row filter or mask they are copies of what the caller may see.
        Needs SELECT and EXTERNAL USE SCHEMA.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/IcebergScan"}}}}
      responses: &planned
        "200": {description: The plan., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergPlan"}}}}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/plan/{plan-id}:
    parameters: [*catalog, *in, *table, {name: plan-id, in: path, required: true, schema: *string}]
    get: {operationId: fetchIcebergPlan, summary: Get one of the caller's plans again. Needs what making it needs., responses: *planned}
    delete: {operationId: cancelIcebergPlan, summary: Give up the rest of a plan's tasks., responses: {"204": {description: Done.}}}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/tasks:
    parameters: *ofTable
    post:
      operationId: fetchIcebergTasks
      summary: Get a further page of one of the caller's plans. Needs what making it needs.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergPlanTask"}}}}
      responses: *planned

components:
  schemas:
    IcebergScan:
      properties:
        snapshot-id: &snapshot {type: integer, format: int64, x-go-type-skip-optional-pointer: false}
        start-snapshot-id: *snapshot
        end-snapshot-id: *snapshot
        select: &strings {type: array, items: *string}
        stats-fields: *strings
        filter: &predicate {description: A predicate as Iceberg's REST specification has it., x-go-type: json.RawMessage}
        case-sensitive: {type: boolean, default: true, x-go-type-skip-optional-pointer: false}
        use-snapshot-schema: {type: boolean}
    IcebergPlanTask:
      required: [plan-task]
      properties: {plan-task: *string}
    IcebergPlan:
      description: A further page has only tasks and delete files.
      properties:
        status: {type: string, description: completed or cancelled.}
        plan-id: *string
        plan-tasks: *strings
        file-scan-tasks: {type: array, items: {$ref: "#/components/schemas/IcebergFileTask"}, x-omitempty: false, x-omitzero: true}
        delete-files: {type: array, items: &file {type: object, description: A file as Iceberg's REST specification has it., x-go-type: any}}
        storage-credentials: {type: array, items: {type: object, x-go-type: any}}
    IcebergFileTask:
      required: [data-file, residual-filter]
      properties:
        data-file: *file
        delete-file-references: {type: array, items: {type: integer}}
        residual-filter: *predicate
