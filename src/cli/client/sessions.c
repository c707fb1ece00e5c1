/* sonde list, status, imports and delete. */
#include "commands.h"

#include "sonde/formats/json_text.h"
#include "sonde/session/fields.h"

#include <unistd.h>

static const struct usage list_usage = {NULL,
                                        "Lists the sessions, with their state and any problems.",
                                        "Examples:\n"
                                        "  sonde list\n"
                                        "  sonde list --json | jq -r '.sessions[].id'\n"};

static const struct usage status_usage = {"SESSION",
                                          "Shows a session's state, its accuracy, how well its "
                                          "intervals hold, what it would measure next\n"
                                          "and the latest input that it rejected.",
                                          "Examples:\n"
                                          "  sonde status orchard\n"
                                          "  sonde status orchard --json | jq .expected_error\n",
                                          1, 1};

static const struct usage imports_usage = {
    "SESSION",
    "Lists a session's imports, newest first. With --undo, takes one back whole: its readings\n"
    "leave the map, and those that it replaced return.",
    "Examples:\n"
    "  sonde imports orchard\n"
    "  sonde imports orchard --undo 3 && sonde import orchard --zone Europe/Paris 2024.csv\n",
    1, 1};

static const struct usage delete_usage = {
    "SESSION", "Deletes a session and all its readings, for good.",
    "Example:\n"
    "  sonde export orchard readings -o orchard.csv && sonde delete orchard --yes\n",
    1, 1};

/* Appends a member as text, padded to `width`: on the right if that is negative. */
static void show(GString *out, const json_t *object, const char *name, int width)
{
    const json_t *value = json_object_get(object, name);
    g_autofree char *text = output_printable(value);
    g_string_append_printf(out, "%*s", width, text);
}

static int finish(GString *out, const json_t *as_json)
{
    g_autoptr(GError) error = NULL;
    if (as_json) {
        text_tree(g_string_truncate(out, 0), NULL, as_json, 2);
        g_string_append_c(out, '\n');
    }
    return output_write(out, &error) ? EXIT_OK : cli_report(error);
}

/* Every page of a list, as {member: [...]}. */
static json_t *fetch_all(struct client *client, const char *list, const char *member,
                         GError **error)
{
    g_autoptr(json_t) items = json_array();
    g_autoptr(GString) path = g_string_new(list);
    for (bool more = true; more;) {
        g_autoptr(json_t) page = client_call(client, "GET", path->str, NULL, error);
        if (!page)
            return NULL;
        json_array_extend(items, json_object_get(page, member));
        json_t *cursor = field_get(page, "next_cursor");
        g_autofree char *text = json_is_integer(cursor)
                                    ? g_strdup_printf("%lld", json_integer_value(cursor))
                                    : g_strdup(json_string_value(cursor));
        client_add_query(g_string_assign(path, list), "cursor", text);
        more = text;
    }
    return json_pack("{sO}", member, items);
}

static void show_row(GString *out, const json_t *session, int id_width)
{
    show(out, session, "id", -id_width - 2);
    show(out, session, "state", -10);
    show(out, session, "node_count", 8);
    show(out, session, "readings", 11);
    show(out, session, "expected_error", 11);
    const char *last = json_string_value(json_object_get(session, "last_time"));
    g_string_append_printf(out, "  %-19.19s", last ? last : "-");
    const json_t *problems = json_object_get(session, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        show(g_string_append(out, i ? ", " : "  "), json_array_get(problems, i), "kind", 0);
    g_string_append_c(out, '\n');
}

int list_command(int argc, char **argv)
{
    gboolean as_json = false;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON"},
                                    {NULL}};
    g_autoptr(Client) client = client_parse(&list_usage, options, &argc, &argv);
    if (!client)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) all = fetch_all(client, "/v1/sessions", "sessions", &error);
    if (!all)
        return cli_report(error);
    const json_t *sessions = json_object_get(all, "sessions");
    int width = strlen("SESSION");
    for (size_t i = 0; i < json_array_size(sessions); i++)
        width =
            MAX(width, (int)json_string_length(json_object_get(json_array_get(sessions, i), "id")));
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%-*s  %-10s%8s%11s%11s  %-19s  %s\n", width, "SESSION", "STATE", "NODES",
                    "READINGS", "ERROR", "LAST READING (UTC)", "PROBLEMS");
    for (size_t i = 0; i < json_array_size(sessions); i++)
        show_row(out, json_array_get(sessions, i), width);
    if (json_array_size(sessions) == 0)
        g_string_assign(out,
                        "There are no sessions. 'sonde create --help' shows how to make one.\n");
    return finish(out, as_json ? all : NULL);
}

/* Appends a line in which each {name} is that member of the object. */
static void show_line(GString *out, const char *label, const char *form, const json_t *object)
{
    g_string_append_printf(out, "%-14s", label);
    g_auto(GStrv) parts = g_strsplit_set(form, "{}", -1);
    for (int i = 0; parts[i]; i++)
        if (i % 2)
            show(out, object, parts[i], 0);
        else
            g_string_append(out, parts[i]);
    g_string_append_c(out, '\n');
}

static void show_each(GString *out, const char *label, const char *form, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        show_line(out, i ? "" : label, form, json_array_get(array, i));
}

static void show_quantities(GString *out, json_t *quantities)
{
    int width = 0;
    for (void *at = json_object_iter(quantities); at; at = json_object_iter_next(quantities, at))
        width = MAX(width, (int)strlen(json_object_iter_key(at)));
    for (void *at = json_object_iter(quantities); at; at = json_object_iter_next(quantities, at)) {
        json_t *own = json_object_iter_value(at);
        g_autofree char *name = g_strdup(json_object_iter_key(at));
        g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '?');
        g_autofree char *form =
            g_strdup_printf("%-*s  {state}, {readings} readings, error {expected_error}%s%s%s",
                            width, name, field_get(own, "unit") ? " {unit}" : "",
                            field_get(own, "target_sd") ? " (target {target_sd})" : "",
                            json_integer_value(json_object_get(own, "lacking_nodes"))
                                ? ", lacking at {lacking_nodes} nodes"
                                : "");
        show_line(out, at == json_object_iter(quantities) ? "quantities" : "", form, own);
    }
}

static void show_status(GString *out, json_t *session)
{
    const json_t *trial = json_object_get(session, "trial");
    const json_t *calibration = json_object_get(trial, "calibration");
    show_line(out, "session", field_get(session, "title") ? "{id}: {title}" : "{id}", session);
    show_line(out, "state", "{state}", session);
    show_line(out, "graph", "nodes {node_count}, edges {edge_count}, components {component_count}",
              session);
    show_line(out, "readings", "{readings} (held {held}); input rejected {rejected}", session);
    if (field_get(session, "first_time"))
        show_line(out, "span", "{first_time} to {last_time}", session);
    show_quantities(out, json_object_get(session, "quantities"));
    if (field_get(session, "quantity"))
        show_line(out, "in detail", "{quantity}", session);
    show_line(out, "error",
              field_get(session, "unit") ? "{expected_error} {unit} expected"
                                         : "{expected_error} expected",
              session);
    if (field_get(session, "target_sd"))
        show_line(out, "target", "{target_sd}, which takes {needed_per_day} readings a day", trial);
    if (json_integer_value(json_object_get(calibration, "count")) > 0) {
        show_line(
            out, "calibration",
            "{count} readings missed their forecasts by {error}; {expected_error} was expected",
            calibration);
        show_each(out, "", "{coverage} fell inside the {level} interval",
                  json_object_get(calibration, "intervals"));
    }
    show_each(out, "would pick", "{node} (gain {gain})", json_object_get(trial, "would_pick"));
    show_each(out, "problems", "{detail}", json_object_get(session, "problems"));
    show_each(out, "last rejects", "{received} {source}: {reason}",
              json_object_get(session, "rejects"));
}

static json_t *fetch(struct client *client, const char *session, const char *rest,
                     const char *quantity, GError **error)
{
    g_autoptr(GString) path = client_session_path(session, rest);
    client_add_query(path, "quantity", quantity);
    return client_call(client, "GET", path->str, NULL, error);
}

int status_command(int argc, char **argv)
{
    gboolean as_json = false;
    g_autofree char *quantity = NULL;
    const GOptionEntry options[] = {TEXT_OPTION("quantity", &quantity,
                                                "To show in detail (the furthest from its target)",
                                                "NAME"),
                                    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON"},
                                    {NULL}};
    g_autoptr(Client) client = client_parse(&status_usage, options, &argc, &argv);
    if (!client)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) session = fetch(client, argv[1], "", quantity, &error);
    const char *shown = json_string_value(json_object_get(session, "quantity"));
    g_autoptr(json_t) trial =
        session ? fetch(client, argv[1], "/trial?count=3", shown, &error) : NULL;
    g_autoptr(json_t) rejects =
        trial ? fetch(client, argv[1], "/rejects?limit=3", NULL, &error) : NULL;
    if (!rejects)
        return cli_report(error);
    json_object_set(session, "trial", trial);
    json_object_set(session, "rejects", json_object_get(rejects, "rejects"));
    g_autoptr(GString) out = g_string_new(NULL);
    show_status(out, session);
    return finish(out, as_json ? session : NULL);
}

static void show_import(GString *out, json_t *import)
{
    show(out, import, "id", -6);
    for (const char *const *name = NAMES("received", "first_time", "last_time"); *name; name++)
        g_string_append_printf(out, "%-21.19s",
                               json_string_value(json_object_get(import, *name)) ?: "-");
    show(out, import, "readings", 9);
    show(out, import, "replaced", 10);
    g_string_append_printf(out, "  %-11s",
                           field_get(import, "undone")                         ? "undone"
                           : json_is_true(json_object_get(import, "complete")) ? "complete"
                                                                               : "cut short");
    show(out, import, "name", 0);
    g_string_append_c(out, '\n');
}

int imports_command(int argc, char **argv)
{
    gboolean as_json = false;
    g_autofree char *undo = NULL;
    const GOptionEntry options[] = {
        {"undo", 0, 0, G_OPTION_ARG_STRING, &undo, "Undo this import", "ID"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON"},
        {NULL}};
    g_autoptr(Client) client = client_parse(&imports_usage, options, &argc, &argv);
    if (!client)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) path = client_session_path(argv[1], undo ? "/imports/" : "/imports");
    g_string_append_uri_escaped(path, undo ? undo : "", NULL, false);
    g_autoptr(json_t) reply = undo ? client_call(client, "DELETE", path->str, NULL, &error)
                                   : fetch_all(client, path->str, "imports", &error);
    if (!reply)
        return cli_report(error);
    g_autoptr(GString) out = g_string_new(NULL);
    if (undo)
        show_line(out, "undone", "{undone} readings; {restored} that they had replaced are back",
                  reply);
    else
        g_string_printf(out, "%-6s%-21s%-21s%-21s%9s%10s  %-11s%s\n", "ID", "RECEIVED (UTC)",
                        "FROM", "TO", "READINGS", "REPLACED", "STATE", "NAME");
    const json_t *imports = json_object_get(reply, "imports");
    for (size_t i = 0; i < json_array_size(imports); i++)
        show_import(out, json_array_get(imports, i));
    return finish(out, as_json ? reply : NULL);
}

static bool confirm(const char *session, GError **error)
{
    char answer[256] = "";
    if (!isatty(STDIN_FILENO))
        return fail(error, SONDE_ERROR_CANCELLED, "this cannot be undone: add --yes to go ahead");
    g_printerr("This deletes all of its readings. Type the session's name to go ahead: ");
    return (fgets(answer, sizeof answer, stdin) && g_str_equal(g_strstrip(answer), session)) ||
           fail(error, SONDE_ERROR_CANCELLED, "nothing was deleted");
}

int delete_command(int argc, char **argv)
{
    gboolean sure = false;
    const GOptionEntry options[] = {{"yes", 'y', 0, G_OPTION_ARG_NONE, &sure, "Do not ask"},
                                    {NULL}};
    g_autoptr(Client) client = client_parse(&delete_usage, options, &argc, &argv);
    if (!client)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) path = client_session_path(argv[1], "");
    if ((!sure && !confirm(argv[1], &error)) ||
        !client_send(client, &(struct client_request){"DELETE", path->str}, NULL, &error))
        return cli_report(error);
    printf("deleted %s\n", argv[1]);
    return EXIT_OK;
}
