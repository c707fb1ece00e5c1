/* From a request to a task and back to a reply, and the parameters that many routes share. */
#include "bodies.h"
#include "handlers.h"
#include "sonde/base/memory.h"

static const char json_media_type[] = "application/json";

struct pending_call {
    struct call call;
    call_handler *handler;
    char *view_key;   /* under which the reply is cached */
    GBytes *bytes;    /* the reply, once it is */
    size_t footprint; /* of the body */
    GDestroyNotify free_data;
    char *rebuilding; /* the session for whose rebuild the reply waits */
};

static bool run_handler(struct pending_call *pending, GError **error)
{
    struct call *call = &pending->call;
    const struct http_identity *identity = http_identity(call->request);
    session_set_actor(call->session, identity ? identity->name : NULL);
    g_clear_pointer(&call->json, json_decref);
    call->runs++;
    if (!pending->handler(call, error))
        return false;
    if (session_task_rebuilds(call->session) && !pending->view_key && !pending->rebuilding)
        pending->rebuilding = g_strdup(session_name(call->session));
    if (pending->view_key) {
        GString *text = call->json ? text_of_tree(g_steal_pointer(&call->json), 256)
                                   : g_steal_pointer(&call->text);
        pending->bytes = g_string_free_to_bytes(text);
        runtime_cache_reply(pending->view_key, pending->bytes);
    }
    return true;
}

static enum body_kind kind_of_body(const struct http_request *request)
{
    const struct http_route *route = http_route_of(request);
    if (route->handler != api_task) /* as the feeds' own handlers are not */
        return BODY_MESSAGE;
    return ((const struct api_route *)route->detail)->takes_graph ? BODY_GRAPH : BODY_TABLE;
}

static bool run_call(struct session *session, void *data, GError **error)
{
    struct pending_call *pending = data;
    pending->call.session = session;
    struct http_request *request = pending->call.request;
    enum body_kind kind = kind_of_body(request);
    if (kind == BODY_GRAPH && !body_claim_kept_graph(request, session_graph(session), error))
        return false;
    if (!pending->footprint)
        pending->footprint = body_footprint(request, kind);
    size_t footprint = pending->footprint;
    enum body_turn turn = footprint
                              ? body_admit(request, kind, pending->call.runtime, footprint, error)
                              : BODY_ADMITTED;
    if (turn == BODY_WAITS)
        return runtime_park(0.1) || fail(error, SONDE_ERROR_UNAVAILABLE, "the daemon is stopping");
    if (turn == BODY_REFUSED)
        return false;
    json_ran_out_of_memory();
    bool ok = run_handler(pending, error);
    if (footprint)
        body_leave(footprint);
    if (!json_ran_out_of_memory())
        return ok;
    g_clear_error(error);
    return fail(error, SONDE_ERROR_UNAVAILABLE, "memory is short");
}

static void reply(void *data, GError *error)
{
    struct pending_call *pending = data;
    struct call *call = &pending->call;
    if (error)
        http_reply_error(call->request, error);
    else if (call->problem)
        http_reply_problem(call->request, call->status, call->problem, json_incref(call->json));
    else if (pending->bytes)
        http_reply_bytes(call->request, call->status, call->type, g_steal_pointer(&pending->bytes));
    else if (call->json)
        http_reply_json(call->request, call->status, g_steal_pointer(&call->json));
    else if (call->text)
        http_reply_text(call->request, call->status, call->type, g_steal_pointer(&call->text));
    else
        http_reply_empty(call->request, call->status);
    json_decref(call->json);
    if (call->text)
        g_string_free(call->text, true);

    g_clear_pointer(&pending->bytes, g_bytes_unref);
    if (pending->free_data)
        pending->free_data(call->data);
    g_free(pending->view_key);
    g_free(pending);
}

static bool await_rebuild(struct session *session, void *data, GError **error)
{
    struct call *call = data;
    if (!session_require_rebuilt(session, error))
        return false;
    if (!call->renew || !session_is_loaded(session))
        return true;
    json_decref(g_steal_pointer(&call->json));
    call->session = session;
    return call->renew(call, error);
}

/* The change is stored and stands, whatever became of the rebuild. */
static void reply_regardless(void *data, GError *error)
{
    g_clear_error(&error);
    reply(data, NULL);
}

static void finish_call(void *data, GError *error)
{
    struct pending_call *pending = data;
    g_autofree char *name = g_steal_pointer(&pending->rebuilding);
    if (name && !error)
        runtime_submit(pending->call.runtime, name, TASK_EXISTING, await_rebuild, reply_regardless,
                       pending);
    else
        reply(pending, error);
}

static struct pending_call *new_call(struct http_request *request, struct runtime *runtime,
                                     call_handler *handler)
{
    struct pending_call *pending = g_new0(struct pending_call, 1);
    pending->call = (struct call){.request = request,
                                  .runtime = runtime,
                                  .status = 200,
                                  .type = json_media_type,
                                  .began = runtime_steady_time(runtime)};
    pending->handler = handler;
    return pending;
}

void api_call_with(struct http_request *request, struct runtime *runtime, const char *name,
                   enum task_needs needs, call_handler *handler, void *data)
{
    struct pending_call *pending = new_call(request, runtime, handler);
    pending->call.data = data;
    runtime_submit(runtime, name, needs, run_call, finish_call, pending);
}

void api_call_owning(struct http_request *request, struct runtime *runtime, call_handler *handler,
                     void *data, GDestroyNotify free_data)
{
    struct pending_call *pending = new_call(request, runtime, handler);
    pending->call.data = data;
    pending->free_data = free_data;
    runtime_submit(runtime, http_param(request, "id"), TASK_LOADED, run_call, finish_call, pending);
}

void api_call(struct http_request *request, struct runtime *runtime, enum task_needs needs,
              call_handler *handler)
{
    api_call_with(request, runtime, http_param(request, "id"), needs, handler, NULL);
}

void api_task(struct http_request *request, void *runtime)
{
    const struct api_route *route = http_route_of(request)->detail;
    GError *error = NULL;
    if (http_query_only(request, route->known, &error))
        api_call(request, runtime, route->needs, route->handler);
    else
        http_reply_error(request, error);
}

/* Names the route, the caller if it is a gateway, and the value of each parameter. */
static char *view_key(struct http_request *request, const struct api_route *route)
{
    GString *key = g_string_sized_new(64);
    const struct http_identity *identity = http_identity(request);
    g_string_printf(key, "%" G_GINTPTR_MODIFIER "x %s", (uintptr_t)route,
                    identity && identity->role == HTTP_GATEWAY ? identity->name : "");
    for (const char *const *known = route->known + 1; *known; known++) { /* after max_age */
        const char *value = http_query(request, *known);
        g_string_append(key, value ? "\xff=" : "\xff"); /* a byte that no UTF-8 text has */
        g_string_append(key, value ? value : "");
    }
    return g_string_free(key, false);
}

void api_view(struct http_request *request, void *runtime)
{
    const struct api_route *route = http_route_of(request)->detail;
    GError *error = NULL;
    double max_age = 0;
    if (!http_query_only(request, route->known, &error) ||
        !api_query_number(request, "max_age", 0, 3600, &max_age, &error)) {
        http_reply_error(request, error);
        return;
    }
    g_autofree char *key = view_key(request, route);
    GBytes *kept = runtime_cached_reply(runtime, http_param(request, "id"), key, max_age);
    if (kept) {
        http_reply_bytes(request, 200, json_media_type, kept);
        return;
    }
    struct pending_call *pending = new_call(request, runtime, route->handler);
    pending->view_key = g_steal_pointer(&key);
    runtime_submit(runtime, http_param(request, "id"), TASK_LOADED, run_call, finish_call, pending);
}

void api_read(struct http_request *request, void *runtime)
{
    const struct api_route *route = http_route_of(request)->detail;
    GError *error = NULL;
    g_autoptr(SessionStatus) session = runtime_status(runtime, http_param(request, "id"), &error);
    if (!session || !http_query_only(request, route->known, &error)) {
        http_reply_error(request, error);
        return;
    }
    g_autofree char *tag = g_strdup_printf("%" G_GINT64_MODIFIER "x", session->revision);
    if (http_reply_if_unchanged(request, tag))
        return;
    enum { A_PAGE = 8 << 20, A_NODE_OR_EDGE = 200 }; /* bytes of a list; of a graph and its text */
    if (!memory_claim(A_PAGE + (size_t)(session->node_count + session->edge_count) * A_NODE_OR_EDGE,
                      &error)) {
        http_reply_error(request, error);
        return;
    }
    struct db *db = store_begin_read(runtime_store(runtime));
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GString) reply =
        route->read(&(struct lookup){request, runtime, session, db}, &refusal);
    if (!store_end_read(db, &error))
        http_reply_error(request, error);
    else if (refusal)
        http_reply_error(request, g_steal_pointer(&refusal));
    else
        http_reply_text(request, 200, json_media_type, g_steal_pointer(&reply));
}

json_t *api_json_body(struct http_request *request, GError **error)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(http_body(request), &size);
    if (size == 0)
        return json_object();
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t fault;
    json_t *body = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &fault);
    if (!body) {
        g_autofree char *why = g_utf8_make_valid(fault.text, -1);
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_SYNTAX,
                    "the body is not JSON: line %d, column %d: %s%s", fault.line, fault.column, why,
                    strstr(http_media_type(request), "json")
                        ? ""
                        : "; another format needs its Content-Type, such as text/csv");
    }
    return body;
}

bool api_query_time(const struct http_request *request, const struct settings *settings,
                    const char *name, double *time, GError **error)
{
    const char *text = http_query(request, name);
    if (!text || timestamp_parse(text, settings->zone, time, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

bool api_field_time(json_t *object, const struct settings *settings, const char *name, double *time,
                    GError **error)
{
    json_t *member = field_get(object, name);
    if (!member || timestamp_from_json(member, settings->zone, time, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

bool api_query_number(const struct http_request *request, const char *name, double least,
                      double most, double *value, GError **error)
{
    const char *text = http_query(request, name);
    if (text && !(number_parse(text, value) && *value >= least && *value <= most))
        return fail(error, SONDE_ERROR_INVALID, "%s must be a number from %g to %g", name, least,
                    most);
    return true;
}

bool api_quantity(const struct http_request *request, const struct session_status *session,
                  int *quantity, GError **error)
{
    return (*quantity = quantity_require(session, http_query(request, "quantity"), error)) >= 0;
}

bool call_quantity(const struct call *call, int *quantity, GError **error)
{
    struct session_status status = session_status(call->session);
    return api_quantity(call->request, &status, quantity, error);
}

json_t *call_quantity_name(const struct call *call, int quantity)
{
    return json_string(session_quantity(call->session, quantity)->settings.name);
}
