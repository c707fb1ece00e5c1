#include "commands.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/writers.h"
#include "sonde/session/fields.h"
#include "sonde/session/settings.h"

#include <math.h>

static const struct usage usage = {
    "FILE...",
    "Prints a graph as the JSON body that creates a session. Reads CSV of nodes, edges or an\n"
    "adjacency matrix, edge lists, Matrix Market, GraphML, node-link JSON and GeoJSON points.",
    "Examples:\n"
    "  sonde graph nodes.csv edges.csv > session.json\n"
    "  sonde graph --distance length streets.graphml\n"
    "  sonde graph --id station_number --to graphml stations.geojson\n",
    1, INT_MAX};

static bool write_as(GString *out, const struct graph_file *file, const char *form, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    graph_file_add_settings(file, settings);
    if (g_str_equal(form, "graphml"))
        return write_graphml(out, file->graph, NULL, error);
    if (g_str_equal(form, "nodes"))
        write_nodes_csv(out, file->graph, NAN, NULL);
    else if (g_str_equal(form, "edges"))
        write_edges_csv(out, file->graph);
    else
        write_session_body(out, file, settings);
    return true;
}

int graph_command(int argc, char **argv)
{
    g_auto(GraphFileOptions) reading = {.settings = node_policy_names};
    g_autofree char *form = NULL;
    const GOptionEntry options[] = {
        GRAPH_OPTIONS(reading),
        SPELLING_OPTIONS(reading),
        TEXT_OPTION("to", &form, "What to print (json)", "json|graphml|nodes|edges"),
        {NULL},
    };
    if (!cli_parse(&usage, options, &argc, &argv))
        return EXIT_USAGE;
    if (form && !g_strv_contains(NAMES("json", "graphml", "nodes", "edges"), form)) {
        g_printerr("%s: --to must be json, graphml, nodes or edges\n", g_get_prgname());
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    g_auto(GraphFile) file = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    if (!input_graph(argv + 1, argc - 1, &reading, &file, &error) ||
        !write_as(out, &file, form ? form : "json", &error) || !output_write(out, &error))
        return cli_report(error);
    return EXIT_OK;
}
