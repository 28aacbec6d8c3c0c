openapi: 3.0.3
info: {title: Tarn's own API, version: "1"}
paths:
  /api/tarn/v1/me:
    get:
      operationId: getMe
      summary: Describe the caller.
      responses: &principal
        "200": {description: The principal., content: {application/json: {schema: {$ref: "#/components/schemas/Principal"}}}}
  /api/tarn/v1/principals/{collection}:
    parameters: [&collection {name: collection, in: path, required: true, description: "users, groups or service-principals.", schema: &string {type: string}}]
    post:
      operationId: createPrincipal
      summary: Add a principal. For metastore admins.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPrincipal"}}}}
      responses: *principal
    get:
      operationId: listPrincipals
      summary: List the principals of one kind. For metastore admins.
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/PrincipalList"}}}}
  /api/tarn/v1/principals/{collection}/{name}:
    parameters: [*collection, &name {name: name, in: path, required: true, schema: *string}]
    get: {operationId: getPrincipal, summary: Describe a principal. For metastore admins., responses: *principal}
    patch:
      operationId: updatePrincipal
      summary: Rename, disable, enable or link a principal. Absent fields stay. For metastore admins.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PrincipalUpdate"}}}}
      responses: *principal
    delete:
      operationId: deletePrincipal
      summary: Delete a principal that owns nothing, with its tokens and grants. For metastore admins.
      responses: &done {"204": {description: Done.}}
  /api/tarn/v1/groups/{name}/members/{member}:
    parameters: [*name, {name: member, in: path, required: true, schema: *string}]
    put:
      operationId: addMember
      summary: Put a principal into a group. For metastore admins.
      parameters: [{name: expires, in: query, schema: &time {type: string, format: date-time}}]
      responses: *done
    delete: {operationId: removeMember, summary: Take a member out of a group. For metastore admins., responses: *done}
  /api/tarn/v1/offboarding/{name}:
    parameters: [*name, {name: to, in: query, required: true, description: The group that gets what it owns., schema: *string}]
    get:
      operationId: previewOffboarding
      summary: Say what offboarding a user or service principal would do. For metastore admins.
      responses: &offboarding
        "200": {description: The changes., content: {application/json: {schema: {$ref: "#/components/schemas/Offboarding"}}}}
    post:
      operationId: offboard
      summary: Transfer all that it owns, revoke its tokens and disable it, at once. For metastore admins.
      responses: *offboarding
  /api/tarn/v1/tokens:
    post:
      operationId: createToken
      summary: Issue a token. Only metastore admins may name another principal.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}}
      responses:
        "200": {description: "The token, with its secret.", content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
    get:
      operationId: listTokens
      summary: List unexpired tokens. Only metastore admins may name another principal.
      parameters: [{name: principal, in: query, schema: *string}]
      responses:
        "200": {description: The tokens., content: {application/json: {schema: {$ref: "#/components/schemas/TokenList"}}}}
  /api/tarn/v1/tokens/{id}:
    parameters: [{name: id, in: path, required: true, schema: *string}]
    delete: {operationId: revokeToken, summary: "Revoke one's own token, or as a metastore admin anyone's.", responses: *done}
  /api/tarn/v1/tables/{full_name}/load:
    post:
      operationId: loadTable
      summary: Add a file's rows to a table, all or none, and create the table if there is none.
      parameters:
        - {name: full_name, in: path, required: true, schema: *string}
        - {name: format, in: query, required: true, description: "csv, json or parquet.", schema: *string}
        - {name: encoding, in: query, description: Of text without a byte-order mark. UTF-8 by default., schema: *string}
        - {name: delimiter, in: query, description: Found from the header by default., schema: *string}
        - {name: header, in: query, description: Confirms that a first line which looks like data is the header., schema: {type: boolean}}
        - {name: decimal, in: query, description: point or comma., schema: *string}
        - {name: date_order, in: query, description: "dmy, mdy or ymd.", schema: *string}
        - {name: "null", in: query, description: Text that means NULL., schema: &strings {type: array, items: *string}}
        - {name: text, in: query, description: Columns of a new table to keep as strings., schema: *strings}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "200": {description: What was loaded., content: {application/json: {schema: {$ref: "#/components/schemas/Loaded"}}}}
components:
  schemas:
    NewPrincipal:
      required: [name]
      properties: {name: *string, display_name: *string, email: *string, issuer: *string, external_id: *string, disabled: &boolean {type: boolean}}
    PrincipalUpdate:
      properties:
        name: &optional {type: string, x-go-type-skip-optional-pointer: false}
        display_name: *optional
        email: *optional
        issuer: *optional
        external_id: *optional
        disabled: {type: boolean, x-go-type-skip-optional-pointer: false}
    Principal:
      required: [id, name, kind, is_admin, disabled, groups, created_at]
      properties:
        id: *string
        name: *string
        kind: *string
        display_name: *string
        email: *string
        issuer: {type: string, description: The configured name of the provider that knows it. Empty for the directory.}
        external_id: {type: string, description: Its stable id at that provider.}
        is_admin: *boolean
        disabled: *boolean
        groups: *strings
        members: *strings
        expiring: {type: array, description: Those of its memberships and members that end., items: {$ref: "#/components/schemas/ExpiringMembership"}}
        created_at: *time
    ExpiringMembership:
      required: [group, member, expires_at, claimed]
      properties: {group: *string, member: *string, expires_at: *time, claimed: {type: boolean, description: It came with a login.}}
    Offboarding:
      required: [transfers, tokens]
      properties:
        transfers: {type: array, items: {$ref: "#/components/schemas/OwnershipTransfer"}}
        tokens: {type: integer, description: How many tokens and client secrets end.}
    OwnershipTransfer: {required: [kind, full_name, dropped], properties: {kind: *string, full_name: *string, dropped: *boolean}}
    PrincipalList:
      required: [principals]
      properties: {principals: {type: array, items: {$ref: "#/components/schemas/Principal"}}}
    NewToken:
      properties:
        principal: {type: string, description: The caller by default.}
        comment: *string
        lifetime_seconds: {type: integer, format: int32, description: "90 days by default, 730 at most. One's own token ends no later than the caller's."}
        client_secret: {type: boolean, description: Issue a service principal's OAuth secret instead of a bearer token.}
    Token:
      required: [id, principal, created_at]
      properties:
        id: *string
        principal: *string
        comment: *string
        client_secret: *boolean
        created_at: *time
        expires_at: {type: string, format: date-time, x-omitzero: true}
        secret: {type: string, description: "Given once, when the token is issued."}
    TokenList:
      required: [tokens]
      properties: {tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}}
    LoadedColumn: {required: [name, type_text], properties: {name: *string, type_text: *string}}
    Loaded:
      required: [rows, created, columns]
      properties: {rows: &long {type: integer, format: int64}, created: *boolean, columns: {type: array, items: {$ref: "#/components/schemas/LoadedColumn"}}}
