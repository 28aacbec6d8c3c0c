openapi: 3.0.3
info: {title: Storage credentials, version: "2.1"}
paths:
  /api/2.1/unity-catalog/credentials:
    post:
      operationId: createCredential
      summary: Create a storage credential. Needs CREATE STORAGE CREDENTIAL; endpoints and the server's identity need a metastore admin.
      requestBody: &request {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CredentialRequest"}}}}
      responses: &credential
        "200": {description: The credential without its secret., content: {application/json: {schema: {$ref: "#/components/schemas/CredentialInfo"}}}}
    get:
      operationId: listCredentials
      summary: List the storage credentials that the caller sees.
      parameters: &paging
        - {name: max_results, in: query, description: Absent or 0 lists everything., schema: {type: integer}}
        - {name: page_token, in: query, schema: &string {type: string}}
        - {name: purpose, in: query, description: Every credential's is STORAGE., schema: *string}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/CredentialList"}}}}
  /api/2.1/unity-catalog/credentials/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: *string}]
    get: {operationId: getCredential, summary: Describe a storage credential., responses: *credential}
    patch:
      operationId: updateCredential
      summary: Change a storage credential that the caller manages. Changing an endpoint clears its secret.
      requestBody: *request
      responses: *credential
    delete:
      operationId: deleteCredential
      summary: Drop a storage credential that the caller manages.
      parameters: &force [{name: force, in: query, description: Even if external locations use it., schema: {type: boolean}}]
      responses: &done
        "200": {description: Done., content: {application/json: {schema: {type: object}}}}

  /api/2.1/unity-catalog/storage-credentials:
    post: {operationId: createStorageCredential, summary: &same The same as under credentials., requestBody: *request, responses: *credential}
    get:
      operationId: listStorageCredentials
      summary: *same
      parameters: *paging
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/StorageCredentialList"}}}}
  /api/2.1/unity-catalog/storage-credentials/{name}:
    parameters: *name
    get: {operationId: getStorageCredential, summary: *same, responses: *credential}
    patch: {operationId: updateStorageCredential, summary: *same, requestBody: *request, responses: *credential}
    delete: {operationId: deleteStorageCredential, summary: *same, parameters: *force, responses: *done}

  /api/2.1/unity-catalog/validate-storage-credentials:
    post:
      operationId: validateLocation
      summary: Try each operation in an external location that the caller manages, and name the permissions that are missing.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ValidateLocation"}}}}
      responses:
        "200": {description: What was found., content: {application/json: {schema: {$ref: "#/components/schemas/LocationValidation"}}}}

  /api/2.1/unity-catalog/temporary-table-credentials:
    post:
      operationId: vendTable
      summary: Issue a credential for a table's files. Needs SELECT, MODIFY to write, and EXTERNAL USE SCHEMA. A managed table's only reads.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VendTable"}}}}
      responses: &vended
        "200": {description: The credential., content: {application/json: {schema: {$ref: "#/components/schemas/TemporaryCredentials"}}}}

  /api/2.1/unity-catalog/temporary-volume-credentials:
    post:
      operationId: vendVolume
      summary: Issue a credential for a volume's files. Needs READ VOLUME, WRITE VOLUME to write, and EXTERNAL USE SCHEMA.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VendVolume"}}}}
      responses: *vended

  /api/2.1/unity-catalog/temporary-path-credentials:
    post:
      operationId: vendPath
      summary: Issue a credential for a path. Needs what its table or volume needs, or else READ FILES, WRITE FILES to write, and EXTERNAL USE LOCATION.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VendPath"}}}}
      responses: *vended

  /api/2.1/unity-catalog/temporary-model-version-credentials:
    post:
      operationId: vendModelVersion
      summary: Issue a credential for a model version's files. Needs EXECUTE and EXTERNAL USE SCHEMA. Managers may write until it is finalized.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VendModelVersion"}}}}
      responses: *vended

components:
  schemas:
    AwsIamRole:
      description: A role to assume, with aws_access_key or else as the server itself. Without an ARN, the server's identity is used as it is.
      x-go-type-skip-optional-pointer: false
      properties: {role_arn: *string, external_id: {type: string, description: The credential's id unless given.}}
    AwsAccessKey:
      x-go-type-skip-optional-pointer: false
      properties: {access_key_id: *string, secret_access_key: &secret {type: string, description: Never returned.}}
    AzureServicePrincipal:
      x-go-type-skip-optional-pointer: false
      properties: {directory_id: *string, application_id: *string, client_secret: *secret}
    AzureManagedIdentity:
      description: The server's own identity. managed_identity_id picks a user-assigned one, by client id or resource id.
      x-go-type-skip-optional-pointer: false
      properties: {managed_identity_id: *string}
    AzureAccountKey:
      x-go-type-skip-optional-pointer: false
      properties: {account_key: *secret}
    GcpServiceAccountKey:
      x-go-type-skip-optional-pointer: false
      properties: {email: *string, private_key: *secret}
    GcpServerAccount:
      description: The server's own service account.
      x-go-type-skip-optional-pointer: false
      properties: {email: *string}
    CredentialRequest:
      description: In an update, fields that are left out stay as they are.
      properties:
        <<: &identities
          aws_iam_role: {$ref: "#/components/schemas/AwsIamRole"}
          aws_access_key: {$ref: "#/components/schemas/AwsAccessKey"}
          azure_service_principal: {$ref: "#/components/schemas/AzureServicePrincipal"}
          azure_managed_identity: {$ref: "#/components/schemas/AzureManagedIdentity"}
          azure_account_key: {$ref: "#/components/schemas/AzureAccountKey"}
          gcp_service_account_key: {$ref: "#/components/schemas/GcpServiceAccountKey"}
          databricks_gcp_service_account: {$ref: "#/components/schemas/GcpServerAccount"}
        name: *string
        new_name: *string
        owner: *string
        purpose: {type: string, description: Only STORAGE.}
        comment: &settable {type: string, x-go-type-skip-optional-pointer: false}
        endpoint: *settable
        token_endpoint: *settable
        region: *settable
        kms_key: *settable
        read_only: {type: boolean, x-go-type-skip-optional-pointer: false}
        allow_unchecked_copies:
          {type: boolean, x-go-type-skip-optional-pointer: false, description: Vend for writing even if the store lets a writer copy any file.}
    CredentialInfo:
      required: [id, name, full_name, metastore_id, purpose, owner, read_only, created_at, created_by, updated_at, updated_by]
      properties:
        <<: *identities
        id: *string
        name: *string
        full_name: *string
        metastore_id: *string
        purpose: *string
        comment: *string
        owner: *string
        endpoint: *string
        token_endpoint: *string
        region: *string
        kms_key: *string
        read_only: {type: boolean}
        allow_unchecked_copies: {type: boolean}
        created_at: &millis {type: integer, format: int64, description: Milliseconds since 1970.}
        created_by: *string
        updated_at: *millis
        updated_by: *string
    CredentialList:
      required: [credentials]
      properties: {credentials: &credentials {type: array, items: {$ref: "#/components/schemas/CredentialInfo"}}, next_page_token: *string}
    StorageCredentialList:
      required: [storage_credentials]
      properties: {storage_credentials: *credentials, next_page_token: *string}

    ValidateLocation:
      required: [external_location_name]
      properties: {external_location_name: *string}
    LocationValidation:
      required: [results]
      properties: {results: {type: array, items: {$ref: "#/components/schemas/LocationFinding"}}}
    LocationFinding:
      required: [operation, result]
      properties: {operation: *string, result: {type: string, description: "PASS, FAIL or SKIP."}, message: *string}

    VendTable:
      required: [table_id, operation]
      properties: {table_id: *string, operation: {type: string, description: READ or READ_WRITE.}}
    VendVolume:
      required: [volume_id, operation]
      properties: {volume_id: *string, operation: {type: string, description: READ_VOLUME or WRITE_VOLUME.}}
    VendPath:
      required: [url, operation]
      properties: {url: *string, operation: {type: string, description: "PATH_READ, PATH_READ_WRITE or PATH_CREATE_TABLE."}}
    VendModelVersion:
      required: [catalog_name, schema_name, model_name, version, operation]
      properties:
        catalog_name: *string
        schema_name: *string
        model_name: *string
        version: {type: integer, format: int64}
        operation: {type: string, description: READ_MODEL_VERSION or READ_WRITE_MODEL_VERSION.}
    TemporaryCredentials:
      description: A local folder has none of the three kinds of key.
      required: [url, expiration_time]
      properties:
        url: *string
        expiration_time: *millis
        aws_temp_credentials: {$ref: "#/components/schemas/AwsTempCredentials"}
        azure_user_delegation_sas: {$ref: "#/components/schemas/AzureUserDelegationSas"}
        gcp_oauth_token: {$ref: "#/components/schemas/GcpOauthToken"}
    AwsTempCredentials:
      x-go-type-skip-optional-pointer: false
      required: [access_key_id, secret_access_key, session_token]
      properties: {access_key_id: *string, secret_access_key: *string, session_token: *string}
    AzureUserDelegationSas:
      x-go-type-skip-optional-pointer: false
      required: [sas_token]
      properties: {sas_token: *string}
    GcpOauthToken:
      x-go-type-skip-optional-pointer: false
      required: [oauth_token]
      properties: {oauth_token: *string}
