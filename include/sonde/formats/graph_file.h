/* Graphs from the files that people have, and back. docs/formats.md has the rules. */
#pragma once

#include "sonde/formats/table.h"

#include <jansson.h>

/* As users spell them; any may be NULL. */
struct graph_file_options {
    /* Of a table: "nodes", "edges", "matrix", or "readings" for the nodes that they name. */
    char *format;
    char *id;       /* the node attribute that holds the ids */
    char *weight;   /* the edge attribute that holds a similarity, or "none", */
    char *distance; /* or a distance, which becomes 1 / (1 + (d / median d)^2) */
    char *decimal;  /* "point" or "comma" */
    /* Numeric node attributes to carry into the body, such as "cost". Ends with NULL. */
    const char *const *settings;
    const struct table_words *readings; /* how to read those; may be NULL */
    char *quantities;                   /* of those, as in table_find_quantities */
    char *encoding;
    char *columns; /* the header of a list of nodes, such as "id,lat,lon", in place of its own */
};

/* The format is told from the text, never from the name. One text may hold several files, with an
 * ASCII record separator (0x1E) between them. */
struct graph_text {
    const char *name; /* begins messages; may be NULL */
    const char *text;
    size_t length;
};

struct graph_file {
    struct graph *graph;
    json_t *settings;   /* node id to its settings, for the nodes that have any */
    json_t *notes;      /* an array of sentences on what was assumed, dropped and merged */
    json_t *table;      /* the account of a table of readings, even if it was refused; or NULL */
    json_t *quantities; /* the session's setting, if the option asked for it; or NULL */
    int crs;            /* the EPSG code of the projection that the files name, or 0 */
};

/* Reads one graph from one or more files, such as its nodes and its edges, in any order. Clear the
 * result even after a failure. */
bool graph_file_read(const struct graph_text *files, size_t count,
                     const struct graph_file_options *options, struct graph_file *result,
                     GError **error);
void graph_file_clear(struct graph_file *file);
typedef struct graph_file GraphFile;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GraphFile, graph_file_clear)

/* The `nodes` of the body that creates a session, each with its settings. */
json_t *graph_file_nodes(const struct graph_file *file);

/* The option `quantities` that a session's settings imply, or NULL. The caller frees it. */
char *graph_file_list_quantities(const json_t *settings);

/* Adds to a session's settings those that the files gave and that they lack. */
void graph_file_add_settings(const struct graph_file *file, json_t *settings);

/* Whether JSON is node-link data or GeoJSON, and so not already such a body. */
bool graph_file_is_foreign_json(const json_t *json);
