/* jansson prints 0.1 as 0.10000000000000001, and slowly, so numbers are printed here. */
#include "sonde/formats/writers.h"

#include "text.h"

#include "sonde/formats/timestamp.h"

#include <math.h>

static void write_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ') {
            g_string_append_printf(out, "\\u%04x", *text);
            continue;
        }
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    g_string_append_c(out, '"');
}

// NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth
void write_json(GString *out, const json_t *json, int lined_depth)
{
    const char *key = NULL;
    const json_t *member = NULL;
    char text[NUMBER_SIZE];
    if (json_is_object(json)) {
        size_t left = json_object_size(json);
        g_string_append_c(out, '{');
        json_object_foreach((json_t *)json, key, member)
        {
            write_string(out, key);
            g_string_append_c(out, ':');
            write_json(out, member, lined_depth - 1);
            if (--left)
                g_string_append_c(out, ',');
        }
        g_string_append_c(out, '}');
    } else if (json_is_array(json)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_array_size(json); i++) {
            if (i > 0)
                g_string_append_c(out, ',');
            if (lined_depth > 0)
                g_string_append_c(out, '\n');
            write_json(out, json_array_get(json, i), lined_depth - 1);
        }
        g_string_append(out, lined_depth > 0 ? "\n]" : "]");
    } else if (json_is_string(json)) {
        write_string(out, json_string_value(json));
    } else if (json_is_number(json)) {
        g_string_append(out, text_of_json(json, text));
    } else {
        g_string_append(out, json_is_true(json) ? "true" : json_is_false(json) ? "false" : "null");
    }
}

static void write_number_member(GString *out, const char *name, double value)
{
    g_string_append_c(out, ',');
    write_string(out, name);
    g_string_append_c(out, ':');
    number_append(out, value);
}

/* The edges are written as they come: a tree of them would take 600 bytes each. */
void write_session_body(GString *out, const struct graph_file *file, const json_t *settings)
{
    const struct graph *graph = file->graph;
    json_t *head = settings ? json_deep_copy(settings) : json_object();
    json_object_set_new(head, "nodes", graph_file_nodes(file));
    write_json(out, head, 2);
    json_decref(head);
    if (!graph->edges_derived) {
        g_string_append(g_string_truncate(out, out->len - 1), ",\"edges\":[");
        for (int e = 0; e < graph->edge_count; e++) {
            g_string_append(out, e ? ",\n{\"source\":" : "\n{\"source\":");
            write_string(out, graph->nodes[graph->edges[e].source].id);
            write_string(g_string_append(out, ",\"target\":"),
                         graph->nodes[graph->edges[e].target].id);
            write_number_member(out, "weight", graph->edges[e].weight);
            g_string_append_c(out, '}');
        }
        g_string_append(out, "\n]}");
    }
    g_string_append_c(out, '\n');
}

static void write_geometry(GString *out, const struct node *node)
{
    if (node->coordinates != COORDINATES_GLOBE) {
        g_string_append(out, "null");
        return;
    }
    g_string_append(out, "{\"type\":\"Point\",\"coordinates\":[");
    number_append(out, remainder(node->x, 360));
    g_string_append_c(out, ',');
    number_append(out, node->y);
    g_string_append(out, "]}");
}

void write_nodes_geojson(GString *out, const struct graph *graph, double time,
                         const struct node_column *columns)
{
    char when[TIMESTAMP_SIZE];
    timestamp_format(time, when);
    g_string_append(out, "{\"type\":\"FeatureCollection\",\"features\":[");
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        g_string_append(out, i ? ",\n" : "\n");
        g_string_append(out, "{\"type\":\"Feature\",\"id\":");
        write_string(out, node->id);
        g_string_append(out, ",\"geometry\":");
        write_geometry(out, node);
        g_string_append(out, ",\"properties\":{\"id\":");
        write_string(out, node->id);
        if (!isnan(time))
            write_string(g_string_append(out, ",\"time\":"), when);
        if (node->coordinates == COORDINATES_PLANE) {
            write_number_member(out, "x", node->x);
            write_number_member(out, "y", node->y);
        }
        for (const struct node_column *column = columns; column && column->name; column++)
            write_number_member(out, column->name, column->values[i]);
        g_string_append(out, "}}");
    }
    g_string_append(out, "\n]}\n");
}
