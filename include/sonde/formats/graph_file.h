/* Graphs from the files that people have, and back. docs/formats.md has the rules. */
#pragma once

#include "sonde/formats/table.h"

#include <jansson.h>

/* As users spell them; any may be NULL. */
struct graph_file_options {
    char
        *format; /* of a table: "nodes", "edges", "matrix", or "readings" for the nodes they name */
    char *id;    /* the node attribute that holds the ids */
    char *weight;   /* the edge attribute that holds a similarity, or "none", */
    char *distance; /* or a distance, which becomes 1 / (1 + (d / median d)^2) */
    char *decimal;  /* "point" or "comma" */
    /* Numeric node attributes to carry into the body, such as "cost". Ends with NULL. */
    const char *const *settings;
    const struct table_words *readings; /* how to read those; may be NULL */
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
    json_t *settings; /* node id to its settings, for the nodes that have any */
    json_t *notes;    /* an array of sentences on what was assumed, dropped and merged */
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

/* Whether JSON is node-link data or GeoJSON, and so not already such a body. */
bool graph_file_is_foreign_json(const json_t *json);
