/* Publishes the map, node by node, and announces each node to Home Assistant. An estimate is not
 * retained, so that nobody takes an old one for the present. */
#include "jobs.h"

static const char announced_file[] = "announced.json";
enum { EXPIRY_ROUNDS = 3, LEAST_EXPIRY_SECONDS = 60 };

struct publisher {
    const struct context *context;
    const struct estimate_options *options;
    struct client *daemon;
    struct pattern *topic;
    char *presence;
    struct retry retry;

    json_t *announced; /* the digest of each announcement, by its topic */
    json_t *announcing;
    unsigned announced_on; /* a broker that restarts may have lost them */
    bool anew;
};

static void free_publisher(void *data)
{
    struct publisher *publisher = data;
    client_free(publisher->daemon);
    pattern_free(publisher->topic);
    g_free(publisher->presence);
    json_decref(publisher->announced);
    g_free(publisher);
}

/* Home Assistant's ids have few characters, so a digest keeps apart names that would look alike. */
static char *entity_id(const char *session, const char *node, const char *quantity)
{
    enum { MOST_SHOWN = 48 };
    g_autofree char *whole = g_strjoin("\n", session, node, quantity, NULL);
    g_autofree char *digest = short_digest(whole);
    g_strcanon(whole, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return g_strdup_printf("sonde_%.*s_%.8s", MOST_SHOWN, whole, digest);
}

static void announce(struct crew *crew, struct publisher *publisher, const char *node,
                     const char *quantity, const char *unit, const char *state_topic)
{
    const char *session = publisher->context->session;
    g_autofree char *id = entity_id(session, node, quantity);
    g_autofree char *name = g_strjoin(" ", node, quantity, NULL);
    bool temperature = g_strcmp0(unit, "°C") == 0 || g_strcmp0(unit, "°F") == 0;
    double expiry = ceil(fmax(EXPIRY_ROUNDS * publisher->options->interval, LEAST_EXPIRY_SECONDS));
    json_auto_t *config =
        json_pack("{ss ss ss ss ss ss si ss ss* ss* s{s[s+] ss ss}}", "name", name, "unique_id", id,
                  "state_topic", state_topic, "value_template", "{{ value_json.mean }}",
                  "json_attributes_topic", state_topic, "availability_topic", publisher->presence,
                  "expire_after", (int)expiry, "state_class", "measurement", "unit_of_measurement",
                  unit, "device_class", temperature ? "temperature" : NULL, "device", "identifiers",
                  "sonde_", session, "name", session, "manufacturer", "sonde");
    g_autofree char *topic =
        g_strdup_printf("%s/sensor/%s/config", publisher->options->discovery, id);
    g_autofree char *text = json_dumps(config, JSON_COMPACT), *digest = short_digest(text);
    json_object_set_new(publisher->announcing, topic, json_string(digest));
    if (publisher->anew || g_strcmp0(member_text(publisher->announced, topic), digest) != 0)
        crew_publish(crew, g_steal_pointer(&topic), json_incref(config), true);
}

static void withdraw_the_rest(struct crew *crew, struct publisher *publisher)
{
    const char *topic = NULL;
    json_t *digest = NULL;
    json_object_foreach(publisher->announced, topic, digest)
    {
        if (!json_object_get(publisher->announcing, topic))
            crew_publish(crew, g_strdup(topic), NULL, true);
    }
    if (!json_equal(publisher->announced, publisher->announcing))
        state_save(publisher->context, announced_file, publisher->announcing, NULL);
    json_decref(publisher->announced);
    publisher->announced = json_incref(publisher->announcing);
}

static json_t *get(struct publisher *publisher, const char *route, const char *quantity,
                   GError **error)
{
    g_autoptr(GString) path = client_session_path(publisher->context->session, route);
    client_add_query(path, "quantity", quantity);
    return context_call(publisher->context, publisher->daemon,
                        (struct client_request){"GET", path->str}, error);
}

static bool publish_quantity(struct crew *crew, struct publisher *publisher, const char *quantity,
                             const char *unit, GError **error)
{
    json_auto_t *map = get(publisher, "/estimate", quantity, error);
    const json_t *nodes = json_object_get(map, "nodes");
    for (size_t i = 0; i < json_array_size(nodes) && !*publisher->context->stopping; i++) {
        json_t *node = json_array_get(nodes, i);
        const char *id = member_text(node, "id");
        if (!id)
            continue;
        g_autofree char *topic = pattern_fill(publisher->topic, id, quantity);
        if (publisher->options->discovery)
            announce(crew, publisher, id, quantity, unit, topic);
        json_object_set(node, "time", json_object_get(map, "time"));
        if (!json_is_true(json_object_get(map, "warming_up")))
            crew_publish(crew, g_steal_pointer(&topic), json_incref(node), false);
    }
    return map;
}

static bool publish_session(struct crew *crew, struct publisher *publisher, GError **error)
{
    json_auto_t *session = get(publisher, "", NULL, error);
    json_t *quantities = json_object_get(session, "quantities"), *quantity = NULL;
    if (!quantities)
        return session &&
               publish_quantity(crew, publisher, NULL, member_text(session, "unit"), error);
    const char *name = NULL;
    json_object_foreach(quantities, name, quantity)
    {
        if (!publish_quantity(crew, publisher, name, member_text(quantity, "unit"), error))
            return false;
    }
    return true;
}

static void work(struct crew *crew, void *data)
{
    struct publisher *publisher = data;
    publisher->announced = state_load(publisher->context, announced_file);
    for (unsigned connection = 0; (connection = crew_await_broker(crew));) {
        double next_round = steady_now() + publisher->options->interval;
        g_autoptr(GError) error = NULL;
        json_auto_t *announcing = publisher->announcing = json_object();
        publisher->anew = connection != publisher->announced_on;
        if (!publish_session(crew, publisher, &error)) {
            retry_failed(&publisher->retry, error->message);
            crew_sleep(crew, retry_wait(&publisher->retry));
        } else if (!*publisher->context->stopping) {
            retry_worked(&publisher->retry);
            withdraw_the_rest(crew, publisher);
            publisher->announced_on = connection;
            crew_sleep(crew, next_round - steady_now());
        }
    }
}

bool estimates_hire(struct crew *crew, const struct context *context, const struct client *daemon,
                    struct broker *broker, struct pattern *topic,
                    const struct estimate_options *options, GError **error)
{
    struct publisher publisher = {context,
                                  options,
                                  client_for(daemon, NULL, NULL),
                                  topic,
                                  g_strdup_printf("sonde/%s/bridge/status", context->session),
                                  {"publishing estimates"}};
    crew_hire(crew, work, g_memdup2(&publisher, sizeof publisher), free_publisher);
    broker_show_presence(broker, publisher.presence);
    const char *prefix = options->discovery;
    if (prefix && (!*prefix || strpbrk(prefix, "+#") || !g_utf8_validate(prefix, -1, NULL)))
        return fail(error, SONDE_ERROR_INVALID, "--discovery is a prefix such as homeassistant");
    return (options->interval >= 0.1 && options->interval <= 86400) ||
           fail(error, SONDE_ERROR_INVALID, "--publish-interval is from 0.1 to 86400 seconds");
}
