/* The endpoints that operators and their tools use. */
#pragma once

#include "sonde/http/http.h"
#include "sonde/runtime/service.h"

/* The context of admin_routes. */
struct admin {
    struct service *service;
    struct learning *learning;
    struct http_server *server;
    double started; /* Unix seconds */
};

extern const struct http_route admin_routes[];

/* Clears away interrupted imports, and thins snapshots now and each hour that GLib's main loop
 * runs. Call it before serving. */
void admin_start_housekeeping(struct service *service, bool keep_snapshots);
