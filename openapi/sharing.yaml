openapi: 3.0.3
info: {title: Delta Sharing, version: "1"}
paths:
  /delta-sharing/shares:
    get:
      operationId: listReceivedShares
      summary: List the shares that are granted to the recipient.
      security: &recipient [{recipientToken: []}]
      parameters: &paging
        - {name: maxResults, in: query, description: Absent or 0 lists everything., schema: {type: integer}}
        - &pageToken {name: pageToken, in: query, schema: &string {type: string}}
      responses: &items {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ReceivedPage"}}}}}
  /delta-sharing/shares/{share}:
    parameters: [&share {name: share, in: path, required: true, schema: *string}]
    get:
      operationId: getReceivedShare
      summary: Describe a share.
      security: *recipient
      responses: {"200": {description: The share., content: {application/json: {schema: {$ref: "#/components/schemas/ReceivedShare"}}}}}
  /delta-sharing/shares/{share}/schemas:
    parameters: [*share]
    get: {operationId: listReceivedSchemas, summary: List a share's schemas., security: *recipient, parameters: *paging, responses: *items}
  /delta-sharing/shares/{share}/all-tables:
    parameters: [*share]
    get: {operationId: listAllReceivedTables, summary: List a share's tables and views., security: *recipient, parameters: *paging, responses: *items}
  /delta-sharing/shares/{share}/schemas/{schema}/tables:
    parameters: [*share, &schema {name: schema, in: path, required: true, schema: *string}]
    get: {operationId: listReceivedTables, summary: List a schema's tables and views., security: *recipient, parameters: *paging, responses: *items}
  /delta-sharing/shares/{share}/schemas/{schema}/tables/{table}:
    parameters: &table [*share, *schema, {name: table, in: path, required: true, schema: *string}]
    head:
      operationId: headReceivedTable
      summary: Get a table's version, as older clients do.
      security: *recipient
      responses: &version {"200": {description: The header Delta-Table-Version has it.}}
  /delta-sharing/shares/{share}/schemas/{schema}/tables/{table}/version:
    parameters: *table
    get:
      operationId: getReceivedVersion
      summary: Get a table's version, or the first from a moment on.
      security: *recipient
      parameters: [&startingTimestamp {name: startingTimestamp, in: query, schema: *string}]
      responses: *version
  /delta-sharing/shares/{share}/schemas/{schema}/tables/{table}/metadata:
    parameters: *table
    get:
      operationId: getReceivedMetadata
      summary: Get a table's protocol and columns.
      security: *recipient
      parameters:
        - &capabilities {name: delta-sharing-capabilities, in: header, schema: *string}
        - {name: version, in: query, schema: &long {type: integer, format: int64, x-go-type-skip-optional-pointer: false}}
        - {name: timestamp, in: query, schema: *string}
      responses: &lines {"200": {description: A line of JSON for each action.}}
  /delta-sharing/shares/{share}/schemas/{schema}/tables/{table}/query:
    parameters: *table
    post:
      operationId: queryReceivedTable
      summary: List the files of a version, or those that versions added and removed.
      security: *recipient
      parameters: [*capabilities, &fileIdHash {name: fileidhash, in: header, schema: *string}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ReceivedQuery"}}}}
      responses: *lines
  /delta-sharing/shares/{share}/schemas/{schema}/tables/{table}/changes:
    parameters: *table
    get:
      operationId: getReceivedChanges
      summary: List the files of the change feed.
      security: *recipient
      parameters:
        - *capabilities
        - *fileIdHash
        - {name: startingVersion, in: query, schema: *long}
        - *startingTimestamp
        - {name: endingVersion, in: query, schema: *long}
        - {name: endingTimestamp, in: query, schema: *string}
        - {name: includeHistoricalMetadata, in: query, schema: &boolean {type: boolean}}
        - {name: includeHistoricalProtocol, in: query, schema: *boolean}
        - {name: maxFiles, in: query, schema: &integer {type: integer, x-go-type-skip-optional-pointer: false}}
        - *pageToken
      responses: *lines
  /delta-sharing/files/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: *string}
      - {name: ticket, in: query, schema: *string}
      - {name: Range, in: header, schema: *string}
    get:
      operationId: readReceivedFile
      summary: Read a file, or a range of it, by a URL that a query gave.
      security: []
      responses: &file {"200": {description: The file.}, "206": {description: The range.}}
    head: {operationId: statReceivedFile, summary: Get a file's size., security: [], responses: *file}
components:
  securitySchemes:
    recipientToken: {type: http, scheme: bearer, description: "A recipient's token. These routes fail with {errorCode, message}."}
  schemas:
    ReceivedItem:
      required: [name]
      properties: {name: *string, id: *string, schema: *string, share: *string, shareId: *string, accessModes: &strings {type: array, items: *string}}
    ReceivedPage:
      required: [items]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/ReceivedItem"}}, nextPageToken: *string}
    ReceivedShare: {required: [share], properties: {share: {$ref: "#/components/schemas/ReceivedItem"}}}
    ReceivedQuery:
      properties:
        predicateHints: *strings
        jsonPredicateHints: *string
        limitHint: *long
        version: *long
        timestamp: *string
        startingVersion: *long
        endingVersion: *long
        includeHistoricalProtocol: *boolean
        maxFiles: *integer
        pageToken: *string
        includeRefreshToken: *boolean
        refreshToken: *string
