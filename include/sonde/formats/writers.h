/* Graphs, estimates and readings as text for other programs. Each function appends to `out`.
 * Numbers read back as the same doubles, and no CSV cell runs as a formula in a spreadsheet. */
#pragma once

#include "sonde/formats/graph_file.h"
#include "sonde/graph/crs.h"

#include <jansson.h>

/* One CSV cell of text, quoted and guarded as need be; sonde's readers undo both. */
void write_csv_text(GString *out, const char *text);

/* The body that creates a session, with the members of `settings` (or NULL). */
void write_session_body(GString *out, const struct graph_file *file, const json_t *settings);

/* A number for each node of a graph. NAN is written as a blank, or as null. */
struct node_column {
    const char *name; /* NULL ends a list */
    const double *values;
};

/* id, the coordinates and elevation if any, and the columns (or NULL). Unless time is NAN, it leads
 * each row. */
void write_nodes_csv(GString *out, const struct graph *graph, double time,
                     const struct node_column *columns);

/* A feature for each node. x and y are properties, and give a geometry only through a crs, which
 * may be NULL. */
void write_nodes_geojson(GString *out, const struct graph *graph, struct crs *crs, double time,
                         const struct node_column *columns);

void write_edges_csv(GString *out, const struct graph *graph);

/* False if an id has a character that XML cannot hold. */
bool write_graphml(GString *out, const struct graph *graph, const struct node_column *columns,
                   GError **error);

#define READINGS_CSV_HEADER "time,node,value,id"
/* The quantity, unless it is NULL, is a fifth column. */
void write_reading_csv(GString *out, double time, const char *node, double value, const char *id,
                       const char *quantity);
