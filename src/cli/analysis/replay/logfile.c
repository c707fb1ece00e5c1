#include "logfile.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/json_text.h"

#include <inttypes.h>

enum { MOST_READINGS = 100000000 };

struct loader {
    struct logfile *log;
    const char *path;
    int node_count;
    bool sorted;
    int counts[RECORDING_MAX_QUANTITIES];
};

static bool take_reading(void *context, const struct raw_reading *raw, GError **error)
{
    struct loader *loader = context;
    struct logfile *log = loader->log;
    unsigned count = log->readings->len;
    if (isnan(raw->time))
        return fail(error, SONDE_ERROR_INVALID, "a replay needs the times of the readings");
    if (count == MOST_READINGS)
        return fail(error, SONDE_ERROR_TOO_LARGE, "the table has over %d readings", MOST_READINGS);
    int q = 0;
    while (q < log->quantity_count - 1 && g_strcmp0(log->quantities[q], raw->quantity) != 0)
        q++;
    loader->counts[q]++;
    loader->sorted &=
        count == 0 || raw->time >= g_array_index(log->readings, struct reading, count - 1).time;
    struct reading reading = {count, raw->time, raw->value, q * loader->node_count + raw->index};
    g_array_append_val(log->readings, reading);
    return true;
}

static void take_reject(void *context, size_t line, const char *reason)
{
    struct loader *loader = context;
    if (causes_count(&loader->log->rejects, (int64_t)line, reason)->count <= CAUSE_EXAMPLES)
        g_printerr("%s: line %zu: %s\n", loader->path, line, reason);
}

static bool name_quantities(GBytes *bytes, const struct table_options *options, const char *wanted,
                            struct logfile *log, GError **error)
{
    if (wanted) {
        g_autoptr(json_t) account = json_object();
        g_autoptr(json_t) found =
            table_find_quantities(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), options,
                                  wanted, account, error);
        if (!found)
            return false;
        log->quantities = table_quantity_names(found);
    } else if (options->words.quantity) {
        log->quantities = g_strdupv((char *[]){options->words.quantity, NULL});
    }
    log->quantity_count = log->quantities ? (int)g_strv_length(log->quantities) : 1;
    return log->quantity_count <= RECORDING_MAX_QUANTITIES ||
           fail(error, SONDE_ERROR_TOO_LARGE, "there are %d quantities, and the limit is %d",
                log->quantity_count, RECORDING_MAX_QUANTITIES);
}

static bool load(GBytes *bytes, struct table_options *options, struct loader *loader,
                 GError **error)
{
    struct logfile *log = loader->log;
    options->quantities = (const char *const *)log->quantities;
    if (!table_read(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), options,
                    &(struct table_sink){take_reading, take_reject, loader}, error))
        return false;
    for (const struct cause *c = log->rejects.list; c < log->rejects.list + log->rejects.count; c++)
        if (c->count > CAUSE_EXAMPLES)
            g_printerr("%s: %" PRId64 " in all: %s\n", loader->path, c->count, c->text);
    for (int q = 0; q < log->quantity_count; q++)
        if (loader->counts[q] == 0)
            return fail(error, SONDE_ERROR_INVALID, "the table has no readings%s%s",
                        log->quantities ? " of " : "", log->quantities ? log->quantities[q] : "");
    if (!loader->sorted)
        g_array_sort(log->readings, reading_order);
    return true;
}

bool logfile_read(const char *path, const struct table_words *words, const char *wanted,
                  const struct graph *graph, struct logfile *log, GError **error)
{
    *log = (struct logfile){.readings = g_array_new(false, false, sizeof(struct reading))};
    struct table_options options = {graph};
    if (!table_options_parse(&options, words, error))
        return false;
    g_autoptr(GTimeZone) zone = options.zone;
    g_autoptr(GBytes) bytes = input_read(path, error);
    if (!bytes)
        return false;
    if (name_quantities(bytes, &options, wanted, log, error) &&
        load(bytes, &options, &(struct loader){log, path, graph->node_count, true}, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

void logfile_clear(struct logfile *log)
{
    g_strfreev(log->quantities);
    g_clear_pointer(&log->readings, g_array_unref);
    causes_clear(&log->rejects);
}
