#include "payload.h"

#include <math.h>

const json_t *point_at(const json_t *json, const char *pointer)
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

bool payload_read_value(const json_t *json, double *value)
{
    *value = json_is_number(json) ? json_number_value(json) : NAN;
    return json_is_number(json) || json_is_null(json) ||
           (json_is_string(json) && number_parse(json_string_value(json), value));
}

struct walk {
    struct feed_reader *reader;
    enum payload_form form;
    struct raw_reading item;
    GString *name; /* each step ends with a dot */
};

static const char *normalized_unit(const char *name)
{
    static const char *const units[][2] = {{".temperature", "Cel"}, {".relativeHumidity", "%RH"},
                                           {".pressure", "hPa"},    {".moisture", "%vol"},
                                           {".ec", "dS/m"},         {".co2", "ppm"},
                                           {".speed", "m/s"},       {".lightIntensity", "lx"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_has_suffix(name, units[i][0]))
            return units[i][1];
    return NULL;
}

static void offer_value(struct walk *walk, const json_t *value)
{
    const char *name = walk->name->str;
    struct field field = {
        {NULL, name, walk->form == PAYLOAD_NORMALIZED ? normalized_unit(name) : NULL},
        .loose = walk->form == PAYLOAD_LOOSE};
    bool readable = payload_read_value(value, &walk->item.value);
    walk->item.fault = readable ? NULL : "the value is not a number";
    (readable ? feed_offer : feed_offer_if_named)(walk->reader, &walk->item, &field);
}

static void walk_into(struct walk *walk, const char *step, const json_t *value);

/* A list of {id, value}, as SenseCAP and Cayenne decoders give, changes its order from frame to
 * frame. So an element goes by its id and channel if it has them, and else by its place. */
static void walk_element(struct walk *walk, const json_t *element, size_t place)
{
    static const char *const shapes[][2] = {
        {"measurementId", "measurementValue"}, {"name", "value"}, {"type", "value"}};
    char buffer[NUMBER_SIZE], other_buffer[NUMBER_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        const char *id = text_of_json(json_object_get(element, shapes[i][0]), buffer);
        const json_t *value = json_object_get(element, shapes[i][1]);
        if (!id || !value)
            continue;
        const char *channel = text_of_json(json_object_get(element, "channel"), other_buffer);
        g_autofree char *step = g_strjoin(".", id, channel, NULL);
        walk_into(walk, step, value);
        return;
    }
    g_snprintf(buffer, sizeof buffer, "%zu", place);
    walk_into(walk, buffer, element);
}

static void walk_members(struct walk *walk, const json_t *object)
{
    static const char *const envelope[] = {"node", "time", "id", "frame", NULL};
    /* One probe reports several depths, and each is a quantity of its own: soil.30cm.moisture. */
    const json_t *depth =
        walk->form == PAYLOAD_NORMALIZED ? json_object_get(object, "depth") : NULL;
    if (json_is_number(depth))
        g_string_append_printf(walk->name, "%gcm.", json_number_value(depth));
    bool enveloped = walk->form != PAYLOAD_DECODED && walk->name->len == 0;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value)
    {
        if (value != depth && !(enveloped && g_strv_contains(envelope, key)))
            walk_into(walk, key, value);
    }
}

/* Each level lengthens the name, whose limit so bounds the depth. */
static void walk_into(struct walk *walk, const char *step, const json_t *value)
{
    size_t length = walk->name->len;
    g_string_append(walk->name, step);
    bool nested = json_is_object(value) || json_is_array(value);
    if (!nested) {
        offer_value(walk, value);
    } else if (walk->name->len < MAX_LABEL_BYTES) {
        g_string_append_c(walk->name, '.');
        walk_members(walk, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            walk_element(walk, json_array_get(value, i), i);
    }
    g_string_truncate(walk->name, length);
}

void payload_offer(struct feed_reader *reader, const json_t *payload, enum payload_form form,
                   const struct raw_reading *item)
{
    g_autoptr(GString) name = g_string_new(NULL);
    walk_members(&(struct walk){reader, form, *item, name}, payload);
}
