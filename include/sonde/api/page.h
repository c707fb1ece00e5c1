/* The operator's dashboard, which is built into the program. */
#pragma once

#include "sonde/http/http.h"

struct dashboard {
    const char *tiles, *tile_credit; /* of a map that it may show under the nodes, or NULL */
    char *content_policy;
};

/* `tiles` is an address with {z}, {x} and {y}. Both strings must outlive the dashboard. */
bool dashboard_init(struct dashboard *dashboard, const char *tiles, const char *tile_credit,
                    GError **error);
void dashboard_clear(struct dashboard *dashboard);
typedef struct dashboard Dashboard;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dashboard, dashboard_clear)

extern const struct http_route page_routes[];      /* their context is a struct dashboard */
extern const struct http_route site_plan_routes[]; /* theirs is the runtime */
