#include "sonde/graph/moves.h"

#include <math.h>

/* The node's earliest former place, or the one after where it would be. */
static int first_former(const struct graph *graph, int node)
{
    int low = 0;
    for (int high = graph->former_count; low < high;) {
        int middle = (low + high) / 2;
        if (graph->former[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool graph_node_moved(const struct graph *graph, int node, const struct graph *before)
{
    const struct node *now = &graph->nodes[node];
    int old = graph_find(before, now->id);
    return old >= 0 && (before->nodes[old].x != now->x || before->nodes[old].y != now->y);
}

static void inherit_node(const struct graph *graph, int node, const struct graph *before,
                         double since, GArray *places)
{
    int old = graph_find(before, graph->nodes[node].id);
    unsigned first = places->len;
    for (int k = first_former(before, old);
         k < before->former_count && before->former[k].node == old; k++)
        g_array_append_val(places, before->former[k]);
    if (!isnan(since) && graph_node_moved(graph, node, before)) {
        struct former_place left = {.x = before->nodes[old].x, .y = before->nodes[old].y};
        g_array_append_val(places, left);
    }
    double from = -INFINITY;
    for (unsigned k = first; k < places->len; k++) {
        struct former_place *place = &g_array_index(places, struct former_place, k);
        place->node = node;
        if (!isnan(since) && (k + 1 == places->len || place->until > since))
            place->until = since;
        if (place->until <= from)
            g_array_set_size(places, k);
        from = place->until;
    }
}

bool graph_inherit_past(struct graph *graph, const struct graph *before, const double *since,
                        GError **error)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct former_place));
    bool comparable = graph->coordinates && graph->coordinates == before->coordinates;
    for (int i = 0; comparable && i < graph->node_count; i++)
        inherit_node(graph, i, before, since ? since[i] : NAN, places);
    if (places->len > GRAPH_MAX_FORMER_PLACES || graph->node_count + places->len > GRAPH_MAX_NODES)
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "a session remembers at most %d moves, and %d places in all; \"since\": null "
                    "corrects a node's place for all time",
                    GRAPH_MAX_FORMER_PLACES, GRAPH_MAX_NODES);
    g_free(graph->former);
    graph->former_count = (int)places->len;
    graph->former = g_array_steal(places, NULL);
    return true;
}

int graph_site_at(const struct graph *graph, int node, double time)
{
    for (int k = first_former(graph, node);
         k < graph->former_count && graph->former[k].node == node; k++)
        if (time < graph->former[k].until)
            return graph->node_count + k;
    return node;
}

int graph_node_of_site(const struct graph *graph, int site)
{
    return site < graph->node_count ? site : graph->former[site - graph->node_count].node;
}

struct graph *graph_of_sites(struct graph *graph, GError **error)
{
    if (graph->former_count == 0)
        return graph_ref(graph);
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    int n = graph->node_count, sites = n + graph->former_count;
    for (int site = 0; site < sites; site++) {
        char id[16];
        g_snprintf(id, sizeof id, "%d", site);
        struct node node = {id, graph->coordinates};
        if (site < n) {
            node = graph->nodes[site];
            node.id = id;
        } else { /* of unknown elevation */
            node.x = graph->former[site - n].x;
            node.y = graph->former[site - n].y;
        }
        if (graph_builder_add_node(builder, &node, error) < 0)
            return NULL;
    }
    for (int site = 0; site < sites && !graph->edges_derived; site++) {
        int node = graph_node_of_site(graph, site);
        for (int e = graph->first[node]; e < graph->first[node + 1]; e++)
            if (site > graph->neighbour[e] &&
                !graph_builder_add_edge(builder, site, graph->neighbour[e],
                                        graph->neighbour_weight[e], error))
                return NULL;
    }
    return graph_builder_finish(builder, graph->edges_derived, error);
}
