openapi: 3.0.3
info: {title: Importing an existing lake, version: "1"}
paths:
  /api/tarn/v1/imports/folder:
    get:
      operationId: surveyFolder
      summary: Tell whether a folder is a table, and else which folders it holds. Needs READ FILES.
      parameters: [{name: url, in: query, required: true, schema: &string {type: string}}]
      responses:
        "200": {description: What is there., content: {application/json: {schema: {$ref: "#/components/schemas/FolderSurvey"}}}}
  /api/tarn/v1/imports:
    post:
      operationId: importObject
      summary: >-
        Create a catalog, a schema or an external table as another system has it, unless it is there already.
        Needs what creating it does.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ImportRequest"}}}}
      responses:
        "200": {description: What was done., content: {application/json: {schema: {$ref: "#/components/schemas/ImportResult"}}}}
components:
  schemas:
    FolderSurvey:
      required: [findings]
      properties: {findings: {type: array, items: {$ref: "#/components/schemas/FolderFinding"}}}
    FolderFinding:
      description: With neither a format nor a problem, it is a folder to look into.
      required: [location]
      properties:
        location: *string
        format: *string
        metadata_file: *string
        table: {type: string, description: The full name under which it is registered already.}
        problem: {type: string, description: Why it cannot be imported.}
    ImportRequest:
      required: [name]
      properties:
        name: {type: array, items: *string, description: "One part for a catalog, two for a schema, three for a table."}
        comment: *string
        location: *string
        format: {type: string, description: "DELTA, ICEBERG or PARQUET."}
        metadata_file: {type: string, description: An Iceberg table's. By default the newest in its folder.}
        columns: {type: array, items: {$ref: "#/components/schemas/ImportColumn"}}
        partition_by: &strings {type: array, items: *string}
        partition_folders:
          type: array
          items: *string
          description: Those that the source has registered, from the table's location on. A file in any other refuses the table.
          x-go-type-skip-optional-pointer: false
        owner: *string
        grants: {type: object, description: Privileges by principal., additionalProperties: *strings}
        tags: &tags {type: object, additionalProperties: *string}
        origin: {type: string, description: "Names the source of a catalog or schema, whose owner and grants then wait for finish."}
        finish: {type: boolean, description: The container's contents are imported.}
        merge: {type: boolean, description: "Accept a container that this origin did not make, and leave it as it is."}
        update: {type: boolean, description: Bring the source's changes to what an earlier run imported.}
        dry_run: {type: boolean}
    ImportColumn:
      required: [name]
      properties:
        name: *string
        type_text: {type: string, description: "For Parquet only, where it is given for all columns or none."}
        comment: *string
        tags: *tags
    ImportResult:
      required: [created]
      properties:
        created: {type: boolean}
        updated: {type: boolean}
        notes: {type: array, items: *string, description: "What was left out, and why."}
