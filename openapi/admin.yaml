tags:
  - name: Operations
    description: What operators and their tools use.

paths:
  /openapi.json:
    get:
      tags: [Operations]
      operationId: getOpenApi
      summary: This document
      responses:
        "200":
          description: The description of every route.
          content:
            application/json:
              schema: {type: object, required: [paths]}

  /v1/routes:
    get:
      tags: [Operations]
      operationId: listRoutes
      summary: Each route's roles and body limit
      responses:
        "200":
          description: The route table.
          content:
            application/json:
              schema:
                type: object
                required: [routes]
                properties:
                  routes:
                    type: array
                    items:
                      type: object
                      required: [method, path, public, roles, body_limit]
                      additionalProperties: false
                      properties:
                        method: {type: string}
                        path: {type: string}
                        public: {type: boolean, description: It needs no token.}
                        roles: {type: array, items: {$ref: "#/components/schemas/Role"}}
                        body_limit: {type: integer, description: "Bytes, after inflating."}

  /v1/whoami:
    get:
      tags: [Operations]
      operationId: whoAmI
      summary: What the request's token may do
      responses:
        "200":
          description: The token's holder.
          content:
            application/json:
              schema:
                type: object
                required: [name, role, sessions, version]
                additionalProperties: false
                properties:
                  name:
                    type: [string, "null"]
                    description: The token's name; null while the daemon needs no tokens.
                  role: {$ref: "#/components/schemas/Role"}
                  sessions:
                    type: [array, "null"]
                    items: {type: string}
                    description: The sessions that it is limited to; null for all.
                  version: {type: string, description: The daemon's version.}

  /metrics:
    get:
      tags: [Operations]
      operationId: getMetrics
      summary: Metrics for Prometheus
      parameters:
        - name: estimates
          in: query
          description: >-
            Up to 32 sessions, with commas between, for which to add the estimate at each node.
            Their models are loaded if need be.
          schema: {type: string, examples: [farm]}
      responses:
        "200":
          description: The text exposition format, version 0.0.4.
          content:
            text/plain:
              schema: {type: string}

  /v1/sessions/{id}/archive:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      tags: [Operations]
      operationId: getArchive
      summary: The whole session as one file
      description: >
        Its settings, graph versions, readings, model, snapshots, leases, jobs and audit trail, as
        they were at one moment, in an SQLite file with the daemon's own schema.
      responses:
        "200":
          description: The archive.
          content:
            application/vnd.sqlite3: {}
    put:
      tags: [Operations]
      operationId: putArchive
      summary: Create a session from an archive or a backup
      description: The session appears whole or not at all.
      parameters:
        - name: from
          in: query
          description: >
            The session's name in the file. By default, the file's only session, or else the one
            named in the path.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/vnd.sqlite3: {}
      responses:
        "201":
          description: Created.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tally"}
        "409":
          description: A session has that name.
          content:
            application/problem+json: {}

  /v1/sessions/{id}/tally:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      tags: [Operations]
      operationId: getTally
      summary: Enough to compare two copies of a session
      description: It answers even while the session is frozen, and loads no model.
      responses:
        "200":
          description: The tally.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tally"}

  /v1/sessions/{id}/frozen:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    put:
      tags: [Operations]
      operationId: freezeSession
      summary: Stop a session from changing while it is moved
      description: >
        Until it is thawed or the daemon restarts, whatever needs its model gets 503.
        `sonde rebalance` uses this.
      responses:
        "204": {description: Frozen.}
    delete:
      tags: [Operations]
      operationId: thawSession
      summary: Thaw a session
      responses:
        "204": {description: It takes readings again.}

components:
  schemas:
    Role:
      enum: [gateway, viewer, bridge, admin]
    Tally:
      type: object
      required: [created, readings, stored]
      additionalProperties: false
      properties:
        created: {type: string, format: date-time, description: The same in every copy.}
        readings: {type: integer}
        stored: {type: integer, description: "Readings, retracted ones too. It only grows."}
