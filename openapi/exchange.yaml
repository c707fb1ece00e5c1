tags:
  - name: Feeds
    description: Readings in other programs' protocols. The session's `feed` setting maps them.
  - name: Exports

paths:
  /api/v2/write:
    post:
      tags: [Feeds]
      operationId: writeLineProtocol
      summary: Take InfluxDB line protocol
      description: >-
        Good lines are stored and bad ones are listed in the session's rejects. The body may be gzip,
        and may inflate to 32 MiB. Other parameters, such as `org`, are ignored.
      parameters:
        - {name: bucket, in: query, required: true, description: The session., schema: {type: string}}
        - &precision {name: precision, in: query, schema: {enum: [ns, "n", us, u, ms, s, m, h], default: ns}}
        - &gateway {name: gateway, in: query, schema: {type: string, minLength: 1, maxLength: 128}}
        - &key
          name: Idempotency-Key
          in: header
          description: For a day, the same key from the same gateway gives the first outcome and stores nothing.
          schema: {type: string, maxLength: 256}
      requestBody: &lines
        required: true
        content:
          text/plain:
            schema: {type: string}
            example: "air,node=barn value=11.4\n"
      responses: &written
        "204":
          description: The good lines are durable.
          headers:
            Sonde-Rejected: {description: How many rejects were listed., schema: {type: integer}}
            Sonde-Replaced: {description: How many earlier readings the points have replaced., schema: {type: integer}}
        "404": {$ref: "#/components/responses/NotFound"}
        "503":
          $ref: "#/components/responses/Unavailable"
          description: >-
            Send it again. A session that does not exist gives this too, since Telegraf drops a batch
            on 404; only one that is deleted during the request gives 404.

  /write:
    post:
      tags: [Feeds]
      operationId: writeLineProtocol1
      summary: Take line protocol from a client of InfluxDB 1
      description: As `/api/v2/write`, but a rate limit gives 503. Problems also have `error`.
      parameters:
        - {name: db, in: query, required: true, description: The session., schema: {type: string}}
        - *precision
        - *gateway
        - *key
      requestBody: *lines
      responses: *written

  /query:
    get:
      tags: [Feeds]
      operationId: getInfluxQuery
      summary: Answer what a client of InfluxDB 1 asks before it writes
      description: &statements >-
        `SHOW DATABASES` lists the sessions that the token may use. `CREATE DATABASE` makes nothing,
        and succeeds if the session exists. Any other statement gives 400.
      parameters: &statement
        - {name: q, in: query, schema: {type: string, examples: [SHOW DATABASES]}}
      responses: &results
        "200":
          description: One result, with an `error` if there is no such session.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      required: [statement_id]
                      properties: {statement_id: {const: 0}, series: {type: array}, error: {type: string}}
    post:
      tags: [Feeds]
      operationId: postInfluxQuery
      summary: The same, with the statement in the query or in a form
      description: *statements
      parameters: *statement
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, properties: {q: {type: string}}}
      responses: *results

  /ping:
    get:
      tags: [Feeds]
      operationId: getInfluxPing
      summary: Answer an InfluxDB client's ping
      security: []
      responses:
        "204":
          description: The daemon is up.
          headers:
            X-Influxdb-Version: {description: The version whose API is followed., schema: {type: string}}

  /health:
    get:
      tags: [Feeds]
      operationId: getInfluxHealth
      summary: Answer an InfluxDB client's health check
      security: []
      responses:
        "200":
          description: The daemon is up.
          content:
            application/json:
              schema: {type: object, required: [name, status], properties: {status: {const: pass}}}

  /v1/sessions/{id}/webhook:
    parameters: &session
      - $ref: "#/components/parameters/Session"
    post: &webhook
      tags: [Feeds]
      operationId: postWebhook
      summary: Take a JSON webhook
      description: >-
        An event of The Things Stack or ChirpStack, or any JSON that `feed.webhook` points into; or an
        array of them. Other parameters, such as `event`, are ignored. A relay wraps each message as
        `{"mqtt": {"received": SECONDS, "topic", "node"}, "payload": ...}`.
      parameters:
        - *gateway
        - *key
        - {name: senders, in: query, description: Adds `senders` to the reply., schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: [object, array]}
            example:
              deviceInfo: {deviceName: barn, devEui: "0102030405060708"}
              fPort: 1
              object: {temperature: 11.4}
      responses:
        "200":
          description: The message was read, even if it was then rejected, so that it is not sent again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Outcome"}

  /v1/sessions/{id}/webhook/:
    parameters: *session
    post: {<<: *webhook, operationId: postWebhookWithSlash, summary: "The same, with a final slash"}

  /v1/sessions/{id}/webhook/{event}:
    parameters:
      - $ref: "#/components/parameters/Session"
      - {name: event, in: path, required: true, description: "Any path, which is ignored.", schema: {type: string, examples: [up]}}
    post: {<<: *webhook, operationId: postWebhookWithPath, summary: "The same, with a path for each kind of event"}

  /v1/sessions/{id}/commands:
    parameters: *session
    post:
      tags: [Feeds]
      operationId: postCommand
      summary: Say what a node has been told to do
      description: >-
        The node is then waited for that long, and `GET /nodes` shows it as `asked`. A command may be
        lost, so the session goes by the readings that come, and by what is acknowledged. An
        acknowledged `delta` becomes the node's `report_on_change`; until then it can only loosen that.
      parameters:
        - $ref: "#/components/parameters/Quantity"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [node, interval]
              additionalProperties: false
              properties:
                node: {type: string}
                interval: {type: number, minimum: 0.001, maximum: 1000000000, description: "Seconds; with `delta`, the heartbeat."}
                delta: {type: number, exclusiveMinimum: 0}
                sample_interval: {type: number, minimum: 0.001, maximum: 1000000000, description: Goes with `delta`.}
                acknowledged: {type: boolean, default: false, description: The node has confirmed it.}
            example: {node: barn, interval: 1200}
      responses:
        "204": {description: It is noted.}

  /v1/sessions/{id}/waiting:
    parameters: *session
    get:
      tags: [Feeds]
      operationId: getWaiting
      summary: The messages that wait for their quantity to be chosen
      responses:
        "200":
          description: A member for each protocol that has any.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                properties:
                  influx: &waiting
                    type: object
                    required: [messages, bytes, fields]
                    additionalProperties: false
                    properties:
                      messages: {type: integer}
                      bytes: {type: integer}
                      fields:
                        type: array
                        description: The first 1,000 that were seen, the likeliest first.
                        items:
                          type: object
                          required: [mapping, value]
                          properties:
                            mapping:
                              type: object
                              description: "What to put in this protocol's part of `feed` to choose it."
                              additionalProperties: {type: string}
                            value: {type: [number, "null"], description: Its latest; null if that failed.}
                  senml: *waiting
                  webhook: *waiting
    delete:
      tags: [Feeds]
      operationId: discardWaiting
      summary: Discard those messages
      responses:
        "204": {description: None waits now.}

  /v1/sessions/{id}/trial:
    parameters: *session
    get:
      tags: [Feeds]
      operationId: getTrial
      summary: Judge a session that is fed but never asked
      parameters:
        - {name: count, in: query, description: Of picks., schema: {type: integer, minimum: 1, maximum: 1000, default: 5}}
        - {name: target_sd, in: query, description: "Replaces the session's own.", schema: {type: number}}
        - $ref: "#/components/parameters/Quantity"
      responses:
        "200":
          description: Over the latest 5,000 readings.
          content:
            application/json:
              schema:
                type: object
                required: [time, state, calibration, would_pick, fed_per_day, target_sd, needed_per_day]
                additionalProperties: false
                properties:
                  time: {$ref: "#/components/schemas/TimeOrNull"}
                  state: {$ref: "#/components/schemas/State"}
                  quantity: {$ref: "#/components/schemas/QuantityName"}
                  calibration:
                    type: object
                    description: Each reading against what was predicted just before it came.
                    properties:
                      count: {type: integer}
                      intervals:
                        type: array
                        items:
                          type: object
                          properties: {level: {type: number}, coverage: {type: [number, "null"]}}
                      error: {type: [number, "null"], description: Root mean square.}
                      expected_error: {type: [number, "null"], description: What the model said it would be.}
                  would_pick:
                    type: array
                    items:
                      type: object
                      properties: {node: {type: string}, gain: {type: [number, "null"]}}
                  fed_per_day: {type: [number, "null"]}
                  target_sd: {type: [number, "null"]}
                  needed_per_day: {type: [number, "null"], description: "By the model's plan for `target_sd`."}

  /v1/sessions/{id}/estimate.csv:
    parameters: *session
    get:
      tags: [Exports]
      operationId: exportEstimateCsv
      summary: The estimate as CSV
      parameters: &estimate
        - {name: time, in: query, schema: &time {$ref: "#/components/schemas/GivenTime"}}
        - {name: threshold, in: query, description: "Adds `above`, a probability.", schema: {type: number}}
        - $ref: "#/components/parameters/Quantity"
      responses:
        "200":
          description: "`time`, `id`, the coordinates, `mean`, `sd`, `predictive_sd`, with a threshold `above`, then `lower` and `upper`. They are empty until a reading is in the map."
          content: &csv
            text/csv:
              schema: {type: string}

  /v1/sessions/{id}/estimate.geojson:
    parameters: *session
    get:
      tags: [Exports]
      operationId: exportEstimateGeoJson
      summary: The estimate as GeoJSON
      parameters: *estimate
      responses:
        "200":
          description: A feature for each node. One without `lat` and `lon` has a null geometry, unless the session has a `crs`.
          content:
            application/geo+json:
              schema:
                type: object
                required: [type, features]
                properties:
                  type: {const: FeatureCollection}
                  features: {type: array, items: {type: object, required: [id, geometry, properties]}}

  /v1/sessions/{id}/readings.csv:
    parameters: *session
    get:
      tags: [Exports]
      operationId: exportReadings
      summary: The readings as CSV
      description: Streamed in arrival order. It imports back unchanged.
      parameters:
        - {name: node, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/OnlyQuantity"
        - {name: from, in: query, description: Inclusive., schema: *time}
        - {name: to, in: query, description: Inclusive., schema: *time}
        - {name: status, in: query, description: "One or more, with commas between; by default all but `retracted`, `replaced` and `undone`.", schema: {type: string}}
      responses:
        "200": {description: "`time,node,value,id`, and `quantity` if the session names them.", content: *csv}

  /v1/sessions/{id}/nodes.csv:
    parameters: *session
    get:
      tags: [Exports]
      operationId: exportNodes
      summary: The nodes as CSV
      responses:
        "200": {description: "`id`, the coordinates, and any policies of their own.", content: *csv}

  /v1/sessions/{id}/edges.csv:
    parameters: *session
    get:
      tags: [Exports]
      operationId: exportEdges
      summary: The edges as CSV
      responses:
        "200": {description: "`source,target,weight`", content: *csv}

  /v1/sessions/{id}/graph.graphml:
    parameters: *session
    get:
      tags: [Exports]
      operationId: exportGraphml
      summary: The graph as GraphML
      responses:
        "200":
          description: Undirected, with `weight`, the coordinates and any policies.
          content:
            application/graphml+xml:
              schema: {type: string}

components:
  schemas:
    Feed:
      type: [object, "null"]
      description: >-
        How live feeds map to nodes and values. A measurement, field, name or unit that is left out is
        filled in once names and units leave no doubt. Until then the messages wait.
      additionalProperties: false
      properties:
        influx:
          type: object
          additionalProperties: false
          properties:
            measurement: {type: string}
            field: {type: string}
            node_tag: {type: string}
        senml:
          type: object
          additionalProperties: false
          properties:
            name: {type: string, description: "What follows the node in a record's name."}
            unit: {type: string}
        webhook:
          type: object
          additionalProperties: false
          properties:
            preset: {enum: [ttn, chirpstack]}
            field: {type: string, description: "A member of the payload, with dots between the steps to a nested one."}
            node: &pointer {type: string, format: json-pointer}
            value: *pointer
            time: *pointer
            id: *pointer
        aliases:
          type: object
          description: "From a sender's name for a node, in any letter case, to its id."
          additionalProperties: {type: string}
