/* Graph versions. A graph is stored as a GVariant: ids, (coordinates, x, y) for each node,
 * (source, target, weight) for each edge, and whether the edges were derived. Its former
 * places lie beside it as they do in memory, and so does an elevation or NAN for each node. */
#include "db.h"
#include "sonde/store/records.h"

#include <math.h>

#define PACKED_TYPE G_VARIANT_TYPE("(asa(idd)a(iid)b)")

struct place {
    int32_t coordinates, padding;
    double x, y;
};
_Static_assert(sizeof(struct edge) == 16, "an edge is stored as it lies in memory");
_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "stored graphs and snapshots are little-endian");

#define COLUMN(member) DB_COLUMN(graph_record, member)
static const struct db_column columns[] = {
    COLUMN(session),    COLUMN(version),    COLUMN(created), COLUMN(note),
    COLUMN(node_count), COLUMN(edge_count), {NULL},
};
static const struct db_table table = {"graphs", false, columns};

GBytes *graph_pack(const struct graph *graph)
{
    g_autofree const char **ids = g_new(const char *, graph->node_count);
    g_autofree struct place *places = g_new(struct place, graph->node_count);
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        ids[i] = node->id;
        places[i] = (struct place){node->coordinates, 0, node->x, node->y};
    }
    GVariant *parts[] = {
        g_variant_new_strv(ids, graph->node_count),
        g_variant_new_fixed_array(G_VARIANT_TYPE("(idd)"), places, graph->node_count,
                                  sizeof *places),
        g_variant_new_fixed_array(G_VARIANT_TYPE("(iid)"), graph->edges, graph->edge_count,
                                  sizeof *graph->edges),
        g_variant_new_boolean(graph->edges_derived),
    };
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_tuple(parts, G_N_ELEMENTS(parts)));
    return g_variant_get_data_as_bytes(packed);
}

static bool unpack_into(struct graph_builder *builder, GVariant *packed)
{
    g_autoptr(GVariant) id_part = g_variant_get_child_value(packed, 0);
    g_autoptr(GVariant) place_part = g_variant_get_child_value(packed, 1);
    g_autoptr(GVariant) edge_part = g_variant_get_child_value(packed, 2);
    size_t id_count = 0, node_count = 0, edge_count = 0;
    g_autofree const char **ids = g_variant_get_strv(id_part, &id_count);
    const struct place *places = g_variant_get_fixed_array(place_part, &node_count, sizeof *places);
    const struct edge *edges = g_variant_get_fixed_array(edge_part, &edge_count, sizeof *edges);
    if (id_count != node_count)
        return false;
    for (size_t i = 0; i < node_count; i++) {
        struct node node = {(char *)ids[i], places[i].coordinates, places[i].x, places[i].y};
        if ((unsigned)places[i].coordinates > COORDINATES_GLOBE ||
            graph_builder_add_node(builder, &node, NULL) < 0)
            return false;
    }
    for (size_t e = 0; e < edge_count; e++)
        if ((size_t)edges[e].source >= node_count || (size_t)edges[e].target >= node_count ||
            !graph_builder_add_edge(builder, edges[e].source, edges[e].target, edges[e].weight,
                                    NULL))
            return false;
    return true;
}

static struct graph *unpack(GBytes *bytes)
{
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(PACKED_TYPE, bytes, false));
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    struct graph *graph =
        unpack_into(builder, packed) ? graph_builder_finish(builder, false, NULL) : NULL;
    gboolean derived = false;
    g_variant_get_child(packed, 3, "b", &derived);
    if (graph)
        graph->edges_derived = derived;
    return graph;
}

static bool unpack_former(struct graph *graph, GBytes *bytes)
{
    size_t size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (size % sizeof *graph->former || size / sizeof *graph->former > GRAPH_MAX_FORMER_PLACES)
        return false;
    graph->former = g_memdup2(data, size);
    graph->former_count = (int)(size / sizeof *graph->former);
    for (int k = 0; k < graph->former_count; k++) {
        const struct former_place *place = &graph->former[k];
        if (place->node < (k ? place[-1].node : 0) || place->node >= graph->node_count ||
            !(fabs(place->until) < 1e12))
            return false;
    }
    return true;
}

/* NULL if no node has one. */
static GBytes *pack_elevations(const struct graph *graph)
{
    g_autofree double *values = g_new(double, graph->node_count);
    bool any = false;
    for (int i = 0; i < graph->node_count; i++) {
        any |= graph->nodes[i].has_elevation;
        values[i] = graph->nodes[i].has_elevation ? graph->nodes[i].elevation : NAN;
    }
    return any ? g_bytes_new(values, graph->node_count * sizeof(double)) : NULL;
}

static bool unpack_elevations(struct graph *graph, GBytes *bytes)
{
    size_t size = 0;
    const double *values = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (size > 0 && size != graph->node_count * sizeof *values)
        return false;
    for (int i = 0; i < graph->node_count && size > 0; i++) {
        graph->nodes[i].has_elevation = fabs(values[i]) <= 1e100;
        graph->nodes[i].elevation = graph->nodes[i].has_elevation ? values[i] : 0;
    }
    return true;
}

int db_graph_node_count(struct db *db, int64_t session, int version)
{
    return (int)db_run(db, "SELECT node_count FROM graphs WHERE session = ? AND version = ?", "li",
                       session, version);
}

void db_add_graph(struct db *db, const struct graph_record *record, GBytes *packed,
                  const struct graph *graph)
{
    g_autoptr(GBytes) former =
        graph->former_count
            ? g_bytes_new_static(graph->former, graph->former_count * sizeof *graph->former)
            : NULL;
    g_autoptr(GBytes) elevations = pack_elevations(graph);
    db_run(db, "INSERT INTO graphs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", "lidtiibbb",
           record->session, record->version, record->created, record->note, record->node_count,
           record->edge_count, packed, former, elevations);
}

struct graph *db_read_graph(struct db *db, int64_t session, int version)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT packed, former, elevations FROM graphs WHERE session = ? AND version = ?", "li",
        session, version);
    if (!db_step(db, row))
        return NULL;
    g_autoptr(GBytes) bytes = db_column_bytes(row, 0);
    g_autoptr(GBytes) former = db_column_bytes(row, 1);
    g_autoptr(GBytes) elevations = db_column_bytes(row, 2);
    sqlite3_reset(row);
    struct graph *graph = unpack(bytes);
    if (graph && !(unpack_former(graph, former) && unpack_elevations(graph, elevations)))
        g_clear_pointer(&graph, graph_unref);
    if (!graph)
        db->error = g_error_new(SONDE_ERROR, SONDE_ERROR_INTERNAL,
                                "the stored graph, version %d, is damaged", version);
    return graph;
}

void db_each_graph(struct db *db, int64_t session, graph_visitor *visit, void *data)
{
    DB_VISIT(graph_record, visit, data, db, &table, "WHERE session = ? ORDER BY version", "l",
             session);
}
