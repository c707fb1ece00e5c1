#include "fitting.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/json_text.h"
#include "work.h"

#include <inttypes.h>

void fitting_clear(struct fitting *fitting)
{
    for (int q = 0; q < SESSION_MAX_QUANTITIES; q++)
        logbook_close(&fitting->logbooks[q]);
    json_decref(fitting->given);
}

struct intake {
    struct fitting *fitting;
    const char *path;
    GPtrArray *readings; /* for each quantity, an array of struct reading */
    struct causes causes;
};

static void reject(void *context, size_t line, const char *reason)
{
    struct intake *intake = context;
    intake->fitting->reject_count++;
    if (causes_count(&intake->causes, (int64_t)line, reason)->count <= CAUSE_EXAMPLES)
        g_printerr("%s: line %zu: %s\n", intake->path, line, reason);
}

static bool take(void *context, const struct raw_reading *raw, GError **error)
{
    struct intake *intake = context;
    const struct quantity_settings *quantities = intake->fitting->quantities;
    unsigned count = intake->readings->len, q = 0;
    while (count > 1 && q < count && g_strcmp0(raw->quantity, quantities[q].name) != 0)
        q++;
    if (q == count)
        return fail(error, SONDE_ERROR_INVALID,
                    "the table does not say which quantity its readings are of");
    if (isnan(raw->time))
        return fail(error, SONDE_ERROR_INVALID,
                    "the table does not give the times of its readings");
    GArray *readings = intake->readings->pdata[q];
    if (readings->len == TABLE_MAX_CELLS)
        return fail(error, SONDE_ERROR_TOO_LARGE, "the table has over %d readings",
                    TABLE_MAX_CELLS);
    struct reading reading = {0, raw->time, raw->value, raw->index};
    if (settings_allow_value(&quantities[q], raw->value))
        g_array_append_val(readings, reading);
    else
        reject(intake, raw->position, "the value is outside valid_range");
    return true;
}

/* The quantities are those asked for, or else those of the settings, or else the one named. */
static bool settle(struct fitting *fitting, GBytes *text, const struct table_options *options,
                   const char *wanted, json_t *settings, GError **error)
{
    g_autofree char *listed = graph_file_list_quantities(settings);
    wanted = wanted ? wanted : listed ? listed : options->words.quantity;
    g_autoptr(json_t) account = json_object();
    json_t *found =
        wanted ? table_find_quantities(g_bytes_get_data(text, NULL), g_bytes_get_size(text),
                                       options, wanted, account, error)
               : NULL;
    if (wanted && !found)
        return false;
    fitting->given = found ? json_pack("{so}", "quantities", found) : json_object();
    json_object_update_recursive(fitting->given, settings);
    if (!settings_read(fitting->given, &fitting->settings, error))
        return false;
    settings_list_quantities(&fitting->settings, fitting->quantities);
    return true;
}

static bool read_table(struct intake *intake, GBytes *text, struct table_options options,
                       GError **error)
{
    const struct fitting *fitting = intake->fitting;
    g_auto(GStrv) names = table_quantity_names(fitting->settings.quantities);
    options.quantities = *names ? (const char *const *)names : NULL;
    for (int q = 0; q < fitting->settings.quantity_count; q++)
        g_ptr_array_add(intake->readings, g_array_new(false, false, sizeof(struct reading)));
    bool ok = table_read(g_bytes_get_data(text, NULL), g_bytes_get_size(text), &options,
                         &(struct table_sink){take, reject, intake}, error);
    for (const struct cause *c = intake->causes.list;
         c < intake->causes.list + intake->causes.count; c++)
        if (c->count > CAUSE_EXAMPLES)
            g_printerr("%s: %" PRId64 " in all: %s\n", intake->path, c->count, c->text);
    causes_clear(&intake->causes);
    for (unsigned q = 0; ok && q < intake->readings->len; q++)
        if (((GArray *)intake->readings->pdata[q])->len == 0)
            return fail(error, SONDE_ERROR_INVALID, "the table has no readings%s%s",
                        *names ? " of " : "", *names ? names[q] : "");
    return ok;
}

static bool fit(void *data, int q, const struct monitor *monitor, GError **error)
{
    struct intake *intake = data;
    struct logbook *logbook = &intake->fitting->logbooks[q];
    GArray *readings = intake->readings->pdata[q];
    logbook_take(logbook, (struct reading *)readings->data, readings->len, POST_TABLE);
    g_free(g_array_steal(readings, NULL));
    if (!monitor_report(monitor, 0.2, error) ||
        !tracker_refit(logbook->tracker, logbook_history, logbook, error) ||
        !monitor_report(monitor, 0.5, error))
        return false;
    g_autoptr(Smoother) smoother = tracker_smoother(logbook->tracker);
    struct past past = logbook_past(logbook);
    if (!smoother_must_study(smoother))
        return true;
    if (!smoother_study(smoother, &past, error))
        return false;
    tracker_keep_study(logbook->tracker, smoother);
    return true;
}

GPtrArray *fitting_read(struct fitting *fitting, const char *path, const struct graph *graph,
                        const struct table_words *words, const char *quantities, json_t *settings,
                        GError **error)
{
    struct table_options options = {graph};
    if (!table_options_parse(&options, words, error))
        return NULL;
    g_autoptr(GTimeZone) zone = options.zone;
    g_autoptr(GBytes) text = input_read(path, error);
    g_autoptr(GPtrArray) readings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    struct intake intake = {fitting, path, readings};
    if (!text)
        return NULL;
    if (!settle(fitting, text, &options, quantities, settings, error) ||
        !read_table(&intake, text, options, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&readings);
}

bool fitting_of_file(struct fitting *fitting, const char *path, struct graph *graph,
                     const struct table_words *words, const char *quantities, json_t *settings,
                     GError **error)
{
    g_autoptr(GPtrArray) readings =
        fitting_read(fitting, path, graph, words, quantities, settings, error);
    if (!readings)
        return false;
    struct intake intake = {fitting, path, readings};
    for (int q = 0; q < fitting->settings.quantity_count; q++) {
        struct tracker *tracker = tracker_new(graph, &fitting->quantities[q].model, error);
        if (!tracker)
            return false;
        fitting->logbooks[q] = logbook_open(tracker);
    }
    return work_run("fitting", fitting->settings.quantity_count, fit, &intake, error);
}
