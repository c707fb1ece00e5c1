#include "sonde/formats/writers.h"

#include "../text/text.h"

#include <math.h>

static void write_key(GString *out, const char *scope, const char *name)
{
    g_string_append_printf(out,
                           "  <key id=\"%s\" for=\"%s\" attr.name=\"%s\" attr.type=\"double\"/>\n",
                           name, scope, name);
}

static void write_data(GString *out, const char *key, double value)
{
    if (!isfinite(value))
        return;
    g_string_append(g_string_append(g_string_append(out, "<data key=\""), key), "\">");
    number_append(out, value);
    g_string_append(out, "</data>");
}

/* NULL if XML 1.0 has no way to write it. Parsers turn a bare tab or line end into a space. */
static char *escape_id(const char *id)
{
    g_autofree char *escaped = g_markup_escape_text(id, -1);
    GString *text = g_string_new(escaped);
    g_string_replace(text, "\t", "&#9;", 0);
    g_string_replace(text, "\n", "&#10;", 0);
    g_string_replace(text, "\r", "&#13;", 0);
    bool unfit = strstr(id, "\xEF\xBF\xBE") || strstr(id, "\xEF\xBF\xBF");
    for (; *id; id++)
        unfit |= (unsigned char)*id < ' ' && !strchr("\t\n\r", *id);
    return g_string_free(text, unfit);
}

bool write_graphml(GString *out, const struct graph *graph, const struct node_column *columns,
                   GError **error)
{
    static const char *const axes[][2] = {
        [COORDINATES_PLANE] = {"x", "y"}, [COORDINATES_GLOBE] = {"lon", "lat"}};
    g_auto(GStrv) ids = g_new0(char *, graph->node_count + 1);
    enum coordinates kind = COORDINATES_NONE;
    bool elevations = false;
    for (int i = 0; i < graph->node_count; i++) {
        elevations |= graph->nodes[i].has_elevation;
        kind = MAX(kind, graph->nodes[i].coordinates);
        if (!(ids[i] = escape_id(graph->nodes[i].id)))
            return fail(error, SONDE_ERROR_INVALID,
                        "the id of node '%s' has a control character, which GraphML cannot hold",
                        EXCERPT(graph->nodes[i].id));
    }
    g_string_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                         "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n");
    for (int axis = 0; axis < 2 && kind != COORDINATES_NONE; axis++)
        write_key(out, "node", axes[kind][axis]);
    if (elevations)
        write_key(out, "node", "elevation");
    for (const struct node_column *column = columns; column && column->name; column++)
        write_key(out, "node", column->name);
    write_key(out, "edge", "weight");
    g_string_append(out, "  <graph edgedefault=\"undirected\">\n");
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        g_string_append_printf(out, "    <node id=\"%s\">", ids[i]);
        for (int axis = 0; axis < 2 && node->coordinates != COORDINATES_NONE; axis++)
            write_data(out, axes[kind][axis], axis ? node->y : node->x);
        if (node->has_elevation)
            write_data(out, "elevation", node->elevation);
        for (const struct node_column *column = columns; column && column->name; column++)
            write_data(out, column->name, column->values[i]);
        g_string_append(out, "</node>\n");
    }
    for (int e = 0; e < graph->edge_count; e++) {
        const struct edge *edge = &graph->edges[e];
        g_string_append_printf(out, "    <edge source=\"%s\" target=\"%s\">", ids[edge->source],
                               ids[edge->target]);
        write_data(out, "weight", edge->weight);
        g_string_append(out, "</edge>\n");
    }
    g_string_append(out, "  </graph>\n</graphml>\n");
    return true;
}
