openapi: 3.1.0
info:
  title: sonde
  version: "1"
  summary: Which node to measure next, and a map of the whole field from few readings.
  description: |
    A session is one network that measures one quantity. Create it, ask it for the next node, post
    the reading, and get the estimate.

    A change is on disk before its reply is sent, and every later request reflects it. Unknown
    fields and query parameters are refused by name. Any route may answer with a problem document:
    400 for a body that cannot be read, 401 or 403 for a missing or weak token, 404, 413 beyond a
    limit, 422 for a wrong value, and 429 or 503, with Retry-After, when the same request may work
    later.
servers:
  - url: "."
security:
  - token: []
  - {}

tags:
  - name: Health

paths:
  /healthz:
    get:
      tags: [Health]
      operationId: getHealth
      summary: Whether the daemon is alive
      security: []
      responses:
        "200": &healthy
          description: It is.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {const: ok}}}
  /readyz:
    get:
      tags: [Health]
      operationId: getReadiness
      summary: Whether the daemon takes requests
      security: []
      responses:
        "200": *healthy
        "503": {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed once any token exists, and always beyond loopback.

  responses:
    Problem:
      description: A problem document (RFC 9457).
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  parameters:
    Session:
      name: id
      in: path
      required: true
      description: The session.
      schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$", examples: [farm]}
    MaxAge:
      name: max_age
      in: query
      description: >-
        Take an earlier reply to the same question, even if the session has changed since, when it
        is at most this many seconds old. Dashboards then share their work.
      schema: {type: number, minimum: 0, maximum: 3600, default: 0}
    Limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 10000, default: 100}
    Cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the page before.
      schema: {type: integer, minimum: 0}
    Order:
      name: order
      in: query
      schema: {enum: [asc, desc], default: asc}

  schemas:
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "Names the field, line or node at fault."}
    GivenTime:
      type: [string, number]
      description: >-
        RFC 3339, a date alone, a time without a zone (taken in the session's), or Unix seconds.
        Years 1 to 2200.
      examples: ["2026-03-01T06:00:00Z", 1772344800]
    Time: {type: string, format: date-time}
    TimeOrNull: {type: [string, "null"], format: date-time}
    NextCursor:
      type: [integer, "null"]
      description: Pass it as `cursor` for the next page; null on the last.
