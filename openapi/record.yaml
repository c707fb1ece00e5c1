tags:
  - name: Record

paths:
  /v1/sessions/{id}/record:
    parameters: &session
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Record]
      operationId: getRecord
      summary: Every node at every step of a range
      description: >-
        Past or future, smoothed with the readings on both sides of each time. It is streamed, from
        the readings as they were when it began. If they are corrected meanwhile, the connection is
        cut. At most 10,000,000 cells, where a time counts as ten or more.
      parameters:
        - &from
          name: from
          in: query
          description: The first time. By default the usual time nearest the first reading.
          schema: &time {$ref: "#/components/schemas/GivenTime"}
        - &to
          name: to
          in: query
          description: Exclusive. By default the record ends with the latest reading.
          schema: *time
        - &step
          name: step
          in: query
          description: Seconds, or a span in ms, s, m, h, d or w. By default the readings' usual cadence.
          schema: {type: [string, number], examples: [600, 10m]}
        - &node
          name: node
          in: query
          description: An id, or several with commas between. By default all.
          schema: {type: string}
        - $ref: "#/components/parameters/Quantity"
      responses:
        "200":
          description: The record.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Record"}
        "409": &empty
          description: No reading is in the map.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}

  /v1/sessions/{id}/record.csv:
    parameters: *session
    get:
      tags: [Record]
      operationId: exportRecord
      summary: The record as CSV
      description: As `/record`, with at most 100,000,000 cells.
      parameters:
        - *from
        - *to
        - *step
        - *node
        - $ref: "#/components/parameters/Quantity"
        - name: wide
          in: query
          description: >-
            A line for each time and a column for each node, whose cells are this. `filled` is the
            reading where there is one, and the mean elsewhere.
          schema: {enum: [mean, sd, lower, upper, measured, value, filled]}
      responses:
        "200":
          description: >-
            `time,node,mean,sd,lower,upper,measured,value`, and `quantity` if the session names them.
            `measured` is 1 or 0.
          content:
            text/csv:
              schema: {type: string}
        "409": *empty

components:
  schemas:
    Record:
      type: object
      description: Each matrix has a row for each of `times`, and in that an item for each of `ids`.
      required: [warming_up, step, ids, times, mean, sd, lower, upper, measured, value]
      properties:
        quantity: {$ref: "#/components/schemas/QuantityName"}
        unit: {type: string}
        warming_up: {type: boolean, description: "The readings are too few or all equal, so the intervals are a guess."}
        step: {type: number, description: Seconds.}
        ids: {type: array, items: {type: string}}
        times: {type: array, items: {$ref: "#/components/schemas/Time"}}
        mean: {type: array, items: &numbers {type: array, items: {type: number}}, description: Of the field.}
        sd: {type: array, items: *numbers, description: Of the field.}
        lower: {type: array, items: *numbers, description: The 2.5% point of a reading.}
        upper: {type: array, items: *numbers, description: The 97.5% point of a reading.}
        measured:
          type: array
          description: Whether a reading in the map is nearer this time than any other.
          items: {type: array, items: {type: boolean}}
        value:
          type: array
          description: The nearest such reading, as it was given.
          items: {type: array, items: {type: [number, "null"]}}
