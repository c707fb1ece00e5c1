#include "downlinks.h"

#include "networks.h"
#include "pace.h"

#include <mosquitto.h>

enum { PLAN_SECONDS = 30 };   /* for which one plan serves all uplinks */
enum { FRESH_SECONDS = 120 }; /* an older uplink comes from a backlog, and may not be the last */
static const double expiry_intervals = 3.5; /* a command outlasts two lost uplinks */
static const char ledger_folder[] = "downlinks";

struct device {
    char *node, *topic; /* of its last uplink */
    char *token;        /* of its last command */
    struct pace pace;
    bool unsaved; /* its command has been seen to arrive, or given up */
    bool untold;  /* the daemon has yet to learn that it acknowledged */
};

struct downlinks {
    const struct downlink_options *options;
    const struct context *context;
    struct client *daemon;
    struct broker *broker;
    const struct inbox *inbox;
    struct device_type type;
    GHashTable *devices, *tokens; /* by node, and by token */
    GHashTable *awake;            /* the devices heard since the last answer */

    json_t *plan;                /* each node's, by id */
    double plan_time, plan_came; /* by the session's clock, and by the steady one */
    struct retry planning, telling, saving;
};

static void free_device(void *data)
{
    struct device *device = data;
    g_free(device->node);
    g_free(device->topic);
    g_free(device->token);
    g_free(device);
}

static struct device *device_of(struct downlinks *downlinks, const char *node)
{
    struct device *device = g_hash_table_lookup(downlinks->devices, node);
    if (!device) {
        device = g_new0(struct device, 1);
        device->node = g_strdup(node);
        pace_init(&device->pace);
        g_hash_table_insert(downlinks->devices, device->node, device);
    }
    return device;
}

static void set_token(struct downlinks *downlinks, struct device *device, const char *token)
{
    if (device->token)
        g_hash_table_remove(downlinks->tokens, device->token);
    g_free(device->token);
    device->token = g_strdup(token);
    if (token)
        g_hash_table_insert(downlinks->tokens, device->token, device);
}

/* ---- The ledger: a file for each node, so that no restart renews its daily limit ---- */

static void load_ledger(struct downlinks *downlinks)
{
    g_autofree char *path = g_build_filename(downlinks->context->folder, ledger_folder, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *place = g_build_filename(ledger_folder, name, NULL);
        json_auto_t *entry =
            g_str_has_suffix(name, ".json") ? state_load(downlinks->context, place) : NULL;
        if (!member_text(entry, "node"))
            continue;
        struct device *device = device_of(downlinks, member_text(entry, "node"));
        pace_from_json(&device->pace, json_object_get(entry, "pace"));
        set_token(downlinks, device, member_text(entry, "token"));
        device->untold = json_is_true(json_object_get(entry, "untold"));
    }
}

static bool save(struct downlinks *downlinks, const struct device *device)
{
    g_autofree char *folder = g_build_filename(downlinks->context->folder, ledger_folder, NULL);
    g_autofree char *digest = short_digest(device->node);
    g_autofree char *name = g_strdup_printf("%s/%s.json", ledger_folder, digest);
    json_auto_t *entry = json_pack("{ss ss* sb so}", "node", device->node, "token", device->token,
                                   "untold", device->untold, "pace", pace_to_json(&device->pace));
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0700);
    if (state_save(downlinks->context, name, entry, &error))
        retry_worked(&downlinks->saving);
    else
        retry_failed(&downlinks->saving, error->message);
    return !error;
}

struct downlinks *downlinks_new(const struct bridge_options *options, const struct context *context,
                                struct client *daemon, struct broker *broker,
                                const struct inbox *inbox, GError **error)
{
    struct downlinks *downlinks = g_new(struct downlinks, 1);
    *downlinks = (struct downlinks){
        &options->down,
        context,
        daemon,
        broker,
        inbox,
        .devices = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_device),
        .tokens = g_hash_table_new(g_str_hash, g_str_equal),
        .awake = g_hash_table_new(NULL, NULL),
        .planning = {"fetching the plan"},
        .telling = {"telling the daemon of commands"},
        .saving = {"counting commands"}};
    const GPtrArray *patterns = inbox_patterns(inbox);
    int limit = options->down.daily_limit;
    if ((patterns->len == 1 ||
         fail(error, SONDE_ERROR_INVALID, "it needs a --source, and at most one --topic")) &&
        (limit == -1 || (limit >= 1 && limit <= PACE_MOST_DAILY) ||
         fail(error, SONDE_ERROR_INVALID, "--daily-limit is from 1 to %d", PACE_MOST_DAILY)) &&
        device_type_init(&downlinks->type, options->in.source, patterns->pdata[0], &options->down,
                         error)) {
        if (downlinks->type.answers)
            broker_subscribe(broker, downlinks->type.answers);
        load_ledger(downlinks);
        return downlinks;
    }
    g_prefix_error(error, "--downlink: ");
    downlinks_free(downlinks);
    return NULL;
}

void downlinks_free(struct downlinks *downlinks)
{
    if (!downlinks)
        return;
    device_type_clear(&downlinks->type);
    g_hash_table_unref(downlinks->awake);
    g_hash_table_unref(downlinks->tokens);
    g_hash_table_unref(downlinks->devices);
    json_decref(downlinks->plan);
    g_free(downlinks);
}

/* ---- Listening ---- */

void downlinks_hear(void *data, const json_t *messages, const json_t *senders)
{
    struct downlinks *downlinks = data;
    for (size_t i = 0; i < json_array_size(senders); i++) {
        const json_t *sender = json_array_get(senders, i);
        const json_t *message =
            json_array_get(messages, json_integer_value(json_object_get(sender, "index")));
        const char *topic = member_text(json_object_get(message, "mqtt"), "topic");
        double time = member_time(sender, "time");
        if (!topic || !member_text(sender, "node") || isnan(time))
            continue;
        struct device *device = device_of(downlinks, member_text(sender, "node"));
        double counter =
            device_frame_counter(&downlinks->type, json_object_get(message, "payload"));
        bool waited = device->pace.chances >= 0;
        if (!pace_hear(&device->pace, time, counter, downlinks->type.acknowledges))
            continue;
        device->unsaved |= waited && device->pace.chances < 0;
        g_free(device->topic);
        device->topic = g_strdup(topic);
        g_hash_table_add(downlinks->awake, device);
    }
}

bool downlinks_take_answer(struct downlinks *downlinks, const struct delivery *delivery)
{
    bool matches = false;
    if (downlinks->type.answers)
        mosquitto_topic_matches_sub(downlinks->type.answers, delivery->topic, &matches);
    if (!matches || delivery->retained)
        return matches;
    size_t length = 0;
    const char *text = g_bytes_get_data(delivery->payload, &length);
    json_auto_t *answer = text ? json_loadb(text, length, 0, NULL) : NULL;
    const char *token = device_acknowledged(&downlinks->type, answer);
    struct device *device = token ? g_hash_table_lookup(downlinks->tokens, token) : NULL;
    if (device && !downlinks->options->dry_run) {
        pace_acknowledge(&device->pace);
        set_token(downlinks, device, NULL);
        device->untold = true;
        save(downlinks, device);
        g_hash_table_add(downlinks->awake, device);
    }
    return true;
}

/* ---- Answering ---- */

static bool fetch_plan(struct downlinks *downlinks, double uplink_time)
{
    if (downlinks->plan && uplink_time < downlinks->plan_time + PLAN_SECONDS &&
        steady_now() < downlinks->plan_came + PLAN_SECONDS)
        return true;
    if (retry_wait(&downlinks->planning) > 0)
        return false;
    g_autoptr(GString) path = client_session_path(downlinks->context->session, "/plan");
    if (downlinks->type.on_change) { /* measuring is cheap, so as often as it may send */
        client_add_query(path, "mode", "on_change");
        client_add_query(path, "sample_interval", log_number(downlinks->type.least));
    }
    g_autoptr(GError) error = NULL;
    json_auto_t *reply = context_call(downlinks->context, downlinks->daemon,
                                      (struct client_request){"GET", path->str}, &error);
    if (!reply) {
        retry_failed(&downlinks->planning, error->message);
        return false;
    }
    retry_worked(&downlinks->planning);
    json_decref(downlinks->plan);
    downlinks->plan = json_object();
    downlinks->plan_time = member_time(reply, "time");
    downlinks->plan_came = steady_now();
    const json_t *nodes = json_object_get(reply, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        json_object_set(downlinks->plan, member_text(json_array_get(nodes, i), "id"),
                        json_array_get(nodes, i));
    return true;
}

/* False if the plan has no wish for the node, which then goes on as it is. */
static bool read_plan(const struct downlinks *downlinks, const char *node,
                      struct reporting *planned)
{
    const json_t *entry = json_object_get(downlinks->plan, node);
    if (!downlinks->type.on_change) {
        *planned = (struct reporting){member_number(entry, "interval"), NAN, NAN};
        return planned->interval > 0;
    }
    json_t *delta = json_object_get(entry, "delta");
    const char *quantity = downlinks->options->quantity;
    if (json_is_object(delta)) /* if it is not the only one, the daemon asks for its name */
        delta = quantity ? json_object_get(delta, quantity)
                         : json_object_iter_value(json_object_iter(delta));
    *planned = (struct reporting){member_number(entry, "heartbeat"), json_number_value(delta),
                                  member_number(entry, "sample_interval")};
    return planned->interval > 0 && planned->delta > 0 && planned->sample_interval > 0;
}

static bool tell_daemon(struct downlinks *downlinks, const char *node,
                        const struct reporting *asked, bool acknowledged)
{
    if (retry_wait(&downlinks->telling) > 0)
        return false;
    g_autoptr(GString) path = client_session_path(downlinks->context->session, "/commands");
    client_add_query(path, "quantity", downlinks->options->quantity);
    json_auto_t *body = json_pack("{ss sf so* so* sb}", "node", node, "interval", asked->interval,
                                  "delta", json_real(asked->delta), "sample_interval",
                                  json_real(asked->sample_interval), "acknowledged", acknowledged);
    g_autoptr(GError) error = NULL;
    json_auto_t *reply = context_call(downlinks->context, downlinks->daemon,
                                      (struct client_request){"POST", path->str, body}, &error);
    if (reply)
        retry_worked(&downlinks->telling);
    else
        retry_failed(&downlinks->telling, error->message);
    return reply;
}

static void print_command(const char *topic, const char *payload)
{
    g_autofree char *shown = g_strescape(topic, NULL);
    printf("%s %s\n", shown, payload);
    fflush(stdout);
}

/* The daemon is told first, so that it never takes a node for keener than it may be. Then the
 * command is counted, and only then sent. */
static void command(struct downlinks *downlinks, struct device *device, double now,
                    const struct reporting *wanted)
{
    bool dry = downlinks->options->dry_run;
    g_autofree char *name = inbox_device(downlinks->inbox, device->topic);
    if (!name || (!dry && !tell_daemon(downlinks, device->node, wanted, false)))
        return;
    double slowest = fmax(device->pace.kept.interval, device->pace.asked.interval);
    g_autofree char *token = g_uuid_string_random(), *topic = NULL;
    struct downlink downlink = {
        device->topic, name, *wanted, token,
        wall_now() + expiry_intervals * (isnan(slowest) ? fmax(wanted->interval, 3600) : slowest)};
    g_autofree char *payload = device_command(&downlinks->type, &downlink, &topic);
    pace_send(&device->pace, now, wanted);
    set_token(downlinks, device, token);
    if (dry)
        print_command(topic, payload);
    else if (save(downlinks, device) && broker_publish(downlinks->broker, topic, payload, 0, false))
        log_info("downlink", "node", device->node, "interval", log_number(wanted->interval),
                 "delta", isnan(wanted->delta) ? NULL : log_number(wanted->delta));
}

static void answer(struct downlinks *downlinks, struct device *device)
{
    struct pace *pace = &device->pace;
    bool real = !downlinks->options->dry_run;
    if (real && device->untold && tell_daemon(downlinks, device->node, &pace->kept, true)) {
        device->untold = false;
        device->unsaved = true;
    }
    if (real && device->unsaved)
        device->unsaved = !save(downlinks, device);
    struct reporting planned;
    if (!device->topic || device->untold || !broker_connection(downlinks->broker) ||
        !fetch_plan(downlinks, pace->heard) || !read_plan(downlinks, device->node, &planned))
        return;
    double now = downlinks->plan_time + (steady_now() - downlinks->plan_came);
    if (!(pace->heard > now - fmax(FRESH_SECONDS, pace->kept.interval / 2)))
        return;
    struct reporting wanted = device_fit(&downlinks->type, pace_smooth(pace, now, planned));
    if (pace_is_worth(pace, now, &wanted, downlinks->type.daily_limit))
        command(downlinks, device, now, &wanted);
}

void downlinks_answer(struct downlinks *downlinks)
{
    g_autoptr(GList) devices = g_hash_table_get_keys(downlinks->awake);
    g_hash_table_remove_all(downlinks->awake);
    for (GList *link = devices; link; link = link->next)
        answer(downlinks, link->data);
}
