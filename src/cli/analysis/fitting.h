/* A table of readings, taken as a session would take it, into a logbook for each quantity. */
#pragma once

#include "sonde/formats/graph_file.h"
#include "sonde/model/logbook.h"
#include "sonde/session/settings.h"

struct fitting {
    json_t *given; /* owns the strings of the settings */
    struct settings settings;
    struct quantity_settings quantities[SESSION_MAX_QUANTITIES];
    struct logbook logbooks[SESSION_MAX_QUANTITIES];
    int64_t reject_count;
};
void fitting_clear(struct fitting *fitting);
typedef struct fitting Fitting;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fitting, fitting_clear)

/* Reads the table into an array of struct reading for each quantity, with rejects on standard
 * error. `settings` are a session's, and `quantities` is as in table_find_quantities(), or NULL. */
GPtrArray *fitting_read(struct fitting *fitting, const char *path, const struct graph *graph,
                        const struct table_words *words, const char *quantities, json_t *settings,
                        GError **error);

/* The same, and then judges the readings and fits each quantity, with its progress. */
bool fitting_of_file(struct fitting *fitting, const char *path, struct graph *graph,
                     const struct table_words *words, const char *quantities, json_t *settings,
                     GError **error);
