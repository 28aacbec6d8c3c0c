openapi: 3.0.3
info: {title: Workspace files and permissions, version: "2.0"}
paths:
  /api/2.0/workspace/import:
    post:
      operationId: importWorkspaceFile
      summary: Write a file under /Workspace, with the folders above it.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/WorkspaceImport"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/WorkspaceImport"}}
      responses: &done
        "200": {description: Done., content: {application/json: {schema: {type: object}}}}
  /api/2.0/workspace/export:
    get:
      operationId: exportWorkspaceFile
      summary: Read a file.
      parameters:
        - &path {name: path, in: query, required: true, schema: &string {type: string}}
        - {name: format, in: query, description: "SOURCE, AUTO or RAW.", schema: *string}
        - {name: direct_download, in: query, description: Answer with the bytes and not with JSON., schema: &bool {type: boolean}}
      responses:
        "200":
          description: The file.
          content:
            application/json:
              schema:
                required: [content]
                properties: {content: &bytes {type: string, format: byte}, foreign: {type: boolean, description: Neither the caller nor an admin wrote it.}}
            application/octet-stream: {schema: {type: string, format: binary}}
  /api/2.0/workspace/get-status:
    get:
      operationId: statWorkspaceFile
      summary: Describe a file or folder.
      parameters: [*path]
      responses:
        "200": {description: It., content: {application/json: {schema: {$ref: "#/components/schemas/WorkspaceObject"}}}}
  /api/2.0/workspace/list:
    get:
      operationId: listWorkspace
      summary: List a folder.
      parameters: [*path]
      responses:
        "200": {description: All that is directly in it., content: {application/json: {schema: {$ref: "#/components/schemas/WorkspaceListing"}}}}
  /api/2.0/workspace/mkdirs:
    post:
      operationId: makeWorkspaceFolder
      summary: Make a folder, with those above it.
      requestBody: &ref {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WorkspaceRef"}}}}
      responses: *done
  /api/2.0/workspace/delete:
    post: {operationId: deleteWorkspaceFile, summary: Delete a file or a folder., requestBody: *ref, responses: *done}
  /api/2.0/permissions/{type}/{id}:
    parameters: &object
      - {name: type, in: path, required: true, description: jobs or pipelines., schema: *string}
      - {name: id, in: path, required: true, schema: *string}
    get:
      operationId: getWorkflowPermissions
      summary: List the owner of a job or pipeline, and the grants on it. Needs MANAGE.
      responses: &permissions
        "200": {description: The permissions., content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowPermissions"}}}}
    put:
      operationId: setWorkflowPermissions
      summary: Replace all grants, and the owner if the list names one. Needs MANAGE.
      requestBody: &change {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowAccessChange"}}}}
      responses: *permissions
    patch: {operationId: updateWorkflowPermissions, summary: Set the levels of the named principals. Needs MANAGE., requestBody: *change, responses: *permissions}
  /api/2.0/permissions/{type}/{id}/permissionLevels:
    parameters: *object
    get:
      operationId: getWorkflowPermissionLevels
      summary: List the levels that a job or pipeline takes. Needs VIEW.
      responses:
        "200":
          description: The levels.
          content: {application/json: {schema: {required: [permission_levels], properties: {permission_levels: {type: array, items: &map {type: object, additionalProperties: *string}}}}}}

components:
  schemas:
    WorkspaceImport:
      required: [path]
      properties:
        path: *string
        content: *bytes
        format: {type: string, description: "SOURCE, AUTO or RAW."}
        language: {type: string, description: "SQL makes the file a notebook, whatever its name."}
        overwrite: *bool
    WorkspaceRef: {required: [path], properties: {path: *string, recursive: *bool}}
    WorkspaceObject:
      required: [path, object_type]
      properties: {path: *string, object_type: *string, language: *string, size: &long {type: integer, format: int64}, modified_at: *long}
    WorkspaceListing: {required: [objects], properties: {objects: {type: array, items: {$ref: "#/components/schemas/WorkspaceObject"}}}}
    WorkflowAccess:
      required: [permission_level]
      properties:
        <<: &principal {user_name: *string, group_name: *string, service_principal_name: *string}
        permission_level: {type: string, description: "IS_OWNER, CAN_MANAGE, CAN_VIEW, and CAN_MANAGE_RUN for a job or CAN_RUN for a pipeline."}
    WorkflowAccessChange: {properties: {access_control_list: {type: array, items: {$ref: "#/components/schemas/WorkflowAccess"}}}}
    WorkflowPermission: {required: [permission_level, inherited], properties: {permission_level: *string, inherited: *bool}}
    WorkflowHolder:
      required: [all_permissions]
      properties: {<<: *principal, all_permissions: {type: array, items: {$ref: "#/components/schemas/WorkflowPermission"}}}
    WorkflowPermissions:
      required: [object_id, object_type, access_control_list]
      properties: {object_id: *string, object_type: *string, access_control_list: {type: array, items: {$ref: "#/components/schemas/WorkflowHolder"}}}
