/* The feed of alerts, for one session or for all, and its long poll. It loads no session. */
#include "handlers.h"

enum { MAX_WAIT_SECONDS = 300 };

struct alert_poll {
    struct http_request *request;
    struct runtime *runtime;
    double deadline; /* in steady time */
    struct page page;
};

static json_t *alert_to_json(const struct alert_record *alert)
{
    json_t *json = JSON_OBJECT_OF(
        {"session", json_string(alert->session_name)}, {"number", json_integer(alert->number)},
        {"sequence", json_integer(alert->sequence)},
        {"state", json_string(isnan(alert->resolved) ? "open" : "resolved")},
        {"kind", json_string(alert->kind)}, {"rule", json_string_or_null(alert->rule)},
        {"quantity", json_string(alert->quantity)}, {"detail", json_string(alert->detail)},
        NUMBER_MEMBER(alert, count), {"opened", timestamp_to_json(alert->opened)},
        {"changed", timestamp_to_json(alert->changed)},
        {"resolved", timestamp_to_json(alert->resolved)});
    g_autoptr(json_t) evidence = json_loads(alert->evidence, 0, NULL);
    json_object_update_missing(json, evidence);
    return json;
}

static bool add_alert(const struct alert_record *alert, void *data)
{
    struct alert_poll *poll = data;
    return !http_may_use_session(poll->request, alert->session_name, NULL) ||
           page_add(&poll->page, alert->sequence, alert_to_json(alert));
}

static bool read_query(struct alert_poll *poll, struct alert_query *query, GError **error)
{
    const char *name = http_param(poll->request, "id"), *state = http_query(poll->request, "state");
    g_autoptr(SessionStatus) session = name ? runtime_status(poll->runtime, name, error) : NULL;
    if (name && !session)
        return false;
    *query = (struct alert_query){session ? session->session : 0,
                                  .open = !state || g_str_equal(state, "open"),
                                  .resolved = !state || g_str_equal(state, "resolved")};
    if (!query->open && !query->resolved)
        return fail(error, SONDE_ERROR_INVALID, "state must be 'open' or 'resolved'");
    if (!page_begin(poll->request, false, &poll->page, error))
        return false;
    query->least = poll->page.least;
    query->most = poll->page.most;
    query->descending = poll->page.descending;
    return true;
}

static json_t *read_alerts(struct alert_poll *poll, GError **error)
{
    struct alert_query query;
    if (!read_query(poll, &query, error))
        return NULL;
    const struct page *page = &poll->page;
    struct db *db = store_begin_read(runtime_store(poll->runtime));
    db_each_alert(db, &query, add_alert, poll);
    int64_t latest = db_last_alert_sequence(db);
    g_autoptr(json_t) reply = JSON_OBJECT_OF(
        {"alerts", page->items},
        {"next_cursor", page->more ? json_integer(page->last) : json_null()},
        {"cursor", json_integer(page->more && !page->descending ? page->last : latest)});
    return store_end_read(db, error) ? g_steal_pointer(&reply) : NULL;
}

static void answer_poll(void *data)
{
    struct alert_poll *poll = data;
    GError *error = NULL;
    uint64_t mark = runtime_alert_mark(poll->runtime);
    g_autoptr(json_t) reply = read_alerts(poll, &error);
    double left = poll->deadline - runtime_steady_time(poll->runtime);
    if (reply && json_array_size(json_object_get(reply, "alerts")) == 0 && left > 0 &&
        !http_client_left(poll->request) &&
        runtime_await_alerts(poll->runtime, http_param(poll->request, "id"), mark, left,
                             answer_poll, poll))
        return;
    if (reply)
        http_reply_json(poll->request, 200, g_steal_pointer(&reply));
    else
        http_reply_error(poll->request, error);
    g_free(poll);
}

static bool read_wait(const struct http_request *request, double *wait, GError **error)
{
    if (!http_query_only(request, NAMES("state", "limit", "cursor", "order", "wait"), error) ||
        !api_query_number(request, "wait", 0, MAX_WAIT_SECONDS, wait, error))
        return false;
    if (*wait > 0 && g_strcmp0(http_query(request, "order"), "desc") == 0)
        return fail(error, SONDE_ERROR_INVALID, "wait needs order 'asc': news comes at that end");
    return true;
}

void list_alerts(struct http_request *request, void *runtime)
{
    GError *error = NULL;
    double wait = 0;
    if (!read_wait(request, &wait, &error)) {
        http_reply_error(request, error);
        return;
    }
    struct alert_poll poll = {request, runtime, runtime_steady_time(runtime) + wait};
    answer_poll(g_memdup2(&poll, sizeof poll));
}
