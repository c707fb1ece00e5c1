#include "draft.h"

#include "../sheet/cells.h"
#include "../text/text.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

void draft_note(struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(draft->result->notes, json_vsprintf(format, arguments));
    va_end(arguments);
}

int draft_end(struct draft *draft, const char *name, GError **error)
{
    int index = GPOINTER_TO_INT(g_hash_table_lookup(draft->end_index, name)) - 1;
    if (index >= 0)
        return index;
    if (!*name) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "a node's id is missing");
        return -1;
    }
    if (draft->ends->len == GRAPH_MAX_NODES) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE, "a graph has at most %d nodes",
                    GRAPH_MAX_NODES);
        return -1;
    }
    char *copy = g_strdup(name);
    g_ptr_array_add(draft->ends, copy);
    g_hash_table_insert(draft->end_index, copy, GINT_TO_POINTER(draft->ends->len));
    return (int)draft->ends->len - 1;
}

bool draft_number_ends(struct draft *draft, gint64 count, int first_number, GError **error)
{
    if (draft->ends->len > 0)
        return fail(error, SONDE_ERROR_INVALID,
                    "a matrix without labels cannot be joined to other edges");
    for (gint64 i = 0; i < count; i++) {
        char name[16];
        g_snprintf(name, sizeof name, "%d", (int)i + first_number);
        if (draft_end(draft, name, error) < 0)
            return false;
    }
    draft->numbered = (int)count;
    return true;
}

static bool append_edge(struct draft *draft, struct edge edge, GError **error)
{
    if (edge.weight < 0)
        return fail(error, SONDE_ERROR_INVALID, "the edge from '%s' to '%s' has a negative %s, %g",
                    EXCERPT(draft->ends->pdata[edge.source]),
                    EXCERPT(draft->ends->pdata[edge.target]),
                    draft->options->distance ? "distance" : "weight", edge.weight);
    if (draft->edges->len == GRAPH_MAX_EDGES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "a graph has at most %d edges", GRAPH_MAX_EDGES);
    g_array_append_val(draft->edges, edge);
    return true;
}

bool draft_add_edge(struct draft *draft, const char *source, const char *target, const char *value,
                    enum decimal_mark decimal, GError **error)
{
    struct edge edge = {draft_end(draft, source, error), -1, 1};
    if (edge.source < 0 || (edge.target = draft_end(draft, target, error)) < 0)
        return false;
    if (value && !cell_is_missing(value))
        return cell_number(value, decimal, &edge.weight, error) && append_edge(draft, edge, error);
    if (draft->options->distance)
        return fail(error, SONDE_ERROR_INVALID, "the edge from '%s' to '%s' has no '%s'",
                    EXCERPT(source), EXCERPT(target), EXCERPT(draft->options->distance));
    draft->unweighted++;
    return append_edge(draft, edge, error);
}

bool draft_add_entry(struct draft *draft, int row, int column, const char *value,
                     enum decimal_mark decimal, GError **error)
{
    struct edge edge = {row, column, 0};
    if (cell_is_missing(value) ||
        (draft->options->distance && !g_ascii_strncasecmp(value, "inf", 3)))
        return true;
    return cell_number(value, decimal, &edge.weight, error) &&
           (edge.weight == 0 ||
            append_edge(draft, draft_is_unweighted(draft) ? (struct edge){row, column, 1} : edge,
                        error));
}

bool draft_choose_value(struct draft *draft, const char *const *attributes, int count, int *chosen,
                        GError **error)
{
    static const char *const weights[] = {"weight",   "weights", "edgeweight", "similarity",
                                          "strength", "w",       "value",      NULL};
    static const char *const distances[] = {"distance", "length", "dist", "cost", "km", NULL};
    const char *named =
        draft->options->distance ? draft->options->distance : draft->options->weight;
    const char *distance = NULL;
    *chosen = -1;
    if (draft_is_unweighted(draft))
        return true;
    for (int i = 0, best = INT_MAX; i < count; i++) {
        int rank = named ? (g_ascii_strcasecmp(attributes[i], named) ? -1 : 0)
                         : text_find_heading(attributes[i], weights);
        if (rank >= 0 && rank < best) {
            best = rank;
            *chosen = i;
        }
        if (!distance && text_find_heading(attributes[i], distances) >= 0)
            distance = attributes[i];
    }
    if (*chosen < 0 && named)
        return fail(error, SONDE_ERROR_INVALID, "the edges have no attribute '%s'", EXCERPT(named));
    if (*chosen < 0 && distance)
        draft_note(draft, "every edge has weight 1; to use '%s', name it with the option distance",
                   EXCERPT(distance));
    else if (*chosen < 0 && count > 0)
        draft_note(draft,
                   "every edge has weight 1; to use an attribute such as '%s', name it with the "
                   "option weight or distance",
                   EXCERPT(attributes[0]));
    return true;
}

static void convert_distances(GArray *edges)
{
    struct edge *list = (struct edge *)edges->data;
    g_autofree double *distances = g_new(double, edges->len);
    size_t count = 0;
    for (size_t e = 0; e < edges->len; e++)
        if (list[e].weight > 0 && list[e].source != list[e].target)
            distances[count++] = list[e].weight;
    double median = count ? linalg_quantile(count, distances, 0.5) : 1;
    for (size_t e = 0; e < edges->len; e++)
        list[e].weight = fmax(1 / (1 + pow(list[e].weight / median, 2)), 1e-12);
}

/* Finds each end among the listed nodes; if none were listed, the ends are the nodes. */
static bool place_ends(struct draft *draft, int *place, GError **error)
{
    const char *stranger = NULL;
    for (unsigned i = 0; i < draft->ends->len; i++) {
        struct node node = {draft->ends->pdata[i]};
        place[i] = draft->listed ? graph_builder_find(draft->builder, node.id)
                                 : graph_builder_add_node(draft->builder, &node, error);
        if (place[i] < 0 && !draft->listed)
            return false;
        if (place[i] < 0 && !stranger)
            stranger = node.id;
    }
    if (!stranger)
        return true;
    if (draft->numbered == 0 || (unsigned)draft->numbered != draft->ends->len)
        return fail(error, SONDE_ERROR_INVALID,
                    "an edge ends at '%s', which is not among the nodes", EXCERPT(stranger));
    if (draft->numbered != draft->listed)
        return fail(error, SONDE_ERROR_INVALID, "the matrix has %d rows but there are %d nodes",
                    draft->numbered, draft->listed);
    for (int i = 0; i < draft->numbered; i++)
        place[i] = i;
    draft_note(draft, "the matrix's rows are taken to be the nodes, in the order listed");
    return true;
}

static void note_lookalikes(struct draft *draft, const struct graph *graph)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < graph->node_count; i++) {
        char *id = graph->nodes[i].id, *folded = text_fold(id);
        const char *other = g_hash_table_lookup(seen, folded);
        g_hash_table_insert(seen, folded, id);
        if (other) {
            draft_note(draft,
                       "ids that differ only in letter case or form, such as '%s' and '%s', are "
                       "separate nodes",
                       EXCERPT(other), EXCERPT(id));
            return;
        }
    }
}

bool draft_finish(struct draft *draft, GError **error)
{
    g_autofree int *place = g_new0(int, draft->ends->len + 1);
    if (!place_ends(draft, place, error))
        return false;
    if (draft->options->distance)
        convert_distances(draft->edges);
    for (unsigned e = 0; e < draft->edges->len; e++) {
        const struct edge *edge = &g_array_index(draft->edges, struct edge, e);
        if (!graph_builder_add_edge(draft->builder, place[edge->source], place[edge->target],
                                    edge->weight, error))
            return false;
    }
    struct graph *graph = draft->result->graph = graph_builder_finish(draft->builder, true, error);
    if (!graph)
        return false;
    if (draft->unweighted > 0 && draft->unweighted < draft->edges->len)
        draft_note(draft, "edges without a weight, given 1: %u", draft->unweighted);
    if (graph->self_loops_dropped)
        draft_note(draft, "self-loops dropped: %d", graph->self_loops_dropped);
    if (graph->edges_merged)
        draft_note(draft, "repeated or opposite edges merged to the larger weight: %d",
                   graph->edges_merged);
    if (!draft->listed)
        note_lookalikes(draft, graph);
    if (graph->edge_count == 0 && graph->coordinates == COORDINATES_NONE)
        draft_note(draft, "there are no edges, and no lat and lon or x and y, to relate the nodes");
    if (graph->edges_derived)
        draft_note(draft, "no edges were given, so each node is joined to its nearest neighbours");
    return true;
}
