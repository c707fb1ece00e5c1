/* sonde place. */
#include "commands.h"

#include "sonde/formats/graph_json.h"
#include "sonde/formats/json_text.h"
#include "sonde/formats/number.h"
#include "sonde/session/fields.h"

static const struct usage usage = {
    "SESSION",
    "Says where more sensors would lower the error most, and which sensors would be missed least.\n"
    "It changes nothing.",
    "Examples:\n"
    "  sonde place orchard --add 3\n"
    "  sonde place orchard --add 2 --candidates posts.csv --points wells.geojson\n"
    "  sonde place orchard --remove 5 --keep gate --keep barn\n",
    1, 1};

/* The nodes of a graph file, as a member of the body. */
static bool add_places(json_t *body, const char *name, char *path, GError **error)
{
    g_auto(GraphFile) file = {0};
    if (!path)
        return true;
    if (!input_graph(&path, 1, NULL, &file, error))
        return false;
    json_t *places = json_array();
    for (int i = 0; i < file.graph->node_count; i++)
        json_array_append_new(places, node_to_json(&file.graph->nodes[i]));
    json_object_set_new(body, name, places);
    return true;
}

/* The daemon says what is wrong with it. */
static json_t *box_to_json(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    json_t *box = json_array();
    for (char **part = parts; *part; part++) {
        double value = 0;
        json_array_append_new(box, number_parse(*part, &value) ? json_number_or_null(value)
                                                               : json_null());
    }
    return box;
}

static double number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static void show_choices(GString *out, json_t *choices)
{
    for (size_t k = 0; k < json_array_size(choices); k++) {
        json_t *choice = json_array_get(choices, k);
        json_t *name =
            field_get(choice, "node") ? field_get(choice, "node") : field_get(choice, "id");
        g_autofree char *text = output_printable(name);
        g_string_append_printf(out, "%4zu  %10.4g  %+10.3g", k + 1,
                               number(choice, "expected_error"), number(choice, "change"));
        if (name)
            g_string_append_printf(out, "  %s", text);
        if (field_get(choice, "lat"))
            g_string_append_printf(out, "  lat %.6f, lon %.6f", number(choice, "lat"),
                                   number(choice, "lon"));
        if (field_get(choice, "x"))
            g_string_append_printf(out, "  x %.8g, y %.8g", number(choice, "x"),
                                   number(choice, "y"));
        g_string_append_c(out, '\n');
    }
}

static void show_placement(GString *out, json_t *reply)
{
    static const char heading[] = "           ERROR      CHANGE\n";
    if (json_is_true(json_object_get(reply, "warming_up")))
        g_string_append(out,
                        "The session has too few readings, so these rest on distances alone.\n\n");
    if (field_get(reply, "add")) {
        g_string_append_printf(out, "Add, to lower the error between the sensors from %.4g:\n%s",
                               number(reply, "expected_error"), heading);
        show_choices(out, field_get(reply, "add"));
    }
    if (field_get(reply, "remove")) {
        g_string_append_printf(
            out, "%sRemove, for this error in what all the sensors would have read:\n%s",
            field_get(reply, "add") ? "\n" : "", heading);
        show_choices(out, field_get(reply, "remove"));
    }
}

int place_command(int argc, char **argv)
{
    int add = 0, remove = 0;
    gboolean as_json = false;
    g_autofree char *candidates = NULL, *points = NULL, *bbox = NULL, *quantity = NULL;
    g_auto(GStrv) keep = NULL;
    const GOptionEntry options[] = {
        {"add", 0, 0, G_OPTION_ARG_INT, &add, "Find places for this many more sensors", "N"},
        TEXT_OPTION("candidates", &candidates, "Among the nodes of this file (anywhere)", "FILE"),
        TEXT_OPTION("points", &points, "For the error at the nodes of this one (all over)", "FILE"),
        {"remove", 0, 0, G_OPTION_ARG_INT, &remove, "Find this many sensors that can go", "N"},
        {"keep", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &keep, "Not this one; may be repeated", "ID"},
        TEXT_OPTION("bbox", &bbox, "Look only here, in the nodes' coordinates", "W,S,E,N"),
        TEXT_OPTION("quantity", &quantity, "The quantity to plan for", "NAME"),
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON"},
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    if (client && !add && !remove)
        g_printerr("%s: give --add N, --remove N or both\n", g_get_prgname());
    if (!client || (!add && !remove))
        return EXIT_USAGE;
    g_autoptr(json_t) body = JSON_OBJECT_OF(
        {"add", json_integer(add)}, {"remove", json_integer(remove)},
        {"keep", keep ? json_array() : NULL}, {"bbox", bbox ? box_to_json(bbox) : NULL});
    for (char **id = keep; id && *id; id++) {
        g_autofree char *text = g_utf8_make_valid(*id, -1);
        json_array_append_new(json_object_get(body, "keep"), json_string(text));
    }
    g_autoptr(GString) path = client_session_path(argv[1], "/placement");
    client_add_query(path, "quantity", quantity);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) reply = add_places(body, "candidates", candidates, &error) &&
                                      add_places(body, "points", points, &error)
                                  ? client_call(client, "POST", path->str, body, &error)
                                  : NULL;
    if (!reply)
        return cli_report(error);
    g_autoptr(GString) out = g_string_new(NULL);
    if (as_json) {
        text_tree(out, NULL, reply, 2);
        g_string_append_c(out, '\n');
    } else {
        show_placement(out, reply);
    }
    return output_write(out, &error) ? EXIT_OK : cli_report(error);
}
