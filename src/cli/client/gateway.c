/* The reference gateway: ask, measure, spool, post. A result is on the disk before it is sent, and
 * has an id, so that neither a lost reply nor a restart loses or repeats it. */
#include "commands.h"
#include "measure.h"

#include "sonde/client/spool.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/fields.h"

#include <math.h>
#include <signal.h>

enum { WAIT_SECONDS = 25, PATIENCE_SECONDS = 20, LONGEST_BACKOFF_SECONDS = 60 };
static const double first_backoff_seconds = 0.25;

static const struct usage usage = {
    "SESSION -- COMMAND [ARGUMENT...]",
    "Asks the session which node to measure, runs COMMAND for it, and posts the number that it "
    "prints\n"
    "last; any other outcome is posted as a failure. The node's id replaces an argument {}, or "
    "else\n"
    "comes last, and never passes through a shell. Results wait on the disk while the daemon is "
    "out\n"
    "of reach. For several quantities, COMMAND prints temperature=11.4 humidity=83, or a JSON "
    "object.",
    "Examples:\n"
    "  sonde gateway orchard -- ./read-sensor\n"
    "  sonde gateway orchard --name north --node gate --node barn -- modbus-read --unit {} 30001\n"
    "  sonde gateway survey --interval 0 --until-done -- ./probe\n",
    1, 1};

struct gateway {
    char *name, *folder, **nodes;
    int count, limit;
    double interval, timeout, offline_interval;
    gboolean until_done;
    const char *session;
    char **command;

    struct client *client;
    struct spool *spool;
    json_t *answer; /* the latest, until its assignments are carried out */
    GQueue known;   /* the nodes to read while offline, longest unread first */
    int measured;
    double backoff;          /* 0 while the daemon answers */
    double last_measurement; /* monotonic seconds */
};

static volatile sig_atomic_t stopping;

static void on_signal(int number G_GNUC_UNUSED)
{
    stopping = true;
}

static bool keep_going(void *data G_GNUC_UNUSED, int percent_sent G_GNUC_UNUSED)
{
    return !stopping;
}

static double monotonic_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void sleep_until(double time)
{
    while (!stopping && monotonic_seconds() < time)
        g_usleep((gulong)(G_USEC_PER_SEC * CLAMP(time - monotonic_seconds(), 0, 0.1)));
}

static bool has_finished(const struct gateway *gateway)
{
    return gateway->limit > 0 && gateway->measured >= gateway->limit;
}

static int wanted_count(const struct gateway *gateway)
{
    return gateway->limit ? MIN(gateway->count, gateway->limit - gateway->measured)
                          : gateway->count;
}

static void remember_node(struct gateway *gateway, const char *node)
{
    GList *link = g_queue_find_custom(&gateway->known, node, (GCompareFunc)strcmp);
    g_queue_push_tail(&gateway->known, link ? link->data : g_strdup(node));
    if (link)
        g_queue_delete_link(&gateway->known, link);
}

static char *describe(json_t *outcome)
{
    if (!json_is_object(outcome))
        return output_printable(outcome);
    GString *text = g_string_new(NULL);
    for (void *at = json_object_iter(outcome); at; at = json_object_iter_next(outcome, at)) {
        g_autoptr(json_t) key = json_string(json_object_iter_key(at));
        g_autofree char *name = output_printable(key),
                        *value = output_printable(json_object_iter_value(at));
        g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", name, value);
    }
    return g_string_free(text, false);
}

static bool measure_node(struct gateway *gateway, const char *node, GError **error)
{
    struct measurement measurement = {0};
    if (!measure(gateway->command, node, gateway->timeout, &measurement, error))
        return false;
    g_autofree char *failure = measurement.failure, *id = g_uuid_string_random();
    const char *member = json_is_object(measurement.value) ? "values" : "value";
    g_autoptr(json_t) result =
        JSON_OBJECT_OF({"id", json_string(id)}, {"node", json_string(node)},
                       {"time", timestamp_to_json((double)g_get_real_time() / G_USEC_PER_SEC)},
                       {member, failure ? json_null() : measurement.value},
                       {"error", failure ? json_string(failure) : NULL});
    g_autofree char *shown = output_printable(json_object_get(result, "node"));
    g_autofree char *outcome = describe(json_object_get(result, failure ? "error" : member));
    if (!spool_add(gateway->spool, result, error))
        return false;
    printf("%s\t%s\n", shown, outcome);
    fflush(stdout);
    gateway->measured++;
    gateway->last_measurement = monotonic_seconds();
    if (gateway->offline_interval > 0)
        remember_node(gateway, node);
    return true;
}

static bool carry_out(struct gateway *gateway, GError **error)
{
    g_autoptr(json_t) answer = g_steal_pointer(&gateway->answer);
    const json_t *assignments = json_object_get(answer, "assignments");
    sleep_until(gateway->last_measurement + gateway->interval);
    for (size_t i = 0; i < json_array_size(assignments) && !stopping && !has_finished(gateway);
         i++) {
        const char *node =
            json_string_value(json_object_get(json_array_get(assignments, i), "node"));
        if (node && !measure_node(gateway, node, error))
            return false;
    }
    return true;
}

/* The reply brings the next assignments too, unless they would go stale or need candidates. The
 * key keeps a failure, which unlike a reading is not stored by its id, from counting twice. */
static bool post(struct gateway *gateway, struct client_reply *reply, GError **error)
{
    json_t *batch = spool_batch(gateway->spool);
    g_autoptr(GString) path = client_session_path(gateway->session, "/readings");
    g_autofree char *count = g_strdup_printf("%d", wanted_count(gateway));
    bool ask_too = json_array_size(batch) == spool_size(gateway->spool) && !gateway->nodes &&
                   gateway->interval <= 1 && !has_finished(gateway) && !stopping;
    client_add_query(path, "gateway", gateway->name);
    client_add_query(path, "next", ask_too ? count : NULL);
    g_autofree char *text = json_dumps(batch, JSON_COMPACT);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    struct client_request request = {"POST",
                                     path->str,
                                     batch,
                                     .idempotency_key = key,
                                     .timeout = stopping ? 2 : PATIENCE_SECONDS,
                                     .poll = stopping ? NULL : keep_going};
    bool ok = client_send(gateway->client, &request, reply, error);
    if (!json_is_array(json_object_get(reply->json, "rejected")))
        return ok && fail(error, SONDE_ERROR_UNAVAILABLE, "what answered is not a sonde daemon");
    g_clear_error(error);
    spool_settle(gateway->spool, json_object_get(reply->json, "rejected"));
    if (!ok) /* all were rejected, and the same node may be asked for again */
        sleep_until(monotonic_seconds() + 1);
    return true;
}

static bool ask(struct gateway *gateway, struct client_reply *reply, GError **error)
{
    sleep_until(gateway->last_measurement + gateway->interval);
    g_autoptr(json_t) body = JSON_OBJECT_OF(
        {"gateway", json_string(gateway->name)}, {"count", json_integer(wanted_count(gateway))},
        {"wait", json_integer(gateway->until_done ? 1 : WAIT_SECONDS)},
        {"candidates", gateway->nodes ? json_array() : NULL});
    for (char **node = gateway->nodes; node && *node; node++)
        json_array_append_new(json_object_get(body, "candidates"), json_string(*node));
    g_autoptr(GString) path = client_session_path(gateway->session, "/next");
    struct client_request request = {"POST", path->str, body, .poll = keep_going,
                                     .timeout = WAIT_SECONDS + PATIENCE_SECONDS};
    double began = monotonic_seconds();
    if (!client_send(gateway->client, &request, reply, error))
        return false;
    const json_t *assignments = json_object_get(reply->json, "assignments");
    if (assignments && json_array_size(assignments) == 0) /* a daemon that is stopping won't wait */
        sleep_until(began + 1);
    return assignments ||
           fail(error, SONDE_ERROR_UNAVAILABLE, "what answered is not a sonde daemon");
}

/* Waits twice as long each time, at random within that, so that gateways do not return together. */
static bool back_off(struct gateway *gateway, const GError *cause, long retry_after, GError **error)
{
    if (gateway->backoff == 0)
        g_printerr("%s: %s; trying again\n", g_get_prgname(), cause->message);
    gateway->backoff = CLAMP(2 * gateway->backoff, first_backoff_seconds, LONGEST_BACKOFF_SECONDS);
    double wait =
        fmax(gateway->backoff * g_random_double_range(0.5, 1), fmin((double)retry_after, 600));
    double until = monotonic_seconds() + wait;
    while (gateway->offline_interval > 0 && gateway->known.length > 0 && !has_finished(gateway) &&
           fmax(gateway->last_measurement + gateway->offline_interval, monotonic_seconds()) <
               until) {
        sleep_until(gateway->last_measurement + gateway->offline_interval);
        if (stopping)
            break;
        if (!measure_node(gateway, g_queue_peek_head(&gateway->known), error))
            return false;
    }
    sleep_until(until);
    return true;
}

/* One exchange with the daemon. False on a refusal that trying again would not cure. */
static bool exchange(struct gateway *gateway, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_auto(ClientReply) reply = {0};
    if (spool_size(gateway->spool) ? post(gateway, &reply, &fault) : ask(gateway, &reply, &fault)) {
        if (gateway->backoff > 0)
            g_printerr("%s: the daemon answers again\n", g_get_prgname());
        gateway->backoff = 0;
        gateway->answer = json_incref(reply.json);
        return true;
    }
    if (fault->code == SONDE_ERROR_UNAVAILABLE)
        return back_off(gateway, fault, reply.retry_after, error);
    if (fault->code != SONDE_ERROR_CANCELLED)
        g_propagate_error(error, g_steal_pointer(&fault));
    return fault;
}

static bool run(struct gateway *gateway, GError **error)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    for (char **node = gateway->nodes; node && *node; node++)
        g_queue_push_tail(&gateway->known, g_strdup(*node));
    bool ok = true;
    while (ok && !stopping && (!has_finished(gateway) || spool_size(gateway->spool))) {
        ok = exchange(gateway, error);
        if (gateway->until_done && json_is_true(json_object_get(gateway->answer, "done")))
            break;
        ok = ok && (!gateway->answer || carry_out(gateway, error));
    }
    if (ok && spool_size(gateway->spool) && gateway->backoff == 0)
        ok = exchange(gateway, error);
    if (spool_size(gateway->spool))
        g_printerr("%s: results waiting in %s for the next run: %u\n", g_get_prgname(),
                   gateway->folder, spool_size(gateway->spool));
    return ok;
}

static bool open_spool(struct gateway *gateway, GError **error)
{
    const char *state = g_getenv("STATE_DIRECTORY"); /* of a systemd service */
    g_autofree char *base = gateway->folder ? gateway->folder
                            : state         ? g_strdup(state)
                                    : g_build_filename(g_get_user_state_dir(), "sonde", NULL);
    g_autoptr(GString) own = g_string_new(NULL);
    g_string_append_uri_escaped(own, gateway->name ? gateway->name : "", NULL, false);
    g_string_append_uri_escaped(g_string_append_c(own, '@'), gateway->session, NULL, false);
    gateway->folder = g_build_filename(base, own->str, NULL);
    return (gateway->spool = spool_open(gateway->folder, error));
}

static bool is_usable(const struct gateway *gateway)
{
    const char *fault =
        !gateway->command[0]                       ? "give a command after --"
        : gateway->count < 1 || gateway->limit < 0 ? "--count and --limit must be above 0"
        : !(gateway->interval >= 0 && gateway->offline_interval >= 0)
            ? "an interval cannot be negative"
        : !(gateway->timeout > 0 && gateway->timeout <= 86400) ? "--timeout must be from 0 to 86400"
                                                               : NULL;
    if (fault)
        g_printerr("%s: %s\nTry '%s --help'.\n", g_get_prgname(), fault, g_get_prgname());
    return !fault;
}

int gateway_command(int argc, char **argv)
{
    struct gateway gateway = {
        .count = 1, .interval = 1, .timeout = 60, .last_measurement = -INFINITY};
    const GOptionEntry options[] = {
        TEXT_OPTION("name", &gateway.name, "The gateway's (its token's, or the host's)", "NAME"),
        {"node", 0, 0, G_OPTION_ARG_STRING_ARRAY, &gateway.nodes,
         "A node within reach; repeat it (all)", "ID"},
        {"count", 0, 0, G_OPTION_ARG_INT, &gateway.count, "Nodes in each round (1)", "N"},
        {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &gateway.interval, "Least time between rounds (1)",
         "SECONDS"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &gateway.timeout, "For the command (60)", "SECONDS"},
        {"offline-interval", 0, 0, G_OPTION_ARG_DOUBLE, &gateway.offline_interval,
         "While offline, read known nodes in turn this often (never)", "SECONDS"},
        TEXT_OPTION("spool", &gateway.folder, "Where results wait (~/.local/state/sonde)",
                    "FOLDER"),
        {"limit", 0, 0, G_OPTION_ARG_INT, &gateway.limit, "Stop after this many measurements", "N"},
        {"until-done", 0, 0, G_OPTION_ARG_NONE, &gateway.until_done,
         "Stop when the session is done"},
        {NULL},
    };
    int own = 0;
    while (own < argc && !g_str_equal(argv[own], "--"))
        own++;
    gateway.command = argv + MIN(own + 1, argc);
    g_autoptr(Client) client = gateway.client = client_parse(&usage, options, &own, &argv);
    int status = EXIT_USAGE;
    if (client && is_usable(&gateway)) {
        g_autoptr(GError) error = NULL;
        gateway.session = argv[1];
        if (!gateway.name && !client_has_token(client))
            gateway.name = g_strdup(g_get_host_name());
        status =
            open_spool(&gateway, &error) && run(&gateway, &error) ? EXIT_OK : cli_report(error);
    }
    spool_close(gateway.spool);
    json_decref(gateway.answer);
    g_queue_clear_full(&gateway.known, g_free);
    g_strfreev(gateway.nodes);
    options_clear(options);
    return status;
}
