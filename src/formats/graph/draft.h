/* A graph while its files are being read, and the reader of each format. */
#pragma once

#include "../sheet/sheet.h"

#include "sonde/formats/graph_file.h"
#include "sonde/formats/table.h"

struct draft {
    const struct graph_file_options *options;
    enum decimal_mark decimal;
    struct graph_file *result;

    struct graph_builder *builder; /* holds the nodes that were listed */
    int listed;
    GPtrArray *ends;       /* the names that edges use */
    GHashTable *end_index; /* name to index + 1 */
    GArray *edges;         /* of struct edge, between ends, with the value as given */
    unsigned unweighted;   /* edges that had no value */
    int numbered;          /* the size of a matrix without labels */
};

/* Whether the option says that every edge has weight 1. */
static inline bool draft_is_unweighted(const struct draft *draft)
{
    return g_strcmp0(draft->options->weight, "none") == 0;
}

void draft_note(struct draft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The index of an edge's end, which need not be listed yet; -1 after an error. */
int draft_end(struct draft *draft, const char *name, GError **error);

/* Makes ends 0 to count - 1 for the rows of a matrix without labels. */
bool draft_number_ends(struct draft *draft, gint64 count, int first_number, GError **error);

/* `value` is the text of the weight or distance; NULL or blank if the edge has none. */
bool draft_add_edge(struct draft *draft, const char *source, const char *target, const char *value,
                    enum decimal_mark decimal, GError **error);

/* An entry of a matrix, where zero, a blank and an infinite distance are no edge. */
bool draft_add_entry(struct draft *draft, int row, int column, const char *value,
                     enum decimal_mark decimal, GError **error);

/* Sets *chosen to the one among an edge's attributes that holds its value, or to -1. */
bool draft_choose_value(struct draft *draft, const char *const *attributes, int count, int *chosen,
                        GError **error);

/* Makes result->graph, and notes what was tidied. */
bool draft_finish(struct draft *draft, GError **error);

bool read_graph_table(struct draft *draft, const char *text, size_t length, GError **error);
bool read_nodes_of_readings(struct draft *draft, const char *text, size_t length, GError **error);
bool read_matrix_market(struct draft *draft, const char *text, size_t length, GError **error);
bool read_graphml(struct draft *draft, const char *text, size_t length, GError **error);
bool read_node_link(struct draft *draft, const json_t *json, GError **error);
bool read_geojson(struct draft *draft, const json_t *json, GError **error);

/* Reads the sheet, from its row on, if it is a square matrix; fails if it must be and is not. */
enum adjacency { ADJACENCY_ABSENT, ADJACENCY_READ, ADJACENCY_FAILED };
enum adjacency read_adjacency(struct draft *draft, struct sheet *sheet, bool must_be,
                              GError **error);
