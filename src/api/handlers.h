/* The handlers of the route table, and what their files share. */
#pragma once

#include "sonde/api/api.h"
#include "sonde/formats/number.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/on_change.h"

#include <math.h>

/* sessions.c */
call_handler put_session, get_session, patch_session, delete_session;
http_handler list_sessions;

/* alerts.c */
http_handler list_alerts;

/* plan.c */
call_handler get_plan;

/* next.c */
call_handler get_next, post_next;
/* Adds the members of a reply to `next` to call->json. */
bool answer_next(struct call *call, const struct next_request *request, double wait,
                 GError **error);
#define DEFAULT_GATEWAY "default"

/* readings.c */
call_handler post_readings;

/* corrections.c */
http_handler delete_reading, post_retract, post_restore, post_accept, delete_import;
api_reader list_imports;

/* estimate.c */
call_handler get_estimate, post_snapshot;
api_reader list_snapshots, get_snapshot;

/* history.c */
api_reader list_readings, list_latest, get_trace, list_rejects, list_events;

/* One page of a list, whose items have ascending or descending numbers. */
struct page {
    json_t *items;
    gint64 limit, cursor; /* the number of the item before the first; 0 at the start */
    int64_t least, most;  /* the numbers that are left */
    gint64 last;          /* that of the last item added */
    bool descending, more;
};
/* Reads limit, cursor and order; `descending` is the order when none is given. */
bool page_begin(const struct http_request *request, bool descending, struct page *page,
                GError **error);
/* Takes the item; false, like a visitor, once the page is full. */
bool page_add(struct page *page, int64_t number, json_t *item);
/* {name: items, next_cursor} */
GString *page_end(struct page *page, const char *name);

/* network.c */
call_handler get_nodes, patch_nodes, get_gateways, put_gateway, delete_gateway;
/* The indices first .. end - 1: every node, or the one that the parameter `node` names. */
bool nodes_asked_for(const struct call *call, int *first, int *end, GError **error);
/* The policy that each element of `nodes` gives; *policies is NULL if none gives any. */
bool read_policies(json_t *nodes, struct node_policy **policies, GError **error);
/* Their report_on_change, by id. */
json_t *list_on_change(json_t *nodes);
bool check_on_change(const struct session *session, json_t *nodes, GError **error);
/* Gives the session those policies, once they have been read without fault. */
void apply_policies(struct session *session, json_t *nodes);

/* graphs.c */
call_handler put_graph, patch_graph, post_rollback;
api_reader get_graph, list_graph_versions;
