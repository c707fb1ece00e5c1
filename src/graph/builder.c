/* Checks nodes and edges as they come, and turns them into a graph. */
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { DERIVED_NEIGHBOURS = 6 };
static const double largest_number = 1e100;

struct graph_builder {
    GArray *nodes, *edges;
    GHashTable *index; /* id, owned by its node, to index + 1 */
    int self_loops;
    bool given_edges;
};

struct graph_builder *graph_builder_new(void)
{
    struct graph_builder *builder = g_new0(struct graph_builder, 1);
    builder->nodes = g_array_new(false, false, sizeof(struct node));
    builder->edges = g_array_new(false, false, sizeof(struct edge));
    builder->index = g_hash_table_new(g_str_hash, g_str_equal);
    return builder;
}

static const char *id_of(const struct graph_builder *builder, unsigned node)
{
    return g_array_index(builder->nodes, struct node, node).id;
}

void graph_builder_free(struct graph_builder *builder)
{
    if (!builder)
        return;
    for (unsigned i = 0; i < builder->nodes->len; i++)
        g_free(g_array_index(builder->nodes, struct node, i).id);
    g_array_unref(builder->nodes);
    g_array_unref(builder->edges);
    g_hash_table_unref(builder->index);
    g_free(builder);
}

int graph_builder_find(const struct graph_builder *builder, const char *id)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(builder->index, id)) - 1;
}

static bool check_node(const struct graph_builder *builder, const struct node *node, GError **error)
{
    const char *id = node->id;
    if (builder->nodes->len == GRAPH_MAX_NODES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "a graph has at most %d nodes", GRAPH_MAX_NODES);
    if (!g_utf8_validate(id, -1, NULL))
        return fail(error, SONDE_ERROR_INVALID, "a node id is not UTF-8 text");
    if (!*id || strlen(id) > GRAPH_MAX_ID_BYTES)
        return fail(error, SONDE_ERROR_INVALID, "a node id must have 1 to %d bytes, not %zu",
                    GRAPH_MAX_ID_BYTES, strlen(id));
    if (graph_builder_find(builder, id) >= 0)
        return fail(error, SONDE_ERROR_INVALID, "node '%s' is listed twice", id);
    if (node->coordinates == COORDINATES_GLOBE && !(fabs(node->y) <= 90))
        return fail(error, SONDE_ERROR_INVALID, "node '%s': lat %g is outside -90 to 90", id,
                    node->y);
    if (node->coordinates == COORDINATES_GLOBE && !(fabs(node->x) <= 360))
        return fail(error, SONDE_ERROR_INVALID, "node '%s': lon %g is outside -360 to 360", id,
                    node->x);
    if (node->coordinates == COORDINATES_PLANE &&
        !(fabs(node->x) <= largest_number && fabs(node->y) <= largest_number))
        return fail(error, SONDE_ERROR_INVALID, "node '%s': x and y must be within ±1e100", id);
    if (node->has_elevation && !(fabs(node->elevation) <= largest_number))
        return fail(error, SONDE_ERROR_INVALID, "node '%s': elevation must be within ±1e100", id);
    return true;
}

int graph_builder_add_node(struct graph_builder *builder, const struct node *node, GError **error)
{
    if (!check_node(builder, node, error))
        return -1;
    struct node copy = *node;
    copy.id = g_strdup(node->id);
    g_array_append_val(builder->nodes, copy);
    g_hash_table_insert(builder->index, copy.id, GINT_TO_POINTER(builder->nodes->len));
    return (int)builder->nodes->len - 1;
}

static void append_edge(GArray *edges, int a, int b, double weight)
{
    struct edge edge = {MIN(a, b), MAX(a, b), weight};
    g_array_append_val(edges, edge);
}

bool graph_builder_add_edge(struct graph_builder *builder, int source, int target, double weight,
                            GError **error)
{
    if (!(weight >= 0 && weight <= largest_number))
        return fail(error, SONDE_ERROR_INVALID, "the edge from '%s' to '%s' has %s weight, %g",
                    id_of(builder, source), id_of(builder, target),
                    weight < 0 ? "a negative" : "an impossible", weight);
    if (builder->edges->len == GRAPH_MAX_EDGES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "a graph has at most %d edges", GRAPH_MAX_EDGES);
    builder->given_edges = true;
    if (weight > 0 && source == target)
        builder->self_loops++;
    else if (weight > 0)
        append_edge(builder->edges, source, target, weight);
    return true;
}

/* weight = 1 / (1 + (distance / median distance)^2) */
static void join_neighbours(const struct graph *graph, GArray *edges)
{
    int n = graph->node_count, k = MIN(DERIVED_NEIGHBOURS + 1, n);
    g_autofree double *points = graph_points(graph);
    g_autofree struct neighbour *found = nearest_in_space(n, points, n, points, k);
    g_autofree double *distances = linalg_zeros(n, k);
    size_t count = 0;
    for (int j = 0; j < n * k; j++)
        if (found[j].distance > 0)
            distances[count++] = found[j].distance;
    double median = count ? linalg_quantile(count, distances, 0.5) : 1;
    for (int j = 0; j < n * k; j++)
        if (found[j].index != j / k)
            append_edge(edges, j / k, found[j].index,
                        fmax(1 / (1 + pow(found[j].distance / median, 2)), 1e-12));
}

static int by_ends(const void *a, const void *b)
{
    const struct edge *x = a, *y = b;
    return x->source != y->source ? x->source - y->source : x->target - y->target;
}

static void take_edges(struct graph *graph, GArray *edges)
{
    g_array_sort(edges, by_ends);
    gsize given = 0;
    struct edge *list = g_array_steal(edges, &given);
    int kept = 0;
    for (size_t e = 0; e < given; e++) {
        if (kept > 0 && by_ends(&list[kept - 1], &list[e]) == 0)
            list[kept - 1].weight = fmax(list[kept - 1].weight, list[e].weight);
        else
            list[kept++] = list[e];
    }
    graph->edges = g_renew(struct edge, list, kept);
    graph->edge_count = kept;
    graph->edges_merged = graph->edges_derived ? 0 : (int)given - kept;
}

static void list_neighbours(struct graph *graph)
{
    int *first = graph->first = g_new0(int, graph->node_count + 2);
    graph->neighbour = g_new(int, 2 * (size_t)graph->edge_count);
    graph->neighbour_weight = g_new(double, 2 * (size_t)graph->edge_count);
    for (int e = 0; e < graph->edge_count; e++) {
        first[graph->edges[e].source + 2]++;
        first[graph->edges[e].target + 2]++;
    }
    for (int i = 0; i < graph->node_count; i++)
        first[i + 2] += first[i + 1];
    for (int e = 0; e < graph->edge_count; e++) { /* first[i + 1] is node i's cursor meanwhile */
        int ends[] = {graph->edges[e].source, graph->edges[e].target};
        for (int side = 0; side < 2; side++) {
            int slot = first[ends[side] + 1]++;
            graph->neighbour[slot] = ends[!side];
            graph->neighbour_weight[slot] = graph->edges[e].weight;
        }
    }
}

static void label_components(struct graph *graph)
{
    size_t n = graph->node_count;
    int *label = graph->component = memset(g_new(int, n), -1, n * sizeof(int));
    g_autofree int *stack = g_new(int, n);
    for (int root = 0; root < graph->node_count; root++) {
        if (label[root] >= 0)
            continue;
        label[root] = graph->component_count++;
        stack[0] = root;
        for (int size = 1; size > 0;) {
            int node = stack[--size];
            for (int e = graph->first[node]; e < graph->first[node + 1]; e++)
                if (label[graph->neighbour[e]] < 0) {
                    label[graph->neighbour[e]] = label[root];
                    stack[size++] = graph->neighbour[e];
                }
        }
    }
}

/* Nodes with and without coordinates may mix only where edges say how they relate. */
static bool check_coordinates(const struct graph_builder *builder, bool needed,
                              enum coordinates *shared, GError **error)
{
    const char *example[3] = {NULL};
    for (unsigned i = builder->nodes->len; i-- > 0;)
        example[g_array_index(builder->nodes, struct node, i).coordinates] = id_of(builder, i);
    const char *bare = example[COORDINATES_NONE];
    const char *plane = example[COORDINATES_PLANE], *globe = example[COORDINATES_GLOBE];
    if (plane && globe)
        return fail(error, SONDE_ERROR_INVALID,
                    "node '%s' has x and y but node '%s' has lat and lon: use one kind", plane,
                    globe);
    if (needed && bare && (plane || globe))
        return fail(error, SONDE_ERROR_INVALID,
                    "node '%s' has no coordinates: give them for every node, or give edges", bare);
    *shared = bare ? COORDINATES_NONE : plane ? COORDINATES_PLANE : COORDINATES_GLOBE;
    return true;
}

struct graph *graph_builder_finish(struct graph_builder *builder, bool derive_edges, GError **error)
{
    if (builder->nodes->len == 0) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "the graph has no nodes");
        return NULL;
    }
    derive_edges = derive_edges && !builder->given_edges;
    enum coordinates coordinates = COORDINATES_NONE;
    if (!check_coordinates(builder, derive_edges, &coordinates, error))
        return NULL;

    struct graph *graph = g_atomic_rc_box_new0(struct graph);
    graph->coordinates = coordinates;
    graph->node_count = (int)builder->nodes->len;
    graph->nodes = g_array_steal(builder->nodes, NULL);
    graph->index = builder->index;
    builder->index = g_hash_table_new(g_str_hash, g_str_equal);
    graph->self_loops_dropped = builder->self_loops;
    graph->edges_derived = derive_edges && coordinates != COORDINATES_NONE;
    if (graph->edges_derived)
        join_neighbours(graph, builder->edges);
    take_edges(graph, builder->edges);
    list_neighbours(graph);
    label_components(graph);
    return graph;
}
