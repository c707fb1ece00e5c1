/* JSON messages mapped by pointers (RFC 6901), and the uplinks of two LoRaWAN servers. */
#include "../table/cells.h"
#include "../text/text.h"
#include "reader.h"

#include <math.h>

struct preset {
    const char *name;
    const char *uplinks[3]; /* an event that has none of these is no uplink */
    const char *nodes[3], *times[3];
    const char *port, *payload;
};

enum { PRESET_TTN, PRESET_CHIRPSTACK };
static const struct preset presets[] = {
    [PRESET_TTN] = {"ttn",
                    {"/uplink_message"},
                    {"/end_device_ids/device_id", "/end_device_ids/dev_eui"},
                    {"/uplink_message/received_at", "/received_at"},
                    "/uplink_message/f_port",
                    "/uplink_message/decoded_payload"},
    [PRESET_CHIRPSTACK] = {"chirpstack",
                           {"/fPort", "/object"},
                           {"/deviceInfo/deviceName", "/deviceInfo/devEui"},
                           {"/time"},
                           "/fPort",
                           "/object"},
};
static const struct preset plain = {.nodes = {"/node"}, .times = {"/time"}};

static const struct preset *find_preset(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(presets); i++)
        if (g_str_equal(presets[i].name, name))
            return &presets[i];
    return NULL;
}

bool webhook_check_mapping(const json_t *mapping, GError **error)
{
    static const char *const pointers[] = {"node", "value", "time", "id"};
    const char *preset = json_string_value(json_object_get(mapping, "preset"));
    if (preset && !find_preset(preset))
        return fail(error, SONDE_ERROR_INVALID, "feed.webhook.preset must be ttn or chirpstack");
    for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++) {
        const char *pointer = json_string_value(json_object_get(mapping, pointers[i]));
        if (pointer && (*pointer != '/' || strlen(pointer) > 256))
            return fail(
                error, SONDE_ERROR_INVALID,
                "feed.webhook.%s must be a JSON pointer such as /data/%s, of up to 256 bytes",
                pointers[i], pointers[i]);
    }
    return true;
}

static const json_t *point_at(const json_t *json, const char *pointer)
{
    g_autoptr(GString) step = g_string_new(NULL);
    while (json && *pointer == '/') {
        size_t length = strcspn(++pointer, "/");
        g_string_append_len(g_string_truncate(step, 0), pointer, (gssize)length);
        g_string_replace(step, "~1", "/", 0);
        g_string_replace(step, "~0", "~", 0);
        pointer += length;
        guint64 index = 0;
        json = json_is_array(json) &&
                       g_ascii_string_to_unsigned(step->str, 10, 0, G_MAXINT, &index, NULL)
                   ? json_array_get(json, index)
                   : json_object_get(json, step->str);
    }
    return json;
}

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
    const struct preset *named = find_preset(feed_setting(reader, "preset"));
    if (named || feed_setting(reader, "node"))
        return named ? named : &plain;
    return json_object_get(message, "end_device_ids") ? &presets[PRESET_TTN]
           : json_object_get(message, "deviceInfo")   ? &presets[PRESET_CHIRPSTACK]
                                                      : &plain;
}

static bool read_node(struct feed_reader *reader, const struct preset *preset,
                      const json_t *message, struct feed_item *item, GError **error)
{
    const char *own[] = {feed_setting(reader, "node"), NULL}, *first = NULL;
    const char *const *pointers = own[0] ? own : preset->nodes;
    char buffer[NUMBER_SIZE];
    for (int i = 0; pointers[i] && !item->node; i++) {
        const char *name = text_of_json(point_at(message, pointers[i]), buffer);
        item->node = name ? feed_find_node(reader, name, NULL) : NULL;
        first = first ? first : name;
    }
    if (!first)
        return fail(error, SONDE_ERROR_INVALID,
                    "there is no node at %s: feed.webhook.node says where it is", pointers[0]);
    return item->node || feed_find_node(reader, first, error);
}

static bool read_time(const struct feed_reader *reader, const struct preset *preset,
                      const json_t *message, struct feed_item *item, GError **error)
{
    const char *own = feed_setting(reader, "time");
    const json_t *time = own ? point_at(message, own) : point_at_any(message, preset->times);
    char buffer[NUMBER_SIZE];
    const char *text = text_of_json(time, buffer);
    int repeat = 0;
    if (!own && (!time || json_is_null(time)))
        return true;
    if (!text)
        return fail(error, SONDE_ERROR_INVALID, "there is no time at %s",
                    own ? own : preset->times[0]);
    return cell_time(text, json_is_number(time) ? DATES_UNIX : DATES_AUTO, reader->options->zone,
                     &item->time, &repeat, error);
}

/* The Things Stack leaves out a counter of 0. A device without session keys may start its counter
 * again, so its time stands in for the session. */
static char *make_id(const struct feed_reader *reader, const struct preset *preset,
                     const json_t *message)
{
    const char *own = feed_setting(reader, "id");
    char buffer[NUMBER_SIZE];
    if (own || preset == &presets[PRESET_CHIRPSTACK])
        return g_strdup(text_of_json(point_at(message, own ? own : "/deduplicationId"), buffer));
    if (preset != &presets[PRESET_TTN])
        return NULL;
    const char *device = text_at(message, "/end_device_ids/dev_eui");
    const char *session = text_at(message, "/uplink_message/session_key_id");
    const char *counter = text_of_json(point_at(message, "/uplink_message/f_cnt"), buffer);
    return g_strjoin(":", *device ? device : text_at(message, "/end_device_ids/device_id"),
                     *session ? session : text_at(message, "/received_at"), counter ? counter : "0",
                     NULL);
}

/* null is a measurement that failed. Many decoders give numbers as strings. */
static bool read_value(const json_t *json, double *value)
{
    *value = json_is_number(json) ? json_number_value(json) : NAN;
    return json_is_number(json) || json_is_null(json) ||
           (json_is_string(json) && number_parse(json_string_value(json), value));
}

static void add_payload(struct feed_reader *reader, const json_t *payload, struct feed_item item)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)payload, name, value)
    {
        bool readable = read_value(value, &item.value);
        item.labels[0] = name;
        item.fault = readable ? NULL : "the value is not a number";
        if (reader->wanted[0] || (readable && !json_is_null(value)))
            feed_add(reader, &item);
        else
            reader->batch->ignored++;
    }
}

static bool read_message(struct feed_reader *reader, const json_t *message, int64_t position,
                         GError **error)
{
    const struct preset *preset = choose_preset(reader, message);
    const char *own = feed_setting(reader, "value");
    bool lorawan = preset != &plain;
    const json_t *payload = lorawan ? point_at(message, preset->payload) : NULL;
    if (lorawan && !point_at_any(message, preset->nodes))
        return fail(error, SONDE_ERROR_INVALID, "this is no event of %s", preset->name);
    if (lorawan && (!point_at_any(message, preset->uplinks) ||
                    (json_object_size(payload) == 0 &&
                     json_number_value(point_at(message, preset->port)) == 0)))
        return true; /* a join, a status, or network commands on port 0 */
    if (preset == &presets[PRESET_TTN] && json_is_true(json_object_get(message, "simulated")))
        return fail(error, SONDE_ERROR_INVALID, "the uplink is simulated, so it is not stored");
    g_autofree char *id = make_id(reader, preset, message);
    if (id && strlen(id) > 256)
        return fail(error, SONDE_ERROR_INVALID, "the id is longer than 256 bytes");
    struct feed_item item = {position, .id = id, .time = NAN};
    if (!read_node(reader, preset, message, &item, error) ||
        !read_time(reader, preset, message, &item, error))
        return false;
    if (lorawan && !own) {
        add_payload(reader, payload, item);
        return json_object_size(payload) > 0 || fail(error, SONDE_ERROR_INVALID,
                                                     "the uplink of '%s' is not decoded: give its "
                                                     "device a payload formatter or codec",
                                                     EXCERPT(item.node));
    }
    if (!read_value(point_at(message, own ? own : "/value"), &item.value))
        return fail(error, SONDE_ERROR_INVALID,
                    "there is no number at %s: feed.webhook.value says where it is",
                    own ? own : "/value");
    feed_add(reader, &item);
    return true;
}

bool read_webhook(struct feed_reader *reader, const json_t *message, GError **error G_GNUC_UNUSED)
{
    const char *node = feed_setting(reader, "node");
    bool several = json_is_array(message) && !(node && point_at(message, node));
    for (size_t i = 0; i < (several ? json_array_size(message) : 1) && !reader->full; i++) {
        GError *fault = NULL;
        if (!read_message(reader, several ? json_array_get(message, i) : message, (int64_t)i,
                          &fault))
            feed_add_fault(reader, (int64_t)i, fault);
    }
    return true;
}
