/* `sonde dump` and `sonde load`. */
#include "archive.h"
#include "commands.h"

#include "sonde/base/files.h"
#include "sonde/store/archive.h"

#include <unistd.h>

bool download_session(struct client *client, const char *session, const char *path, GError **error)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return fail_with_errno(error, "write", path);
    g_autoptr(GString) route = client_session_path(session, "/archive");
    bool received = client_send(client, &(struct client_request){"GET", route->str, .output = file},
                                NULL, error);
    bool closed = fclose(file) == 0;
    return received && (closed || fail_with_errno(error, "write", path));
}

bool upload_session(struct client *client, const char *session, const char *path, const char *from,
                    json_int_t *readings, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return false;
    g_autoptr(GString) route = client_session_path(session, "/archive");
    client_add_query(route, "from", from);
    struct client_request request = {"PUT",
                                     route->str,
                                     .type = ARCHIVE_TYPE,
                                     .bytes = g_mapped_file_get_contents(file),
                                     .length = g_mapped_file_get_length(file),
                                     .progress = "Sending"};
    g_auto(ClientReply) reply = {0};
    bool sent = client_send(client, &request, &reply, error);
    if (readings)
        *readings = json_integer_value(json_object_get(reply.json, "readings"));
    return sent;
}

static bool dump(struct client *client, const char *session, const char *path, GError **error)
{
    if (access(path, F_OK) == 0)
        return fail(error, SONDE_ERROR_CONFLICT, "%s exists, and is left as it is", path);
    g_autofree char *draft = file_begin(path, error);
    if (!draft)
        return false;
    if (download_session(client, session, draft, error))
        return file_publish(draft, path, error);
    unlink(draft);
    return false;
}

int dump_command(int argc, char **argv)
{
    static const struct usage usage = {
        "SESSION FILE",
        "Saves a whole session: settings, graphs, readings, model, snapshots, leases and history.",
        "Example:\n  sonde dump orchard orchard.sonde\n", 2, 2};
    g_autoptr(Client) client = client_parse(&usage, NULL, &argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!client)
        return EXIT_USAGE;
    return dump(client, argv[1], argv[2], &error) ? EXIT_OK : cli_report(error);
}

int load_command(int argc, char **argv)
{
    static const struct usage usage = {
        "SESSION FILE", "Creates a session from a file made by 'sonde dump' or 'sonde backup'.",
        "Examples:\n"
        "  sonde load orchard orchard.sonde --url https://other.example:7663\n"
        "  sonde load orchard-in-may sonde-20270501T030000.000000Z.db --from orchard\n",
        2, 2};
    g_autofree char *from = NULL;
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &from, "Its name in a backup, if that differs", "NAME"},
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    g_autoptr(GError) error = NULL;
    json_int_t readings = 0;
    if (!client)
        return EXIT_USAGE;
    if (!upload_session(client, argv[1], argv[2], from, &readings, &error))
        return cli_report(error);
    g_print("Loaded session '%s' with %" JSON_INTEGER_FORMAT " readings.\n", argv[1], readings);
    return EXIT_OK;
}
