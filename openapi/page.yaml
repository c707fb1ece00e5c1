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
