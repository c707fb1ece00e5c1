/* A table of readings as a log: each at its own time, of one quantity or of several. */
#pragma once

#include "sonde/formats/table.h"
#include "sonde/study/study.h"

struct logfile {
    char **quantities; /* their names; NULL for one that has none */
    int quantity_count;
    GArray *readings; /* of struct reading, in order of time; their `node` is a sensor */
    struct causes rejects;
};

/* `wanted` is "all", names with commas between, or NULL. Rejects are listed on standard error. */
bool logfile_read(const char *path, const struct table_words *words, const char *wanted,
                  const struct graph *graph, struct logfile *log, GError **error);
void logfile_clear(struct logfile *log);
typedef struct logfile Logfile;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Logfile, logfile_clear)
