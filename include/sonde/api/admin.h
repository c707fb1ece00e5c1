/* The endpoints that operators and their tools use. */
#pragma once

#include "sonde/http/http.h"
#include "sonde/runtime/runtime.h"

/* The context of admin_routes. */
struct admin {
    struct runtime *runtime;
    struct learning *learning;
    struct http_server *server;
    double started; /* Unix seconds */
};

extern const struct http_route admin_routes[];

/* Clears away interrupted imports, and each hour expires receipts and thins snapshots. Call it
 * before serving. */
void admin_start_housekeeping(struct runtime *runtime, bool keep_snapshots);
