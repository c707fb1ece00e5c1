#include "commands.h"

#include "sonde/session/fields.h"

#include <unistd.h>

static const struct usage usage = {
    "SESSION FILE...",
    "Adds readings from tables, wide (time, then a column for each node) or long "
    "(time,node,value).\n"
    "Good rows are kept and bad ones are listed, which gives exit status 4. Readings that are "
    "there\n"
    "already count once, so it is safe to run again. Another value for a node and time replaces\n"
    "the earlier one. 'sonde imports' can undo it all.",
    "Examples:\n"
    "  sonde import orchard 2023.csv 2024.csv\n"
    "  sonde import orchard --dates dmy --zone Europe/London logger.txt\n"
    "  sonde import orchard --node ridge --value-column AirT --dry-run ridge.dat\n"
    "  sonde import city --where parameter=pm25 --encoding windows-1252 portal.csv\n"
    "  zcat history.csv.gz | sonde import orchard -\n",
    2, INT_MAX};

/* The daemon answers only when it has stored everything, so progress is asked for on the side. */
struct progress {
    struct client *side;
    const char *session, *path;
    json_int_t before; /* the session's readings; -1 if this token may not see them */
    gint64 next;       /* when to show it again */
    bool terminal, shown;
};

/* From the list, which unlike the session itself does not wait for the import. */
static json_int_t count_readings(const struct progress *progress)
{
    g_autoptr(GString) path = g_string_new("/v1/sessions");
    g_autofree char *just_before =
        g_strndup(progress->session, MAX(strlen(progress->session), 1) - 1);
    client_add_query(path, "cursor", *just_before ? just_before : NULL);
    g_auto(ClientReply) reply = {0};
    client_send(progress->side, &(struct client_request){"GET", path->str, .timeout = 2}, &reply,
                NULL);
    json_t *sessions = json_object_get(reply.json, "sessions");
    for (size_t i = 0; i < json_array_size(sessions); i++) {
        json_t *session = json_array_get(sessions, i);
        if (!g_strcmp0(json_string_value(json_object_get(session, "id")), progress->session))
            return json_integer_value(json_object_get(session, "readings"));
    }
    return -1;
}

static bool show_progress(void *data, int percent_sent)
{
    struct progress *progress = data;
    if (g_get_monotonic_time() < progress->next)
        return true;
    progress->next = g_get_monotonic_time() + (progress->terminal ? 200000 : 2000000);
    progress->shown = true;
    json_int_t stored = percent_sent == 100 && progress->before >= 0
                            ? count_readings(progress) - progress->before
                            : 0;
    g_autofree char *state = stored > 0 ? g_strdup_printf("%lld readings stored", stored)
                                        : g_strdup_printf("%d%% sent", percent_sent);
    g_printerr(progress->terminal ? "\r%s: %s\033[K" : "%s: %s\n", progress->path, state);
    return true;
}

static json_int_t count_of(const json_t *outcome, const char *name)
{
    return json_integer_value(json_object_get(outcome, name));
}

static void list_rejects(const char *path, const json_t *outcome)
{
    const json_t *rejects = json_object_get(outcome, "rejected");
    for (size_t i = 0; i < json_array_size(rejects); i++) {
        const json_t *reject = json_array_get(rejects, i);
        g_autofree char *reason = output_printable(json_object_get(reject, "reason"));
        g_printerr("%s: line %lld: %s\n", path, count_of(reject, "line"), reason);
    }
    const json_t *causes = json_object_get(outcome, "causes");
    bool all = count_of(outcome, "rejected_count") == (json_int_t)json_array_size(rejects);
    for (size_t i = 0; !all && i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        g_autofree char *text = output_printable(json_object_get(cause, "cause"));
        g_printerr("%s: %lld in all: %s\n", path, count_of(cause, "count"), text);
    }
}

static void print_outcome(const char *path, const json_t *outcome, double seconds)
{
    if (json_object_get(outcome, "dry_run")) {
        printf("%s: nothing is stored; %lld would be new, %lld duplicates, %lld set aside and %lld "
               "rejected, and %lld earlier readings would be replaced\n",
               path, count_of(outcome, "accepted"), count_of(outcome, "duplicates"),
               count_of(outcome, "held"), count_of(outcome, "rejected_count"),
               count_of(outcome, "replaced"));
        return;
    }
    printf("%s: %lld accepted, %lld duplicates, %lld held, %lld rejected, in %.2f s\n", path,
           count_of(outcome, "accepted"), count_of(outcome, "duplicates"),
           count_of(outcome, "held"), count_of(outcome, "rejected_count"), seconds);
    if (count_of(outcome, "replaced"))
        printf("%s: replaced %lld earlier readings, as import %lld\n", path,
               count_of(outcome, "replaced"), count_of(outcome, "import"));
}

int import_table(struct client *client, const char *session, const char *path, GBytes *bytes,
                 const struct table_words *words, bool dry_run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) side = client_for(client, NULL, &error);
    if (!side)
        return cli_report(error);
    g_autoptr(GString) target = client_session_path(session, "/readings");
    g_autofree char *name = g_filename_display_basename(path);
    client_add_query(target, "name", g_str_equal(path, "-") || strlen(name) > 400 ? NULL : name);
    client_add_query(target, "dry_run", dry_run ? "true" : NULL);
    struct table_words given = *words;
    for (int i = 0; i < TABLE_WORD_COUNT; i++)
        client_add_query(target, table_word_names[i], *table_word(&given, i));

    gint64 began = g_get_monotonic_time();
    struct progress progress = {side, session, path, .terminal = isatty(STDERR_FILENO)};
    progress.before = count_readings(&progress);
    progress.next = began + (progress.terminal ? 200000 : 2000000);
    struct client_request request = {
        "POST",          target->str,           .type = "text/csv",
        .timeout = 3600, .poll = show_progress, .poll_data = &progress};
    request.bytes = g_bytes_get_data(bytes, &request.length);
    g_auto(ClientReply) reply = {0};
    bool ok = client_send(client, &request, &reply, &error);
    if (progress.shown && progress.terminal)
        g_printerr("\r\033[K");
    preview_table(path, json_object_get(reply.json, "table"));
    if (ok || count_of(reply.json, "rejected_count") > 1)
        list_rejects(path, reply.json);
    if (!ok) {
        g_prefix_error(&error, "%s: ", path);
        return cli_report(error);
    }
    print_outcome(path, reply.json, (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    return count_of(reply.json, "rejected_count") ? EXIT_PARTIAL : EXIT_OK;
}

int import_command(int argc, char **argv)
{
    g_auto(TableWords) words = {0};
    gboolean dry_run = false;
    const GOptionEntry options[] = {
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run,
         "Show how the file is read, and store nothing"},
        TABLE_OPTIONS(words),
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    if (!client)
        return EXIT_USAGE;
    int status = EXIT_OK;
    for (int i = 2; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) bytes = input_read(argv[i], &error);
        int outcome = bytes ? import_table(client, argv[1], argv[i], bytes, &words, dry_run)
                            : cli_report(error);
        if (outcome != EXIT_OK && outcome != EXIT_PARTIAL)
            return outcome;
        status = MAX(status, outcome);
    }
    return status;
}
