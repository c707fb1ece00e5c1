#include "commands.h"

#include "sonde/cli/output.h"

#include <unistd.h>

static const struct usage usage = {
    "SESSION WHAT",
    "Prints or saves one of estimate.csv, estimate.geojson, raster (a GeoTIFF), raster.json,\n"
    "record.csv, readings.csv, nodes.csv, edges.csv and graph.graphml. The first word is enough.",
    "Examples:\n"
    "  sonde export orchard estimate\n"
    "  sonde export orchard estimate.geojson --threshold 0 --output frost.geojson\n"
    "  sonde export orchard raster --threshold 0 --resolution 5 --output frost.tif\n"
    "  sonde export orchard record --step 1h --wide filled --output filled.csv\n"
    "  sonde export orchard readings --from 2024-03-01 --node barn > barn.csv\n",
    2, 2};

/* The first of each stem is what the stem alone means. */
static const char *const files[] = {"/estimate.csv", "/estimate.geojson", "/raster",
                                    "/raster.json",  "/record.csv",       "/readings.csv",
                                    "/nodes.csv",    "/edges.csv",        "/graph.graphml"};

static const char *find_file(const char *what)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_has_prefix(files[i] + 1, what) && strchr(".", files[i][1 + strlen(what)]))
            return files[i];
    return NULL;
}

struct download {
    struct client *client;
    const char *target;
};

static bool download(FILE *out, const char *name G_GNUC_UNUSED, void *data, GError **error)
{
    const struct download *what = data;
    return client_send(what->client, &(struct client_request){"GET", what->target, .output = out},
                       NULL, error);
}

int export_command(int argc, char **argv)
{
    g_autofree char *output = NULL, *time = NULL, *threshold = NULL, *node = NULL;
    g_autofree char *from = NULL, *to = NULL, *status = NULL, *quantity = NULL;
    g_autofree char *step = NULL, *wide = NULL, *bbox = NULL, *cells = NULL, *resolution = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Save it here", "FILE"},
        TEXT_OPTION("time", &time, "Of the estimate (now)", "TIME"),
        TEXT_OPTION("threshold", &threshold, "Add the probability of being above this", "VALUE"),
        TEXT_OPTION("quantity", &quantity, "Of the estimate or record, or only its readings",
                    "NAME"),
        TEXT_OPTION("bbox", &bbox, "Of a raster, in the nodes' coordinates", "W,S,E,N"),
        TEXT_OPTION("cells", &cells, "On a raster's longer side (256)", "N"),
        TEXT_OPTION("resolution", &resolution, "Or a cell's size, in the nodes' coordinates",
                    "SIZE"),
        TEXT_OPTION("node", &node, "Only this node; for the record, or several", "ID"),
        TEXT_OPTION("from", &from, "Only from this time on", "TIME"),
        TEXT_OPTION("to", &to, "Only up to this time, which the record leaves out", "TIME"),
        TEXT_OPTION("step", &step, "Of the record, such as 10m (the readings' cadence)", "SPAN"),
        TEXT_OPTION("wide", &wide, "The record with a column for each node", "filled|mean|..."),
        TEXT_OPTION("status", &status, "Only such readings, as in in_map,held", "LIST"),
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    const char *file = client ? find_file(argv[2]) : NULL;
    if (client && !file)
        g_printerr("%s: there is no '%s' to export\n%s\n", g_get_prgname(), argv[2], usage.summary);
    if (!file)
        return EXIT_USAGE;
    if (g_str_equal(file, "/raster") && !output && isatty(STDOUT_FILENO)) {
        g_printerr("%s: a GeoTIFF is not text: give --output FILE\n", g_get_prgname());
        return EXIT_USAGE;
    }
    g_autoptr(GString) target = client_session_path(argv[1], file);
    for (const GOptionEntry *option = options + 1; option->long_name; option++)
        client_add_query(target, option->long_name, *(char **)option->arg_data);
    g_autoptr(GError) error = NULL;
    bool ok = output_save(output, download, &(struct download){client, target->str}, &error);
    return ok ? EXIT_OK : cli_report(error);
}
