tags:
  - name: Readings

paths:
  /v1/sessions/{id}/readings:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Readings]
      operationId: postReadings
      summary: Post readings, or import history
      description: >-
        Good items are stored even if others are rejected. A reading is a duplicate if its `id` is
        known or, without one, if its node, quantity, explicit time and value are. A table's row without an
        id replaces what earlier requests said of its node and time. A large table is committed in
        chunks; if it is cut short, send it again.
      parameters:
        - {name: gateway, in: query, schema: {type: string, minLength: 1, maxLength: 128}}
        - name: next
          in: query
          description: Also lease this many nodes to the gateway, which saves a round trip.
          schema: {type: integer, minimum: 0, maximum: 1000}
        - name: Idempotency-Key
          in: header
          description: For a day, the same key from the same gateway gives the first outcome and stores nothing.
          schema: {type: string, maxLength: 256}
        - {name: name, in: query, description: "CSV: shown in the list of imports.", schema: {type: string, maxLength: 400}}
        - {name: quantity, in: query, description: "Of the readings that name none; from a table of several, the one to take.", schema: {type: string}}
        - {name: zone, in: query, description: "CSV: replaces the session's `time_zone`.", schema: {type: string}}
        - {name: dates, in: query, description: "CSV: settles ambiguous dates.", schema: {enum: [dmy, mdy, ymd, unix, serial]}}
        - {name: decimal, in: query, description: "CSV: the decimal mark.", schema: {enum: [point, comma]}}
        - {name: encoding, in: query, description: "CSV: if it is not UTF-8.", schema: {type: string, examples: [windows-1252, utf-16]}}
        - {name: time_column, in: query, description: "CSV: its heading, or several joined by `+`.", schema: {type: string}}
        - {name: node_column, in: query, description: "CSV: where the usual names do not do.", schema: {type: string}}
        - {name: value_column, in: query, description: "CSV: its heading, or a part of the headings.", schema: {type: string}}
        - {name: node, in: query, description: "CSV: the node of a file from one logger.", schema: {type: string}}
        - name: where
          in: query
          description: "CSV: takes only the rows that match each column named, by any of the values given for it."
          schema: {type: string, examples: ["parameter=pm25;flag=A;flag=P"]}
        - name: dry_run
          in: query
          description: >-
            CSV: changes nothing, and adds `table` to the outcome or to the problem. `held` then leaves
            out what the outlier filter would hold.
          schema: {type: boolean}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/GivenReading"
                - {type: array, items: {$ref: "#/components/schemas/GivenReading"}}
            example: {node: barn, value: 11.4, id: north-1042}
          text/csv:
            schema:
              type: string
              description: "Wide (`time`, then a column for each node) or long (`time,node,value`)."
            example: "time,gate,barn\n2026-03-01T06:00Z,9.5,11.4\n"
          application/senml+json:
            schema: {type: array, items: {type: object}, description: "A SenML pack (RFC 8428), mapped by `feed.senml`."}
            example: [{n: barn, u: Cel, v: 11.4}]
      responses:
        "200":
          description: What became of each item; with `next`, the assignments too.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Outcome"
                  - $ref: "#/components/schemas/Next"
                unevaluatedProperties: false
        "422":
          description: Every item was rejected, and the problem has the members of an outcome; or a parameter is wrong.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
    get:
      tags: [Readings]
      operationId: listReadings
      summary: Page through the stored readings
      parameters:
        - {name: node, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/OnlyQuantity"
        - {name: from, in: query, description: Inclusive., schema: &time {$ref: "#/components/schemas/GivenTime"}}
        - {name: to, in: query, description: Inclusive., schema: *time}
        - {name: status, in: query, description: "One or more, with commas between.", schema: {type: string, examples: ["held,wrong_clock"]}}
        - {name: min_value, in: query, description: Inclusive., schema: {type: number}}
        - {name: max_value, in: query, description: Inclusive., schema: {type: number}}
        - {name: min_surprise, in: query, description: "The distance from `predicted`, in `predictive_sd`.", schema: {type: number, minimum: 0}}
        - name: sort
          in: query
          description: The last three, like those three filters, go through all the session's readings for each page.
          schema: {enum: [arrival, time, node, value, surprise], default: arrival}
        - $ref: "#/components/parameters/Order"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "304": &unchanged {description: The session has not changed since that ETag.}
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [readings, next_cursor]
                additionalProperties: false
                properties:
                  readings: {type: array, items: {$ref: "#/components/schemas/Reading"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}

  /v1/sessions/{id}/latest:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Readings]
      operationId: listLatestReadings
      summary: Each node's latest reading in the map, now or by some time
      parameters:
        - {name: time, in: query, description: Inclusive., schema: *time}
        - $ref: "#/components/parameters/Quantity"
      responses:
        "304": *unchanged
        "200":
          description: Newest first. A node that had none is left out.
          content:
            application/json:
              schema:
                type: object
                required: [readings]
                properties:
                  readings:
                    type: array
                    items:
                      type: object
                      required: [node, time, value]
                      additionalProperties: false
                      properties:
                        node: {type: string}
                        time: {$ref: "#/components/schemas/Time"}
                        value: {type: number}

  /v1/sessions/{id}/readings/{reading}:
    parameters:
      - $ref: "#/components/parameters/Session"
      - {name: reading, in: path, required: true, description: The `id` that it was posted with., schema: {type: string}}
    delete:
      tags: [Readings]
      operationId: retractReading
      summary: Retract one reading
      description: It stays in the store, marked, and stays retracted if it is sent again.
      parameters:
        - &reason {name: reason, in: query, description: For the audit trail., schema: {type: string, maxLength: 400}}
        - $ref: "#/components/parameters/OnlyQuantity"
      responses:
        "200": &retracted
          description: The model is now as if they had never been sent.
          content:
            application/json:
              schema:
                type: object
                required: [retracted]
                properties: {retracted: {type: integer, description: How many were not retracted before.}}

  /v1/sessions/{id}/retract:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Readings]
      operationId: retractReadings
      summary: Retract by id, by key, or by node and time range
      requestBody: &selection
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Readings that match all that is given. Give an id, a key, a node, or both times.
              additionalProperties: false
              properties:
                id: {type: string}
                key: {type: integer, minimum: 1}
                quantity: {type: string, description: By default all.}
                node: {type: string}
                from: *time
                to: *time
                reason: {type: string, maxLength: 400, description: For the audit trail.}
            example: {node: barn, from: "2026-03-01", to: "2026-03-02", reason: in direct sun}
      responses:
        "200": *retracted

  /v1/sessions/{id}/restore:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Readings]
      operationId: restoreReadings
      summary: Undo a retraction
      description: Each reading gets back the status that it had, within the present `valid_range`.
      requestBody: *selection
      responses:
        "200":
          description: The model is now as if they had never been retracted.
          content:
            application/json:
              schema: {type: object, required: [restored], properties: {restored: {type: integer}}}

  /v1/sessions/{id}/imports:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Readings]
      operationId: listImports
      summary: The tables that have stored readings
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "304": *unchanged
        "200":
          description: The imports, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [imports, next_cursor]
                additionalProperties: false
                properties:
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
                  imports: {type: array, items: {$ref: "#/components/schemas/Import"}}

  /v1/sessions/{id}/imports/{import}:
    parameters:
      - $ref: "#/components/parameters/Session"
      - {name: import, in: path, required: true, schema: {type: integer, minimum: 1}}
    delete:
      tags: [Readings]
      operationId: undoImport
      summary: Undo an import whole
      description: Its readings become `undone`, and the same file can be imported again.
      parameters:
        - *reason
      responses:
        "200":
          description: The model is now as if it had never been sent.
          content:
            application/json:
              schema:
                type: object
                required: [undone, restored]
                properties:
                  undone: {type: integer, description: Its readings; 0 if it was undone before.}
                  restored: {type: integer, description: "Those that it had replaced, and that are back."}

  /v1/sessions/{id}/accept:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Readings]
      operationId: acceptReadings
      summary: Put held or set-aside readings in the map
      description: It leaves alone what is retracted, replaced or undone, and under the wall clock what is dated in the future.
      requestBody: *selection
      responses:
        "200":
          description: They are in the map, and will not be held again.
          content:
            application/json:
              schema: {type: object, required: [accepted], properties: {accepted: {type: integer}}}
        "409":
          description: The reading with that id or key is one that it leaves alone.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}

  /v1/sessions/{id}/rejects:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Readings]
      operationId: listRejects
      summary: Input that was not stored, and why
      description: The first 100 of each request, among the session's latest 1,000.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "304": *unchanged
        "200":
          description: The rejects, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [rejects, next_cursor]
                additionalProperties: false
                properties:
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
                  rejects:
                    type: array
                    items:
                      type: object
                      required: [number, received, source, gateway, node, position, reason]
                      additionalProperties: false
                      properties:
                        number: {type: integer}
                        received: {$ref: "#/components/schemas/Time"}
                        source: {type: string, examples: [json, csv]}
                        gateway: {type: [string, "null"]}
                        node: {type: [string, "null"]}
                        position: {type: integer, description: "Its line, or its index in a JSON array."}
                        reason: {type: string}

components:
  schemas:
    GivenReading:
      type: object
      required: [node]
      additionalProperties: false
      properties:
        node: {type: string}
        value: {type: [number, "null"], description: Within ±1e100. Null reports a failed measurement.}
        quantity: {type: string, description: Of the value. A failure without one is the whole node's.}
        values:
          type: object
          minProperties: 1
          description: By quantity, in place of `quantity` and `value`. Each is an item of its own.
          additionalProperties: {type: [number, "null"]}
        time: {$ref: "#/components/schemas/GivenTime"}
        id: {type: string, minLength: 1, maxLength: 256, description: Makes a resend count once.}
        frame: {type: integer, minimum: 0, maximum: 4294967295, description: "The node's count of its messages, in which a gap shows that one was lost."}
        error: {type: string, description: "Why the measurement failed, in place of a value."}

    Outcome:
      type: object
      description: Each item counts under exactly one of these, other than `replaced` and `import`.
      required: [accepted, duplicates, held, failed, rejected_count, rejected]
      properties:
        accepted: {type: integer, description: Stored and in the map.}
        duplicates: {type: integer}
        held: {type: integer, description: "Stored but outside the map: a suspected glitch, out of range, or a wrong clock."}
        failed: {type: integer, description: Reports of a failed measurement.}
        waiting: {type: integer, description: "Values of a feed's message that is kept until its quantity is chosen. Absent if 0."}
        senders:
          type: array
          description: Of a webhook, on request. The node and time of each message that held a reading.
          items:
            type: object
            required: [index, node, time]
            additionalProperties: false
            properties:
              index: {type: integer}
              node: {type: string}
              time: {$ref: "#/components/schemas/Time"}
        replaced: {type: integer, description: "Of a table: the earlier readings that its rows have replaced."}
        import: {type: integer, description: The id of a table that has stored something.}
        rejected_count: {type: integer}
        rejected:
          type: array
          description: The first 100, and after those the first three of each new cause.
          items:
            type: object
            required: [reason]
            additionalProperties: false
            properties:
              index: {type: integer, description: "In a JSON array, from 0."}
              line: {type: integer}
              node: {type: string}
              reason: {type: string}
        causes:
          type: array
          description: All the rejects, by their reason without the names and numbers in it. Absent if there are none.
          items:
            type: object
            required: [cause, count]
            additionalProperties: false
            properties:
              cause: {type: string}
              count: {type: integer}
              index: &first_of_cause {type: integer, description: Of the first.}
              line: *first_of_cause
        dry_run: {const: true}
        table: {$ref: "#/components/schemas/Table"}

    Table:
      type: object
      description: >-
        How a table of readings was understood. Its columns and zone are those under its first header.
        After a refusal it has what was known by then.
      required: [nodes, node_count, quantities, first, notes, rows, readings]
      additionalProperties: false
      properties:
        shape: {enum: [wide, long, one_node]}
        separator: {type: string, description: A space stands for any run of spaces and tabs.}
        header_line: {type: integer}
        headers: {type: integer}
        column_count: {type: integer}
        columns:
          type: array
          description: The first 200.
          items:
            type: object
            required: [heading, role, example]
            additionalProperties: false
            properties:
              heading: {type: string}
              role:
                description: "`record` is a row's number, or its time written again."
                enum: [time, clock, year, month, day, day_of_year, hour, minute, second, zone, node, quantity, id, value, place, record, ignored]
              example: {type: string}
              node: {type: string}
              quantity: {type: string}
              unit: {type: string}
        zone: {type: [string, "null"], description: "Null where the times state their own. Of a column, its first."}
        zone_from: {enum: [times, column, heading, default]}
        dates: {enum: [auto, dmy, mdy, ymd, unix, serial], description: "`auto` where they can be read in one way only."}
        decimal: {enum: [point, comma]}
        rows: {type: integer}
        filtered: {type: integer, description: Further rows that `where` or `quantity` left out.}
        readings: {type: integer}
        first_time: &table_time {type: [string, "null"]}
        last_time: *table_time
        node_count: {type: integer, description: That have readings.}
        nodes: {type: array, items: {type: string}, description: The first 200.}
        quantities:
          type: array
          description: Those read, or those to choose among.
          items:
            type: object
            required: [name]
            additionalProperties: false
            properties: {name: {type: string}, unit: {type: string}}
        first:
          type: array
          description: The first 10 readings.
          items:
            type: object
            required: [line, node, time, value]
            additionalProperties: false
            properties: {line: {type: integer}, node: {type: string}, time: *table_time, value: {type: number}, quantity: {type: string}}
        notes: {type: array, items: {type: string}}
        needs:
          type: object
          description: The parameter that would settle a refusal, and values that it could take.
          required: [option, choices]
          additionalProperties: false
          properties: {option: {type: string}, choices: {type: array, items: {type: string}}}

    Import:
      type: object
      required: [id, name, actor, received, readings, replaced, first_key, last_key, first_time, last_time, complete, undone]
      additionalProperties: false
      properties:
        id: {type: integer}
        name: {type: [string, "null"]}
        actor: {type: [string, "null"], description: The name of the token that sent it.}
        received: {$ref: "#/components/schemas/Time"}
        readings: {type: integer, description: "That it stored, which duplicates are not."}
        replaced: {type: integer}
        first_key: {type: integer}
        last_key: {type: integer}
        first_time: {$ref: "#/components/schemas/Time"}
        last_time: {$ref: "#/components/schemas/Time"}
        complete: {type: boolean, description: "False while it is coming in, or if it was cut short."}
        undone: {oneOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}

    Reading:
      type: object
      required: [key, id, node, time, value, status, flags, gateway, received, predicted, predictive_sd]
      additionalProperties: false
      properties:
        key: {type: integer, description: Counts the session's readings in order of arrival.}
        quantity: {$ref: "#/components/schemas/QuantityName"}
        id: {type: [string, "null"]}
        node: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        value: {type: number}
        status: {enum: [in_map, held, out_of_range, wrong_clock, retracted, replaced, undone]}
        flags: {type: array, items: {enum: [late, stuck, accepted, imported]}}
        gateway: {type: [string, "null"]}
        received: {$ref: "#/components/schemas/Time"}
        predicted: {type: [number, "null"], description: What the model expected before it saw the reading.}
        predictive_sd: {type: [number, "null"]}
