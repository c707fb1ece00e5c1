/* JSON messages mapped by pointers, and the uplinks of two LoRaWAN servers. */
#include "../sheet/cells.h"
#include "envelope.h"
#include "payload.h"

#include <math.h>

/* Where a sender puts things. Of several pointers, the first that leads somewhere counts. */
struct preset {
    const char *name;
    const char *nodes[3], *times[4];
    const char *uplinks[3]; /* an event that has none of these is no uplink */
    const char *ports[3], *decoded, *normalized[3];
};

static const struct preset ttn = {
    "ttn",
    {"/end_device_ids/device_id", "/end_device_ids/dev_eui"},
    {"/uplink_message/received_at", "/uplink_normalized/received_at", "/received_at"},
    {"/uplink_message", "/uplink_normalized"},
    {"/uplink_message/f_port", "/uplink_normalized/f_port"},
    "/uplink_message/decoded_payload",
    {"/uplink_message/normalized_payload", "/uplink_normalized/normalized_payload"}};
static const struct preset chirpstack = {
    "chirpstack", {"/deviceInfo/deviceName", "/deviceInfo/devEui"},
    {"/time"},    {"/fPort", "/object"},
    {"/fPort"},   "/object"};
static const struct preset plain = {.nodes = {"/node"}, .times = {"/time"}};

static const json_t *point_at_any(const json_t *json, const char *const *pointers)
{
    const json_t *found = NULL;
    for (; *pointers && !found; pointers++)
        found = point_at(json, *pointers);
    return found;
}

static const char *text_at(const json_t *json, const char *pointer)
{
    const char *text = json_string_value(point_at(json, pointer));
    return text ? text : "";
}

static const struct preset *choose_preset(const struct feed_reader *reader, const json_t *message)
{
    const char *named = feed_setting(reader, "preset");
    if (named)
        return g_str_equal(named, ttn.name) ? &ttn : &chirpstack;
    return point_at_any(message, ttn.nodes)          ? &ttn
           : point_at_any(message, chirpstack.nodes) ? &chirpstack
                                                     : &plain;
}

static bool read_node(struct feed_reader *reader, const struct preset *preset,
                      const json_t *message, struct raw_reading *item, GError **error)
{
    const char *own[] = {feed_setting(reader, "node"), NULL}, *first = NULL;
    const char *const *pointers = own[0] ? own : preset->nodes;
    char buffers[2][NUMBER_SIZE];
    for (int i = 0; pointers[i] && !item->node; i++) {
        const char *name = text_of_json(point_at(message, pointers[i]), buffers[i]);
        item->node = name ? feed_find_node(reader, name, NULL) : NULL;
        first = first ? first : name;
    }
    if (!first)
        return fail(error, SONDE_ERROR_INVALID,
                    "there is no node at %s: feed.webhook.node says where it is", pointers[0]);
    return item->node || feed_find_node(reader, first, error);
}

/* Leaves *time alone if the message has none there, and none is required. */
static bool read_time(const struct feed_reader *reader, const json_t *message,
                      const char *const *pointers, bool required, double *time, GError **error)
{
    const json_t *json = point_at_any(message, pointers);
    char buffer[NUMBER_SIZE];
    const char *text = text_of_json(json, buffer);
    int repeat = 0;
    if (!required && (!json || json_is_null(json)))
        return true;
    if (!text)
        return fail(error, SONDE_ERROR_INVALID, "there is no time at %s", pointers[0]);
    g_auto(Zones) zones = {reader->options->zone};
    return cell_time(text, json_is_number(json) ? DATES_UNIX : DATES_AUTO, &zones, NULL, time,
                     &repeat, error);
}

/* Device, session and frame counter. The counter may start again within a session, and is left out
 * when it is 0 or filtered, so the time tells such uplinks apart. With neither, nothing does. */
static char *make_ttn_id(const json_t *message, bool timed)
{
    const json_t *uplink = point_at_any(message, ttn.uplinks);
    char buffer[NUMBER_SIZE];
    const char *device = text_at(message, "/end_device_ids/dev_eui");
    const char *session = text_at(uplink, "/session_key_id");
    const char *counter = text_of_json(json_object_get(uplink, "f_cnt"), buffer);
    if (!uplink || (!counter && !timed))
        return NULL;
    return g_strjoin(":", *device ? device : text_at(message, "/end_device_ids/device_id"),
                     *session ? session : text_at(message, "/received_at"), counter ? counter : "0",
                     NULL);
}

static char *make_id(const struct feed_reader *reader, const struct preset *preset,
                     const json_t *message, struct raw_reading *item)
{
    const char *own = feed_setting(reader, "id");
    char buffer[NUMBER_SIZE];
    if (own || preset == &chirpstack)
        return g_strdup(text_of_json(point_at(message, own ? own : "/deduplicationId"), buffer));
    item->id_may_recur = preset == &ttn;
    return preset == &ttn ? make_ttn_id(message, !isnan(item->time)) : NULL;
}

static int64_t read_frame(const struct preset *preset, const json_t *message)
{
    const json_t *counter =
        preset == &ttn ? json_object_get(point_at_any(message, ttn.uplinks), "f_cnt")
                       : json_object_get(message, preset == &chirpstack ? "fCnt" : "frame");
    json_int_t frame = json_is_integer(counter) ? json_integer_value(counter) : -1;
    return frame >= 0 && frame <= UINT32_MAX ? frame + 1 : 0;
}

/* One measurement, or a list of them, each of which may have a time of its own. */
static bool offer_normalized(struct feed_reader *reader, const json_t *normalized,
                             const struct raw_reading *uplink, GError **error)
{
    bool several = json_is_array(normalized);
    for (size_t i = 0; i < (several ? json_array_size(normalized) : 1); i++) {
        const json_t *measurement = several ? json_array_get(normalized, i) : normalized;
        struct raw_reading item = *uplink;
        if (!feed_setting(reader, "time") &&
            !read_time(reader, measurement, plain.times, false, &item.time, error))
            return false;
        payload_offer(reader, measurement, PAYLOAD_NORMALIZED, &item);
    }
    return true;
}

/* The normalized payload restates the decoded one, so it is read only if that gave nothing, or
 * lacks a field that was chosen. */
static bool offer_uplink(struct feed_reader *reader, const json_t *decoded,
                         const json_t *normalized, const struct raw_reading *item, GError **error)
{
    struct feed_batch *batch = reader->batch;
    size_t items = batch->items->len, passed = batch->passed;
    uint32_t earlier = batch->mapped, chosen = 0;
    for (int q = 0; q < reader->sought_count; q++)
        chosen |= (uint32_t)(!reader->sought[q].open && !reader->sought[q].pointer) << q;
    batch->mapped = 0;
    payload_offer(reader, decoded, PAYLOAD_DECODED, item);
    bool lacks = reader->options->quantity_count ? chosen & ~batch->mapped : false;
    batch->mapped |= earlier;
    if (!lacks && (batch->items->len > items || (reader->open && batch->passed > passed)))
        return true;
    if (normalized)
        return offer_normalized(reader, normalized, item, error);
    return json_object_size(decoded) > 0 ||
           fail(error, SONDE_ERROR_INVALID,
                "the uplink of '%s' is not decoded: give its device a payload formatter or codec",
                EXCERPT(item->node));
}

/* A message of no known shape, or one whose value the mapping points at. */
static bool offer_plain(struct feed_reader *reader, const json_t *message, struct raw_reading *item,
                        GError **error)
{
    const char *own = feed_setting(reader, "value"), *pointer = own ? own : "/value";
    const json_t *value = point_at(message, pointer);
    struct feed_batch *batch = reader->batch;
    if (payload_read_value(value, &item->value)) {
        if (reader->options->quantity_count)
            item->quantity = json_string_value(json_object_get(message, "quantity"));
        feed_add(reader, item, own && !reader->options->quantity_count ? 0 : -1);
        return true;
    }
    size_t before = batch->items->len + batch->passed;
    if (!own) {
        payload_offer(reader, message, PAYLOAD_LOOSE, item);
        if (batch->items->len + batch->passed > before)
            return true;
    }
    return fail(error, SONDE_ERROR_NOT_FOUND,
                "there is no number at %s: feed.webhook.value says where it is", pointer);
}

/* The values that named quantities' own pointers lead to. Returns how many there are. */
static int offer_pointed(struct feed_reader *reader, const json_t *message,
                         struct raw_reading *item)
{
    int found = 0;
    for (int q = 0; q < reader->options->quantity_count; q++) {
        const char *pointer =
            mapping_get(reader->options->quantities[q].mapping, FEED_WEBHOOK, "value");
        double value = NAN;
        if (!pointer || !payload_read_value(point_at(message, pointer), &value))
            continue;
        found++;
        if (item) {
            item->value = value;
            feed_add(reader, item, q);
        }
    }
    return found;
}

static bool find_sender(struct feed_reader *reader, const struct preset *preset,
                        const struct envelope *envelope, struct raw_reading *item, GError **error)
{
    if (envelope->node ? !!(item->node = feed_find_node(reader, envelope->node, error))
                       : read_node(reader, preset, envelope->payload, item, error))
        return true;
    if (envelope->may_lack_node)
        g_clear_error(error);
    return false;
}

/* False without an error for a message that is passed over. */
static bool read_message(struct feed_reader *reader, const struct envelope *envelope,
                         int64_t position, GError **error)
{
    const json_t *message = envelope->payload;
    const struct preset *preset = choose_preset(reader, message);
    if (preset != &plain && !point_at_any(message, preset->nodes))
        return fail(error, SONDE_ERROR_INVALID, "this is no event of %s", preset->name);
    const char *value = feed_setting(reader, "value"),
               *time[] = {feed_setting(reader, "time"), NULL};
    const json_t *decoded = preset->decoded ? point_at(message, preset->decoded) : NULL;
    const json_t *normalized = point_at_any(message, preset->normalized);
    bool uplink = point_at_any(message, preset->uplinks) &&
                  (json_object_size(decoded) > 0 || normalized ||
                   json_number_value(point_at_any(message, preset->ports)) != 0);
    if (preset != &plain && !uplink && !point_at(message, value ? value : "/value") &&
        !offer_pointed(reader, message, NULL))
        return true; /* a join, a status, or network commands on port 0 */
    if (preset == &ttn && json_is_true(json_object_get(message, "simulated")))
        return fail(error, SONDE_ERROR_INVALID, "the uplink is simulated, so it is not stored");
    struct raw_reading item = {position, .time = NAN};
    if (!find_sender(reader, preset, envelope, &item, error) ||
        !read_time(reader, message, *time ? time : preset->times, *time, &item.time, error))
        return false;
    g_autofree char *id = make_id(reader, preset, message, &item);
    if (id && strlen(id) > 256)
        return fail(error, SONDE_ERROR_INVALID, "the id is longer than 256 bytes");
    item.id = id;
    item.time = isnan(item.time) ? envelope->received : item.time;
    item.frame = read_frame(preset, message);
    if (offer_pointed(reader, message, &item)) /* then it is no fault if it has nothing else */
        error = NULL;
    return (uplink && !value ? offer_uplink(reader, decoded, normalized, &item, error)
                             : offer_plain(reader, message, &item, error)) ||
           !error;
}

/* A relay puts many senders' messages in one batch, so each answers for itself. */
static void read_item(struct feed_reader *reader, const json_t *item, int64_t position)
{
    struct envelope envelope = envelope_open(item);
    struct feed_batch *batch = reader->batch;
    size_t items = batch->items->len, ignored = batch->ignored;
    GError *fault = NULL;
    batch->lost += envelope.lost;
    if (envelope_check(&envelope, &fault) && read_message(reader, &envelope, position, &fault) &&
        envelope.topic && !reader->open && batch->items->len == items && batch->ignored > ignored) {
        g_autofree char *reason =
            batch->mapped ? NULL : feed_survey_explain(reader->survey, reader->options, 0);
        fault =
            g_error_new_literal(SONDE_ERROR, SONDE_ERROR_NOT_FOUND,
                                reason ? reason : "it lacks the number that feed.webhook asks for");
    }
    if (envelope.may_lack_value) {
        batch->ignored = ignored;
        if (g_error_matches(fault, SONDE_ERROR, SONDE_ERROR_NOT_FOUND))
            g_clear_error(&fault);
    }
    if (fault && envelope.topic)
        g_prefix_error(&fault, "%.120s: ", envelope.topic);
    if (fault)
        feed_add_fault(reader, position, fault);
}

bool read_webhook(struct feed_reader *reader, const json_t *message, GError **error G_GNUC_UNUSED)
{
    const char *node = feed_setting(reader, "node");
    bool several = json_is_array(message) && !(node && point_at(message, node));
    for (size_t i = 0; i < (several ? json_array_size(message) : 1) && !reader->full; i++)
        read_item(reader, several ? json_array_get(message, i) : message, (int64_t)i);
    return true;
}
