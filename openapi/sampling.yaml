tags:
  - name: Sampling
    description: What to measure, and the map that results.

paths:
  /v1/sessions/{id}/next:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Sampling]
      operationId: peekNext
      summary: The next nodes, leasing nothing
      description: All that a single gateway needs. Changes nothing, and never moves the clock.
      parameters:
        - {name: gateway, in: query, description: "Keeps to its reach, and lists its open leases first.", schema: {type: string}}
        - {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1}}
        - &time {name: time, in: query, schema: {$ref: "#/components/schemas/GivenTime"}}
        - $ref: "#/components/parameters/MaxAge"
      responses:
        "200": &next
          description: The nodes to measure, if any.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Next"
                required: [assignments, done, state, time]
                unevaluatedProperties: false
    post:
      tags: [Sampling]
      operationId: leaseNext
      summary: Lease the next nodes
      description: >-
        Gateways that ask together get different nodes, each chosen knowing the others. A gateway
        that asks again gets its open leases back, so a retry is safe.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                gateway: {type: string, minLength: 1, maxLength: 128, default: default}
                count: {type: integer, minimum: 0, maximum: 1000, default: 1, description: "0 leases nothing, and only moves the data clock to `time`."}
                candidates: {type: array, items: {type: string}, description: Choose among these nodes only.}
                time: {$ref: "#/components/schemas/GivenTime"}
                wait:
                  type: number
                  minimum: 0
                  maximum: 300
                  default: 0
                  description: "With nothing to assign, wait up to this many seconds for work."
            example: {gateway: north, count: 2}
      responses:
        "200": *next

  /v1/sessions/{id}/plan:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Sampling]
      operationId: getPlan
      summary: When each sleeping node should report, or on what change
      description: Give one goal, or neither for the session's `stop.target_sd`.
      parameters:
        - {name: target_sd, in: query, schema: {type: number, exclusiveMinimum: 0}}
        - {name: readings_per_day, in: query, description: A budget for the whole network., schema: {type: number, exclusiveMinimum: 0}}
        - {name: mode, in: query, description: "`on_change` gives a `report_on_change` policy in place of a schedule.", schema: {enum: [interval, on_change], default: interval}}
        - {name: sample_interval, in: query, description: "For `on_change`. By default the one declared, or else that of the readings so far.", schema: {type: number, minimum: 0.001}}
        - {name: node, in: query, description: List only this node., schema: {type: string}}
        - {name: quantity, in: query, description: "Whose `target_sd` is given; the others keep their own.", schema: {type: string}}
        - $ref: "#/components/parameters/MaxAge"
      responses:
        "409": {$ref: "#/components/responses/Problem"}
        "200":
          description: The plan, within each node's policy.
          content:
            application/json:
              schema:
                type: object
                required: [time, expected_error, readings_per_day, nodes]
                oneOf: [{required: [busiest_per_day, limited_nodes]}, &policy {required: [delta, sample_interval, heartbeat]}]
                additionalProperties: false
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  expected_error: {type: [number, "null"], description: If no node is limited.}
                  quantity: {$ref: "#/components/schemas/QuantityName"}
                  quantities:
                    type: object
                    additionalProperties: {type: object, required: [expected_error], properties: {expected_error: {type: [number, "null"]}}}
                  readings_per_day: {type: number}
                  busiest_per_day: {type: number}
                  limited_nodes: {type: integer, description: Those that their policy slows down.}
                  delta: &delta {type: [number, object], additionalProperties: {type: number}, description: "By quantity, if the session names them."}
                  sample_interval: {type: number}
                  heartbeat: {type: number}
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [id]
                      oneOf: [{required: [interval, next_time]}, *policy]
                      additionalProperties: false
                      properties:
                        id: {type: string}
                        interval: {type: [number, "null"], description: Seconds; null if it need not repeat.}
                        delta: *delta
                        sample_interval: {type: number}
                        heartbeat: {type: number, description: Within its `max_silence`.}
                        next_time: {$ref: "#/components/schemas/TimeOrNull"}

  /v1/sessions/{id}/estimate:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Sampling]
      operationId: getEstimate
      summary: The map, now or at any time
      parameters:
        - *time
        - {name: threshold, in: query, description: Adds `above` and `below`. The default is the session's., schema: {type: number}}
        - $ref: "#/components/parameters/Quantity"
        - &layout
          name: layout
          in: query
          description: "`columns` gives an array for each member, in the order of the graph's nodes."
          schema: {enum: [rows, columns], default: rows}
        - $ref: "#/components/parameters/MaxAge"
      responses:
        "200":
          description: The estimate at every node.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Field"
                required: [time, graph_version, readings, warming_up]
                unevaluatedProperties: false
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  graph_version: {type: integer}
                  readings: {type: integer}
                  warming_up: {type: boolean, description: The intervals mean little yet.}
                  quantity: {$ref: "#/components/schemas/QuantityName"}
                  threshold: {type: number}

  /v1/sessions/{id}/trace:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Sampling]
      operationId: getTrace
      summary: α, β, the expected error and the coverage after each arrival
      description: >-
        Every arrival after `cursor` if there are at most `points`; else every `step`-th, ending with
        the latest. An import counts as one arrival.
      parameters:
        - {name: points, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 500}}
        - {name: cursor, in: query, description: Only arrivals with a larger key., schema: {type: integer, minimum: 0}}
        - {name: until, in: query, description: Only arrivals up to this key., schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/Quantity"
      responses:
        "304": &unchanged {description: The session has not changed since that ETag.}
        "200":
          description: The trace, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [step, last_key, trace]
                additionalProperties: false
                properties:
                  step: {type: integer}
                  last_key: {type: integer, description: The `cursor` from which to go on.}
                  trace:
                    type: array
                    items:
                      type: object
                      required: [key, time, received, alpha, beta, expected_error, coverage]
                      additionalProperties: false
                      properties:
                        key: {type: integer}
                        time: {$ref: "#/components/schemas/Time"}
                        received: {$ref: "#/components/schemas/Time"}
                        alpha: {type: number}
                        beta: {type: number}
                        expected_error: {type: [number, "null"]}
                        coverage: {type: [number, "null"]}

  /v1/sessions/{id}/snapshots:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Sampling]
      operationId: listSnapshots
      summary: The stored maps
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Order"
        - $ref: "#/components/parameters/OnlyQuantity"
      responses:
        "304": *unchanged
        "200":
          description: The snapshots, without their fields.
          content:
            application/json:
              schema:
                type: object
                required: [snapshots, next_cursor]
                additionalProperties: false
                properties:
                  snapshots: {type: array, items: {$ref: "#/components/schemas/Snapshot"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
    post:
      tags: [Sampling]
      operationId: takeSnapshot
      summary: Store the map as it is now
      description: One snapshot for each quantity.
      parameters:
        - $ref: "#/components/parameters/OnlyQuantity"
      responses:
        "201":
          description: Its number.
          content:
            application/json:
              schema:
                type: object
                required: [number]
                properties:
                  number: {type: integer, description: Of the first.}
                  numbers: {type: object, additionalProperties: {type: integer}, description: "By quantity, if the session names them."}

  /v1/sessions/{id}/snapshots/{number}:
    parameters:
      - $ref: "#/components/parameters/Session"
      - {name: number, in: path, required: true, schema: {type: integer, minimum: 1}}
    get:
      tags: [Sampling]
      operationId: getSnapshot
      summary: One stored map
      parameters: [*layout]
      responses:
        "304": *unchanged
        "200":
          description: The snapshot, on the graph version of its time.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Snapshot"
                  - $ref: "#/components/schemas/Field"
                unevaluatedProperties: false

components:
  schemas:
    Next:
      type: object
      properties:
        assignments:
          type: array
          items:
            type: object
            required: [node, reason, gain, cost, expires]
            additionalProperties: false
            properties:
              node: {type: string}
              reason:
                enum: [gain, confirm, probe, silence, forced, audit]
                description: >-
                  The strategy's choice; its last reading, or its neighbour's, is held; it has been
                  failing, or is suspect; its `max_silence` has passed; an operator asked; the session
                  is at its target, and checks that it really is.
              gain: {type: number, description: The share of the total variance that its reading should remove.}
              cost: {type: number}
              expires: {$ref: "#/components/schemas/TimeOrNull"}
        done: {type: boolean, description: "A stopping rule holds, and nothing is assigned."}
        state: {$ref: "#/components/schemas/State"}
        time: {$ref: "#/components/schemas/Time"}
        ask_again_at:
          $ref: "#/components/schemas/TimeOrNull"
          description: "Only with no assignment: when there will be one. Null if time alone brings none."
        ask_again_in: {type: [number, "null"], description: "The same in seconds, for a gateway without a clock."}

    Field:
      type: object
      description: Either `nodes`, or with `layout=columns` the other members.
      properties:
        nodes:
          type: array
          items:
            type: object
            required: [id, mean, sd]
            additionalProperties: false
            properties:
              id: {type: string}
              mean: {type: number}
              sd: {type: number, description: Of the field.}
              predictive_sd: {type: number, description: Of a new reading. Not in snapshots.}
              lower: {type: number, description: The 2.5% point of a new reading. Not in snapshots of format 1.}
              upper: {type: number, description: "The 97.5% point. For a direction, the arc runs up from `lower`."}
              above: {type: number, description: The probability that a new reading is above the threshold.}
              below: {type: number}
        mean: &column {type: array, items: {type: number}}
        sd: *column
        predictive_sd: *column
        lower: *column
        upper: *column
        above: *column
        below: *column

    Snapshot:
      type: object
      required: [number, time, created, cause, graph_version, readings, alpha, beta, expected_error]
      properties:
        number: {type: integer}
        time: {$ref: "#/components/schemas/Time"}
        created: {$ref: "#/components/schemas/Time"}
        cause: {enum: [periodic, stop, request]}
        quantity: {$ref: "#/components/schemas/QuantityName"}
        rebuilt: {const: true, description: "The stored field was damaged, so this is the estimate for its time."}
        graph_version: {type: integer}
        readings: {type: integer}
        alpha: {type: number}
        beta: {type: number}
        expected_error: {type: number}
        coverage: {type: [number, "null"]}
        fit: {$ref: "#/components/schemas/Fit"}
