openapi: 3.0.3
info: {title: Unity Catalog, version: "2.1"}
paths:
  /api/2.1/unity-catalog/metastore_summary:
    get:
      operationId: getMetastoreSummary
      summary: Identify the metastore.
      responses:
        "200": {description: The metastore., content: {application/json: {schema: {$ref: "#/components/schemas/MetastoreSummary"}}}}
  /api/2.1/unity-catalog/current-metastore-assignment:
    get:
      operationId: getCurrentMetastore
      summary: Identify the metastore, as Databricks' clients ask.
      responses:
        "200": {description: The metastore., content: {application/json: {schema: {$ref: "#/components/schemas/MetastoreAssignment"}}}}

  /api/2.1/unity-catalog/catalogs:
    post:
      operationId: createCatalog
      summary: Create a catalog. Needs CREATE CATALOG.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateCatalog"}}}}
      responses: &catalog
        "200": {description: The catalog., content: {application/json: {schema: {$ref: "#/components/schemas/CatalogInfo"}}}}
    get:
      operationId: listCatalogs
      summary: List the catalogs that the caller sees.
      parameters:
        - &maxResults {$ref: "#/components/parameters/MaxResults"}
        - &pageToken {$ref: "#/components/parameters/PageToken"}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/CatalogList"}}}}
  /api/2.1/unity-catalog/catalogs/{full_name}:
    parameters: [&fullName {$ref: "#/components/parameters/FullName"}]
    get: {operationId: getCatalog, summary: Describe a catalog., responses: *catalog}
    patch:
      operationId: updateCatalog
      summary: Change a catalog that the caller manages.
      requestBody: &update {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Update"}}}}
      responses: *catalog
    delete:
      operationId: deleteCatalog
      summary: Drop a catalog that the caller manages.
      parameters: [&force {$ref: "#/components/parameters/Force"}]
      responses: &done
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Empty"}}}}

  /api/2.1/unity-catalog/schemas:
    post:
      operationId: createSchema
      summary: Create a schema. Needs CREATE SCHEMA.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateSchema"}}}}
      responses: &schema
        "200": {description: The schema., content: {application/json: {schema: {$ref: "#/components/schemas/SchemaInfo"}}}}
    get:
      operationId: listSchemas
      summary: List the schemas that the caller sees in a catalog.
      parameters: [&catalogName {$ref: "#/components/parameters/CatalogName"}, *maxResults, *pageToken]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SchemaList"}}}}
  /api/2.1/unity-catalog/schemas/{full_name}:
    parameters: [*fullName]
    get: {operationId: getSchema, summary: Describe a schema., responses: *schema}
    patch: {operationId: updateSchema, summary: Change a schema that the caller manages., requestBody: *update, responses: *schema}
    delete: {operationId: deleteSchema, summary: Drop a schema that the caller manages., parameters: [*force], responses: *done}

  /api/2.1/unity-catalog/tables:
    post:
      operationId: createTable
      summary: Create an empty managed Delta table, or register an external one. Needs CREATE TABLE.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateTable"}}}}
      responses: &table
        "200": {description: The table., content: {application/json: {schema: {$ref: "#/components/schemas/TableInfo"}}}}
    get:
      operationId: listTables
      summary: List the tables that the caller sees in a schema.
      parameters: [*catalogName, &schemaName {$ref: "#/components/parameters/SchemaName"}, *maxResults, *pageToken]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/TableList"}}}}
  /api/2.1/unity-catalog/tables/{full_name}:
    parameters: [*fullName]
    get: {operationId: getTable, summary: Describe a table., responses: *table}
    patch: {operationId: updateTable, summary: Change a table., requestBody: *update, responses: *table}
    delete: {operationId: deleteTable, summary: Drop a table that the caller manages., responses: *done}

  /api/2.1/unity-catalog/tables/{full_name}/exists:
    parameters: [*fullName]
    get:
      operationId: tableExists
      summary: Tell whether there is a table of this name that the caller sees.
      responses: {"200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/TableExists"}}}}}
  /api/2.1/unity-catalog/table-summaries:
    get:
      operationId: listTableSummaries
      summary: List the names of the tables that the caller sees in a catalog.
      parameters:
        - *catalogName
        - {name: schema_name_pattern, in: query, description: A LIKE pattern., schema: {type: string}}
        - {name: table_name_pattern, in: query, description: A LIKE pattern., schema: {type: string}}
        - *maxResults
        - *pageToken
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/TableSummaryList"}}}}}

  /api/2.1/unity-catalog/volumes:
    post:
      operationId: createVolume
      summary: Create a volume. Needs CREATE VOLUME.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateVolume"}}}}
      responses: &volume {"200": {description: The object., content: {application/json: {schema: {$ref: "#/components/schemas/VolumeInfo"}}}}}
    get:
      operationId: listVolumes
      summary: List those that the caller sees.
      parameters: [*catalogName, *schemaName, *maxResults, *pageToken]
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/VolumeList"}}}}}
  /api/2.1/unity-catalog/volumes/{full_name}:
    parameters: [*fullName]
    get: {operationId: getVolume, summary: Describe a volume., responses: *volume}
    patch: {operationId: updateVolume, summary: Change a volume that the caller manages., requestBody: *update, responses: *volume}
    delete: {operationId: deleteVolume, summary: Drop a volume that the caller manages., responses: *done}

  /api/2.1/unity-catalog/functions:
    post:
      operationId: createFunction
      summary: Create a function. Needs CREATE FUNCTION.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateFunction"}}}}
      responses: &function {"200": {description: The object., content: {application/json: {schema: {$ref: "#/components/schemas/FunctionInfo"}}}}}
    get:
      operationId: listFunctions
      summary: List those that the caller sees.
      parameters: [*catalogName, *schemaName, *maxResults, *pageToken]
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/FunctionList"}}}}}
  /api/2.1/unity-catalog/functions/{full_name}:
    parameters: [*fullName]
    get: {operationId: getFunction, summary: Describe a function., responses: *function}
    patch: {operationId: updateFunction, summary: Change a function that the caller manages., requestBody: *update, responses: *function}
    delete: {operationId: deleteFunction, summary: Drop a function that the caller manages., responses: *done}

  /api/2.1/unity-catalog/external-locations:
    post:
      operationId: createExternalLocation
      summary: Create an external location. Needs CREATE EXTERNAL LOCATION.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateExternalLocation"}}}}
      responses: &location {"200": {description: The object., content: {application/json: {schema: {$ref: "#/components/schemas/ExternalLocationInfo"}}}}}
    get:
      operationId: listExternalLocations
      summary: List those that the caller sees.
      parameters: [*maxResults, *pageToken]
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ExternalLocationList"}}}}}
  /api/2.1/unity-catalog/external-locations/{full_name}:
    parameters: [*fullName]
    get: {operationId: getExternalLocation, summary: Describe an external location., responses: *location}
    patch: {operationId: updateExternalLocation, summary: Change an external location that the caller manages., requestBody: *update, responses: *location}
    delete: {operationId: deleteExternalLocation, summary: Drop an external location that the caller manages., parameters: [*force], responses: *done}

  /api/2.1/unity-catalog/models:
    post:
      operationId: createModel
      summary: Create a registered model. Needs CREATE MODEL.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateModel"}}}}
      responses: &model {"200": {description: The object., content: {application/json: {schema: {$ref: "#/components/schemas/ModelInfo"}}}}}
    get:
      operationId: listModels
      summary: List those that the caller sees.
      parameters: [{name: catalog_name, in: query, schema: {type: string}}, {name: schema_name, in: query, schema: {type: string}}, *maxResults, *pageToken]
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ModelList"}}}}}
  /api/2.1/unity-catalog/models/{full_name}:
    parameters: [*fullName]
    get: {operationId: getModel, summary: Describe a registered model., responses: *model}
    patch: {operationId: updateModel, summary: Change a registered model that the caller manages., requestBody: *update, responses: *model}
    delete: {operationId: deleteModel, summary: Drop a registered model that the caller manages., parameters: [*force], responses: *done}

  /api/2.1/unity-catalog/models/versions:
    post:
      operationId: createModelVersion
      summary: Add a version to a model that the caller manages.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CreateModelVersion"}}}}
      responses: &modelVersion {"200": {description: The version., content: {application/json: {schema: {$ref: "#/components/schemas/ModelVersionInfo"}}}}}
  /api/2.1/unity-catalog/models/{full_name}/versions:
    parameters: [*fullName]
    get:
      operationId: listModelVersions
      summary: List a model's versions.
      parameters: [*maxResults, *pageToken]
      responses: {"200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ModelVersionList"}}}}}
  /api/2.1/unity-catalog/models/{full_name}/versions/{version}:
    parameters: [*fullName, &version {name: version, in: path, required: true, schema: {type: integer, format: int64}}]
    get: {operationId: getModelVersion, summary: Describe a version., responses: *modelVersion}
    patch: {operationId: updateModelVersion, summary: Change a version's comment., requestBody: *update, responses: *modelVersion}
    delete: {operationId: deleteModelVersion, summary: Delete a version and its files., responses: *done}
  /api/2.1/unity-catalog/models/{full_name}/versions/{version}/finalize:
    parameters: [*fullName, *version]
    patch: {operationId: finalizeModelVersion, summary: Mark a version's files as complete., responses: *modelVersion}
  /api/2.1/unity-catalog/models/{full_name}/aliases/{alias}:
    parameters: [*fullName, {name: alias, in: path, required: true, schema: {type: string}}]
    get: {operationId: getModelAlias, summary: Describe the version that an alias points at., responses: *modelVersion}
    put:
      operationId: setModelAlias
      summary: Point an alias at a version.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ModelAlias"}}}}
      responses: {"200": {description: The alias., content: {application/json: {schema: {$ref: "#/components/schemas/ModelAlias"}}}}}
    delete: {operationId: deleteModelAlias, summary: Remove an alias., responses: *done}

  /api/2.1/unity-catalog/entity-tag-assignments:
    post:
      operationId: createTag
      summary: Tag an object or column. Needs APPLY TAG.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TagAssignment"}}}}
      responses: &tag {"200": {description: The tag., content: {application/json: {schema: {$ref: "#/components/schemas/TagAssignment"}}}}}
  /api/2.1/unity-catalog/entity-tag-assignments/{entity_type}/{full_name}/tags:
    parameters:
      - &entityType {name: entity_type, in: path, required: true, description: "catalogs, schemas, tables, columns, volumes or models.", schema: {type: string}}
      - *fullName
    get:
      operationId: listTags
      summary: List the tags directly on an object or column.
      responses: {"200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/TagList"}}}}}
  /api/2.1/unity-catalog/entity-tag-assignments/{entity_type}/{full_name}/tags/{tag_key}:
    parameters: [*entityType, *fullName, {name: tag_key, in: path, required: true, schema: {type: string}}]
    get: {operationId: getTag, summary: Get one tag., responses: *tag}
    patch:
      operationId: updateTag
      summary: Change a tag's value. Needs APPLY TAG.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TagAssignment"}}}}
      responses: *tag
    delete: {operationId: deleteTag, summary: Remove a tag. Needs APPLY TAG., responses: *done}

  /api/2.1/unity-catalog/policies:
    post:
      operationId: createPolicy
      summary: Create a tag policy. For managers of what it is on, with EXECUTE on its function.
      requestBody: &policyBody {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PolicyInfo"}}}}
      responses: &policy {"200": {description: The policy., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyInfo"}}}}}
  /api/2.1/unity-catalog/policies/{securable_type}/{full_name}:
    get:
      operationId: listPolicies
      summary: List the policies on a catalog, schema or table. For its managers.
      parameters:
        - &holderType {name: securable_type, in: path, required: true, description: "catalog, schema or table, in any case.", schema: {type: string}}
        - *fullName
        - {name: include_inherited, in: query, schema: {type: boolean}}
      responses: {"200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyList"}}}}}
  /api/2.1/unity-catalog/policies/{securable_type}/{full_name}/{name}:
    parameters: [*holderType, *fullName, {name: name, in: path, required: true, schema: {type: string}}]
    get: {operationId: getPolicy, summary: Get a policy. For managers of what it is on., responses: *policy}
    patch:
      operationId: updatePolicy
      summary: Change a policy.
      parameters: [{name: update_mask, in: query, description: "The fields to change, or * for all. By default, those given.", schema: {type: string}}]
      requestBody: *policyBody
      responses: *policy
    delete: {operationId: deletePolicy, summary: Drop a policy., responses: *done}

  /api/2.1/unity-catalog/permissions/{securable_type}/{full_name}:
    parameters: &securable
      - {name: securable_type, in: path, required: true, description: "Such as catalog, schema or table, in any case.", schema: {type: string}}
      - *fullName
      - {name: User-Agent, in: header, description: Databricks' SDKs get privileges with underscores., schema: {type: string}}
      - {name: X-Tarn-Privilege-Spelling, in: header, description: "Overrides that choice: spaces or underscores.", schema: {type: string}}
    get:
      operationId: getPermissions
      summary: List the grants on an object itself. Only managers may ask about others.
      parameters: [{name: principal, in: query, schema: {type: string}}]
      responses: &permissions
        "200": {description: The grants., content: {application/json: {schema: {$ref: "#/components/schemas/PermissionsList"}}}}
    patch:
      operationId: updatePermissions
      summary: Grant and revoke, all or nothing, on an object that the caller manages.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/UpdatePermissions"}}}}
      responses: *permissions
  /api/2.1/unity-catalog/effective-permissions/{securable_type}/{full_name}:
    parameters: *securable
    get:
      operationId: getEffectivePermissions
      summary: List the grants that reach an object, inherited ones too. Only managers may ask about others.
      parameters: [{name: principal, in: query, schema: {type: string}}]
      responses: {"200": {description: The grants., content: {application/json: {schema: {$ref: "#/components/schemas/EffectivePermissions"}}}}}

components:
  parameters:
    FullName: {name: full_name, in: path, required: true, description: The dotted name., schema: {type: string}}
    CatalogName: {name: catalog_name, in: query, required: true, schema: {type: string}}
    SchemaName: {name: schema_name, in: query, required: true, schema: {type: string}}
    MaxResults: {name: max_results, in: query, description: "Absent or 0 lists everything.", schema: {type: integer}}
    PageToken: {name: page_token, in: query, schema: {type: string}}
    Force: {name: force, in: query, description: Also drop what it holds., schema: {type: boolean}}
  schemas:
    Empty: {type: object, x-go-type: "struct{}"}
    Properties: {type: object, additionalProperties: &string {type: string}}
    MetastoreSummary:
      required: [metastore_id, name, owner]
      properties: {metastore_id: *string, name: *string, owner: *string}
    MetastoreAssignment:
      required: [metastore_id, default_catalog_name]
      properties: {metastore_id: *string, default_catalog_name: *string}
    Update:
      description: Fields that are left out stay as they are.
      properties:
        new_name: *string
        owner: *string
        read_only: {type: boolean, description: Refused if true.}
        isolation_mode: {type: string, description: Refused unless open.}
        storage_root: {type: string, description: Refused.}
        url: {type: string, description: External locations only.}
        credential_name: {type: string, description: External locations only.}
        comment: {type: string, x-go-type-skip-optional-pointer: false}
        properties: &properties {$ref: "#/components/schemas/Properties"}
    CreateCatalog:
      required: [name]
      properties:
        name: *string
        comment: *string
        properties: *properties
        storage_root: *string
        connection_name: {type: string, description: Makes a foreign catalog. Needs CREATE FOREIGN CATALOG on the connection.}
        options: *properties
        share_name: &refused {type: string, description: Refused.}
    CatalogInfo:
      required: [id, name, full_name, metastore_id, catalog_type, properties, owner, created_at, created_by, updated_at, updated_by]
      properties:
        <<: &common
          name: *string
          full_name: *string
          metastore_id: *string
          comment: *string
          owner: *string
          created_at: &millis {type: integer, format: int64, description: Milliseconds since 1970.}
          created_by: *string
          updated_at: *millis
          updated_by: *string
        id: *string
        catalog_type: *string
        connection_name: *string
        options: *properties
        storage_root: *string
        storage_location: *string
        properties: *properties
    CatalogList:
      required: [catalogs]
      properties: {catalogs: {type: array, items: {$ref: "#/components/schemas/CatalogInfo"}}, next_page_token: *string}
    CreateSchema:
      required: [name, catalog_name]
      properties: {name: *string, catalog_name: *string, comment: *string, properties: *properties, storage_root: *string}
    SchemaInfo:
      required: [schema_id, name, catalog_name, full_name, metastore_id, catalog_type, properties, owner, created_at, created_by, updated_at, updated_by]
      properties: {<<: *common, schema_id: *string, catalog_name: *string, catalog_type: *string, storage_root: *string, storage_location: *string, properties: *properties}
    SchemaList:
      required: [schemas]
      properties: {schemas: {type: array, items: {$ref: "#/components/schemas/SchemaInfo"}}, next_page_token: *string}
    ColumnInfo:
      description: In a request, one of type_text, type_json and type_name is enough.
      required: [name, type_text, type_json, type_name, type_precision, type_scale, position]
      properties:
        mask: {allOf: [$ref: "#/components/schemas/ColumnMask"], x-go-type-skip-optional-pointer: false}
        name: *string
        type_text: *string
        type_json: *string
        type_name: *string
        type_precision: &integer {type: integer}
        type_scale: *integer
        position: *integer
        comment: *string
        nullable: {type: boolean, default: true, x-go-type-skip-optional-pointer: false}
        partition_index: {type: integer, x-go-type-skip-optional-pointer: false}
    CreateTable:
      required: [name, catalog_name, schema_name, table_type, columns]
      properties:
        name: *string
        catalog_name: *string
        schema_name: *string
        table_type: *string
        data_source_format: *string
        columns: &columns {type: array, items: {$ref: "#/components/schemas/ColumnInfo"}}
        storage_location: *string
        comment: *string
        properties: *properties
        view_definition: *string
        view_dependencies: {$ref: "#/components/schemas/Dependencies"}
    TableRowFilter:
      required: [function_name, input_column_names]
      properties: {function_name: &boundName {type: string, description: Empty if the function is dropped or hidden.}, input_column_names: {type: array, items: *string}}
    ColumnMask:
      properties: {function_name: *boundName, using_column_names: {type: array, items: *string}}
    TableInfo:
      required: [table_id, name, catalog_name, schema_name, full_name, metastore_id, table_type, columns, properties, owner, created_at, created_by, updated_at, updated_by]
      properties:
        <<: *common
        table_id: *string
        catalog_name: *string
        schema_name: *string
        table_type: *string
        data_source_format: *string
        columns: {<<: *columns, x-go-type: json.RawMessage}
        storage_location: *string
        properties: *properties
        view_definition: *string
        view_dependencies: {allOf: [$ref: "#/components/schemas/Dependencies"], x-go-type-skip-optional-pointer: false}
        row_filter: {allOf: [$ref: "#/components/schemas/TableRowFilter"], x-go-type-skip-optional-pointer: false}
    TableList:
      required: [tables]
      properties: {tables: {type: array, items: {$ref: "#/components/schemas/TableInfo"}}, next_page_token: *string}
    PolicyArgument:
      properties: {alias: *string, constant: {type: string, description: A SQL literal.}}
    PolicyFunction:
      required: [function_name]
      properties: {function_name: *boundName, on_column: *string, using: {type: array, items: {$ref: "#/components/schemas/PolicyArgument"}}}
    MatchColumn:
      properties: {alias: *string, condition: *string}
    PolicyInfo:
      properties:
        id: *string
        name: *string
        comment: *string
        on_securable_type: *string
        on_securable_fullname: *string
        for_securable_type: {type: string, description: TABLE.}
        policy_type: {type: string, description: POLICY_TYPE_ROW_FILTER or POLICY_TYPE_COLUMN_MASK.}
        row_filter: &policyFunction {allOf: [$ref: "#/components/schemas/PolicyFunction"], x-go-type-skip-optional-pointer: false}
        column_mask: *policyFunction
        to_principals: {type: array, items: *string}
        except_principals: {type: array, items: *string}
        when_condition: *string
        match_columns: {type: array, items: {$ref: "#/components/schemas/MatchColumn"}}
        created_at: &policyTime {type: integer, format: int64}
        created_by: *string
        updated_at: *policyTime
        updated_by: *string
    PolicyList:
      required: [policies]
      properties: {policies: {type: array, items: {$ref: "#/components/schemas/PolicyInfo"}}}
    PermissionsChange:
      required: [principal]
      properties:
        principal: *string
        add: &strings {type: array, items: *string}
        remove: *strings
        expires_at: {type: string, format: date-time, x-omitzero: true, description: Tarn's own. When the added grants end.}
    UpdatePermissions:
      required: [changes]
      properties: {changes: {type: array, items: {$ref: "#/components/schemas/PermissionsChange"}}}
    PrivilegeAssignment:
      required: [principal, privileges]
      properties: {principal: *string, privileges: *strings}
    PermissionsList:
      required: [privilege_assignments]
      properties: {privilege_assignments: {type: array, items: {$ref: "#/components/schemas/PrivilegeAssignment"}}}
    EffectivePrivilege:
      required: [privilege]
      properties: {privilege: *string, inherited_from_type: *string, inherited_from_name: *string}
    EffectiveAssignment:
      required: [principal, privileges]
      properties: {principal: *string, privileges: {type: array, items: {$ref: "#/components/schemas/EffectivePrivilege"}}}
    EffectivePermissions:
      required: [privilege_assignments]
      properties: {privilege_assignments: {type: array, items: {$ref: "#/components/schemas/EffectiveAssignment"}}}
    TableExists: {required: [table_exists], properties: {table_exists: &boolean {type: boolean}}}
    TableSummary: {required: [full_name, table_type], properties: {full_name: *string, table_type: *string}}
    TableSummaryList:
      required: [tables]
      properties: {tables: {type: array, items: {$ref: "#/components/schemas/TableSummary"}}, next_page_token: *string}
    CreateVolume:
      required: [name, catalog_name, schema_name, volume_type]
      properties:
        <<: &inSchema {name: *string, catalog_name: *string, schema_name: *string, comment: *string}
        volume_type: {type: string, description: MANAGED or EXTERNAL.}
        storage_location: *string
    VolumeInfo:
      required: [volume_id, catalog_name, schema_name, volume_type, storage_location, name, full_name, metastore_id, owner, created_at, created_by, updated_at, updated_by]
      properties: {<<: [*common, *inSchema], volume_id: *string, volume_type: *string, storage_location: *string}
    VolumeList:
      required: [volumes]
      properties: {volumes: {type: array, items: {$ref: "#/components/schemas/VolumeInfo"}}, next_page_token: *string}
    FunctionParameter:
      required: [name, type_text, type_json, type_name, type_precision, type_scale, position]
      properties:
        name: *string
        type_text: *string
        type_json: *string
        type_name: *string
        type_precision: *integer
        type_scale: *integer
        position: *integer
        parameter_default: *string
        comment: *string
    FunctionParameters:
      required: [parameters]
      properties: {parameters: {type: array, items: {$ref: "#/components/schemas/FunctionParameter"}}}
    Dependency:
      properties:
        table: {x-omitzero: true, allOf: [{$ref: "#/components/schemas/TableDependency"}]}
        function: {x-omitzero: true, allOf: [{$ref: "#/components/schemas/FunctionDependency"}]}
    TableDependency: {required: [table_full_name], properties: {table_full_name: *string}}
    FunctionDependency: {required: [function_full_name], properties: {function_full_name: *string}}
    Dependencies:
      required: [dependencies]
      properties: {dependencies: {type: array, items: {$ref: "#/components/schemas/Dependency"}}}
    FunctionInfo:
      description: A request leaves out the id, the full name, the owner and the times.
      required: [name, catalog_name, schema_name, input_params, data_type, full_data_type, routine_body, routine_definition, is_deterministic, is_null_call]
      properties:
        <<: [*common, *inSchema]
        function_id: *string
        input_params: {$ref: "#/components/schemas/FunctionParameters"}
        return_params: {$ref: "#/components/schemas/FunctionParameters"}
        data_type: *string
        full_data_type: *string
        routine_body: {type: string, description: SQL or EXTERNAL.}
        external_language: *string
        routine_definition: *string
        routine_dependencies: {$ref: "#/components/schemas/Dependencies"}
        parameter_style: *string
        is_deterministic: *boolean
        is_null_call: *boolean
        sql_data_access: *string
        security_type: *string
        specific_name: *string
        properties: *string
    CreateFunction: {required: [function_info], properties: {function_info: {$ref: "#/components/schemas/FunctionInfo"}}}
    FunctionList:
      required: [functions]
      properties: {functions: {type: array, items: {$ref: "#/components/schemas/FunctionInfo"}}, next_page_token: *string}
    CreateExternalLocation:
      required: [name, url]
      properties: {name: *string, url: *string, credential_name: *string, comment: *string, read_only: *boolean}
    ExternalLocationInfo:
      required: [id, url, name, full_name, metastore_id, owner, created_at, created_by, updated_at, updated_by]
      properties: {<<: *common, id: *string, url: *string, credential_name: *string, credential_id: *string}
    ExternalLocationList:
      required: [external_locations]
      properties: {external_locations: {type: array, items: {$ref: "#/components/schemas/ExternalLocationInfo"}}, next_page_token: *string}
    CreateModel:
      required: [name, catalog_name, schema_name]
      properties: {<<: *inSchema, storage_location: *string}
    ModelInfo:
      required: [id, catalog_name, schema_name, storage_location, aliases, name, full_name, metastore_id, owner, created_at, created_by, updated_at, updated_by]
      properties: {<<: [*common, *inSchema], id: *string, storage_location: *string, aliases: &aliases {type: array, items: {$ref: "#/components/schemas/ModelAlias"}}}
    ModelList:
      required: [registered_models]
      properties: {registered_models: {type: array, items: {$ref: "#/components/schemas/ModelInfo"}}, next_page_token: *string}
    ModelAlias: {required: [version_num], properties: {alias_name: *string, version_num: &long {type: integer, format: int64}}}
    CreateModelVersion:
      required: [model_name, catalog_name, schema_name, source]
      properties: &newVersion {model_name: *string, catalog_name: *string, schema_name: *string, source: *string, run_id: *string, comment: *string}
    ModelVersionInfo:
      required: [id, model_name, catalog_name, schema_name, version, source, status, storage_location, aliases, created_at, created_by, updated_at, updated_by]
      properties:
        <<: *newVersion
        id: *string
        version: *long
        status: {type: string, description: PENDING_REGISTRATION or READY.}
        storage_location: *string
        aliases: *aliases
        created_at: *millis
        created_by: *string
        updated_at: *millis
        updated_by: *string
    ModelVersionList:
      required: [model_versions]
      properties: {model_versions: {type: array, items: {$ref: "#/components/schemas/ModelVersionInfo"}}, next_page_token: *string}
    TagAssignment:
      required: [entity_type, entity_name, tag_key, tag_value]
      properties: {entity_type: *string, entity_name: *string, tag_key: *string, tag_value: *string}
    TagList:
      required: [tag_assignments]
      properties: {tag_assignments: {type: array, items: {$ref: "#/components/schemas/TagAssignment"}}}
