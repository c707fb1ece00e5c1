/* The files that commands read, and the options that say how. A path of "-" is standard input. */
#pragma once

#include "sonde/formats/graph_file.h"
#include "sonde/formats/table.h"

/* Entries for a command's list of options. `words` is a struct table_words, and `options` a struct
 * graph_file_options; a command that has both kinds lists SPELLING_OPTIONS once. */
#define TEXT_OPTION(name, place, help, argument)                                                   \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, place, help, argument                                   \
    }
#define SPELLING_OPTIONS(of)                                                                       \
    TEXT_OPTION("decimal", &(of).decimal, "The decimal mark, where 1,234 leaves it open",          \
                "point|comma"),                                                                    \
        TEXT_OPTION("encoding", &(of).encoding,                                                    \
                    "Of files that are not UTF-8, such as windows-1252", "NAME")
#define TABLE_OPTIONS(words)                                                                       \
    TEXT_OPTION("zone", &(words).zone, "Of times without one, such as Europe/Paris", "ZONE"),      \
        TEXT_OPTION("dates", &(words).dates, "How to read ambiguous dates",                        \
                    "dmy|mdy|ymd|unix|serial"),                                                    \
        TEXT_OPTION("time-column", &(words).time_column,                                           \
                    "The heading of the times, or several: Date+Hour", "NAME"),                    \
        TEXT_OPTION("node-column", &(words).node_column, "The heading of the node ids", "NAME"),   \
        TEXT_OPTION("value-column", &(words).value_column,                                         \
                    "The heading of the values, or a part of it", "NAME"),                         \
        TEXT_OPTION("node", &(words).node, "The node of a file from one logger", "ID"),            \
        TEXT_OPTION("quantity", &(words).quantity,                                                 \
                    "The quantity of the readings, or the one to take", "NAME"),                   \
        {"where",                                                                                  \
         0,                                                                                        \
         G_OPTION_FLAG_FILENAME,                                                                   \
         G_OPTION_ARG_CALLBACK,                                                                    \
         input_gather_into(&(words).where),                                                        \
         "Take only such rows; may be repeated",                                                   \
         "COLUMN=VALUE"},                                                                          \
        SPELLING_OPTIONS(words)
#define GRAPH_OPTIONS(options)                                                                     \
    TEXT_OPTION("id", &(options).id, "The node attribute that holds the ids", "NAME"),             \
        TEXT_OPTION("weight", &(options).weight,                                                   \
                    "The edge attribute that is a similarity, or none", "NAME"),                   \
        TEXT_OPTION("distance", &(options).distance, "The edge attribute that is a distance",      \
                    "NAME"),                                                                       \
        TEXT_OPTION("format", &(options).format, "What a table holds, if it is misjudged",         \
                    "nodes|edges|matrix"),                                                         \
        TEXT_OPTION("columns", &(options).columns, "The header for a list of nodes", "id,lat,lon")

/* The callback of an option whose values gather in *place, with semicolons between. A command has
 * one such option at most. */
void *input_gather_into(char **place);

/* These free what the options were given. */
void table_words_clear(struct table_words *words);
typedef struct table_words TableWords;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableWords, table_words_clear)
void graph_file_options_clear(struct graph_file_options *options);
typedef struct graph_file_options GraphFileOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GraphFileOptions, graph_file_options_clear)

/* A file's bytes, mapped where it can be. */
GBytes *input_read(const char *path, GError **error);

/* table_load on a file. Bad rows are listed on standard error. graph may be NULL. */
struct table *input_table(const char *path, const struct table_words *words,
                          const struct graph *graph, bool allow_untimed, GError **error);

/* graph_file_read on files, with its notes and a summary on standard error. options may be NULL. */
bool input_graph(char *const *paths, int count, const struct graph_file_options *options,
                 struct graph_file *result, GError **error);

/* Writes text to standard output, and makes sure that it got there. */
bool output_write(const GString *text, GError **error);

/* A JSON value as short text that cannot steer a terminal; "-" for null. The caller frees it. */
char *output_printable(const json_t *value);

/* Frees the text that each TEXT_OPTION among the options was given. */
void options_clear(const GOptionEntry *options);
