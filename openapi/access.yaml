openapi: 3.0.3
info: {title: Guardrails and questions about access, version: "1"}
paths:
  /api/tarn/v1/guardrails:
    get:
      operationId: listGuardrails
      summary: List guardrails. For metastore admins.
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/GuardrailList"}}}}
    post:
      operationId: createGuardrail
      summary: Compile and add a guardrail. For metastore admins.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewGuardrail"}}}}
      responses: &guardrail
        "200": {description: The guardrail., content: {application/json: {schema: {$ref: "#/components/schemas/Guardrail"}}}}
  /api/tarn/v1/guardrails/{name}:
    parameters: [{name: name, in: path, required: true, schema: &string {type: string}}]
    get: {operationId: getGuardrail, summary: Describe a guardrail. For metastore admins., responses: *guardrail}
    patch:
      operationId: updateGuardrail
      summary: Replace a guardrail's source or comment. For metastore admins.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/GuardrailUpdate"}}}}
      responses: *guardrail
    delete: {operationId: deleteGuardrail, summary: Delete a guardrail. For metastore admins., responses: {"204": {description: Done.}}}
  /api/tarn/v1/guardrail-tests:
    post:
      operationId: testGuardrail
      summary: Evaluate a policy on a sample input. For metastore admins.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/GuardrailTest"}}}}
      responses:
        "200": {description: The verdict., content: {application/json: {schema: {$ref: "#/components/schemas/GuardrailVerdict"}}}}
  /api/tarn/v1/access/explanation:
    get:
      operationId: explainAccess
      summary: Show why a principal has a privilege, or what it lacks. Only the object's managers may name another principal.
      parameters:
        - &type {name: securable_type, in: query, required: true, schema: *string}
        - &fullName {name: full_name, in: query, description: The metastore has none., schema: *string}
        - {name: privilege, in: query, required: true, schema: *string}
        - {name: principal, in: query, description: The caller by default., schema: *string}
      responses:
        "200": {description: The explanation., content: {application/json: {schema: {$ref: "#/components/schemas/AccessExplanation"}}}}
  /api/tarn/v1/access/principals:
    get:
      operationId: listAccess
      summary: List every user and service principal that can reach an object. For its managers.
      parameters:
        - *type
        - *fullName
        - {name: at, in: query, description: An earlier time to ask about., schema: {type: string, format: date-time},
           x-go-type-skip-optional-pointer: false}
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/AccessList"}}}}
  /api/tarn/v1/access/grants:
    get:
      operationId: exportGrants
      summary: Write the grants on all that the caller manages in an object, as a grant file.
      parameters:
        - *type
        - *fullName
        - {name: include_empty, in: query, description: Also list objects without grants., schema: &boolean {type: boolean}}
      responses:
        "200": {description: The file., content: &file {application/yaml: {schema: {type: string, format: binary}}}}
  /api/tarn/v1/access/plan:
    post:
      operationId: planGrants
      summary: List what applying a grant file would change. For managers of all its objects.
      requestBody: {required: true, content: *file}
      responses: &differences
        "200": {description: The changes., content: {application/json: {schema: {$ref: "#/components/schemas/GrantDifferences"}}}}
  /api/tarn/v1/access/apply:
    post:
      operationId: applyGrants
      summary: Make a grant file's grants the only ones on its objects, wholly or not at all. For managers of all its objects.
      requestBody: {required: true, content: *file}
      responses: *differences
components:
  schemas:
    NewGuardrail: {required: [name, source], properties: {name: *string, source: *string, comment: *string}}
    GuardrailUpdate:
      properties: {source: &optional {type: string, x-go-type-skip-optional-pointer: false}, comment: *optional}
    Guardrail:
      required: [name, source, created_at, created_by, updated_at, updated_by]
      properties:
        name: *string
        source: *string
        comment: *string
        created_at: &time {type: string, format: date-time}
        created_by: *string
        updated_at: *time
        updated_by: *string
    GuardrailList:
      required: [guardrails]
      properties: {guardrails: {type: array, items: {$ref: "#/components/schemas/Guardrail"}}}
    GuardrailTest:
      description: Has either the name of a saved guardrail or a source.
      required: [input]
      properties: {name: *string, source: *string, input: {type: object, x-go-type: json.RawMessage}}
    GuardrailVerdict:
      required: [denied]
      properties: {denied: *boolean, reasons: &strings {type: array, items: *string}}
    AccessStep:
      required: [privilege, object, held]
      properties:
        privilege: *string
        object: *string
        held: *boolean
        chain: {type: array, items: *string, description: "From the principal, through its groups, to the holder."}
        granted: {type: string, description: The privilege as it was granted. Absent if the holder is the owner.}
        source: {type: string, description: "The object that the holder owns, or has the grant on."}
        expires_at: &expiry {type: string, format: date-time, x-omitzero: true}
        missing_grant: {type: string, description: The statement that would meet this step.}
    AccessExplanation:
      required: [principal, allowed, steps, has_guardrails]
      properties:
        principal: *string
        allowed: *boolean
        disabled: {type: boolean, description: A disabled principal is allowed nothing.}
        steps: {type: array, items: {$ref: "#/components/schemas/AccessStep"}}
        has_guardrails: {type: boolean, description: "Whether any exist. They may deny what is allowed here."}
        protections: {type: array, description: The row filters and masks that bind the principal., items: {$ref: "#/components/schemas/AccessProtection"}}
    AccessProtection:
      required: [role, function, source]
      properties: {role: *string, function: *string, source: *string}
    AccessHolder:
      required: [principal, kind, privileges, manages]
      properties: {principal: *string, kind: *string, privileges: *strings, manages: *boolean, through: *strings}
    AccessList:
      required: [principals]
      properties: {principals: {type: array, items: {$ref: "#/components/schemas/AccessHolder"}}}
    GrantDifference:
      required: [change, object, principal, privilege]
      properties:
        change: {type: string, description: "grant, revoke or update (of the expiry)."}
        object: *string
        principal: *string
        privilege: *string
        expires_at: *expiry
        previous_expires_at: *expiry
    GrantDifferences:
      required: [changes]
      properties: {changes: {type: array, items: {$ref: "#/components/schemas/GrantDifference"}}}
