#include "sonde/formats/json_text.h"
#include "sonde/formats/writers.h"

#include <math.h>

/* The edges are written as they come: a tree of them would take 600 bytes each. */
void write_session_body(GString *out, const struct graph_file *file, const json_t *settings)
{
    const struct graph *graph = file->graph;
    json_t *head = settings ? json_deep_copy(settings) : json_object();
    json_object_set_new(head, "nodes", graph_file_nodes(file));
    text_tree(out, NULL, head, 2);
    json_decref(head);
    if (!graph->edges_derived) {
        text_open(g_string_truncate(out, out->len - 1), "edges", '[');
        for (int e = 0; e < graph->edge_count; e++) {
            text_line(out);
            text_open(out, NULL, '{');
            text_string(out, "source", graph->nodes[graph->edges[e].source].id);
            text_string(out, "target", graph->nodes[graph->edges[e].target].id);
            text_number(out, "weight", graph->edges[e].weight);
            g_string_append_c(out, '}');
        }
        g_string_append(out, "\n]}");
    }
    g_string_append_c(out, '\n');
}

static void write_geometry(GString *out, const struct node *node, struct crs *crs)
{
    double lon = node->x, lat = node->y;
    bool projected = node->coordinates == COORDINATES_PLANE && crs;
    if (projected)
        crs_to_lonlat(crs, &lon, &lat);
    if (projected ? isnan(lon) : node->coordinates != COORDINATES_GLOBE) {
        text_tree(out, "geometry", NULL, 0);
        return;
    }
    text_open(out, "geometry", '{');
    text_string(out, "type", "Point");
    text_open(out, "coordinates", '[');
    text_number(out, NULL, remainder(lon, 360));
    text_number(out, NULL, lat);
    g_string_append(out, "]}");
}

void write_nodes_geojson(GString *out, const struct graph *graph, struct crs *crs, double time,
                         const struct node_column *columns)
{
    text_open(out, NULL, '{');
    text_string(out, "type", "FeatureCollection");
    text_open(out, "features", '[');
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        text_line(out);
        text_open(out, NULL, '{');
        text_string(out, "type", "Feature");
        text_string(out, "id", node->id);
        write_geometry(out, node, crs);
        text_open(out, "properties", '{');
        text_string(out, "id", node->id);
        if (!isnan(time))
            text_time(out, "time", time);
        if (node->coordinates == COORDINATES_PLANE) {
            text_number(out, "x", node->x);
            text_number(out, "y", node->y);
        }
        if (node->has_elevation)
            text_number(out, "elevation", node->elevation);
        for (const struct node_column *column = columns; column && column->name; column++)
            text_number(out, column->name, column->values[i]);
        g_string_append(out, "}}");
    }
    g_string_append(out, "\n]}\n");
}
