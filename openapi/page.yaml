tags:
  - name: Dashboard
    description: The page's own files, which hold no data and need no token.

paths:
  /:
    get:
      tags: [Dashboard]
      operationId: getDashboard
      summary: The dashboard
      security: []
      responses:
        "200": {description: The page., content: {text/html: {}}}

  /assets/{file}:
    get:
      tags: [Dashboard]
      operationId: getDashboardFile
      summary: One of its scripts, styles or fonts
      security: []
      parameters:
        - {name: file, in: path, required: true, description: As the page names it., schema: {type: string}}
      responses:
        "200": {description: "The file, which never changes under this name.", content: {"*/*": {}}}

  /v1/map-tiles:
    get:
      tags: [Dashboard]
      operationId: getMapTiles
      summary: The map that the dashboard may show under the nodes
      description: The daemon's settings `map-tiles` and `map-credit`. The address may hold a key, so this needs a token.
      responses:
        "200":
          description: Both are null unless they are set.
          content:
            application/json:
              schema:
                type: object
                required: [address, credit]
                additionalProperties: false
                properties:
                  address: {type: [string, "null"], description: "With `{z}`, `{x}` and `{y}`."}
                  credit: {type: [string, "null"]}

  /v1/sessions/{id}/site-plan:
    parameters: &session
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Dashboard]
      operationId: getSitePlan
      summary: Where the picture under the map lies
      responses:
        "304": {description: The session has not changed since that ETag.}
        "200":
          description: Null if there is none.
          content:
            application/json:
              schema:
                type: object
                required: [site_plan]
                properties:
                  site_plan:
                    type: [object, "null"]
                    required: [changed, west, south, east, north]
                    additionalProperties: false
                    properties:
                      changed: {$ref: "#/components/schemas/Time"}
                      west: {type: number}
                      south: {type: number}
                      east: {type: number}
                      north: {type: number}
    put:
      tags: [Dashboard]
      operationId: setSitePlan
      summary: Lay a picture of the site under the map
      description: North is up. Its edges are in the nodes' own coordinates. It travels in archives.
      parameters:
        - {name: west, in: query, required: true, schema: {type: number, examples: [-4.5]}}
        - {name: south, in: query, required: true, schema: {type: number, examples: [48.37]}}
        - {name: east, in: query, required: true, schema: {type: number, examples: [-4.46]}}
        - {name: north, in: query, required: true, schema: {type: number, examples: [48.41]}}
      requestBody:
        required: true
        content: &image
          image/png: &bytes {schema: {type: string, description: Up to 8 MiB.}}
          image/jpeg: *bytes
          image/webp: *bytes
      responses:
        "204": {description: It replaces any before it.}
    delete:
      tags: [Dashboard]
      operationId: removeSitePlan
      summary: Remove that picture
      responses:
        "204": {description: There is none now.}

  /v1/sessions/{id}/site-plan/image:
    parameters: *session
    get:
      tags: [Dashboard]
      operationId: getSitePlanImage
      summary: The picture itself
      responses:
        "200": {description: As it was sent., content: {image/png: {}, image/jpeg: {}, image/webp: {}}}
