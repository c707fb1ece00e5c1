/* The endpoints that operators and their tools use. */
#pragma once

#include "sonde/http.h"
#include "sonde/service.h"

/* The context of admin_routes. */
struct admin {
    struct service *service;
    struct http_server *server;
    double started; /* Unix seconds */
};

extern const struct http_route admin_routes[];
