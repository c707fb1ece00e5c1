/* The routes and bodies through which other programs' formats come and go. */
#pragma once

#include "sonde/api/api.h"
#include "sonde/formats/graph_file.h"

extern const struct http_route exchange_routes[];

/* The values of the query's TABLE_PARAMETERS. */
struct table_words exchange_table_words(const struct http_request *request);

/* The query parameters of a PUT whose body is a graph file. */
#define GRAPH_FILE_PARAMETERS                                                                      \
    "settings", "format", "id", "weight", "distance", "columns", "quantities", TABLE_PARAMETERS

/* The body of a PUT that creates a session. If it is a graph file, that is read into *file, and the
 * body given back has the `settings` of the query and the file's nodes, but no edges. */
json_t *exchange_session_body(struct http_request *request, struct graph_file *file,
                              GError **error);

/* Turns the error into a problem that carries the table's account, if it has one (it may be NULL).
 * False if the error stands. */
bool exchange_refuse_table(struct call *call, json_t *account, GError **error);

/* Answers a dry run of a PUT, with the graph that it would make. */
void exchange_describe_creation(struct call *call, const struct graph *graph,
                                const struct graph_file *file);

api_body_reader exchange_read_senml;

/* session_change_settings(), and then the feed messages that waited for such a change go in. */
bool exchange_change_settings(struct session *session, json_t *patch, GError **error);

/* Has a browser save the reply as SESSION-FILE. */
void name_download(struct http_request *request, const char *file);
