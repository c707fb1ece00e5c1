#include "inbox.h"

#include "sources.h"

#include "sonde/formats/number.h"

enum { MOST_DEPTH = 32, MOST_IN_ARRAY = 1000, MOST_TOPIC = 1024, MOST_TOPICS = 100000 };
enum { SAVE_SECONDS = 5 };
static const char states_file[] = "states.json";

struct inbox {
    const struct context *context;
    const struct source *source;
    bool caches;
    GPtrArray *patterns;
    GHashTable *heard; /* topics */
    /* The last payload on each topic of a source that caches; and those not yet known to be kept.
     */
    json_t *states, *unsettled;
    bool unsaved;
    double saved;
};

static bool add_patterns(struct inbox *inbox, const char *const *texts, GError **error)
{
    for (; *texts; texts++) {
        struct pattern *pattern = pattern_new(*texts, false, error);
        if (!pattern)
            return false;
        g_ptr_array_add(inbox->patterns, pattern);
        if (inbox->source->name && !pattern->has_node)
            return fail(error, SONDE_ERROR_INVALID, "with --source, a topic needs {node}, as in %s",
                        inbox->source->topic);
    }
    return true;
}

struct inbox *inbox_new(const struct inbox_options *options, const struct context *context,
                        GError **error)
{
    const struct source *source = source_find(options->source, error);
    if (!source)
        return NULL;
    struct inbox *inbox = g_new(struct inbox, 1);
    *inbox = (struct inbox){context,
                            source,
                            source->caches && !options->uncached,
                            g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            state_load(context, states_file),
                            json_object()};
    const char *own[] = {source->topic, NULL};
    if (add_patterns(inbox, options->topics ? (const char **)options->topics : own, error))
        return inbox;
    inbox_free(inbox);
    return NULL;
}

void inbox_free(struct inbox *inbox)
{
    if (!inbox)
        return;
    g_ptr_array_unref(inbox->patterns);
    g_hash_table_unref(inbox->heard);
    json_decref(inbox->states);
    json_decref(inbox->unsettled);
    g_free(inbox);
}

const GPtrArray *inbox_patterns(const struct inbox *inbox)
{
    return inbox->patterns;
}

static bool match(const struct inbox *inbox, const char *topic, char **node, char **quantity)
{
    for (unsigned i = 0; i < inbox->patterns->len; i++)
        if (pattern_match(inbox->patterns->pdata[i], topic, node, quantity))
            return !inbox->source->is_state || inbox->source->is_state(*node);
    return false;
}

char *inbox_device(const struct inbox *inbox, const char *topic)
{
    g_autofree char *node = NULL, *quantity = NULL;
    return match(inbox, topic, &node, &quantity) ? g_steal_pointer(&node) : NULL;
}

/* ---- Payloads ---- */

static bool is_shallow(json_t *json, int levels)
{
    bool shallow = levels > 0;
    for (size_t i = 0; shallow && i < json_array_size(json); i++)
        shallow = is_shallow(json_array_get(json, i), levels - 1);
    for (void *at = json_object_iter(json); shallow && at; at = json_object_iter_next(json, at))
        shallow = is_shallow(json_object_iter_value(at), levels - 1);
    return shallow;
}

static json_t *parse_json(const char *text, size_t length, GError **error)
{
    json_error_t fault;
    json_auto_t *json = json_loadb(text, length, JSON_DECODE_ANY, &fault);
    if (!json && json_error_code(&fault) == json_error_numeric_overflow) /* such as a long id */
        json = json_loadb(text, length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &fault);
    if (!json)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_SYNTAX,
                    "the payload is neither a number nor JSON: %s", fault.text);
    else if (!is_shallow(json, MOST_DEPTH) || json_array_size(json) > MOST_IN_ARRAY)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE,
                    "a payload has at most %d levels, and a list at most %d messages", MOST_DEPTH,
                    MOST_IN_ARRAY);
    else
        return json_incref(json);
    return NULL;
}

/* A bare "nan" is how ESPHome and Arduino sketches report a failed measurement. */
static json_t *parse(GBytes *payload, GError **error)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(payload, &length);
    if (length > BROKER_MOST_PAYLOAD) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE, "a payload has at most %d bytes",
                    BROKER_MOST_PAYLOAD);
        return NULL;
    }
    length -= bytes[length - 1] == '\0'; /* firmware in C may send its terminator */
    g_autofree char *text = g_strndup(bytes, length);
    bool whole = strlen(text) == length;
    double value = 0;
    if (whole && number_parse(g_strstrip(text), &value))
        return json_real(value);
    return whole && g_ascii_strcasecmp(text, "nan") == 0 ? json_null()
                                                         : parse_json(bytes, length, error);
}

/* A quantity in the topic is the name of the value, which the session's feed then takes or not. */
static json_t *as_object(json_t *payload, const char *quantity)
{
    json_t *object =
        json_is_object(payload) ? json_incref(payload) : json_pack("{sO}", "value", payload);
    if (quantity && !g_str_equal(quantity, "value") && json_object_get(object, "value")) {
        json_object_set(object, quantity, json_object_get(object, "value"));
        json_object_del(object, "value");
    }
    return object;
}

/* Removes the members that are as they were last time, and returns how many. */
static size_t drop_cached(struct inbox *inbox, const char *topic, json_t *payload)
{
    json_t *last = json_object_get(inbox->unsettled, topic), *value = NULL;
    last = last ? last : json_object_get(inbox->states, topic);
    json_t *state = json_copy(payload);
    const char *name = NULL;
    json_object_foreach(last, name, value)
    {
        if (json_equal(value, json_object_get(payload, name)) && !g_str_equal(name, "time"))
            json_object_del(payload, name);
    }
    size_t dropped = json_object_size(state) - json_object_size(payload);
    json_object_set_new(inbox->unsettled, topic, state);
    return dropped;
}

/* Where others publish too, a topic's first message is the only one to draw a reject for being of
 * no node or no quantity. That shows a misspelt name, and not every lamp for ever. */
static bool is_quiet(struct inbox *inbox, const char *topic, bool has_quantity)
{
    if (!inbox->source->shared && !has_quantity)
        return false;
    if (g_hash_table_size(inbox->heard) == MOST_TOPICS)
        g_hash_table_remove_all(inbox->heard);
    return !g_hash_table_add(inbox->heard, g_strdup(topic));
}

static json_t *envelope(const struct delivery *delivery, const char *node)
{
    g_autofree char *topic =
        g_utf8_make_valid(delivery->topic, (gssize)strnlen(delivery->topic, MOST_TOPIC));
    return json_pack("{ss sf ss*}", "topic", topic, "received", delivery->received, "node",
                     strlen(delivery->topic) > MOST_TOPIC ? NULL : node);
}

static void wrap_one(struct inbox *inbox, const struct delivery *delivery, json_t *head,
                     json_t *payload, json_t *messages)
{
    if (inbox->source->tidy)
        inbox->source->tidy(payload);
    size_t dropped = inbox->caches ? drop_cached(inbox, delivery->topic, payload) : 0;
    if (dropped)
        json_object_set_new(head, "quiet", json_string("node"));
    bool emptied = dropped && json_object_size(payload) == !!json_object_get(payload, "time");
    if (!delivery->retained && !emptied)
        json_array_append_new(messages, json_pack("{sO sO}", "mqtt", head, "payload", payload));
}

/* An empty payload only clears a retained one. A retained one shows only what a cache holds. */
bool inbox_wrap(struct inbox *inbox, const struct delivery *delivery, json_t *messages)
{
    g_autofree char *node = NULL, *quantity = NULL;
    if (g_bytes_get_size(delivery->payload) == 0 || (delivery->retained && !inbox->caches) ||
        !match(inbox, delivery->topic, &node, &quantity))
        return false;
    size_t before = json_array_size(messages);
    json_auto_t *head = envelope(delivery, inbox->source->names_node ? NULL : node);
    if (!delivery->retained && is_quiet(inbox, delivery->topic, quantity))
        json_object_set_new(head, "quiet", json_string(inbox->source->shared ? "node" : "value"));
    g_autoptr(GError) fault = NULL;
    json_auto_t *json = parse(delivery->payload, &fault);
    if (!json && quantity &&
        json_object_get(head, "quiet")) /* a fault only if it is the quantity */
        json = json_string("unreadable");
    if (!json && fault && !delivery->retained) {
        g_autofree char *reason = g_utf8_make_valid(fault->message, -1);
        json_object_set_new(head, "fault", json_string(reason));
        json_array_append_new(messages, json_pack("{sO}", "mqtt", head));
    }
    for (size_t i = 0; json && i < (json_is_array(json) ? json_array_size(json) : 1); i++) {
        json_auto_t *payload =
            as_object(json_is_array(json) ? json_array_get(json, i) : json, quantity);
        wrap_one(inbox, delivery, head, payload, messages);
    }
    return json_array_size(messages) > before;
}

void inbox_settle(struct inbox *inbox, bool kept)
{
    if (kept && json_object_size(inbox->unsettled)) {
        if (json_object_size(inbox->states) >= MOST_TOPICS)
            json_object_clear(inbox->states);
        json_object_update(inbox->states, inbox->unsettled);
        inbox->unsaved = true;
    }
    json_object_clear(inbox->unsettled);
}

void inbox_save(struct inbox *inbox, bool now)
{
    if (!inbox->unsaved || (!now && steady_now() < inbox->saved + SAVE_SECONDS))
        return;
    inbox->unsaved = !state_save(inbox->context, states_file, inbox->states, NULL);
    inbox->saved = steady_now();
}
