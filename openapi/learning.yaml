tags:
  - name: Learning
    description: Learning the graph from a session's readings, and locating sources.

paths:
  /v1/sessions/{id}/learning:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      tags: [Learning]
      operationId: startLearning
      summary: Start learning a graph from the stored readings
      description: >-
        The job runs in the background at the lowest priority. It gathers the readings into rows,
        learns from all but the last fifth (at most 100 rows), and scores the result against the
        current graph on those. A session has one unfinished job at a time, and keeps its last 20.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LearningRequest"}
            example: {adopt: if_better}
      responses:
        "202":
          description: The job, whose address is in Location.
          content: &job
            application/json:
              schema: {$ref: "#/components/schemas/LearningJob"}
        "409": {$ref: "#/components/responses/Problem"}
    get:
      tags: [Learning]
      operationId: listLearningJobs
      summary: The session's learning jobs
      responses:
        "200":
          description: The jobs without their edges, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/LearningJob"}}

  /v1/sessions/{id}/learning/{job}:
    parameters: &job_path
      - $ref: "#/components/parameters/Session"
      - {name: job, in: path, required: true, description: The job's number., schema: {type: integer, minimum: 1}}
    get:
      tags: [Learning]
      operationId: getLearningJob
      summary: A job's progress, or its result and edges
      responses:
        "200": &the_job
          description: The job.
          content: *job

  /v1/sessions/{id}/learning/{job}/cancel:
    parameters: *job_path
    post:
      tags: [Learning]
      operationId: cancelLearningJob
      summary: Stop a job
      description: A job that has already ended stays as it is.
      responses:
        "200": *the_job

  /v1/sessions/{id}/learning/{job}/adopt:
    parameters: *job_path
    post:
      tags: [Learning]
      operationId: adoptLearnedGraph
      summary: Make the learned graph the session's
      description: >-
        It becomes the next graph version, and the model is rebuilt on it. A node without a learned
        edge keeps the edges it has. Adopting the graph that is in use changes nothing.
      responses:
        "200": *the_job
        "409": {$ref: "#/components/responses/Problem"}

  /v1/sessions/{id}/learning/{job}/rollback:
    parameters: *job_path
    post:
      tags: [Learning]
      operationId: rollBackLearnedGraph
      summary: Go back to the graph that this job's replaced
      description: Refused if the graph has changed since; `graph/rollback` takes any version.
      responses:
        "200": *the_job
        "409": {$ref: "#/components/responses/Problem"}

  /v1/sessions/{id}/sources:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      tags: [Learning]
      operationId: locateSources
      summary: Rank the nodes from which the latest event may have spread
      description: >-
        Goes back through up to 200 sweeps to the onset of the latest event. Without a credible one it
        takes each node's latest reading in the window, and needs three or more. Whichever of
        `sources`, `tau` and `background` is not given is inferred.
      parameters:
        - {name: from, in: query, description: Earlier readings are left out., schema: {type: string}}
        - {name: time, in: query, description: Later readings are left out. The default is the latest reading., schema: {type: string}}
        - {name: window, in: query, description: Seconds in a sweep. The default is the usual time between a node's readings., schema: {type: number, minimum: 0.001}}
        - $ref: "#/components/parameters/Quantity"
        - {name: onset, in: query, description: "False takes the latest sweep by itself, as giving `tau` does.", schema: {type: boolean, default: true}}
        - {name: departures, in: query, description: Subtract each node's mean before the sweep that is fitted., schema: {type: boolean, default: false}}
        - {name: sources, in: query, description: How many there are., schema: {type: integer, minimum: 1, maximum: 8}}
        - {name: tau, in: query, description: "How far they have spread, as a learning job reports it.", schema: {type: number, exclusiveMinimum: 0, maximum: 1000}}
        - {name: background, in: query, description: The level without any source., schema: {type: number}}
        - {name: count, in: query, description: Nodes to list., schema: {type: integer, minimum: 1, maximum: 1000, default: 10}}
        - {name: seed, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: The suspects, likeliest first.
          content:
            application/json:
              schema:
                type: object
                required: [time, window, observed, sources, tau, noise_sd, explained, credibility, onset, arrivals, suspects]
                additionalProperties: false
                properties:
                  time: {$ref: "#/components/schemas/Time"}
                  window: {type: [number, "null"], description: Null when no node was read twice and all readings count.}
                  observed: {type: integer, description: "Nodes read in the sweep that a diffusion was fitted to: the onset's, or the latest."}
                  sources: {type: number, description: Their expected number.}
                  tau: {type: number}
                  noise_sd: {type: number}
                  explained: {type: number, description: The share of that sweep's variation that the diffusion explains.}
                  credibility: {type: number, minimum: 0, maximum: 1, description: That the field has sources at all. The suspects' probabilities include it.}
                  onset: {type: [string, "null"], description: When the event began. Null if the latest sweep was taken.}
                  arrivals: {type: integer, description: "The nodes whose times of arrival gave the ranking, or 0 if the diffusion did."}
                  suspects:
                    type: array
                    items:
                      type: object
                      required: [node, probability, amplitude]
                      additionalProperties: false
                      properties:
                        node: {type: string}
                        probability: {type: number, minimum: 0, maximum: 1, description: That it is a source.}
                        amplitude: {type: number, description: "Its strength if it is one, in the readings' unit. By arrivals, it is the highest departure near the onset."}

components:
  schemas:
    LearningRequest:
      type: object
      additionalProperties: false
      properties:
        method: {enum: [heat, palm, accelerated, log, smooth, templates], default: heat}
        quantity: {type: string, description: The one to learn from. Needed if the session has several.}
        adopt:
          enum: [never, if_better, always]
          default: never
          description: "`if_better` adopts the graph if it wins the comparison and the session's has not changed meanwhile."
        from: {type: [string, number], description: The earliest reading to use.}
        to: {type: [string, number], description: The latest.}
        interval: {type: number, minimum: 0.001, description: Seconds that one row spans. The default is three quarters of the usual time between a node's readings.}
        cut: {type: number, minimum: 0, description: Weights up to this many typical edges are dropped.}
        centre: {enum: [auto, "yes", "no"], default: auto, description: Remove each node's offset.}
        standardise: {enum: [auto, "yes", "no"], default: auto, description: Give each node the same spread.}
        seed: {type: integer, minimum: 0, default: 0}
        iterations: {type: integer, minimum: 1, maximum: 100000}
        alpha: {type: number, minimum: 0, description: "`palm` and `accelerated`: the penalty on sources."}
        beta: {type: number, minimum: 0, description: "`palm` and `accelerated`: the penalty on the Laplacian."}
        tau: {type: [number, array], items: {type: number}, maxItems: 8, description: "`palm` and `accelerated`: the scales of diffusion."}
        learn_tau: {type: boolean, default: false, description: "`palm`: also move the scales."}
        theta: {type: number, minimum: 0, description: "`smooth`: more gives fewer edges."}
        eta: {type: number, minimum: 0, description: "`templates`: more gives fewer edges."}

    LearningJob:
      type: object
      description: The members from `edge_count` on come when it is done.
      required: [number, state, progress, created, finished, request]
      additionalProperties: false
      properties:
        number: {type: integer}
        state:
          enum: [queued, running, done, failed, cancelled, interrupted]
          description: A restart runs an unfinished job again, once. After a second it is `interrupted`.
        progress: {type: [number, "null"], minimum: 0, maximum: 1}
        created: {$ref: "#/components/schemas/Time"}
        finished: {type: [string, "null"], format: date-time}
        request: {type: object}
        graph_version: {type: integer, description: The version that it is compared with.}
        error: {type: string, description: Why it failed.}
        edge_count: {type: integer}
        rows: {type: integer, description: Rows learned from.}
        interval: {type: [number, "null"], description: Seconds that a row spans.}
        tau: {type: array, items: {type: number}}
        noise_share: {type: [number, "null"], description: The unexplained part's size over the signals'.}
        sources: {type: [number, "null"], description: Sources in a row.}
        notes: {type: array, items: {type: string}, description: "What was done to the data, and warnings."}
        comparison:
          type: object
          description: The sampler's root mean square error on the held-out rows, with each graph and the same readings.
          required: [rows, budget, current_error, learned_error, better, current_edge_count, shared_edge_count]
          additionalProperties: false
          properties:
            rows: {type: integer}
            budget: {type: integer, description: Readings taken from each row.}
            current_error: {type: [number, "null"]}
            learned_error: {type: [number, "null"]}
            better: {type: boolean, description: The learned graph's error is at least 1% lower.}
            current_edge_count: {type: integer}
            shared_edge_count: {type: integer}
        adoption:
          type: object
          required: [version, replaced_version, rolled_back]
          additionalProperties: false
          properties:
            version: {type: integer}
            replaced_version: {type: integer}
            rolled_back: {type: boolean}
        edges:
          type: array
          description: Only from the job's own address.
          items:
            type: object
            required: [source, target, weight]
            properties:
              source: {type: string}
              target: {type: string}
              weight: {type: number}
