/* The record, streamed. One short task takes a hindsight from the session, and the rest is the work
 * of helper threads, a part at a time and only as fast as the client reads. */
#include "handlers.h"

#include "sonde/record/writer.h"
#include "sonde/session/hindsight.h"

#include <stdatomic.h>

enum {
    MOST_JSON_CELLS = 10000000,
    MOST_CSV_CELLS = 100000000,
    MOST_AT_ONCE = 4, /* half of the helper threads */
    PATIENCE_SECONDS = 20,
};

static atomic_int under_way;

struct export
{
    struct http_request *request; /* until the reply */
    struct runtime *runtime;
    double began;
    bool has_turn;

    struct record_form form;
    struct grid_request asked;
    char *quantity, *unit;
    bool warming_up;
    struct hindsight *hindsight;
    struct grid grid;
    struct record_source source;
    struct record_writer *writer;
};

static void free_export(void *data)
{
    struct export *export = data;
    record_writer_free(export->writer);
    grid_clear(&export->grid);
    hindsight_free(export->hindsight);
    under_way -= export->has_turn;
    g_free(export->quantity);
    g_free(export->unit);
    g_free(export);
}

static void refuse(struct export *export, GError *error)
{
    struct http_request *request = export->request;
    free_export(export);
    http_reply_error(request, error);
}

static bool fill(void *hindsight, const struct rows *rows, GError **error)
{
    return hindsight_fill(hindsight, rows, error) &&
           hindsight_stands(hindsight, rows->first - rows->step / 2, error);
}

static bool produce(GString *out, void *data, GError **error)
{
    return record_writer_next(((struct export *)data)->writer, out, error);
}

/* The first part is filled before the reply, so that most failures have a status and a reason. */
static void begin_stream(struct http_request *request, void *data)
{
    struct export *export = data;
    GError *error = NULL;
    g_autofree char *directory = g_path_get_dirname(store_path(runtime_store(export->runtime)));
    struct record_form form = export->form;
    form.spill_directory = directory;
    export->source = (struct record_source){export->quantity,
                                            export->unit,
                                            hindsight_past(export->hindsight),
                                            fill,
                                            export->hindsight,
                                            hindsight_rows_at_once(export->hindsight),
                                            export->warming_up};
    if (!grid_choose_times(&export->grid, &export->asked, &export->source.past, 1, &error) ||
        !(export->writer = record_writer_new(&export->grid, &export->source, 1, &form, &error)) ||
        !record_writer_prepare(export->writer, &error)) {
        refuse(export, error);
        return;
    }
    bool json = form.layout == RECORD_JSON;
    if (!json)
        name_download(request, "record.csv");
    http_reply_stream(request, json ? "application/json" : CSV_MEDIA_TYPE, produce, export,
                      free_export);
}

/* As far as the session's tallies tell, so that a refusal does not wait for a study. */
static bool check_size(const struct export *export, const struct session_status *status,
                       int quantity, GError **error)
{
    const struct grid_request *asked = &export->asked;
    const struct quantity_record *record = &status->quantities[quantity].record;
    bool all_in_map = record->held == 0 && record->expired == 0;
    double from = isnan(asked->from) && all_in_map ? record->first_time : asked->from;
    double to = isnan(asked->to) && all_in_map ? record->last_time : asked->to;
    return grid_check_size(&export->grid, asked, floor((to - from) / asked->step), error);
}

static bool take_turn(struct export *export)
{
    int others = under_way;
    while (others < MOST_AT_ONCE && !atomic_compare_exchange_weak(&under_way, &others, others + 1))
        continue;
    return export->has_turn = others < MOST_AT_ONCE;
}

static bool take_hindsight(struct session *session, void *data, GError **error)
{
    struct export *export = data;
    struct http_request *request = export->request;
    struct session_status status = session_status(session);
    int quantity = 0;
    if (!api_quantity(request, &status, &quantity, error) ||
        !grid_request_parse(&export->asked, http_query(request, "from"), http_query(request, "to"),
                            http_query(request, "step"), status.settings.zone, error) ||
        !grid_choose_nodes(&export->grid, session_graph(session), &export->asked, error) ||
        !check_size(export, &status, quantity, error))
        return false;
    g_autoptr(Hindsight) hindsight =
        under_way < MOST_AT_ONCE ? session_hindsight(session, quantity, error) : NULL;
    if (*error)
        return false;
    if (!hindsight || !take_turn(export)) {
        bool patient = runtime_steady_time(export->runtime) - export->began < PATIENCE_SECONDS;
        return (patient && !http_client_left(request) && runtime_park(0.05)) ||
               fail(error, SONDE_ERROR_UNAVAILABLE, "%d records are being sent already",
                    MOST_AT_ONCE);
    }
    export->hindsight = g_steal_pointer(&hindsight);
    export->quantity = g_strdup(session_quantity(session, quantity)->settings.name);
    export->unit = g_strdup(session_quantity(session, quantity)->settings.unit);
    export->warming_up = session_quantity(session, quantity)->record.state == SESSION_WARMING_UP;
    return true;
}

static void leave_session(void *data, GError *error)
{
    struct export *export = data;
    if (error)
        refuse(export, error);
    else
        http_offload(export->request, begin_stream, export);
}

static void get_record_as(struct http_request *request, struct runtime *runtime,
                          struct record_form form)
{
    bool json = form.layout == RECORD_JSON;
    GError *error = NULL;
    if (!http_query_only(request,
                         NAMES("from", "to", "step", "node", "quantity", json ? NULL : "wide"),
                         &error)) {
        http_reply_error(request, error);
        return;
    }
    struct export *export = g_new(struct export, 1);
    *export = (struct export){request, runtime, runtime_steady_time(runtime), .form = form,
                              .asked = {.nodes = http_query(request, "node"),
                                        .most_cells = json ? MOST_JSON_CELLS : MOST_CSV_CELLS,
                                        .larger_form = json ? "record.csv" : NULL}};
    runtime_submit(runtime, http_param(request, "id"), TASK_LOADED, take_hindsight, leave_session,
                   export);
}

void get_record(struct http_request *request, void *runtime)
{
    get_record_as(request, runtime, (struct record_form){RECORD_JSON});
}

void get_record_csv(struct http_request *request, void *runtime)
{
    const char *wide = http_query(request, "wide");
    struct record_form form = {wide ? RECORD_WIDE : RECORD_LONG, CELL_MEAN};
    GError *error = NULL;
    if (wide && *wide && !cell_column_parse(wide, &form.wide, &error))
        http_reply_error(request, error);
    else
        get_record_as(request, runtime, form);
}
