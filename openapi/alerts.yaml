tags:
  - name: Alerts
    description: What an operator should be told.

paths:
  /v1/alerts:
    get:
      tags: [Alerts]
      operationId: listAllAlerts
      summary: The alerts of every session that the token may see
      description: &feed >-
        Each alert stands once, in its present state, in the order of the latest changes. One that
        worsens or resolves moves to the end. To be told of every alert at least once, handle a
        page, keep its `cursor`, and ask again with that and `wait`.
      parameters: &parameters
        - name: state
          in: query
          schema: {enum: [open, resolved]}
        - name: cursor
          in: query
          description: The `cursor` or `next_cursor` of an earlier reply.
          schema: {type: integer, minimum: 0}
        - name: wait
          in: query
          description: While there is nothing to list, wait up to this many seconds. Not with `order=desc`.
          schema: {type: number, minimum: 0, maximum: 300, default: 0, examples: [0]}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Order"
      responses:
        "200": &page
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [alerts, next_cursor, cursor]
                additionalProperties: false
                properties:
                  alerts: {type: array, items: {$ref: "#/components/schemas/Alert"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
                  cursor:
                    type: integer
                    description: Where to go on from, in ascending order, for what has changed since.

  /v1/sessions/{id}/alerts:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Alerts]
      operationId: listAlerts
      summary: The alerts of one session
      description: *feed
      parameters: *parameters
      responses:
        "200": *page

components:
  schemas:
    ProblemKind:
      enum: [no_readings, silent, silent_gateways, failing_gateways, overdue_nodes, dead_nodes,
             stuck_nodes, suspect_nodes, error_above_target, rejected_input, readings_set_aside, poor_calibration,
             refit_failed, missing_quantity, undeclared_delta]

    Rules:
      type: [object, "null"]
      description: >-
        Up to 16, by name. Each opens an alert when some node is past its limit with that
        probability. In a patch, null removes one. Replies leave this out while there are none.
      examples: [{frost: {below: 0, probability: 0.8, within: 21600}}]
      propertyNames: {pattern: "^[A-Za-z0-9._-]{1,64}$"}
      additionalProperties:
        type: [object, "null"]
        additionalProperties: false
        properties:
          below: {type: [number, "null"], description: Give this or `above`.}
          above: {type: [number, "null"]}
          quantity: {type: [string, "null"], description: Needed if the session has several.}
          probability: {type: number, minimum: 0.001, maximum: 0.999, default: 0.8}
          within: {type: number, minimum: 0, maximum: 172800, default: 0, description: Seconds ahead.}
          nodes: {type: [array, "null"], minItems: 1, items: {type: string}, description: All unless given.}
          resolve_after:
            type: number
            minimum: 0
            maximum: 172800
            default: 600
            description: "Seconds, by the session's clock, for which its cause must stay away."

    Alert:
      type: object
      description: Its `detail`, `count` and names are as of when it opened, or last worsened.
      required: [session, number, sequence, state, kind, rule, detail, count, opened, changed, resolved]
      additionalProperties: false
      properties:
        session: {type: string}
        number: {type: integer, description: "Counts from 1 in each session, and travels in archives."}
        sequence: {type: integer, description: "Its place in this daemon's order. It rises with each change."}
        state: {enum: [open, resolved]}
        kind:
          anyOf: [{$ref: "#/components/schemas/ProblemKind"}, {const: rule}]
        rule: {type: [string, "null"], description: The rule's name.}
        quantity: {$ref: "#/components/schemas/QuantityName"}
        detail: {type: string}
        count: {type: integer, description: Of the nodes or gateways concerned; otherwise 1.}
        nodes: {type: array, maxItems: 20, items: {type: string}, description: "For a rule, the likeliest first."}
        gateways: {type: array, maxItems: 20, items: {type: string}}
        probability: {type: number, description: "For a rule, that of the likeliest node."}
        time:
          $ref: "#/components/schemas/Time"
          description: "For a rule, when that probability is reached, by the session's clock."
        opened: {$ref: "#/components/schemas/Time"}
        changed: {$ref: "#/components/schemas/Time"}
        resolved: {$ref: "#/components/schemas/TimeOrNull"}
