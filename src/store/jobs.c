/* Learning jobs. */
#include "db.h"
#include "sonde/store/job_records.h"

#define COLUMN(member) DB_COLUMN(job_record, member)
static const struct db_column job_columns[] = {
    COLUMN(session),  COLUMN(number),  COLUMN(state),  COLUMN(created),
    COLUMN(finished), COLUMN(request), COLUMN(result), {NULL},
};
static const struct db_table jobs_table = {"jobs", false, job_columns};

#define ONE_JOB " WHERE session = ? AND number = ?"

void db_save_job(struct db *db, const struct job_record *record, const char *edges)
{
    if (!db_run(db, "SELECT count(*) FROM jobs" ONE_JOB, "ll", record->session, record->number)) {
        db_insert(db, &jobs_table, record);
        db_run(db, "DELETE FROM jobs WHERE session = ? AND number <= ?", "ll", record->session,
               record->number - STORE_KEPT_JOBS);
    }
    db_run(
        db,
        "UPDATE jobs SET state = ?, finished = ?, result = ?, edges = coalesce(?, edges)" ONE_JOB,
        "tdttll", record->state, record->finished, record->result, edges, record->session,
        record->number);
}

void db_each_job(struct db *db, int64_t session, int64_t first, int64_t last, job_visitor *visit,
                 void *data)
{
    DB_VISIT(job_record, visit, data, db, &jobs_table,
             "WHERE session = ? AND number BETWEEN ? AND ? ORDER BY number DESC", "lll", session,
             first, last);
}

char *db_read_job_edges(struct db *db, int64_t session, int64_t number)
{
    sqlite3_stmt *row = db_query(db, "SELECT edges FROM jobs" ONE_JOB, "ll", session, number);
    char *edges = db_step(db, row) ? g_strdup((const char *)sqlite3_column_text(row, 0)) : NULL;
    sqlite3_reset(row);
    return edges;
}
