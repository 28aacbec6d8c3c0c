openapi: 3.0.3
info: {title: The audit log and webhooks, version: "1"}
paths:
  /api/tarn/v1/audit/verification:
    get:
      operationId: verifyAudit
      summary: Check every record against its chain and the signed checkpoints. Needs SELECT on system.access.audit.
      responses:
        "200": {description: The outcome., content: {application/json: {schema: {$ref: "#/components/schemas/AuditVerification"}}}}
  /api/tarn/v1/audit/checkpoints:
    post:
      operationId: checkpointAudit
      summary: Sign and deliver a checkpoint now. Needs SELECT on system.access.audit.
      responses:
        "200": {description: The latest., content: {application/json: {schema: {$ref: "#/components/schemas/AuditCheckpoint"}}}}
  /api/tarn/v1/webhooks:
    get:
      operationId: listWebhooks
      summary: List webhooks, and how their deliveries are going. For metastore admins.
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/WebhookList"}}}}
    post:
      operationId: createWebhook
      summary: Have the catalog's changes posted to a URL, as signed CloudEvents. For metastore admins.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewWebhook"}}}}
      responses:
        "200": {description: The webhook., content: {application/json: {schema: {$ref: "#/components/schemas/CreatedWebhook"}}}}
  /api/tarn/v1/webhooks/{name}:
    parameters: [{name: name, in: path, required: true, schema: &string {type: string}}]
    delete: {operationId: deleteWebhook, summary: Delete a webhook. For metastore admins., responses: {"204": {description: Done.}}}
components:
  schemas:
    AuditVerification:
      required: [intact, streams, records, checkpoints]
      properties:
        intact: {type: boolean}
        streams: &int64 {type: integer, format: int64}
        records: *int64
        checkpoints: *int64
        problems: &strings {type: array, items: *string}
    AuditCheckpoint:
      required: [number, public_key]
      properties: {number: *int64, public_key: {type: string, description: "Ed25519, as the member x of a JWK."}}
    NewWebhook: {required: [name, url], properties: {name: *string, url: *string, actions: *strings}}
    CreatedWebhook: {required: [name, secret], properties: {name: *string, secret: {type: string, description: It is shown only once.}}}
    Webhook:
      required: [name, url, pending, abandoned]
      properties: {name: *string, url: *string, actions: *strings, pending: *int64, abandoned: *int64, last_error: *string}
    WebhookList: {required: [webhooks], properties: {webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}}}
