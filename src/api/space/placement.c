/* Where to add sensors, and which can go. */
#include "inquiry.h"

#include "sonde/base/memory.h"
#include "sonde/linalg/linalg.h"

enum { MOST_ADDED = 200, MOST_REMOVED = 1000 };

struct order {
    double add, remove; /* how many */
    bool boxed;
    struct box box;
    json_t *body;
};

/* The network, as the session had it. */
struct network {
    struct inquiry *inquiry;
    json_t *keep;
    struct siting *siting;
    double *importance; /* of each node; NAN if it is no sensor */
    bool *kept;

    struct sensors sensors; /* those that are looked at */
    bool *may_go;           /* of each of them */
};

static void network_clear(struct network *network)
{
    siting_free(network->siting);
    void *owned[] = {network->importance, network->kept, (int *)network->sensors.nodes,
                     (double *)network->sensors.importance, network->may_go};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

static bool read_order(struct order *order, GError **error)
{
    json_t *box = field_get(order->body, "bbox");
    if (!field_whole(order->body, "", "add", 0, MOST_ADDED, &order->add, error) ||
        !field_whole(order->body, "", "remove", 0, MOST_REMOVED, &order->remove, error))
        return false;
    if (order->add + order->remove == 0)
        return fail(error, SONDE_ERROR_INVALID, "give add or remove: how many sensors");
    order->boxed = box;
    return !box ||
           json_unpack(box, "[FFFF!]", &order->box.west, &order->box.south, &order->box.east,
                       &order->box.north) == 0 ||
           fail(error, SONDE_ERROR_INVALID, "bbox must be four numbers: west, south, east, north");
}

static bool take_network(struct session *session, void *data, GError **error)
{
    struct network *network = data;
    int quantity = 0, count = session_graph(session)->node_count;
    if (!inquiry_quantity(network->inquiry, session, &quantity, error) ||
        !(network->siting = session_siting(session, quantity, &network->importance, error)))
        return false;
    inquiry_take_head(network->inquiry, session, quantity);
    network->kept = network->keep ? session_node_mask(session, network->keep, "keep", error)
                                  : g_new0(bool, (unsigned)count);
    return network->kept;
}

static int nearest_first(const void *a, const void *b, void *distances)
{
    double x = ((double *)distances)[*(const int *)a], y = ((double *)distances)[*(const int *)b];
    return (x > y) - (x < y);
}

/* All in the box, and as many around it as there is room for. */
static bool choose_sensors(const struct order *order, struct network *network, GError **error)
{
    const struct graph *graph = network->inquiry->graph;
    if (!graph->coordinates && (order->boxed || order->add > 0))
        return fail(error, SONDE_ERROR_INVALID, "add and bbox need coordinates for every node");
    if (order->boxed && !box_check(&order->box, graph->coordinates, error))
        return false;
    g_autofree double *distance = linalg_zeros(graph->node_count, 1);
    int *nodes = g_new(int, (unsigned)graph->node_count), count = 0, inside = 0;
    for (int i = 0; i < graph->node_count; i++)
        if (!isnan(network->importance[i])) {
            distance[i] = order->boxed ? box_distance(&order->box, &graph->nodes[i]) : 0;
            inside += distance[i] == 0;
            nodes[count++] = i;
        }
    g_qsort_with_data(nodes, count, sizeof *nodes, nearest_first, distance);
    count = MIN(count, PLACEMENT_MAX_SENSORS);
    double *importance = linalg_zeros(count, 1);
    network->sensors = (struct sensors){count, nodes, importance};
    network->may_go = g_new(bool, (unsigned)count);
    int free_to_go = 0;
    for (int k = 0; k < count; k++) {
        importance[k] = distance[nodes[k]] == 0 ? network->importance[nodes[k]] : 0;
        free_to_go += network->may_go[k] = distance[nodes[k]] == 0 && !network->kept[nodes[k]];
    }
    if (inside > PLACEMENT_MAX_SENSORS)
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "placement takes at most %d sensors, not %d: give a bbox around fewer",
                    PLACEMENT_MAX_SENSORS, inside);
    if (count == 0)
        return fail(error, SONDE_ERROR_CONFLICT, "every node is disabled, or lacks the quantity");
    return order->remove <= MIN(free_to_go, count - 1) ||
           fail(error, SONDE_ERROR_INVALID, "remove is %g, but at most %d sensors can go",
                order->remove, MIN(free_to_go, count - 1));
}

/* A grid over the box, or over the nodes' convex hull. */
static GArray *site_points(const struct order *order, const struct graph *graph)
{
    enum { SIDE = 32, FEWEST = 64 };
    struct grid grid = grid_of_cells(graph->coordinates,
                                     order->boxed ? order->box : box_around(graph, 0.01), SIDE);
    size_t count = (size_t)grid.width * grid.height, inside = 0;
    g_autofree bool *within = order->boxed ? NULL : grid_within_hull(&grid, graph);
    for (size_t k = 0; within && k < count; k++)
        inside += within[k];
    GArray *points = g_array_new(false, false, sizeof(struct point));
    for (size_t k = 0; k < count; k++) {
        struct point point = {.elevation = NAN};
        grid_centre(&grid, k, &point.x, &point.y);
        if (inside < FEWEST || within[k])
            g_array_append_val(points, point);
    }
    return points;
}

static void append_choice(json_t *list, json_t *about, double error, double *before)
{
    json_object_update_new(about, JSON_OBJECT_OF({"expected_error", json_number_or_null(error)},
                                                 {"change", json_number_or_null(error - *before)}));
    json_array_append_new(list, about);
    *before = error;
}

static json_t *site_to_json(const struct graph *graph, const struct point *point, json_t *given,
                            int index)
{
    bool globe = graph->coordinates == COORDINATES_GLOBE;
    return JSON_OBJECT_OF(
        {"candidate", given ? json_integer(index) : NULL},
        {"id", json_incref(field_get(json_array_get(given, index), "id"))},
        {globe ? "lon" : "x", json_real(globe ? remainder(point->x, 360) : point->x)},
        {globe ? "lat" : "y", json_real(point->y)});
}

static bool answer_add(const struct order *order, const struct network *network, GError **error)
{
    struct inquiry *inquiry = network->inquiry;
    g_autoptr(GArray) site = site_points(order, inquiry->graph);
    json_t *given = field_get(order->body, "candidates");
    g_autoptr(GArray) targets =
        field_get(order->body, "points")
            ? inquiry_points(inquiry, order->body, "points", PLACEMENT_MAX_POINTS, error)
            : g_array_ref(site);
    if (!targets)
        return false;
    g_autoptr(GArray) candidates =
        given ? inquiry_points(inquiry, order->body, "candidates", PLACEMENT_MAX_POINTS, error)
              : g_array_ref(site);
    if (!candidates)
        return false;
    if (order->add > candidates->len)
        return fail(error, SONDE_ERROR_INVALID, "add is %g, but there are only %u candidates",
                    order->add, candidates->len);
    struct additions additions = {(int)targets->len, (int)candidates->len,
                                  (struct point *)targets->data, (struct point *)candidates->data};
    struct choice choices[MOST_ADDED];
    double before = 0;
    if (!siting_add(network->siting, &network->sensors, &additions, (int)order->add, choices,
                    &before, error))
        return false;
    json_t *list = json_array();
    json_object_update_new(
        inquiry->head,
        JSON_OBJECT_OF({"expected_error", json_number_or_null(before)}, {"add", list}));
    for (const struct choice *c = choices; c < choices + (int)order->add; c++)
        append_choice(
            list, site_to_json(inquiry->graph, &additions.candidates[c->index], given, c->index),
            c->error, &before);
    return true;
}

static bool answer_remove(const struct order *order, const struct network *network, GError **error)
{
    struct choice choices[MOST_REMOVED];
    if (!siting_remove(network->siting, &network->sensors, network->may_go, (int)order->remove,
                       choices, error))
        return false;
    json_t *list = json_array();
    json_object_set_new(network->inquiry->head, "remove", list);
    double before = 0;
    for (const struct choice *c = choices; c < choices + (int)order->remove; c++)
        append_choice(list, json_pack("{ss}", "node", network->inquiry->graph->nodes[c->index].id),
                      c->error, &before);
    return true;
}

bool post_placement(struct inquiry *inquiry, GError **error)
{
    g_autoptr(json_t) body = inquiry_body(
        inquiry, NAMES("add", "candidates", "points", "remove", "keep", "bbox"), error);
    struct order order = {.body = body};
    struct network network = {inquiry, field_get(body, "keep")};
    bool done = body && read_order(&order, error) &&
                inquiry_visit(inquiry, take_network, &network, error) &&
                choose_sensors(&order, &network, error) &&
                memory_claim(siting_footprint(inquiry->graph->node_count, network.sensors.count,
                                              order.add > 0 ? 2 * PLACEMENT_MAX_POINTS : 0),
                             error) &&
                (order.add == 0 || answer_add(&order, &network, error)) &&
                (order.remove == 0 || answer_remove(&order, &network, error));
    network_clear(&network);
    if (done)
        http_reply_json(inquiry->request, 200, g_steal_pointer(&inquiry->head));
    return done;
}
