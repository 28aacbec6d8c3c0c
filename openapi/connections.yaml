openapi: 3.0.3
info: {title: Connections, version: "2.1"}
paths:
  /api/2.1/unity-catalog/connections:
    post:
      operationId: createConnection
      summary: Create a connection to another system, without contacting it. Needs CREATE CONNECTION.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewConnection"}}}}
      responses: &connection
        "200": {description: The connection without its secrets., content: {application/json: {schema: {$ref: "#/components/schemas/ConnectionInfo"}}}}
    get:
      operationId: listConnections
      summary: List the connections that the caller sees.
      parameters:
        - {name: max_results, in: query, description: Absent or 0 lists everything., schema: {type: integer}}
        - {name: page_token, in: query, schema: &string {type: string}}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ConnectionList"}}}}
  /api/2.1/unity-catalog/connections/{name}:
    parameters: [{name: name, in: path, required: true, schema: *string}]
    get: {operationId: getConnection, summary: Describe a connection. Its options show only with USE CONNECTION or to a manager., responses: *connection}
    patch:
      operationId: updateConnection
      summary: Change a connection that the caller manages. A new address clears its secrets, unless they come with it.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ConnectionUpdate"}}}}
      responses: *connection
    delete:
      operationId: deleteConnection
      summary: Drop a connection that the caller manages.
      parameters: [{name: force, in: query, description: Even if foreign catalogs use it., schema: {type: boolean}}]
      responses:
        "200": {description: Done., content: {application/json: {schema: {type: object}}}}

components:
  schemas:
    NewConnection:
      required: [name, connection_type, options]
      properties:
        name: *string
        connection_type: &type {type: string, description: "POSTGRESQL, REDSHIFT, MYSQL, ICEBERG_REST, DELTA_SHARING or KAFKA."}
        options: &map {type: object, additionalProperties: *string}
        secrets: &secrets {<<: *map, description: Taken as more options.}
        properties: *map
        comment: *string
    ConnectionUpdate:
      properties:
        options: {<<: *map, description: "If there are any, they replace all but the secrets."}
        secrets: *secrets
        new_name: *string
        owner: *string
        comment: {type: string, x-go-type-skip-optional-pointer: false}
    ConnectionInfo:
      required: [connection_id, name, full_name, metastore_id, connection_type, securable_type, read_only, owner, created_at, created_by, updated_at, updated_by]
      properties:
        connection_id: *string
        name: *string
        full_name: *string
        metastore_id: *string
        connection_type: *type
        securable_type: *string
        options: *map
        properties: *map
        read_only: {type: boolean, description: Always true.}
        comment: *string
        owner: *string
        created_at: &millis {type: integer, format: int64, description: Milliseconds since 1970.}
        created_by: *string
        updated_at: *millis
        updated_by: *string
    ConnectionList:
      required: [connections]
      properties: {connections: {type: array, items: {$ref: "#/components/schemas/ConnectionInfo"}}, next_page_token: *string}
