#include "sonde/formats/writers.h"

#include "../sheet/sheet.h"

#include "sonde/formats/number.h"
#include "sonde/formats/timestamp.h"

#include <math.h>

void write_csv_text(GString *out, const char *text)
{
    bool quoted = text[strcspn(text, "\t;|,\"\r\n #%")] != 0;
    if (quoted)
        g_string_append_c(out, '"');
    if (sheet_needs_apostrophe(text))
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

static void next_number(GString *out, double value)
{
    g_string_append_c(out, ',');
    if (isfinite(value))
        number_append(out, value);
}

static void first_time(GString *out, double time)
{
    char text[TIMESTAMP_SIZE];
    g_string_append_len(out, text, (gssize)timestamp_format(time, text));
    g_string_append_c(out, ',');
}

void write_nodes_csv(GString *out, const struct graph *graph, double time,
                     const struct node_column *columns)
{
    static const char *const headings[] = {[COORDINATES_NONE] = "id",
                                           [COORDINATES_PLANE] = "id,x,y",
                                           [COORDINATES_GLOBE] = "id,lat,lon"};
    enum coordinates kind = COORDINATES_NONE; /* some nodes may lack them */
    bool elevations = false;
    for (int i = 0; i < graph->node_count; i++) {
        kind = MAX(kind, graph->nodes[i].coordinates);
        elevations |= graph->nodes[i].has_elevation;
    }
    g_string_append_printf(out, "%s%s%s", isnan(time) ? "" : "time,", headings[kind],
                           elevations ? ",elevation" : "");
    for (const struct node_column *column = columns; column && column->name; column++)
        g_string_append_printf(out, ",%s", column->name);
    g_string_append_c(out, '\n');
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        if (!isnan(time))
            first_time(out, time);
        write_csv_text(out, node->id);
        bool globe = kind == COORDINATES_GLOBE;
        for (int axis = 0; axis < 2 && kind != COORDINATES_NONE; axis++)
            next_number(out, !node->coordinates ? NAN : axis == globe ? node->x : node->y);
        if (elevations)
            next_number(out, node->has_elevation ? node->elevation : NAN);
        for (const struct node_column *column = columns; column && column->name; column++)
            next_number(out, column->values[i]);
        g_string_append_c(out, '\n');
    }
}

void write_edges_csv(GString *out, const struct graph *graph)
{
    g_string_append(out, "source,target,weight\n");
    for (int e = 0; e < graph->edge_count; e++) {
        write_csv_text(out, graph->nodes[graph->edges[e].source].id);
        g_string_append_c(out, ',');
        write_csv_text(out, graph->nodes[graph->edges[e].target].id);
        next_number(out, graph->edges[e].weight);
        g_string_append_c(out, '\n');
    }
}

void write_reading_csv(GString *out, double time, const char *node, double value, const char *id,
                       const char *quantity)
{
    first_time(out, time);
    write_csv_text(out, node);
    next_number(out, value);
    g_string_append_c(out, ',');
    write_csv_text(out, id ? id : "");
    if (quantity)
        write_csv_text(g_string_append_c(out, ','), quantity);
    g_string_append_c(out, '\n');
}
