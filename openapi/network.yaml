tags:
  - name: Network
    description: Nodes, gateways and the versions of the graph.

paths:
  /v1/sessions/{id}/nodes:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Network]
      operationId: listNodes
      summary: The state of each node
      parameters:
        - {name: node, in: query, description: List only this node., schema: {type: string}}
        - $ref: "#/components/parameters/OnlyQuantity"
        - $ref: "#/components/parameters/MaxAge"
      responses:
        "200":
          description: The nodes, in the graph's order.
          content:
            application/json:
              schema:
                type: object
                required: [time, graph_version, nodes, retired]
                additionalProperties: false
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  graph_version: {type: integer}
                  nodes: {type: array, items: {$ref: "#/components/schemas/NodeState"}}
                  retired: {type: array, items: {type: string}, description: The ids that only earlier versions have.}
                  quantity: {$ref: "#/components/schemas/QuantityName"}
    patch:
      tags: [Network]
      operationId: changeNodes
      summary: Set policies; disable or force nodes
      description: All of the changes are made, or none.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/NodeChange"
                - {type: array, items: {$ref: "#/components/schemas/NodeChange"}}
            example: [{id: pond, daily_budget: 24}, {id: barn, forced: true}]
      responses:
        "200":
          description: How many there were.
          content:
            application/json:
              schema: {type: object, required: [changed], properties: {changed: {type: integer}}}

  /v1/sessions/{id}/gateways:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Network]
      operationId: listGateways
      summary: The gateways, with their last contact
      parameters:
        - $ref: "#/components/parameters/MaxAge"
      responses:
        "200":
          description: The gateways, by name.
          content:
            application/json:
              schema:
                type: object
                required: [gateways]
                properties: {gateways: {type: array, items: {$ref: "#/components/schemas/Gateway"}}}

  /v1/sessions/{id}/gateways/{gateway}:
    parameters:
      - $ref: "#/components/parameters/Session"
      - {name: gateway, in: path, required: true, schema: {type: string, maxLength: 128}}
    put:
      tags: [Network]
      operationId: setReach
      summary: Limit a gateway to the nodes it reaches
      description: A gateway needs no registering otherwise.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reach: &reach {type: [array, "null"], items: {type: string}, description: Null for every node.}
            example: {reach: [gate, barn]}
      responses:
        "200":
          description: The gateway.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Gateway"}
    delete:
      tags: [Network]
      operationId: forgetGateway
      summary: Forget a gateway and free its leases
      responses:
        "204": {description: Its readings stay.}

  /v1/sessions/{id}/graph:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Network]
      operationId: getGraph
      summary: The nodes and edges
      parameters:
        - {name: version, in: query, description: The default is the present one., schema: {type: integer, minimum: 1}}
      responses:
        "304": &unchanged {description: The session has not changed since that ETag.}
        "200":
          description: The graph, with each edge once.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/GivenGraph"
                required: [version, edges_derived, component_count, nodes, edges]
                properties:
                  version: {type: integer}
                  edges_derived: {type: boolean, description: The edges came from the coordinates.}
                  component_count: {type: integer}
                  former_places:
                    type: array
                    description: Where nodes were before they moved. Left out if none has.
                    items:
                      type: object
                      required: [id, until]
                      description: With `lat` and `lon`, or `x` and `y`.
                      properties:
                        id: {type: string}
                        until: {$ref: "#/components/schemas/Time"}
    put:
      tags: [Network]
      operationId: replaceGraph
      summary: Replace the edges, or the whole graph
      description: >-
        Without `nodes`, they stay as they are. Nodes left out of `nodes` are retired, and their
        readings are kept.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/GivenGraph"
              properties:
                note: &note {type: string, maxLength: 400, description: Shown in the list of versions.}
                since: &since
                  type: [string, number, "null"]
                  description: >-
                    When the nodes with new coordinates moved; by default, now. Their earlier readings
                    stay at the old place. Null corrects the place for all time. A node may have its own.
            example: {edges: [{source: gate, target: barn}, {source: barn, target: pond, weight: 0.2}]}
      responses:
        "200": &version
          description: The new version, on which the model has been rebuilt.
          content:
            application/json:
              schema:
                type: object
                required: [version, node_count, edge_count, component_count]
                additionalProperties: false
                properties:
                  version: {type: integer}
                  node_count: {type: integer}
                  edge_count: {type: integer}
                  component_count: {type: integer}
    patch:
      tags: [Network]
      operationId: editGraph
      summary: Add, move or retire nodes; add, change or remove edges
      description: >-
        A listed node is added, or moved if its id is known. An edge of weight 0 is removed. Edges
        that came from the coordinates are found anew, unless the patch has edges.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/GivenGraph"
              properties:
                retire: {type: array, items: {type: string}}
                note: *note
                since: *since
            example: {nodes: [{id: orchard, lat: 48.41, lon: -4.46}], retire: [pond]}
      responses:
        "200": *version

  /v1/sessions/{id}/graph/versions:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Network]
      operationId: listGraphVersions
      summary: Every version of the graph
      responses:
        "304": *unchanged
        "200":
          description: The versions, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions:
                    type: array
                    items:
                      type: object
                      required: [version, created, note, node_count, edge_count]
                      additionalProperties: false
                      properties:
                        version: {type: integer}
                        created: {$ref: "#/components/schemas/Time"}
                        note: {type: string}
                        node_count: {type: integer}
                        edge_count: {type: integer}

  /v1/sessions/{id}/graph/rollback:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Network]
      operationId: rollBackGraph
      summary: Make a copy of an earlier version the present one
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                version: {type: integer, minimum: 1, description: The default is the one before the present.}
      responses:
        "200": *version
        "409": {$ref: "#/components/responses/Problem"}

components:
  schemas:
    NodePolicy:
      type: object
      description: Null, or nothing, takes the session's `node_defaults`.
      properties:
        cost: {type: [number, "null"], exclusiveMinimum: 0, default: 1, description: Picks maximise gain for cost.}
        importance: {type: [number, "null"], minimum: 0, default: 1, description: How much the node's accuracy matters.}
        min_interval: {type: [number, "null"], minimum: 0, description: The least seconds between its readings.}
        max_silence: {type: [number, "null"], exclusiveMinimum: 0, description: "After this many seconds it is asked for, needed or not."}
        daily_budget: {type: [number, "null"], minimum: 1, description: The most readings in a UTC day.}
        report_on_change:
          type: [object, boolean, "null"]
          description: >-
            The node measures every `sample_interval` seconds, and sends when it is `delta` or more from
            what it last sent, or after `heartbeat` seconds. It holds from the node's next reading on.
            Members that a node leaves out are the defaults', and false exempts it. `GET /nodes` gives the
            policy in force.
          examples: [{delta: 0.5, sample_interval: 60, heartbeat: 21600}]
          additionalProperties: false
          properties:
            delta:
              description: By quantity, where there are several.
              type: [number, object, "null"]
              exclusiveMinimum: 0
              additionalProperties: {type: [number, "null"], exclusiveMinimum: 0}
            sample_interval: {type: [number, "null"], minimum: 0.001}
            heartbeat: {type: [number, "null"], minimum: 0.001}

    NodeChange:
      $ref: "#/components/schemas/NodePolicy"
      required: [id]
      properties:
        id: {type: string}
        disabled: {type: boolean, description: "Never assigned, but still estimated."}
        forced: {type: boolean, description: "Assigned next, whatever its policy, until it answers or fails."}
        verdict:
          enum: [auto, sound, broken]
          description: >-
            Overrules the outlier filter. A sound sensor is never suspect, and bears out its own
            repeats. A broken one's readings are held from now on.
        quantity: {type: string, description: The sensor that the verdict is on. By default all of the node's.}

    Sensor:
      type: object
      description: One node's readings of one quantity.
      required: [readings, suspect]
      properties:
        readings: {type: integer}
        readings_today: {type: integer}
        last_time: {$ref: "#/components/schemas/Time"}
        last_value: {type: number}
        held: {const: true, description: Its last reading is a suspected glitch.}
        suspect:
          enum: [null, stuck, error_code, offset, drift, erratic, operator]
          description: A lasting fault. Its readings are held, and it is estimated from its neighbours.
        verdict: {enum: [sound, broken]}
        stuck: {const: true}
        lacking: {const: true, description: The node's latest visits have not brought this quantity.}
        band:
          type: object
          description: Where its silence puts it, from its last reading until a heartbeat would be missed.
          required: [low, high, since, until]
          additionalProperties: false
          properties:
            low: {type: number}
            high: {type: number}
            since: {$ref: "#/components/schemas/Time"}
            until: {$ref: "#/components/schemas/TimeOrNull"}

    NodeState:
      allOf:
        - $ref: "#/components/schemas/NodePolicy"
        - $ref: "#/components/schemas/Sensor"
      description: But for `suspect`, a member that is false, zero or not set is left out.
      required: [id, state, readings, suspect]
      unevaluatedProperties: false
      properties:
        id: {type: string}
        state: {enum: [ready, leased, backed_off, dead, disabled]}
        quantities:
          type: object
          description: >-
            Its sensors, if the session names its quantities and none is asked for. The node's own
            counts are then of visits, and its `suspect` is the first among them.
          additionalProperties: {$ref: "#/components/schemas/Sensor", unevaluatedProperties: false}
        overdue: {const: true, description: It has been silent for too long.}
        forced: {const: true}
        failures: {type: integer, description: In a row.}
        expired_leases: {type: integer, description: In a row.}
        retry_time: {$ref: "#/components/schemas/Time"}
        interval: {type: number, description: "Seconds between its unasked readings: the lesser of the last two gaps, or the last if that is as asked."}
        asked:
          type: object
          description: The last command that a gateway has sent it.
          required: [interval, time, kept]
          additionalProperties: false
          properties:
            interval: {type: number, description: "With `delta`, the heartbeat."}
            delta: {type: number}
            time: {$ref: "#/components/schemas/Time"}
            kept: {type: boolean, description: "It has acknowledged the command, or reports at that interval."}
        leased_to: {type: string}
        lease_expires: {$ref: "#/components/schemas/Time"}

    GivenGraph:
      type: object
      properties:
        nodes:
          type: array
          maxItems: 250000
          items:
            $ref: "#/components/schemas/NodePolicy"
            description: "With lat and lon, or x and y, or neither."
            required: [id]
            properties:
              id: {type: string, minLength: 1, maxLength: 256}
              lat: {type: number, minimum: -90, maximum: 90}
              lon: {type: number, minimum: -360, maximum: 360}
              x: {type: number}
              y: {type: number}
              elevation: {type: [number, "null"], description: In any one unit.}
        edges:
          type: array
          items:
            type: object
            description: Undirected.
            required: [source, target]
            additionalProperties: false
            properties:
              source: {type: string}
              target: {type: string}
              weight: {type: number, minimum: 0, default: 1, description: "A similarity, not a distance."}

    Gateway:
      type: object
      required: [name, last_contact, readings, failures, expired_leases, late_readings, leases, reach]
      additionalProperties: false
      properties:
        name: {type: string}
        last_contact: {$ref: "#/components/schemas/TimeOrNull"}
        readings: {type: integer}
        failures: {type: integer, description: Failed measurements that it has reported.}
        expired_leases: {type: integer}
        late_readings: {type: integer}
        lost: {type: integer, description: Messages that it says it had to drop.}
        silent: {type: boolean, description: It is later than it should be.}
        failing: {type: boolean, description: "It fails at node after node, so they are not blamed."}
        leases: {type: array, items: {type: string}, description: The nodes that it holds now.}
        reach: *reach
