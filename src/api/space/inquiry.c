#include "inquiry.h"

#include "../bodies.h"
#include "sonde/base/memory.h"
#include "sonde/formats/timestamp.h"

enum { MOST_AT_ONCE = 4 };         /* half of the helper threads */
#define MOST_BODY_BYTES (64 * MIB) /* the most points, each with every member, take about 40 */

static bool run(struct inquiry *inquiry, GError **error)
{
    static int running;
    const struct inquiry_route *route = http_route_of(inquiry->request)->detail;
    inquiry->status = runtime_status(inquiry->runtime, http_param(inquiry->request, "id"), error);
    if (!inquiry->status || !http_query_only(inquiry->request, route->known, error) ||
        !api_quantity(inquiry->request, inquiry->status, &inquiry->quantity, error))
        return false;
    bool done = g_atomic_int_add(&running, 1) < MOST_AT_ONCE
                    ? route->handler(inquiry, error)
                    : fail(error, SONDE_ERROR_UNAVAILABLE,
                           "%d rasters, sets of points or placements are being worked on already",
                           MOST_AT_ONCE);
    g_atomic_int_add(&running, -1);
    return done;
}

void inquire(struct http_request *request, void *runtime)
{
    struct inquiry inquiry = {request, runtime, .time = NAN, .threshold = NAN};
    GError *error = NULL;
    if (!run(&inquiry, &error))
        http_reply_error(request, error);
    session_status_unref(inquiry.status);
    crs_free(inquiry.crs);
    graph_unref(inquiry.graph);
    surface_free(inquiry.surface);
    json_decref(inquiry.head);
    body_leave(inquiry.footprint);
}

/* The body shares the budget of all parsed bodies, until the reply is made. */
static bool await_turn(struct inquiry *inquiry, GError **error)
{
    size_t footprint = body_footprint(inquiry->request, BODY_TABLE);
    if (footprint > MOST_BODY_BYTES)
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "the body has too many values: it would take %zu MiB to read, and may take "
                    "%zu; send fewer points",
                    footprint / MIB, MOST_BODY_BYTES / MIB);
    enum body_turn turn = BODY_ADMITTED;
    while (footprint && (turn = body_admit(inquiry->request, BODY_TABLE, inquiry->runtime,
                                           footprint, error)) == BODY_WAITS) {
        if (!inquiry_is_wanted(inquiry, error))
            return false;
        g_usleep(G_USEC_PER_SEC / 10);
    }
    inquiry->footprint = turn == BODY_ADMITTED ? footprint : 0;
    return turn == BODY_ADMITTED;
}

json_t *inquiry_body(struct inquiry *inquiry, const char *const *known, GError **error)
{
    if (!await_turn(inquiry, error))
        return NULL;
    g_autoptr(json_t) body = api_json_body(inquiry->request, error);
    return body && field_only(body, "", known, error) ? g_steal_pointer(&body) : NULL;
}

bool inquiry_quantity(const struct inquiry *inquiry, const struct session *session, int *quantity,
                      GError **error)
{
    struct session_status status = session_status(session);
    return api_quantity(inquiry->request, &status, quantity, error);
}

void inquiry_take_head(struct inquiry *inquiry, const struct session *session, int quantity)
{
    const struct quantity *about = session_quantity(session, quantity);
    inquiry->graph = graph_ref((struct graph *)session_graph(session));
    inquiry->head = JSON_OBJECT_OF(
        {"graph_version", json_integer(session_graph_version(session))},
        {"quantity", json_string(about->settings.name)}, NUMBER_MEMBER(&about->record, readings),
        {"warming_up", json_boolean(about->record.state == SESSION_WARMING_UP)});
}

static bool is_one_place(const struct graph *graph)
{
    for (int i = 1; i < graph->node_count; i++)
        if (graph->nodes[i].x != graph->nodes->x || graph->nodes[i].y != graph->nodes->y)
            return false;
    return true;
}

static bool take_surface(struct session *session, void *data, GError **error)
{
    struct inquiry *inquiry = data;
    int quantity = 0;
    g_auto(Estimate) estimate = {0};
    if (!inquiry_quantity(inquiry, session, &quantity, error) ||
        !session_estimate(session, quantity, inquiry->time, NAN, &estimate, error) ||
        !(inquiry->surface = session_surface(session, quantity, &estimate, error)))
        return false;
    inquiry->time = estimate.time;
    inquiry_take_head(inquiry, session, quantity);
    json_object_set_new(inquiry->head, "readings", json_integer(estimate.readings));
    if (is_one_place(inquiry->graph)) /* no reading says how the field changes with distance */
        json_object_set_new(inquiry->head, "warming_up", json_true());
    json_object_set_new(inquiry->head, "time", timestamp_to_json(inquiry->time));
    if (isnan(inquiry->threshold))
        inquiry->threshold = session_quantity(session, quantity)->settings.threshold;
    if (!isnan(inquiry->threshold))
        json_object_set_new(inquiry->head, "threshold", json_number_or_null(inquiry->threshold));
    return true;
}

bool inquiry_visit(struct inquiry *inquiry, task_function *take, void *data, GError **error)
{
    memory_release(); /* or the task's own claim could wait for this one */
    return runtime_call(inquiry->runtime, inquiry->status->name, TASK_LOADED, take, data, error);
}

bool inquiry_take_surface(struct inquiry *inquiry, GError **error)
{
    return inquiry_visit(inquiry, take_surface, inquiry, error) &&
           memory_claim(surface_footprint(inquiry->graph->node_count), error);
}

bool inquiry_is_wanted(const struct inquiry *inquiry, GError **error)
{
    return !runtime_is_stopping(inquiry->runtime) ||
           fail(error, SONDE_ERROR_UNAVAILABLE, "the daemon is stopping");
}

/* Between x and y, and lon and lat. */
static bool convert(struct inquiry *inquiry, bool globe, struct point *point, const char *where,
                    GError **error)
{
    const char *name = inquiry->status->settings.crs;
    if (!name)
        return fail(error, SONDE_ERROR_INVALID,
                    "%s: give %s, as the nodes have, or set the session's crs", where,
                    globe ? "x and y" : "lat and lon");
    if (!inquiry->crs && !(inquiry->crs = crs_new(name, error)))
        return false;
    (globe ? crs_from_lonlat : crs_to_lonlat)(inquiry->crs, &point->x, &point->y);
    return !isnan(point->x) || fail(error, SONDE_ERROR_INVALID, "%s lies outside %s", where, name);
}

static bool read_point(struct inquiry *inquiry, json_t *json, const char *name, struct point *point,
                       GError **error)
{
    char where[48];
    g_snprintf(where, sizeof where, "%s.", name);
    *point = (struct point){NAN, NAN, NAN};
    bool globe = field_get(json, "lat") || field_get(json, "lon");
    if (!field_only(json, where,
                    globe ? NAMES("lat", "lon", "elevation", "id")
                          : NAMES("x", "y", "elevation", "id"),
                    error) ||
        !field_number(json, where, globe ? "lon" : "x", globe ? -360 : -1e100, globe ? 360 : 1e100,
                      &point->x, error) ||
        !field_number(json, where, globe ? "lat" : "y", globe ? -90 : -1e100, globe ? 90 : 1e100,
                      &point->y, error) ||
        !field_number(json, where, "elevation", -1e100, 1e100, &point->elevation, error) ||
        !field_text(json, where, "id", GRAPH_MAX_ID_BYTES, &(const char *){NULL}, error))
        return false;
    if (isnan(point->x) || isnan(point->y))
        return fail(error, SONDE_ERROR_INVALID, "%s needs lat and lon, or x and y", name);
    return globe == (inquiry->graph->coordinates == COORDINATES_GLOBE) ||
           convert(inquiry, globe, point, name, error);
}

GArray *inquiry_points(struct inquiry *inquiry, json_t *body, const char *name, size_t most,
                       GError **error)
{
    json_t *list = field_get(body, name);
    size_t count = json_array_size(list);
    if (count == 0 || count > most) {
        g_set_error(error, SONDE_ERROR, count ? SONDE_ERROR_TOO_LARGE : SONDE_ERROR_INVALID,
                    "%s must be an array of 1 to %zu places", name, most);
        return NULL;
    }
    g_autoptr(GArray) points = g_array_sized_new(false, false, sizeof(struct point), count);
    for (size_t k = 0; k < count; k++) {
        char where[40];
        struct point point;
        g_snprintf(where, sizeof where, "%s[%zu]", name, k);
        if (!read_point(inquiry, json_array_get(list, k), where, &point, error))
            return NULL;
        g_array_append_val(points, point);
    }
    return g_steal_pointer(&points);
}
