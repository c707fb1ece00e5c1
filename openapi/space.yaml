tags:
  - name: Space
    description: The field between the nodes, and where sensors should be. Nodes need coordinates.

paths:
  /v1/sessions/{id}/estimate:
    post:
      tags: [Space]
      operationId: estimatePoints
      summary: The estimate at any points
      description: Changes nothing. A point that lies exactly at a node gets that node's estimate.
      parameters:
        - $ref: "#/components/parameters/Quantity"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [points]
              additionalProperties: false
              properties:
                points: {type: array, minItems: 1, maxItems: 50000, items: {$ref: "#/components/schemas/Point"}}
                time: {$ref: "#/components/schemas/GivenTime"}
                threshold: {type: number, description: Adds `above` and `below`. The default is the session's.}
            example: {points: [{id: pump, lat: 48.395, lon: -4.475}], threshold: 0}
      responses:
        "200":
          description: An estimate for each point, in their order.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurfaceHead"
                required: [points]
                unevaluatedProperties: false
                properties:
                  points:
                    type: array
                    items:
                      type: object
                      required: [mean, sd, predictive_sd, lower, upper]
                      additionalProperties: false
                      properties:
                        id: {type: string, description: If the point had one.}
                        mean: {type: number}
                        sd: {type: number, description: Of the field.}
                        predictive_sd: {type: number, description: "Of a new sensor's reading there, as are the rest."}
                        lower: {type: number}
                        upper: {type: number}
                        above: {type: number}
                        below: {type: number}

  /v1/sessions/{id}/raster:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Space]
      operationId: getRaster
      summary: The map as a GeoTIFF
      parameters: &raster
        - {name: time, in: query, description: The default is now., schema: {type: string}}
        - {name: threshold, in: query, description: Adds the band `above`. The default is the session's., schema: {type: number}}
        - name: bbox
          in: query
          description: "`west,south,east,north` in the nodes' own coordinates. The default is their bounds, with a margin of 5%."
          schema: {type: string}
        - {name: cells, in: query, description: On the longer side., schema: {type: integer, minimum: 1, maximum: 1024, default: 256}}
        - name: resolution
          in: query
          description: In place of `cells`, a cell's size in the nodes' own coordinates. At most 1,048,576 cells.
          schema: {type: number, exclusiveMinimum: 0}
        - $ref: "#/components/parameters/Quantity"
      responses:
        "200":
          description: The bands `mean`, `sd` and with a threshold `above`, in single precision.
          content:
            image/tiff: {}
        "409": {$ref: "#/components/responses/Problem"}

  /v1/sessions/{id}/raster.json:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Space]
      operationId: getRasterJson
      summary: The same raster, for drawing
      parameters: *raster
      responses:
        "200":
          description: >-
            Each band has a number for the middle of each cell, row by row from the north-west
            corner, rounded to a hundredth of its `sd` or less.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurfaceHead"
                required: [crs, bbox, width, height, mean, sd]
                unevaluatedProperties: false
                properties:
                  crs: {type: [string, "null"], description: "`EPSG:4326` for lon and lat; null for local x and y."}
                  bbox: {type: array, minItems: 4, maxItems: 4, items: {type: number}, description: "West, south, east and north of the outer edges."}
                  width: {type: integer}
                  height: {type: integer}
                  mean: &band {type: array, items: {type: number}}
                  sd: *band
                  above: *band

  /v1/sessions/{id}/placement:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Space]
      operationId: placeSensors
      summary: Where to add sensors, and which can go
      description: >-
        Changes nothing. Both answers start from the network as it is, without its disabled nodes.
        Removing needs no coordinates.
      parameters:
        - $ref: "#/components/parameters/Quantity"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                add: {type: integer, minimum: 0, maximum: 200}
                candidates: &places
                  type: array
                  description: The default is a grid over the nodes' convex hull, or over `bbox`.
                  minItems: 1
                  maxItems: 1024
                  items: {$ref: "#/components/schemas/Point"}
                points: {<<: *places, description: Where the error counts. The default is the same grid.}
                remove: {type: integer, minimum: 0, maximum: 1000}
                keep: {type: array, items: {type: string}, description: Nodes that must stay.}
                bbox:
                  type: array
                  description: West, south, east and north of the part to look at. Needed above 2,000 sensors.
                  minItems: 4
                  maxItems: 4
                  items: {type: number}
            example: {add: 2, remove: 1}
      responses:
        "200":
          description: The choices in order. The first few are also the answer for fewer.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/InquiryHead"
                unevaluatedProperties: false
                properties:
                  expected_error: {type: number, description: "With `add`: the root mean square `sd` at `points`, when every sensor has just been read."}
                  add:
                    type: array
                    items:
                      $ref: "#/components/schemas/Choice"
                      unevaluatedProperties: false
                      properties:
                        candidate: {type: integer, description: Its index in `candidates`.}
                        id: {type: string}
                        lat: {type: number}
                        lon: {type: number}
                        x: {type: number}
                        y: {type: number}
                  remove:
                    type: array
                    description: The error is in what all the sensors would have read, so it starts at 0.
                    items:
                      $ref: "#/components/schemas/Choice"
                      required: [node]
                      unevaluatedProperties: false
                      properties:
                        node: {type: string}
        "409": {$ref: "#/components/responses/Problem"}

components:
  schemas:
    Point:
      type: object
      description: With `lat` and `lon`, or `x` and `y`, as the nodes have; either, if the session has a `crs`.
      additionalProperties: false
      properties:
        id: {type: string, description: Comes back with the answer.}
        lat: {type: number, minimum: -90, maximum: 90}
        lon: {type: number, minimum: -360, maximum: 360}
        x: {type: number}
        y: {type: number}
        elevation: {type: [number, "null"], description: "In the nodes' unit. Without it, theirs are interpolated, and the interval allows for that."}

    Choice:
      type: object
      required: [expected_error, change]
      properties:
        expected_error: {type: number, description: After this choice and those before it.}
        change: {type: number, description: By this one.}

    InquiryHead:
      type: object
      required: [graph_version, readings, warming_up]
      properties:
        graph_version: {type: integer}
        readings: {type: integer}
        warming_up: {type: boolean, description: The errors mean little yet.}
        quantity: {$ref: "#/components/schemas/QuantityName"}

    SurfaceHead:
      $ref: "#/components/schemas/InquiryHead"
      required: [time]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        threshold: {type: number}
