/* A learning job as it is stored and shown. */
#pragma once

#include "sonde/runtime/learning.h"
#include "sonde/session/fields.h"

/* A job_record with its JSON parsed. */
struct job_row {
    int64_t session, number;
    const char *state; /* lasts for ever */
    double created, finished;
    json_t *request, *result;
};
void row_clear(struct job_row *row);

bool row_is_in(const struct job_row *row, const char *state);
bool row_is_unfinished(const struct job_row *row);

/* One job, or all for number 0, newest first. *edges, unless NULL, gets that one's JSON text. */
GArray *rows_read(struct runtime *runtime, int64_t session, int64_t number, char **edges,
                  GError **error);
/* The same from inside the session's task, which has changed nothing yet. */
GArray *rows_of_session(struct runtime *runtime, struct session *session, int64_t number,
                        char **edges, GError **error);

/* Adds the row to the task's commit. edges, as JSON text, may be NULL. */
void row_save(struct session *session, const struct job_row *row, const char *edges);

/* *progress is that of the live job, NAN while it is queued; NULL if this one is not live. */
json_t *row_json(const struct job_row *row, const double *progress);

/* Puts the session on the learned edges, and notes that in the row, which the caller saves. */
bool row_adopt(struct session *session, struct job_row *row, json_t *edges, GError **error);
