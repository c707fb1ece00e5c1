/* The rows of learning jobs, in the manner of records.h. */
#pragma once

#include "sonde/store/store.h"

enum { STORE_KEPT_JOBS = 20 }; /* for each session */

struct job_record {
    int64_t session, number;
    const char *state; /* "running", "resumed", "done", "failed" or "cancelled" */
    double created, finished;
    const char *request, *result; /* JSON objects */
};
typedef bool job_visitor(const struct job_record *record, void *data);

/* Inserts the job, forgetting the oldest beyond those kept, or updates it. edges, a JSON array,
 * may be NULL to leave them as they are. */
void db_save_job(struct db *db, const struct job_record *record, const char *edges);
/* Those numbered first to last, newest first. */
void db_each_job(struct db *db, int64_t session, int64_t first, int64_t last, job_visitor *visit,
                 void *data);
char *db_read_job_edges(struct db *db, int64_t session, int64_t number); /* NULL if none */
