#include "commands.h"

#include "sonde/formats/number.h"
#include "sonde/formats/writers.h"
#include "sonde/session/fields.h"
#include "sonde/session/settings.h"

static const struct usage usage = {
    "SESSION [FILE... | FOLDER]",
    "Creates a session from graph files, which `sonde graph --help` lists, and imports its "
    "history.\n"
    "A folder stands for its nodes.csv, edges.csv and readings.csv. With readings alone, the "
    "nodes\n"
    "are those that they name and place. It is safe to run again.",
    "Examples:\n"
    "  sonde create orchard nodes.csv --unit °C --target-sd 0.3\n"
    "  sonde create city nodes.csv edges.csv --readings 2024.csv --zone Europe/Paris\n"
    "  sonde create air --readings portal.csv --quantities pm25,no2 --dry-run\n"
    "  sonde create trial recording/ --clock data\n"
    "  sonde create roads streets.graphml --distance length --settings '{\"lease_seconds\":60}'\n",
    1, INT_MAX};

struct creation {
    struct graph_file_options graph;
    struct table_words words;
    char *readings, *settings, *clock, *title, *unit, *target_sd, *quantities;
    gboolean dry_run;
    GBytes *history;       /* the bytes of `readings` */
    struct causes rejects; /* in a dry run */
};

static void set_text(json_t *settings, const char *name, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    if (valid)
        json_object_set_new(settings, name, json_string(valid));
}

static json_t *gather_settings(const struct creation *creation, GError **error)
{
    g_autoptr(json_t) settings =
        json_loads(creation->settings ? creation->settings : "{}", JSON_REJECT_DUPLICATES, NULL);
    double target_sd = 0;
    if (!json_is_object(settings) ||
        (creation->target_sd && !number_parse(creation->target_sd, &target_sd))) {
        g_set_error_literal(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                            json_is_object(settings) ? "--target-sd must be a number"
                                                     : "--settings must be a JSON object");
        return NULL;
    }
    set_text(settings, "clock", creation->clock);
    set_text(settings, "title", creation->title);
    set_text(settings, "unit", creation->unit);
    set_text(settings, "time_zone", creation->words.zone);
    if (creation->target_sd) {
        g_autoptr(json_t) patch = json_pack("{s{sf}}", "stop", "target_sd", target_sd);
        json_object_update_recursive(settings, patch);
    }
    return g_steal_pointer(&settings);
}

static char *in_folder(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

static GPtrArray *list_graph_files(struct creation *creation, char **arguments, int count)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++) {
        if (!g_file_test(arguments[i], G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(paths, g_strdup(arguments[i]));
            continue;
        }
        for (const char *const *name = NAMES("nodes.csv", "edges.csv"); *name; name++) {
            char *path = in_folder(arguments[i], *name);
            if (path)
                g_ptr_array_add(paths, path);
        }
        if (!creation->readings)
            creation->readings = in_folder(arguments[i], "readings.csv");
    }
    return paths;
}

/* Unless this is a dry run, the import will list them. */
static void list_reject(void *context, size_t line, const char *reason)
{
    struct creation *creation = context;
    if (creation->dry_run &&
        causes_count(&creation->rejects, (int64_t)line, reason)->count <= CAUSE_EXAMPLES)
        g_printerr("%s: line %zu: %s\n", creation->readings, line, reason);
}

static bool pass_reading(void *context G_GNUC_UNUSED,
                         const struct raw_reading *reading G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    return true;
}

/* Reads the history as its import will, so that a refusal comes before the session is made. */
static bool examine_readings(struct creation *creation, const json_t *settings, const char *wanted,
                             struct graph_file *file, GError **error)
{
    struct table_words words = creation->words;
    words.zone = (char *)json_string_value(json_object_get(settings, "time_zone"));
    if (!words.dates)
        words.dates = (char *)json_string_value(json_object_get(settings, "date_order"));
    struct table_options options = {file->graph};
    if (!table_options_parse(&options, &words, error))
        return false;
    g_autoptr(GTimeZone) zone = options.zone;
    size_t length = 0;
    const char *text = g_bytes_get_data(creation->history, &length);
    json_decref(file->table);
    file->table = json_object();
    if (wanted && !file->quantities &&
        !(file->quantities =
              table_find_quantities(text, length, &options, wanted, file->table, error)))
        return false;
    g_auto(GStrv) names = table_quantity_names(file->quantities);
    options.quantities = *names ? (const char *const *)names : NULL;
    struct table_sink sink = {pass_reading, list_reject, creation, file->table};
    json_object_clear(file->table);
    return table_read(text, length, &options, &sink, error);
}

static bool read_files(struct creation *creation, const GPtrArray *paths, const json_t *settings,
                       struct graph_file *file, GError **error)
{
    if (paths->len == 0 && (!creation->readings || g_str_equal(creation->readings, "-")))
        return fail(error, SONDE_ERROR_INVALID,
                    "give a graph file, a folder with nodes.csv or edges.csv, or --readings FILE");
    if (creation->quantities && !creation->readings)
        return fail(error, SONDE_ERROR_INVALID,
                    "--quantities are those of --readings; without any, name them in --settings");
    if (creation->readings && !(creation->history = input_read(creation->readings, error)))
        return false;
    g_autofree char *listed = graph_file_list_quantities(settings);
    struct graph_file_options options = creation->graph;
    options.decimal = creation->words.decimal;
    options.encoding = creation->words.encoding;
    options.readings = &creation->words;
    options.quantities = creation->quantities ? creation->quantities
                         : listed             ? listed
                                              : creation->words.quantity;
    options.format = paths->len ? options.format : "readings";
    char *const *files = paths->len ? (char **)paths->pdata : &creation->readings;
    if (!input_graph(files, MAX((int)paths->len, 1), &options, file, error))
        return false;
    bool examined = paths->len == 0 && !creation->dry_run;
    if (!creation->readings || examined ||
        examine_readings(creation, settings, options.quantities, file, error))
        return true;
    g_prefix_error(error, "%s: ", creation->readings);
    return false;
}

static bool create(struct client *client, const char *session, struct creation *creation,
                   const GPtrArray *paths, GError **error)
{
    g_autoptr(json_t) settings = gather_settings(creation, error);
    g_auto(GraphFile) file = {0};
    bool read = settings && read_files(creation, paths, settings, &file, error);
    if (creation->dry_run)
        preview_table(creation->readings, file.table);
    if (!read || creation->dry_run)
        return read;
    graph_file_add_settings(&file, settings);
    g_autoptr(GString) body = g_string_new(NULL);
    write_session_body(body, &file, settings);
    g_autoptr(GString) path = client_session_path(session, "");
    g_auto(ClientReply) reply = {0};
    struct client_request request = {"PUT",     path->str, NULL, "application/json",
                                     body->str, body->len};
    if (!client_send(client, &request, &reply, error))
        return false;
    printf(reply.status == 201 ? "created %s\n" : "%s exists already, with the same graph\n",
           session);
    fflush(stdout);
    return true;
}

static int end_dry_run(const struct creation *creation)
{
    const struct causes *causes = &creation->rejects;
    for (int i = 0; i < causes->count; i++)
        g_printerr("%s: %lld in all: %s\n", creation->readings, (long long)causes->list[i].count,
                   causes->list[i].text);
    printf("nothing is created\n");
    return causes->count ? EXIT_PARTIAL : EXIT_OK;
}

int create_command(int argc, char **argv)
{
    struct creation creation = {.graph.settings = node_policy_names};
    const GOptionEntry options[] = {
        TEXT_OPTION("readings", &creation.readings, "History to import", "FILE"),
        TEXT_OPTION("quantities", &creation.quantities, "To map several that the history has",
                    "all|NAME,..."),
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &creation.dry_run,
         "Show how the files are read, and create nothing"},
        TEXT_OPTION("title", &creation.title, "Shown on the dashboard", "TEXT"),
        TEXT_OPTION("unit", &creation.unit, "Of the values", "TEXT"),
        TEXT_OPTION("target-sd", &creation.target_sd, "Stop sampling at this expected error", "SD"),
        TEXT_OPTION("clock", &creation.clock, "data, to work with a recording (wall)", "wall|data"),
        TEXT_OPTION("settings", &creation.settings, "Any other settings", "JSON"),
        GRAPH_OPTIONS(creation.graph),
        TABLE_OPTIONS(creation.words),
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    int status = client ? EXIT_OK : EXIT_USAGE;
    if (client) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) paths = list_graph_files(&creation, argv + 2, argc - 2);
        if (!create(client, argv[1], &creation, paths, &error))
            status = cli_report(error);
        else if (creation.dry_run)
            status = end_dry_run(&creation);
        else if (creation.readings)
            status = import_table(client, argv[1], creation.readings, creation.history,
                                  &creation.words, false);
    }
    g_free(creation.words.where);
    g_bytes_unref(creation.history);
    causes_clear(&creation.rejects);
    options_clear(options);
    return status;
}
