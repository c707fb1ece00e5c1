/* Readings as CSV, streamed in arrival order. Each part is one short read transaction, so an export
 * of any size, to a client of any speed, holds up no writer. */
#include "handlers.h"

#include "sonde/formats/writers.h"

enum { PART_BYTES = 256 << 10 };

struct export
{
    struct runtime *runtime;
    struct session_status *session; /* at the start */
    char *node;
    struct reading_query query; /* first_key moves on; last_key is the latest at the start */
    bool headed, ended;
    GString *out;
};

static bool write_row(const struct reading_record *reading, void *data)
{
    struct export *export = data;
    write_reading_csv(export->out, reading->time, reading->node, reading->value, reading->id,
                      quantity_name(export->session, reading->quantity));
    export->query.first_key = reading->key + 1;
    return export->ended = export->out->len < PART_BYTES;
}

static bool produce(GString *out, void *data, GError **error)
{
    struct export *export = data;
    if (export->ended)
        return true;
    if (!export->headed)
        g_string_append(out, export->session->settings.quantities ? READINGS_CSV_HEADER
                                 ",quantity\n"
                                                                  : READINGS_CSV_HEADER "\n");
    export->headed = export->ended = true;
    export->out = out;
    struct db *db = store_begin_read(runtime_store(export->runtime));
    db_each_reading(db, &export->query, write_row, export);
    if (!store_end_read(db, error))
        return false;
    g_autoptr(SessionStatus) now = runtime_status(export->runtime, export->session->name, NULL);
    return (now && now->session == export->query.session) ||
           fail(error, SONDE_ERROR_NOT_FOUND, "the session was deleted during the export");
}

static void free_export(void *data)
{
    struct export *export = data;
    session_status_unref(export->session);
    g_free(export->node);
    g_free(export);
}

void get_readings_csv(struct http_request *request, void *runtime)
{
    GError *error = NULL;
    g_autoptr(SessionStatus) session = runtime_status(runtime, http_param(request, "id"), &error);
    struct reading_query query = reading_query_all(session ? session->session : 0);
    query.statuses = (1U << READING_RETRACTED) - 1; /* those that stand */
    if (!session ||
        !http_query_only(request, NAMES("node", "from", "to", "status", "quantity"), &error) ||
        !api_reading_filter(request, session, &query, &error)) {
        http_reply_error(request, error);
        return;
    }
    struct export *export = g_new(struct export, 1);
    *export = (struct export){runtime, g_steal_pointer(&session), g_strdup(query.node), query};
    export->query.node = export->node;
    export->query.brief = true;
    export->query.last_key = export->session->progress.last_key;
    name_download(request, "readings.csv");
    http_reply_stream(request, CSV_MEDIA_TYPE, produce, export, free_export);
}
