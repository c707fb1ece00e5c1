/* The memory that parsing a large body takes, which counts against the daemon's budget. */
#pragma once

#include "sonde/http/http.h"
#include "sonde/runtime/runtime.h"

/* What a body is, if it is not JSON. A table streams, and a feed's message is read whole. */
enum body_kind { BODY_TABLE, BODY_MESSAGE, BODY_GRAPH };

/* An upper bound; 0 for a small body. */
size_t body_footprint(struct http_request *request, enum body_kind kind);

/* What a change keeps of the present graph, which may be NULL, passes through JSON with the body.
 */
bool body_claim_kept_graph(struct http_request *request, const struct graph *graph, GError **error);

enum body_turn { BODY_ADMITTED, BODY_WAITS, BODY_REFUSED };

/* Inside a task. After BODY_ADMITTED, call body_leave() when it has been parsed and freed. */
enum body_turn body_admit(struct http_request *request, enum body_kind kind,
                          struct runtime *runtime, size_t footprint, GError **error);
void body_leave(size_t footprint);

/* Whether jansson has been refused memory on this thread since the last call. It would otherwise
 * pass for bad JSON, or leave part of a reply out. */
bool json_ran_out_of_memory(void);
