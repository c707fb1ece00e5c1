#include "commands.h"
#include "fitting.h"
#include "work.h"

#include "sonde/base/files.h"
#include "sonde/base/memory.h"
#include "sonde/cli/inputs.h"
#include "sonde/cli/output.h"
#include "sonde/formats/json_text.h"
#include "sonde/formats/timestamp.h"
#include "sonde/record/writer.h"

#include <unistd.h>

static const struct usage usage = {
    "NODES [EDGES] READINGS",
    "Fills the gaps of a recording, with no daemon. It gives every node at every step, with a 95%\n"
    "interval and the reading itself where there is one.",
    "Examples:\n"
    "  sonde fill nodes.csv readings.csv --output record.csv\n"
    "  sonde fill nodes.csv readings.csv --wide filled --step 1h > filled.csv\n"
    "  sonde fill nodes.csv portal.csv --quantities pm25,no2 --from 2024-03-01 --only barn,gate\n",
    2, INT_MAX};

enum { MOST_CELLS = 1000000000, MOST_THREADS = 8 };

struct request {
    char *output, *from, *to, *step, *only, *wide, *quantities, *settings;
    gboolean json;
    struct grid_request grid;
    struct record_form form;
};

static int thread_count(void)
{
    return MIN((int)g_get_num_processors(), MOST_THREADS);
}

struct slice {
    struct smoother *smoother;
    struct past past;
    struct rows rows;
    GThread *thread;
};

static void *fill_slice(void *data)
{
    struct slice *slice = data;
    GError *error = NULL;
    smoother_fill(slice->smoother, &slice->past, &slice->rows, &error);
    return error;
}

/* Gives each core as many rows as a smoother takes at once. */
static bool fill_together(void *data, const struct rows *rows, GError **error)
{
    struct logbook *logbook = data;
    struct slice slices[MOST_THREADS];
    int count = 0;
    for (int first = 0; first < rows->count; first += slices[count++].rows.count) {
        struct smoother *smoother = tracker_smoother(logbook->tracker);
        const struct map *map = &rows->map;
        size_t at = (size_t)first * rows->node_count;
        slices[count] = (struct slice){smoother, logbook_past(logbook), *rows};
        slices[count].rows.first += first * rows->step;
        slices[count].rows.count = MIN(rows->count - first, smoother_rows_at_once(smoother));
        slices[count].rows.map = (struct map){map->mean + at, map->sd + at,
                                              .lower = map->lower + at, .upper = map->upper + at};
    }
    for (int k = 0; k < count; k++)
        slices[k].thread = g_thread_new("fill", fill_slice, &slices[k]);
    bool ok = true;
    for (int k = 0; k < count; k++) {
        GError *failure = g_thread_join(slices[k].thread);
        if (failure)
            g_propagate_error(ok ? error : NULL, failure);
        ok &= !failure;
        smoother_free(slices[k].smoother);
    }
    return ok;
}

struct printing {
    struct record_writer *writer;
    FILE *out;
    const char *name;
};

static bool print(void *data, int index G_GNUC_UNUSED, const struct monitor *monitor,
                  GError **error)
{
    const struct printing *printing = data;
    g_autoptr(GString) text = g_string_new(NULL);
    do {
        memory_release();
        if (!record_writer_next(printing->writer, g_string_truncate(text, 0), error) ||
            !monitor_report(monitor, record_writer_progress(printing->writer), error))
            return false;
        if (fwrite(text->str, 1, text->len, printing->out) < text->len)
            return fail_with_errno(error, "write", printing->name);
    } while (text->len > 0);
    return true;
}

/* On a terminal the lines themselves show the progress. */
static bool write_record(FILE *out, const char *name, void *writer, GError **error)
{
    struct printing printing = {writer, out, name};
    return isatty(fileno(out)) ? print(&printing, 0, NULL, error)
                               : work_run("filling", 1, print, &printing, error);
}

static bool is_warming_up(const struct logbook *logbook)
{
    struct model_summary summary;
    double time = g_array_index(logbook->readings, struct reading, logbook->readings->len - 1).time;
    tracker_summarise(logbook->tracker, time, NULL, &summary);
    return summary.warming_up;
}

static void tell_doubts(const struct logbook *logbook, const struct record_source *source)
{
    const char *of = source->quantity ? " of " : "", *quantity = source->quantity ?: "";
    if (source->warming_up)
        g_printerr("the readings%s%s are too few or all equal, so the intervals are a guess\n", of,
                   quantity);
    unsigned held = 0;
    for (unsigned k = 0; k < logbook->readings->len; k++)
        held += g_array_index(logbook->readings, struct reading, k).held;
    if (held > 0)
        g_printerr("%u of %u readings%s%s look faulty, and count as gaps\n", held,
                   logbook->readings->len, of, quantity);
}

static bool save(struct fitting *fitting, struct grid *grid, const struct request *request,
                 GError **error)
{
    int count = fitting->settings.quantity_count;
    if (request->json && count > 1)
        return fail(error, SONDE_ERROR_INVALID, "--json is for one quantity at a time");
    struct record_source sources[SESSION_MAX_QUANTITIES];
    struct past pasts[SESSION_MAX_QUANTITIES];
    for (int q = 0; q < count; q++) {
        struct logbook *logbook = &fitting->logbooks[q];
        g_autoptr(Smoother) smoother = tracker_smoother(logbook->tracker);
        pasts[q] = logbook_past(logbook);
        sources[q] = (struct record_source){fitting->quantities[q].name,
                                            fitting->quantities[q].unit,
                                            pasts[q],
                                            fill_together,
                                            logbook,
                                            thread_count() * smoother_rows_at_once(smoother),
                                            is_warming_up(logbook)};
        tell_doubts(logbook, &sources[q]);
    }
    if (!grid_choose_times(grid, &request->grid, pasts, count, error))
        return false;
    char first[TIMESTAMP_SIZE];
    timestamp_format(grid_time(grid, 0), first);
    g_printerr("%" G_GINT64_FORMAT " time%s from %s, every %.10g s\n", grid->rows,
               grid->rows == 1 ? "" : "s", first, grid->step);
    g_autoptr(RecordWriter) writer = record_writer_new(grid, sources, count, &request->form, error);
    return writer && output_save(request->output, write_record, writer, error);
}

/* Returns the settings. The table is read in their zone and date order, unless it has its own. */
static json_t *understand(struct request *request, struct table_words *words, GError **error)
{
    g_autoptr(json_t) given =
        json_loads(request->settings ? request->settings : "{}", JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(given) || (request->json && request->wide)) {
        g_set_error_literal(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                            json_is_object(given) ? "give --json or --wide, not both"
                                                  : "--settings must be a JSON object");
        return NULL;
    }
    struct settings settings;
    if (!settings_read(given, &settings, error))
        return NULL;
    if (!words->zone && json_object_get(given, "time_zone"))
        words->zone = g_strdup(settings.time_zone);
    if (!words->dates)
        words->dates = g_strdup(settings.date_order);
    g_autoptr(GTimeZone) zone = timestamp_zone(words->zone ? words->zone : "UTC", error);
    request->grid = (struct grid_request){.nodes = request->only, .most_cells = MOST_CELLS};
    request->form = (struct record_form){request->json   ? RECORD_JSON
                                         : request->wide ? RECORD_WIDE
                                                         : RECORD_LONG,
                                         .spill_directory = g_get_tmp_dir()};
    bool ok =
        zone && (!request->wide || cell_column_parse(request->wide, &request->form.wide, error)) &&
        grid_request_parse(&request->grid, request->from, request->to, request->step, zone, error);
    return ok ? g_steal_pointer(&given) : NULL;
}

static int fill(struct request *request, struct table_words *words,
                struct graph_file_options *reading, char **paths, int count)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) settings = understand(request, words, &error);
    if (!settings)
        return refuse_usage(error);
    reading->decimal = g_strdup(words->decimal);
    reading->encoding = g_strdup(words->encoding);
    g_auto(GraphFile) file = {0};
    g_auto(Grid) grid = {0};
    g_auto(Fitting) fitting = {0};
    const struct grid_request *asked = &request->grid;
    bool ok =
        input_graph(paths, count - 1, reading, &file, &error) &&
        grid_choose_nodes(&grid, file.graph, asked, &error) &&
        grid_check_size(&grid, asked, floor((asked->to - asked->from) / asked->step), &error) &&
        fitting_of_file(&fitting, paths[count - 1], file.graph, words, request->quantities,
                        settings, &error) &&
        save(&fitting, &grid, request, &error);
    return !ok ? cli_report(error) : fitting.reject_count > 0 ? EXIT_PARTIAL : EXIT_OK;
}

int fill_command(int argc, char **argv)
{
    struct table_words words = {0};
    struct graph_file_options reading = {0};
    struct request request = {0};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, "Save it here", "FILE"},
        TEXT_OPTION("from", &request.from, "The first time (that of the first reading)", "TIME"),
        TEXT_OPTION("to", &request.to, "The end, which is left out (after the last)", "TIME"),
        TEXT_OPTION("step", &request.step, "Such as 600 or 10m (the readings' cadence)", "SPAN"),
        TEXT_OPTION("only", &request.only, "The nodes to write (all)", "ID,..."),
        TEXT_OPTION("wide", &request.wide, "A column for each node; filled keeps the readings",
                    "filled|mean|..."),
        FLAG_OPTION("json", request.json, "Write JSON, as GET /record does"),
        TEXT_OPTION("quantities", &request.quantities, "To fill several that the table has",
                    "all|NAME,..."),
        TEXT_OPTION("settings", &request.settings, "A session's, such as valid_range and model",
                    "JSON"),
        TABLE_OPTIONS(words),
        GRAPH_OPTIONS(reading),
        {NULL},
    };
    int status = cli_parse(&usage, options, &argc, &argv)
                     ? fill(&request, &words, &reading, argv + 1, argc - 1)
                     : EXIT_USAGE;
    options_clear(options);
    g_free(words.where);
    return status;
}
