openapi: 3.0.3
info: {title: Iceberg REST catalog, version: "1"}
paths:
  /api/2.1/unity-catalog/iceberg-rest/v1/config:
    get:
      operationId: getIcebergConfig
      summary: >-
        Get the prefix and the endpoints of a catalog that the caller sees. This API's errors are an object named error, with
        message, type and code. A request that changes something may carry a UUID in the header Idempotency-Key.
      parameters: [{name: warehouse, in: query, description: The catalog., schema: &string {type: string}}]
      responses:
        "200": {description: The settings., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergConfig"}}}}

  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces:
    parameters: &inCatalog [&catalog {name: catalog, in: path, required: true, schema: *string}]
    get:
      operationId: listIcebergNamespaces
      summary: List the schemas that the caller sees. A schema has no namespaces beneath it.
      parameters:
        - &pageToken {name: pageToken, in: query, description: "Empty for the first page. Without it, there is one page.", schema: {type: string, x-go-type-skip-optional-pointer: false}}
        - &pageSize {name: pageSize, in: query, schema: {type: integer}}
        - {name: parent, in: query, schema: *string}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergNamespaces"}}}}
    post:
      operationId: createIcebergNamespace
      summary: Create a schema. The property location is its managed location. Needs CREATE SCHEMA.
      requestBody: {required: true, content: &namespace {application/json: {schema: {$ref: "#/components/schemas/IcebergNamespace"}}}}
      responses: &schema {"200": {description: The schema., content: *namespace}}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}:
    parameters: &inSchema [*catalog, &in {name: namespace, in: path, required: true, schema: *string}]
    get: {operationId: loadIcebergNamespace, summary: Describe a schema that the caller sees., responses: *schema}
    head: {operationId: icebergNamespaceExists, summary: Check for a schema that the caller sees., responses: &done {"204": {description: Done.}}}
    delete: {operationId: dropIcebergNamespace, summary: Drop an empty schema that the caller manages., responses: *done}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/properties:
    parameters: *inSchema
    post:
      operationId: updateIcebergNamespace
      summary: Set and remove properties of a schema that the caller manages.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergPropertyUpdate"}}}}
      responses:
        "200": {description: The keys., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergPropertyOutcome"}}}}

  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables:
    parameters: *inSchema
    get:
      operationId: listIcebergTables
      summary: List the tables that the caller sees and Iceberg's clients can load.
      parameters: &paging [*pageToken, *pageSize]
      responses: &names
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergIdentifiers"}}}}
    post:
      operationId: createIcebergTable
      summary: Create or stage a table. One with a location is external. Needs CREATE TABLE and EXTERNAL USE SCHEMA.
      parameters: [&delegation {name: X-Iceberg-Access-Delegation, in: header, description: "vended-credentials, remote-signing, or both.", schema: *string}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergCreateTable"}}}}
      responses: &loaded
        "200": &metadata {description: The metadata., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergLoaded"}}}}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/register:
    parameters: *inSchema
    post:
      operationId: registerIcebergTable
      summary: Make an external table of a metadata file, or bring a dropped table back. Needs what creating it needs.
      parameters: [*delegation]
      requestBody: &register {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergRegister"}}}}
      responses: *loaded
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}:
    parameters: &ofTable [*catalog, *in, {name: table, in: path, required: true, schema: *string}]
    get:
      operationId: loadIcebergTable
      summary: Get a table's metadata. Needs SELECT and EXTERNAL USE SCHEMA.
      parameters:
        - *delegation
        - {name: If-None-Match, in: header, schema: *string}
        - {name: X-Client-Version, in: header, schema: *string}
        - {name: snapshots, in: query, description: all or refs., schema: *string}
      responses: {"200": *metadata, "304": {description: The ETag is still the table's.}}
    post:
      operationId: commitIcebergTable
      summary: Commit to a table, or create a staged one. Needs SELECT, MODIFY and EXTERNAL USE SCHEMA.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergCommit"}}}}
      responses: *loaded
    head: {operationId: icebergTableExists, summary: Check for a table that the caller sees., responses: *done}
    delete:
      operationId: dropIcebergTable
      summary: Drop a table that the caller manages. A purge deletes a managed table's files at once.
      parameters: [{name: purgeRequested, in: query, schema: {type: boolean}}]
      responses: *done
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/unregister:
    parameters: *ofTable
    post: {operationId: unregisterIcebergTable, summary: "Drop an external table that the caller manages and may load, for good.", responses: *loaded}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/credentials:
    parameters: *ofTable
    get:
      operationId: vendIcebergTable
      summary: Get a credential for a table's folder, which writes if the caller has MODIFY. Needs SELECT and EXTERNAL USE SCHEMA.
      parameters:
        - &tableID {name: tableId, in: query, description: "Takes the name's place, for a table that is staged or has been renamed.", schema: *string}
        - {name: planId, in: query, schema: *string}
      responses:
        "200": {description: The credential., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergCredentials"}}}}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/sign:
    parameters: *ofTable
    post:
      operationId: signIcebergRequest
      summary: Sign a request to S3 that stays inside a table's folder. Needs what a credential for it needs.
      parameters: [*tableID]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergSignRequest"}}}}
      responses:
        "200": {description: What to send., content: {application/json: {schema: {$ref: "#/components/schemas/IcebergSigned"}}}}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/tables/{table}/metrics:
    parameters: *ofTable
    post:
      operationId: reportIcebergMetrics
      summary: Put the counters of a scan or a commit into the audit log. Needs SELECT.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergReport"}}}}
      responses: *done
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/tables/rename:
    parameters: *inCatalog
    post:
      operationId: renameIcebergTable
      summary: Rename a table that the caller manages. Needs CREATE TABLE.
      requestBody: &rename {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergRename"}}}}
      responses: *done
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/transactions/commit:
    parameters: *inCatalog
    post:
      operationId: commitIcebergTransaction
      summary: Commit to several tables, all or none.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergTransaction"}}}}
      responses: *done

  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/views:
    parameters: *inSchema
    get: {operationId: listIcebergViews, summary: List the Iceberg views that the caller sees., parameters: *paging, responses: *names}
    post:
      operationId: createIcebergView
      summary: Create an Iceberg view. Needs CREATE TABLE, and the right to write files at its location if it has one.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergCreateView"}}}}
      responses: *loaded
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/register-view:
    parameters: *inSchema
    post:
      operationId: registerIcebergView
      summary: Make a view of a metadata file that the caller may read, or bring a dropped view back. Needs CREATE TABLE.
      requestBody: *register
      responses: *loaded
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/namespaces/{namespace}/views/{view}:
    parameters: [*catalog, *in, {name: view, in: path, required: true, schema: *string}]
    get: {operationId: loadIcebergView, summary: Get a view's metadata. Needs SELECT., responses: *loaded}
    post:
      operationId: commitIcebergView
      summary: Change a view that the caller owns.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/IcebergViewCommit"}}}}
      responses: *loaded
    head: {operationId: icebergViewExists, summary: Check for a view that the caller sees., responses: *done}
    delete: {operationId: dropIcebergView, summary: Drop a view that the caller manages., responses: *done}
  /api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{catalog}/views/rename:
    parameters: *inCatalog
    post: {operationId: renameIcebergView, summary: Rename a view that the caller manages. Needs CREATE TABLE., requestBody: *rename, responses: *done}

components:
  schemas:
    IcebergConfig:
      required: [defaults, overrides, endpoints, idempotency-key-lifetime]
      properties:
        defaults: &map {type: object, additionalProperties: *string}
        overrides: *map
        endpoints: &strings {type: array, items: *string}
        idempotency-key-lifetime: *string
    IcebergNamespace:
      required: [namespace, properties]
      properties: {namespace: *strings, properties: *map}
    IcebergNamespaces:
      required: [namespaces]
      properties: {namespaces: {type: array, items: *strings}, next-page-token: *string}
    IcebergPropertyUpdate:
      properties: {removals: *strings, updates: *map}
    IcebergPropertyOutcome:
      required: [updated, removed, missing]
      properties: {updated: *strings, removed: *strings, missing: *strings}
    IcebergIdentifier:
      required: [namespace, name]
      properties: {namespace: *strings, name: *string}
    IcebergIdentifiers:
      required: [identifiers]
      properties: {identifiers: {type: array, items: &identifier {$ref: "#/components/schemas/IcebergIdentifier"}}, next-page-token: *string}
    IcebergRename:
      required: [source, destination]
      properties: {source: *identifier, destination: *identifier}
    IcebergRegister:
      required: [name, metadata-location]
      properties: {name: *string, metadata-location: *string, overwrite: {type: boolean}}
    IcebergCreateTable:
      description: The schema, the partition spec and the order are as Iceberg's table specification has them.
      required: [name, schema]
      properties:
        name: *string
        location: *string
        schema: &columns {type: object, x-go-type: "*iceberg.Schema", x-go-type-import: &iceberg {path: github.com/apache/iceberg-go, name: iceberg}}
        partition-spec: {type: object, x-go-type: "*iceberg.UnboundPartitionSpec", x-go-type-import: *iceberg}
        write-order: {type: object, x-go-type: "*table.UnboundSortOrder", x-go-type-import: &table {path: github.com/apache/iceberg-go/table}}
        stage-create: {type: boolean}
        properties: *map
    IcebergCommit:
      description: Requirements and updates are those of Iceberg's REST specification.
      required: [updates]
      properties:
        identifier: *identifier
        requirements: {type: array, items: {type: object}, x-go-type: table.Requirements, x-go-type-import: *table}
        updates: {type: array, items: {type: object}, x-go-type: table.Updates, x-go-type-import: *table}
    IcebergTransaction:
      required: [table-changes]
      properties: {table-changes: {type: array, items: {$ref: "#/components/schemas/IcebergCommit"}}}
    IcebergCreateView:
      required: [name, schema, view-version]
      properties:
        name: *string
        location: *string
        schema: *columns
        view-version: {type: object, x-go-type: "*view.Version", x-go-type-import: &view {path: github.com/apache/iceberg-go/view}}
        properties: *map
    IcebergViewCommit:
      required: [updates]
      properties:
        identifier: *identifier
        requirements: {type: array, items: {type: object}, x-go-type: view.Requirements, x-go-type-import: *view}
        updates: {type: array, items: {type: object}, x-go-type: view.Updates, x-go-type-import: *view}
    IcebergLoaded:
      properties:
        metadata-location: {type: string, description: Absent for a staged table.}
        metadata: {type: object, description: Always present.}
        config: *map
        storage-credentials: &credentials {type: array, items: {$ref: "#/components/schemas/IcebergCredential"}}
        remote-signing-config: {type: object, additionalProperties: *map}
    IcebergCredential:
      required: [prefix, config]
      properties: {prefix: *string, config: *map}
    IcebergCredentials:
      required: [storage-credentials]
      properties: {storage-credentials: *credentials}
    IcebergSignRequest:
      required: [uri, method, headers]
      properties:
        uri: *string
        method: *string
        headers: &headers {type: object, additionalProperties: *strings}
        body: {type: string, description: That of a request to delete several objects.}
        provider: {type: string, description: Only s3.}
    IcebergSigned:
      required: [uri, headers]
      properties: {uri: *string, headers: *headers}
    IcebergReport:
      required: [report-type]
      properties:
        report-type: *string
        snapshot-id: &long {type: integer, format: int64}
        operation: *string
        metrics: {type: object, additionalProperties: {type: object, properties: {value: *long, total-duration: *long}}}
