/* Puts the parts together, and runs the broker's thread: receive, store, acknowledge, answer. */
#include "down/downlinks.h"
#include "in/arrivals.h"
#include "in/courier.h"
#include "out/jobs.h"

#include <poll.h>
#include <signal.h>

enum { MOST_NAME_BYTES = 128 };
static const double tick_seconds = 0.5;

struct bridge {
    const struct bridge_options *options;
    struct client *daemon;
    struct context context;
    struct crew *crew;
    struct courier *courier;
    struct broker *broker; /* NULL, like the rest, if it only delivers alerts */
    struct inbox *inbox;
    struct arrivals *arrivals;
    struct downlinks *downlinks; /* or NULL */
};

static atomic_bool stopping;

static void on_signal(int number G_GNUC_UNUSED)
{
    stopping = true;
}

/* ---- Setting up ---- */

static bool check_options(const struct bridge_options *options, GError **error)
{
    const struct alert_options *alerts = &options->alerts;
    bool listens = options->in.source || options->in.topics;
    bool uses_broker = listens || options->publish.topic || options->assign.topic;
    const char *name = options->name, *fault = NULL;
    if (!g_regex_match_simple("^[-._A-Za-z0-9]{1,128}\\z", options->session, G_REGEX_RAW, 0))
        fault = "a session's id has up to 128 letters, digits, '.', '_' and '-'";
    else if (name && (!*name || strlen(name) > MOST_NAME_BYTES || !g_utf8_validate(name, -1, NULL)))
        fault = "--name has 1 to 128 bytes of text";
    else if (options->down.device && !options->in.source)
        fault = "--downlink needs --source";
    else if (options->publish.discovery && !options->publish.topic)
        fault = "--discovery needs --publish";
    else if (!uses_broker &&
             (options->broker.url || !(alerts->alertmanagers || alerts->ntfys || alerts->webhooks)))
        fault = "give --broker with --topic, --source or --publish; or a receiver of alerts";
    else if (uses_broker && !options->broker.url)
        fault = "give --broker";
    else if (options->assign.topic && !listens)
        fault = "--assign needs a --topic or --source for the answers";
    else if (options->down.dry_run && (!options->down.device || options->assign.topic))
        fault = "--dry-run goes with --downlink, and not with --assign";
    else if (!(options->in.spool_mib >= 0 && options->in.spool_mib <= 1e6))
        fault = "--spool is from 0 to 1000000 MiB";
    return !fault || fail(error, SONDE_ERROR_INVALID, "%s", fault);
}

/* One for each name, session and broker: two bridges may feed a session from different networks. */
static char *choose_folder(const struct bridge *bridge)
{
    const struct bridge_options *options = bridge->options;
    const char *state = options->state ? options->state : g_getenv("STATE_DIRECTORY");
    g_autofree char *usual = g_build_filename(g_get_user_state_dir(), "sonde", NULL);
    g_autofree char *identity =
        g_strjoin("\n", bridge->broker ? broker_address(bridge->broker) : "", options->name, NULL);
    g_autofree char *digest = short_digest(identity);
    return g_strdup_printf("%s/bridge-%s-%.8s", state ? state : usual, options->session, digest);
}

/* What the bridge publishes must not come back to it as a reading. */
static struct pattern *outgoing(const struct bridge *bridge, const char *text, GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new(text, true, error);
    g_autofree char *longer = g_strconcat(text, "/{quantity}", NULL);
    g_autoptr(Pattern) by_quantity = pattern_new(longer, true, NULL);
    const GPtrArray *heard = inbox_patterns(bridge->inbox);
    for (unsigned i = 0; pattern && i < heard->len; i++) {
        const struct pattern *other = heard->pdata[i];
        if (patterns_overlap(pattern, other) ||
            (text == bridge->options->publish.topic && by_quantity &&
             patterns_overlap(by_quantity, other))) {
            g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                        "what is published on '%s' could come back as a reading on '%s'", text,
                        other->text);
            return NULL;
        }
    }
    return g_steal_pointer(&pattern);
}

static bool join_broker(struct bridge *bridge, GError **error)
{
    const struct bridge_options *options = bridge->options;
    const struct context *context = &bridge->context;
    if (!(bridge->inbox = inbox_new(&options->in, context, error)))
        return false;
    const GPtrArray *patterns = inbox_patterns(bridge->inbox);
    for (unsigned i = 0; i < patterns->len; i++)
        broker_subscribe(bridge->broker, ((struct pattern *)patterns->pdata[i])->filter);
    if (options->down.device &&
        !(bridge->downlinks = downlinks_new(options, context, bridge->daemon, bridge->broker,
                                            bridge->inbox, error)))
        return false;
    struct pattern *topic = NULL;
    if (options->publish.topic &&
        !((topic = outgoing(bridge, options->publish.topic, error)) &&
          estimates_hire(bridge->crew, context, bridge->daemon, bridge->broker, topic,
                         &options->publish, error)))
        return false;
    return !options->assign.topic || ((topic = outgoing(bridge, options->assign.topic, error)) &&
                                      assignments_hire(bridge->crew, context, bridge->daemon, topic,
                                                       &options->assign, error));
}

struct bridge *bridge_new(const struct bridge_options *options, struct client *daemon,
                          GError **error)
{
    if (!check_options(options, error))
        return NULL;
    const char *gateway = options->name              ? options->name
                          : client_has_token(daemon) ? NULL
                                                     : "bridge";
    g_autoptr(Bridge) bridge = g_new(struct bridge, 1);
    *bridge = (struct bridge){options, daemon, {options->session, gateway, NULL, &stopping}};
    bridge->crew = crew_new(&bridge->context);
    /* 21 letters and digits, which every broker must take. */
    g_autofree char *identity = g_strjoin("\n", options->session, options->name, NULL);
    g_autofree char *digest = short_digest(identity), *id = g_strconcat("sonde", digest, NULL);
    if (options->broker.url && !(bridge->broker = broker_new(&options->broker, id, error)))
        return NULL;
    bridge->context.folder = choose_folder(bridge);
    return (!bridge->broker || join_broker(bridge, error)) &&
                   alerts_hire(bridge->crew, &bridge->context, daemon, &options->alerts, error)
               ? g_steal_pointer(&bridge)
               : NULL;
}

void bridge_free(struct bridge *bridge)
{
    if (!bridge)
        return;
    stopping = true;
    broker_free(bridge->broker);
    crew_free(bridge->crew);
    downlinks_free(bridge->downlinks);
    arrivals_close(bridge->arrivals);
    inbox_free(bridge->inbox);
    courier_close(bridge->courier);
    g_free(bridge->context.folder);
    g_free(bridge);
}

/* ---- Running ---- */

/* What cannot be kept is left with the broker if it will send it again, and otherwise counted.
 * Says whether the daemon has stored anything. */
static bool take(struct bridge *bridge, GPtrArray *deliveries)
{
    json_auto_t *messages = json_array();
    int acknowledged = 0, unacknowledged = 0;
    arrivals_stamp(bridge->arrivals, bridge->broker, deliveries);
    for (unsigned i = 0; i < deliveries->len; i++) {
        const struct delivery *delivery = deliveries->pdata[i];
        if (!(bridge->downlinks && downlinks_take_answer(bridge->downlinks, delivery)) &&
            inbox_wrap(bridge->inbox, delivery, messages))
            ++*(delivery->packet_id ? &acknowledged : &unacknowledged);
    }
    g_autoptr(GError) error = NULL;
    bool kept = !json_array_size(messages) || courier_take(bridge->courier, messages, &error);
    inbox_settle(bridge->inbox, kept);
    if (!kept)
        courier_count_lost(bridge->courier, unacknowledged);
    if (!kept && acknowledged)
        broker_refuse(bridge->broker, error->message);
    return kept && json_array_size(messages) && !courier_is_behind(bridge->courier);
}

static void turn(struct bridge *bridge)
{
    double wait = fmin(courier_catch_up(bridge->courier), tick_seconds);
    g_autoptr(GPtrArray) deliveries =
        broker_receive(bridge->broker, crew_wake_fd(bridge->crew), wait);
    bool stored = take(bridge, deliveries);
    broker_flush(bridge->broker);
    inbox_save(bridge->inbox, false);
    crew_serve(bridge->crew, bridge->broker, stored);
    if (bridge->downlinks && !courier_is_behind(bridge->courier))
        downlinks_answer(bridge->downlinks);
}

bool bridge_run(struct bridge *bridge, GError **error)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    bridge->courier =
        courier_open(&bridge->context, bridge->daemon, bridge->options->in.spool_mib,
                     bridge->downlinks ? downlinks_hear : NULL, bridge->downlinks, error);
    if (!bridge->courier ||
        (bridge->broker && !(bridge->arrivals = arrivals_open(&bridge->context, error))))
        return false;
    log_info("started", "session", bridge->context.session, "folder", bridge->context.folder);
    crew_start(bridge->crew);
    while (!stopping) {
        if (bridge->broker)
            turn(bridge);
        else
            poll(NULL, 0, (int)(1000 * tick_seconds));
    }
    if (bridge->inbox)
        inbox_save(bridge->inbox, true);
    return true;
}
