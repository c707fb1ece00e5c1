#include "rows.h"
#include "work.h"

#include "sonde/formats/timestamp.h"
#include "sonde/store/job_records.h"

void row_clear(struct job_row *row)
{
    json_decref(row->request);
    json_decref(row->result);
}

bool row_is_in(const struct job_row *row, const char *state)
{
    return g_str_equal(row->state, state);
}

bool row_is_unfinished(const struct job_row *row)
{
    return row_is_in(row, "running") || row_is_in(row, "resumed");
}

static bool collect_row(const struct job_record *record, void *rows)
{
    struct job_row row = {record->session,
                          record->number,
                          g_intern_string(record->state),
                          record->created,
                          record->finished,
                          json_loads(record->request, 0, NULL),
                          json_loads(record->result, 0, NULL)};
    g_array_append_val((GArray *)rows, row);
    return true;
}

GArray *rows_read(struct runtime *runtime, int64_t session, int64_t number, char **edges,
                  GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct job_row));
    g_array_set_clear_func(rows, (GDestroyNotify)row_clear);
    struct db *db = store_begin_read(runtime_store(runtime));
    db_each_job(db, session, number, number ? number : INT64_MAX, collect_row, rows);
    g_autofree char *text = edges ? db_read_job_edges(db, session, number) : NULL;
    if (!store_end_read(db, error))
        return NULL;
    if (number && rows->len == 0) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND,
                    "there is no learning job %" G_GINT64_FORMAT, number);
        return NULL;
    }
    if (text)
        *edges = g_steal_pointer(&text);
    return g_steal_pointer(&rows);
}

GArray *rows_of_session(struct runtime *runtime, struct session *session, int64_t number,
                        char **edges, GError **error)
{
    return session_require_stored(session, error)
               ? rows_read(runtime, session_row(session), number, edges, error)
               : NULL;
}

struct saving {
    struct job_record record;
    char *edges;
};

static void write_saving(struct db *db, void *data)
{
    const struct saving *saving = data;
    db_save_job(db, &saving->record, saving->edges);
}

static void free_saving(void *data)
{
    struct saving *saving = data;
    free((char *)saving->record.request);
    free((char *)saving->record.result);
    g_free(saving->edges);
    g_free(saving);
}

void row_save(struct session *session, const struct job_row *row, const char *edges)
{
    struct saving saving = {
        {row->session, row->number, row->state, row->created, row->finished,
         json_dumps(row->request, JSON_COMPACT), json_dumps(row->result, JSON_COMPACT)},
        g_strdup(edges),
    };
    session_write(session, write_saving, g_memdup2(&saving, sizeof saving), free_saving);
}

json_t *row_json(const struct job_row *row, const double *progress)
{
    const char *state = row->state;
    double share = row_is_in(row, "done") ? 1 : NAN;
    if (row_is_unfinished(row) && progress) {
        share = *progress;
        state = isnan(share) ? "queued" : "running";
    } else if (row_is_unfinished(row)) {
        state = "interrupted";
    }
    json_t *json = JSON_OBJECT_OF(
        NUMBER_MEMBER(row, number), {"state", json_string(state)},
        {"progress", json_number_or_null(share)}, {"created", timestamp_to_json(row->created)},
        {"finished", timestamp_to_json(row->finished)}, {"request", json_deep_copy(row->request)});
    json_object_update_new(json, json_deep_copy(row->result));
    return json;
}

bool row_adopt(struct session *session, struct job_row *row, json_t *edges, GError **error)
{
    if (json_array_size(edges) == 0)
        return fail(error, SONDE_ERROR_CONFLICT, "the job has no learned edges to adopt");
    int replaced = session_graph_version(session);
    g_autoptr(Graph) graph = learning_apply_edges(session_graph(session), edges, error);
    g_autofree char *note = g_strdup_printf("learned by job %" G_GINT64_FORMAT, row->number);
    if (!graph || !session_replace_graph(session, graph, NULL, note, error))
        return false;
    json_object_set_new(row->result, "adoption",
                        json_pack("{si si sb}", "version", session_graph_version(session),
                                  "replaced_version", replaced, "rolled_back", false));
    return true;
}
