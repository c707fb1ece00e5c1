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
