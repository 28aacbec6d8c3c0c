openapi: 3.0.3
info: {title: Shares and recipients, version: "2.1"}
paths:
  /api/2.1/unity-catalog/shares:
    post:
      operationId: createShare
      summary: Create a share. Needs CREATE SHARE.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewShare"}}}}
      responses: &share {"200": {description: The share., content: {application/json: {schema: {$ref: "#/components/schemas/ShareInfo"}}}}}
    get:
      operationId: listShares
      summary: List the shares that the caller manages.
      parameters: &paging
        - {name: max_results, in: query, description: Absent or 0 lists everything., schema: {type: integer}}
        - {name: page_token, in: query, schema: &string {type: string}}
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SharePage"}}}}}
  /api/2.1/unity-catalog/shares/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: *string}]
    get:
      operationId: getShare
      summary: Describe a share.
      parameters: [{name: include_shared_data, in: query, schema: &boolean {type: boolean}}]
      responses: *share
    patch:
      operationId: updateShare
      summary: Change a share, all or nothing. Only its owner adds to it, and only an admin changes its owner.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ShareChange"}}}}
      responses: *share
    delete:
      operationId: deleteShare
      summary: Drop a share.
      responses: &done {"200": {description: Done., content: {application/json: {schema: {type: object}}}}}
  /api/2.1/unity-catalog/shares/{name}/permissions:
    parameters: *name
    get:
      operationId: getSharePermissions
      summary: List a share's recipients.
      responses: &grants {"200": {description: The grants., content: {application/json: {schema: {$ref: "#/components/schemas/ShareGrants"}}}}}
    patch:
      operationId: updateSharePermissions
      summary: Grant a share to recipients, or revoke it. Granting needs managing both.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ShareGrantChanges"}}}}
      responses: *grants
  /api/2.1/unity-catalog/recipients:
    post:
      operationId: createRecipient
      summary: Create a recipient, with an activation link. Needs CREATE RECIPIENT.
      requestBody: &recipientBody {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RecipientChange"}}}}
      responses: &recipient {"200": {description: The recipient., content: {application/json: {schema: {$ref: "#/components/schemas/RecipientInfo"}}}}}
    get:
      operationId: listRecipients
      summary: List the recipients that the caller manages.
      parameters: *paging
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RecipientPage"}}}}}
  /api/2.1/unity-catalog/recipients/{name}:
    parameters: *name
    get: {operationId: getRecipient, summary: Describe a recipient., responses: *recipient}
    patch: {operationId: updateRecipient, summary: Change a recipient., requestBody: *recipientBody, responses: *recipient}
    delete: {operationId: deleteRecipient, summary: Drop a recipient with its tokens and grants., responses: *done}
  /api/2.1/unity-catalog/recipients/{name}/rotate-token:
    parameters: *name
    post:
      operationId: rotateRecipientToken
      summary: Make a new activation link, and end the earlier tokens.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TokenRotation"}}}}
      responses: *recipient
  /api/2.1/unity-catalog/recipients/{name}/share-permissions:
    parameters: *name
    get:
      operationId: getRecipientShares
      summary: List what is granted to a recipient.
      responses: {"200": {description: The grants., content: {application/json: {schema: {$ref: "#/components/schemas/RecipientShares"}}}}}
  /api/tarn/v1/recipients/{name}/profile:
    parameters: *name
    post:
      operationId: issueRecipientProfile
      summary: Give a recipient one more token, without an activation link.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewProfile"}}}}
      responses: &profile {"200": {description: The profile file., content: {application/json: {schema: {$ref: "#/components/schemas/RecipientProfile"}}}}}
  /api/2.1/unity-catalog/public/data_sharing_activation/{code}:
    parameters: &code [{name: code, in: path, required: true, schema: *string}]
    get:
      operationId: activateRecipient
      summary: Fetch a recipient's profile file, once. A browser gets a page with a button that does.
      security: []
      parameters: [{name: Accept, in: header, schema: *string}, {name: download, in: query, schema: *boolean}]
      responses: *profile
  /api/2.1/unity-catalog/public/data_sharing_activation_info/{code}:
    parameters: *code
    get: {operationId: checkActivation, summary: Tell whether an activation link still works., security: [], responses: *done}
components:
  schemas:
    NewShare: {required: [name], properties: {name: *string, comment: *string, storage_root: *string}}
    ShareChange:
      properties:
        new_name: *string
        owner: *string
        comment: &optional {type: string, x-go-type-skip-optional-pointer: false}
        storage_root: *string
        updates: {type: array, items: {$ref: "#/components/schemas/SharedObjectUpdate"}}
    SharedObjectUpdate:
      required: [action, data_object]
      properties: {action: {type: string, description: "ADD, UPDATE or REMOVE."}, data_object: {$ref: "#/components/schemas/SharedObject"}}
    SharedObject:
      required: [name]
      properties:
        name: *string
        data_object_type: {type: string, description: "TABLE, VIEW or SCHEMA."}
        shared_as: *string
        comment: *string
        history_data_sharing_status: {type: string, description: "ENABLED, or DISABLED, which is the default."}
        cdf_enabled: {type: boolean, description: Shares the history.}
        start_version: &long {type: integer, format: int64}
        partitions: {type: array, items: {$ref: "#/components/schemas/SharedPartition"}}
        status: *string
        added_at: *long
        added_by: *string
    SharedPartition: {properties: {values: {type: array, items: {$ref: "#/components/schemas/SharedPartitionValue"}}}}
    SharedPartitionValue: {required: [name], properties: {name: *string, op: *string, value: *optional, recipient_property_key: *string}}
    ShareInfo:
      required: [id, name, owner, created_at, created_by, updated_at, updated_by]
      properties:
        <<: &described {id: *string, name: *string, owner: *string, comment: *string, created_at: *long, created_by: *string, updated_at: *long, updated_by: *string}
        objects: {type: array, items: {$ref: "#/components/schemas/SharedObject"}}
    SharePage: {required: [shares], properties: {shares: {type: array, items: {$ref: "#/components/schemas/ShareInfo"}}, next_page_token: *string}}
    ShareGrant: {required: [principal, privileges], properties: {principal: *string, privileges: &strings {type: array, items: *string}}}
    ShareGrants:
      required: [privilege_assignments]
      properties: {share_name: *string, privilege_assignments: {type: array, items: {$ref: "#/components/schemas/ShareGrant"}}}
    ShareGrantChange: {required: [principal], properties: {principal: *string, add: *strings, remove: *strings}}
    ShareGrantChanges: {properties: {changes: {type: array, items: {$ref: "#/components/schemas/ShareGrantChange"}}}}
    RecipientShares: {required: [permissions_out], properties: {permissions_out: {type: array, items: {$ref: "#/components/schemas/ShareGrants"}}}}
    Allowlist: {required: [allowed_ip_addresses], properties: {allowed_ip_addresses: *strings}, x-go-type-skip-optional-pointer: false}
    RecipientProperties:
      required: [properties]
      properties: {properties: {type: object, additionalProperties: *string}}
      x-go-type-skip-optional-pointer: false
    RecipientChange:
      properties:
        name: *string
        new_name: *string
        owner: *string
        comment: *optional
        authentication_type: {type: string, description: Only TOKEN.}
        expiration_time: {type: integer, format: int64, description: When the newest token ends. A new one lasts 90 days.}
        ip_access_list: {$ref: "#/components/schemas/Allowlist"}
        properties_kvpairs: {$ref: "#/components/schemas/RecipientProperties"}
    RecipientToken:
      required: [id, created_at, created_by, expiration_time]
      properties: {id: *string, created_at: *long, created_by: *string, expiration_time: *long, activation_url: *string}
    RecipientInfo:
      required: [id, name, owner, created_at, created_by, updated_at, updated_by, authentication_type, activated, tokens]
      properties:
        <<: *described
        metastore_id: *string
        authentication_type: *string
        activated: *boolean
        activation_url: *string
        expiration_time: *long
        tokens: {type: array, items: {$ref: "#/components/schemas/RecipientToken"}}
        ip_access_list: {$ref: "#/components/schemas/Allowlist"}
        properties_kvpairs: {$ref: "#/components/schemas/RecipientProperties"}
    RecipientPage: {required: [recipients], properties: {recipients: {type: array, items: {$ref: "#/components/schemas/RecipientInfo"}}, next_page_token: *string}}
    TokenRotation: {properties: {existing_token_expire_in_seconds: {type: integer, format: int64, description: Absent or 0 ends them at once.}}}
    NewProfile: {properties: {expiration_time: *long}}
    RecipientProfile:
      required: [shareCredentialsVersion, endpoint, bearerToken, expirationTime]
      properties: {shareCredentialsVersion: {type: integer}, endpoint: *string, bearerToken: *string, expirationTime: *string}
