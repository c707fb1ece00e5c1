/* The operator's dashboard, which is built into the program. */
#pragma once

#include "sonde/http/http.h"

extern const struct http_route page_routes[]; /* they take no context */
