/* Tables of readings, as spreadsheets, loggers and portals save them: wide (a column for each
 * node), long (a column that names the node) or of one node. docs/formats.md has the rules. */
#pragma once

#include "sonde/formats/causes.h"
#include "sonde/formats/reading.h"
#include "sonde/graph/graph.h"

#include <jansson.h>

/* What settles a date that can be read in several ways. */
enum dates { DATES_AUTO, DATES_DMY, DATES_MDY, DATES_YMD, DATES_UNIX, DATES_SERIAL, DATES_COUNT };
enum decimal_mark { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA };

/* The options as users spell them, in a query or on a command line. Any may be NULL. */
struct table_words {
    char *zone, *dates, *decimal, *encoding;
    char *time_column, *node_column, *value_column; /* where the usual names do not do */
    char *node, *quantity;                          /* of all the readings */
    char *where; /* "column=value;...": rows must match each column, by any value given for it */
};

/* The members of table_words, in order, by their names in a query. */
#define TABLE_PARAMETERS                                                                           \
    "zone", "dates", "decimal", "encoding", "time_column", "node_column", "value_column", "node",  \
        "quantity", "where"
enum { TABLE_WORD_COUNT = sizeof(struct table_words) / sizeof(char *) };
extern const char *const table_word_names[TABLE_WORD_COUNT];
char **table_word(struct table_words *words, int index);

/* All zeros is the default. */
struct table_options {
    const struct graph *graph;     /* if given, readings of other nodes are rejected */
    const char *const *quantities; /* that readings may be of, ending with NULL; NULL for one */
    GTimeZone *zone;               /* of times that have none; NULL is UTC */
    enum dates dates;
    enum decimal_mark decimal;
    struct table_words words;
    bool allow_untimed; /* a wide table may lack a time column */
};

/* Sets the options that words name, and borrows their text. If words->zone is given, the caller
 * owns options->zone. */
bool table_options_parse(struct table_options *options, const struct table_words *words,
                         GError **error);

struct table_sink {
    /* Its node is spelt as in the graph, and its value is within ±1e100. Its strings last until
     * the callback returns. */
    bool (*reading)(void *context, const struct raw_reading *reading, GError **error);
    /* A bad row, a bad cell, or once for each column that names no node. */
    void (*reject)(void *context, size_t line, const char *reason);
    void *context;
    /* If given, an object that is filled with how the table was understood: openapi's `Table`.
     * After a refusal it holds what was known by then, and the option that is needed. */
    json_t *account;
};

/* Streams the readings in file order, in memory that does not grow with the rows. Blanks and NA
 * are skipped. False if the callback was, or if the table is unreadable or ambiguous as a whole,
 * which is known before the first callback. */
bool table_read(const char *text, size_t length, const struct table_options *options,
                const struct table_sink *sink, GError **error);

/* A session's setting `quantities`, with the units that the table gives. `wanted` is "all", or
 * names with commas between. The account is left as by reading the table with them. */
json_t *table_find_quantities(const char *text, size_t length, const struct table_options *options,
                              const char *wanted, json_t *account, GError **error);
/* The names in such a setting. The caller frees them. */
char **table_quantity_names(const json_t *quantities);

/* ---- A whole table at once ---- */

enum { TABLE_MAX_CELLS = 250000000, TABLE_LISTED_REJECTS = 20 };

struct table {
    int node_count;
    char **nodes; /* the graph's if one was given, else the table's, empty columns included */
    size_t row_count;
    double *times;  /* ascending and distinct; NULL if the table has no time column */
    double *values; /* values[row * node_count + node]; NAN for no reading */
    size_t reading_count;
    size_t reject_count;
    GPtrArray *rejects; /* the first few, and a few of each cause, as "line 7: ..." */
    struct causes causes;
};

/* Readings of one node at one time are averaged; rows without a reading are dropped. NULL if no
 * reading is left. */
struct table *table_load(const char *text, size_t length, const struct table_options *options,
                         GError **error);
void table_free(struct table *table); /* accepts NULL */
typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)
