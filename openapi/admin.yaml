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
      responses:
        "200":
          description: The text exposition format, version 0.0.4.
          content:
            text/plain:
              schema: {type: string}

components:
  schemas:
    Role:
      enum: [gateway, viewer, admin]
