tags:
  - name: Sessions
    description: One for each network, with one quantity or several.

paths:
  /v1/sessions:
    get:
      tags: [Sessions]
      operationId: listSessions
      summary: Every session, as of its last change
      description: Loads no model. A token limited to some sessions sees only those.
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}}
        - {name: cursor, in: query, description: The `next_cursor` of the page before., schema: {type: string}}
      responses:
        "200":
          description: The sessions, by id.
          content:
            application/json:
              schema:
                type: object
                required: [sessions, next_cursor]
                additionalProperties: false
                properties:
                  sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
                  next_cursor: {type: [string, "null"]}

  /v1/sessions/{id}:
    parameters:
      - $ref: "#/components/parameters/Session"
    put:
      tags: [Sessions]
      operationId: createSession
      summary: Create a session
      description: Safe to repeat. Without `edges`, each node is joined to its nearest neighbours. The body may also be a graph file, whose format is told from its text, or several with the byte 0x1E between them; the query's parameters are for that case.
      parameters:
        - {name: If-None-Match, in: header, description: "With `*`, any session of that name is a refusal.", schema: {type: string, examples: ["*"]}}
        - {name: settings, in: query, description: "The session's settings, as a JSON object.", schema: {type: string}}
        - {name: id, in: query, description: The node attribute that holds the ids., schema: {type: string}}
        - {name: weight, in: query, description: The edge attribute that is a similarity., schema: {type: string}}
        - {name: distance, in: query, description: The edge attribute that is a distance., schema: {type: string}}
        - {name: format, in: query, description: "What a table holds, if it is misjudged; `readings` takes the nodes that they name.", schema: {enum: [nodes, edges, matrix, readings]}}
        - {name: dates, in: query, description: &table "For `format=readings`, as in posting them.", schema: {type: string}}
        - {name: zone, in: query, description: *table, schema: {type: string}}
        - {name: time_column, in: query, description: *table, schema: {type: string}}
        - {name: node_column, in: query, description: *table, schema: {type: string}}
        - {name: value_column, in: query, description: *table, schema: {type: string}}
        - {name: node, in: query, description: *table, schema: {type: string}}
        - {name: where, in: query, description: *table, schema: {type: string}}
        - {name: quantity, in: query, description: *table, schema: {type: string}}
        - {name: quantities, in: query, description: "For `format=readings`: those that the session is to have, or `all`.", schema: {type: string, examples: ["pm25,no2"]}}
        - {name: columns, in: query, description: The header for a list of nodes., schema: {type: string, examples: ["id,lat,lon"]}}
        - {name: decimal, in: query, schema: {enum: [point, comma]}}
        - {name: encoding, in: query, description: Of a body that is not UTF-8., schema: {type: string}}
        - {name: dry_run, in: query, description: "Says what would be created, and creates nothing.", schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/GivenGraph"
                - $ref: "#/components/schemas/Settings"
            example:
              nodes:
                - {id: gate, lat: 48.39, lon: -4.49}
                - {id: barn, lat: 48.40, lon: -4.48}
                - {id: pond, lat: 48.38, lon: -4.47, cost: 3}
              unit: °C
              stop: {target_sd: 0.3}
          text/csv:
            schema: {type: string, description: "Nodes, edges, one after the other, or an adjacency matrix."}
            example: "id,lat,lon\ngate,48.39,-4.49\nbarn,48.40,-4.48\npond,48.38,-4.47\n"
          text/plain:
            schema: {type: string, description: "An edge list, or Matrix Market."}
          application/graphml+xml:
            schema: {type: string}
          application/geo+json:
            schema: {type: object}
      responses:
        "201": &session
          description: The session.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        "200":
          description: It was created from the same body before; or the result of a dry run.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Session"
                  - type: object
                    required: [dry_run, nodes, edges, component_count, notes]
                    additionalProperties: false
                    properties:
                      dry_run: {const: true}
                      nodes: {type: integer}
                      edges: {type: integer}
                      component_count: {type: integer}
                      notes: {type: array, items: {type: string}}
                      quantities: {type: object, description: "The setting that the table gave."}
                      table: {$ref: "#/components/schemas/Table"}
        "409": {$ref: "#/components/responses/Problem"}
        "412": {$ref: "#/components/responses/Problem"}
    get:
      tags: [Sessions]
      operationId: getSession
      summary: A session's state now
      parameters:
        - {name: quantity, in: query, description: "The one whose `unit`, error, calibration and `fit` stand at the top. By default the session's original one, or else the furthest from its target.", schema: {type: string}}
        - $ref: "#/components/parameters/MaxAge"
      responses:
        "200": *session
    patch:
      tags: [Sessions]
      operationId: changeSettings
      summary: Change settings, pause or resume
      description: >-
        A JSON merge patch, in which null restores a default. A change to `model` rebuilds the model
        from the readings. In `quantities`, a new name adds one and null drops one.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
            example: {stop: {target_sd: 0.5}, paused: false}
      responses:
        "200": *session
        "409": {$ref: "#/components/responses/Problem"}
    delete:
      tags: [Sessions]
      operationId: deleteSession
      summary: Delete a session and all its readings
      responses:
        "204": {description: It is gone.}

  /v1/sessions/{id}/events:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Sessions]
      operationId: listEvents
      summary: The audit trail
      description: What operators changed, and which nodes died or came back.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The events, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [events, next_cursor]
                additionalProperties: false
                properties:
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
                  events:
                    type: array
                    items:
                      type: object
                      required: [number, time, kind, actor, detail]
                      additionalProperties: false
                      properties:
                        number: {type: integer}
                        time: {$ref: "#/components/schemas/Time"}
                        kind: {type: string, examples: [readings_retracted, node_dead]}
                        actor: {type: [string, "null"], description: The name of the token.}
                        detail: {type: string}

components:
  schemas:
    State:
      enum: [warming_up, sampling, done, paused]
      description: >-
        `warming_up` while the readings are too few, or all equal, for any claim of accuracy. `done`
        while a stopping rule holds; a moving field leaves it again by itself.

    Settings:
      type: object
      properties:
        title: {type: [string, "null"], maxLength: 200}
        unit: &unit {type: [string, "null"], maxLength: 40, description: Only for display.}
        clock:
          enum: [wall, data]
          default: wall
          description: >-
            With `data`, now is the latest time in a reading or a POST to `next`, and refits finish
            before the reply, so that a recording replays at full speed and repeatably.
        paused: {type: boolean, default: false, description: No node is assigned; readings are still taken.}
        model: &model
          type: object
          additionalProperties: false
          properties:
            preset: {enum: [auto, paper], default: auto}
            resolution: {type: number, minimum: 0, description: "The sensors' step, a floor for the noise."}
            period:
              type: [number, "null"]
              minimum: 0
              description: At which the values wrap, such as 360; 0 if they do not. Without it, the readings tell.
            filter:
              type: object
              description: >-
                H, for the `paper` preset: a polynomial in the Laplacian, a ratio of two, or a high
                pass given by cutoff, order and floor.
              additionalProperties: false
              properties:
                polynomial: &terms {type: array, minItems: 1, maxItems: 16, items: {type: number}}
                numerator: *terms
                denominator: *terms
                cutoff: {type: number, minimum: 0.000001, maximum: 1, default: 0.1}
                order: {type: number, minimum: 0.1, maximum: 64, default: 4}
                floor: {type: number, minimum: 0, maximum: 1, default: 0.01}
                laplacian: {enum: [combinatorial, normalised], default: combinatorial}
        strategy:
          enum: [auto, variance, random, round_robin, threshold, local_uncertainty, spectral_proxy]
          default: auto
        threshold: &threshold
          type: [number, "null"]
          description: A limit in the sensor's unit, for the estimate and the `threshold` strategy.
        stop: &stop
          type: object
          description: Sampling rests while any of these holds. With none, it never ends.
          additionalProperties: false
          properties:
            target_sd: {type: [number, "null"], exclusiveMinimum: 0, description: For `expected_error`.}
            max_readings: {type: [integer, "null"], minimum: 1}
            variance_ratio: {type: [number, "null"], exclusiveMinimum: 0, description: "For tr C / μᵀμ."}
        valid_range: &valid_range
          type: object
          description: Readings outside it are stored but set aside, earlier ones too. It bounds every estimate.
          additionalProperties: false
          properties:
            min: {type: [number, "null"]}
            max: {type: [number, "null"]}
        node_defaults: {$ref: "#/components/schemas/NodePolicy"}
        lease_seconds: {type: number, minimum: 0.01, default: 300}
        backoff_seconds:
          type: number
          minimum: 0.01
          default: 60
          description: The rest after a node's first failure. Each further one makes it four times as long.
        snapshot_seconds: {type: number, minimum: 1, default: 60, description: The least time between periodic snapshots.}
        retention_seconds: {type: [number, "null"], minimum: 86400, description: Readings older than this are deleted. By default none is.}
        seed: {type: integer, minimum: 0, maximum: 4294967295, default: 0, description: For the random strategies.}
        crs: {type: string, examples: ["EPSG:32611"], description: "The projected system of `x` and `y`, by its EPSG code."}
        time_zone: {type: string, default: UTC, description: "For times without one: an IANA name or an offset."}
        date_order: {enum: [dmy, mdy, ymd, null], description: Settles ambiguous dates in CSV.}
        feed: {$ref: "#/components/schemas/Feed"}
        rules: {$ref: "#/components/schemas/Rules"}
        quantities:
          type: [object, "null"]
          description: >-
            Up to 32, by name. Without it the session has one. The session's members of the same names
            are their defaults.
          examples: [{temperature: {unit: °C, stop: {target_sd: 0.3}}, humidity: {unit: "%", stop: {target_sd: 2}}}]
          propertyNames: {$ref: "#/components/schemas/QuantityName"}
          additionalProperties:
            type: [object, "null"]
            additionalProperties: false
            properties:
              unit: *unit
              model: *model
              threshold: *threshold
              stop: *stop
              valid_range: *valid_range
              feed:
                $ref: "#/components/schemas/Feed"
                description: Only the members that choose a field.
              was: {type: string, description: "In a patch: renames this quantity, which keeps its readings. A session's unnamed one is `value`."}

    Fit:
      type: object
      description: What the model has learned. Times are in seconds; a null timescale is a still field.
      properties:
        variance_ratio: {type: [number, "null"]}
        fast_timescale: {type: [number, "null"]}
        slow_timescale: {type: [number, "null"]}
        cycle: {type: number, description: The period of the cycle found; 0 for none.}
        skew: {type: number}
        period: {type: number, description: At which the values wrap; 0 if they do not.}
        lowest: {type: [number, "null"], description: That an estimate can be.}
        highest: {type: [number, "null"]}
        history_readings: {type: integer}
        working_set: {type: integer}
        failed_refits: {type: integer}

    Session:
      type: object
      description: "`time`, `leases`, `load`, `audit`, `fit` and `settings` come only with GET and PATCH of one session."
      required: [id, state, created, node_count, edge_count, graph_version, readings, held, rejected,
                 alpha, beta, expected_error, target_sd, calibration, readings_per_hour, problems]
      additionalProperties: false
      properties:
        id: {type: string}
        title: {type: [string, "null"]}
        unit: {type: [string, "null"]}
        state: {$ref: "#/components/schemas/State"}
        created: {$ref: "#/components/schemas/Time"}
        node_count: {type: integer}
        edge_count: {type: integer}
        component_count: {type: integer}
        self_loops_dropped: {type: integer, description: Only from PUT.}
        edges_merged: {type: integer, description: Repeated and opposite edges; only from PUT.}
        notes: {type: array, items: {type: string}, description: What was assumed in reading a graph file; only from PUT.}
        graph_version: {type: integer}
        readings: {type: integer, description: "All but the retracted, replaced and undone."}
        expired: {type: integer, description: "Of those, the ones that `retention_seconds` has deleted. Absent if 0."}
        rebuilding: {const: true, description: "Present while the model is rebuilt after a change. Counts and error are then as before it."}
        held: {type: integer, minimum: 0, description: "Of those, the stored ones outside the map."}
        rejected: {type: integer, description: Items that were never stored.}
        first_time: {$ref: "#/components/schemas/TimeOrNull"}
        last_time: {$ref: "#/components/schemas/TimeOrNull"}
        last_received: {$ref: "#/components/schemas/TimeOrNull"}
        readings_per_hour: {type: number, description: "Over about the last five minutes of wall time, without imports."}
        alpha: {type: number, description: The signal's precision.}
        beta: {type: number, description: The noise's precision.}
        expected_error:
          type: [number, "null"]
          description: >-
            The root mean square of `sd`, weighted by importance and corrected by the audit, without what
            a single node's outage adds to its own `sd`; null while warming up.
        target_sd: {type: [number, "null"]}
        calibration: &calibration
          type: object
          required: [coverage, count]
          additionalProperties: false
          properties:
            coverage:
              type: [number, "null"]
              description: The share of recent readings inside the 95% interval predicted for them.
            count: {type: integer}
        quantity: {$ref: "#/components/schemas/QuantityName"}
        quantities:
          type: object
          description: Each one's own figures, by name. The session's `readings` and `held` are their sums.
          additionalProperties:
            type: object
            required: [unit, state, readings, held, first_time, last_time, lacking_nodes, alpha, beta, expected_error, target_sd, calibration]
            additionalProperties: false
            properties:
              unit: {type: [string, "null"]}
              state: {$ref: "#/components/schemas/State"}
              readings: {type: integer}
              held: {type: integer, minimum: 0}
              first_time: {$ref: "#/components/schemas/TimeOrNull"}
              last_time: {$ref: "#/components/schemas/TimeOrNull"}
              lacking_nodes: {type: integer, description: Those that answer without it.}
              alpha: {type: number}
              beta: {type: number}
              expected_error: {type: [number, "null"]}
              target_sd: {type: [number, "null"]}
              calibration: *calibration
        problems:
          type: array
          items:
            type: object
            required: [kind, detail]
            additionalProperties: false
            properties:
              kind: {$ref: "#/components/schemas/ProblemKind"}
              quantity: {$ref: "#/components/schemas/QuantityName"}
              detail: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        leases: {type: integer}
        load:
          type: object
          description: Visits to all nodes and to the busiest, ever and in this UTC day.
          required: [total, cost, busiest_node, busiest, total_today, busiest_today]
          additionalProperties: false
          properties:
            total: {type: integer}
            cost: {type: number, description: Of all those readings at today's costs.}
            busiest_node: {type: [string, "null"]}
            busiest: {type: integer}
            total_today: {type: integer}
            busiest_today: {type: integer}
        audit:
          type: object
          description: >-
            Root mean squares over about the last 40 live readings, in which a node that had waited
            its turn counts most. They are of new readings, so they include the sensors' noise.
          required: [promised_error, audited_error, readings]
          additionalProperties: false
          properties:
            promised_error: {type: [number, "null"], description: Of the deviations that were predicted.}
            audited_error: {type: [number, "null"], description: Of the misses that followed.}
            readings: {type: integer, description: About how many count.}
        fit: {$ref: "#/components/schemas/Fit"}
        settings: {$ref: "#/components/schemas/Settings"}
