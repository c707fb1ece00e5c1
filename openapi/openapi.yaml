openapi: 3.1.0
info:
  title: sonde
  version: 0.2.0
  summary: Which node to measure next, and a map of the whole field from few readings.
  description: |
    A session is one network and what it measures. Create it, ask it for the next node, post
    the reading, and get the estimate.

    A change is on disk before its reply is sent, and every later request reflects it. Unknown
    fields and query parameters are refused by name. Every error is a problem document (RFC 9457).
    After 429 or 503 the same request may work later; after any other it will not.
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

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed once any token exists, and always beyond loopback.

  responses:
    Problem:
      description: The request contradicts what is stored.
      content: &problem
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    # scripts/bundle_openapi.py gives each operation those of the following that it can answer with.
    Unreadable: {description: The request or its body cannot be read., content: *problem}
    Unauthorized: {description: "The token is missing, unknown or revoked.", content: *problem}
    Forbidden:
      description: The token lacks the right; or there are no tokens, and the request is not local.
      content: *problem
    NotFound: {description: What the request names does not exist., content: *problem}
    TooLarge: {description: The request is beyond a limit., content: *problem}
    Unsupported: {description: The body's encoding or type is not one that is read., content: *problem}
    Invalid: {description: A value or a parameter is wrong., content: *problem}
    RateLimited:
      description: The token is over its rate.
      headers: &retry
        Retry-After: {description: Seconds., required: true, schema: {type: integer}}
      content: *problem
    Unavailable:
      description: "The daemon is starting or stopping, or a queue, the memory or the disk is full."
      headers: *retry
      content: *problem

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
    Quantity:
      name: quantity
      in: query
      description: >-
        The quantity that this is about. A session with several needs it, unless one of them is the
        one that it had before it named any.
      schema: {type: string}
    OnlyQuantity:
      name: quantity
      in: query
      description: Only this quantity.
      schema: {type: string}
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
        code: {type: string, description: "The status in words, for InfluxDB's clients."}
        message: {type: string, description: "The detail again, for the same."}
    GivenTime:
      type: [string, number]
      description: >-
        RFC 3339, a date alone, a time without a zone (taken in the session's), or Unix seconds.
        Years 1 to 2200.
      examples: ["2026-03-01T06:00:00Z", 1772344800]
    QuantityName:
      type: string
      pattern: "^[A-Za-z0-9._-]{1,64}$"
      description: The quantity that this is about. Replies have it only if the session names its quantities.
      examples: [temperature]
    Time: {type: string, format: date-time}
    TimeOrNull: {type: [string, "null"], format: date-time}
    NextCursor:
      type: [integer, "null"]
      description: Pass it as `cursor` for the next page; null on the last.
