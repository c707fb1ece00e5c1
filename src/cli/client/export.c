#include "commands.h"

#include "sonde/base/files.h"

#include <glib/gstdio.h>

static const struct usage usage = {
    "SESSION WHAT",
    "Prints or saves one of estimate.csv, estimate.geojson, readings.csv, nodes.csv, edges.csv "
    "and\n"
    "graph.graphml. The first word is enough.",
    "Examples:\n"
    "  sonde export orchard estimate\n"
    "  sonde export orchard estimate.geojson --threshold 0 --output frost.geojson\n"
    "  sonde export orchard readings --from 2024-03-01 --node barn > barn.csv\n",
    2, 2};

/* The first of each stem is what the stem alone means. */
static const char *const files[] = {"/estimate.csv", "/estimate.geojson", "/readings.csv",
                                    "/nodes.csv",    "/edges.csv",        "/graph.graphml"};

static const char *find_file(const char *what)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_has_prefix(files[i] + 1, what) && strchr(".", files[i][1 + strlen(what)]))
            return files[i];
    return NULL;
}

static bool download(struct client *client, const char *target, FILE *out, const char *name,
                     GError **error)
{
    return client_send(client, &(struct client_request){"GET", target, .output = out}, NULL,
                       error) &&
           (fflush(out) == 0 || fail_with_errno(error, "write", name));
}

/* An export that fails leaves the file as it was. A pipe or a device is written as it is. */
static bool save(struct client *client, const char *target, const char *path, GError **error)
{
    bool in_place =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    g_autofree char *draft = in_place ? g_strdup(path) : file_begin(path, error);
    if (!draft)
        return false;
    FILE *out = fopen(draft, "we");
    bool ok =
        out ? download(client, target, out, path, error) : fail_with_errno(error, "write", path);
    if (out)
        fclose(out);
    if (!ok && !in_place)
        g_unlink(draft);
    return ok && (in_place || file_publish(draft, path, error));
}

int export_command(int argc, char **argv)
{
    g_autofree char *output = NULL, *time = NULL, *threshold = NULL, *node = NULL;
    g_autofree char *from = NULL, *to = NULL, *status = NULL, *quantity = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Save it here", "FILE"},
        TEXT_OPTION("time", &time, "Of the estimate (now)", "TIME"),
        TEXT_OPTION("threshold", &threshold, "Add the probability of being above this", "VALUE"),
        TEXT_OPTION("quantity", &quantity, "Of the estimate, or only its readings", "NAME"),
        TEXT_OPTION("node", &node, "Only this node's readings", "ID"),
        TEXT_OPTION("from", &from, "Only readings from this time on", "TIME"),
        TEXT_OPTION("to", &to, "Only readings up to this time", "TIME"),
        TEXT_OPTION("status", &status, "Only such readings, as in in_map,held", "LIST"),
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    const char *file = client ? find_file(argv[2]) : NULL;
    if (client && !file)
        g_printerr("%s: there is no '%s' to export\n%s\n", g_get_prgname(), argv[2], usage.summary);
    if (!file)
        return EXIT_USAGE;
    g_autoptr(GString) target = client_session_path(argv[1], file);
    for (const GOptionEntry *option = options + 1; option->long_name; option++)
        client_add_query(target, option->long_name, *(char **)option->arg_data);
    g_autoptr(GError) error = NULL;
    bool ok = output ? save(client, target->str, output, &error)
                     : download(client, target->str, stdout, "the output", &error);
    return ok ? EXIT_OK : cli_report(error);
}
