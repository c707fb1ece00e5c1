#include "sources.h"

/* A friendly name may have slashes, so its commands and the program's own topics match too. */
static bool is_zigbee_state(const char *device)
{
    g_auto(GStrv) levels = g_strsplit(device, "/", -1);
    for (char **level = levels; *level && level[1]; level++)
        if (g_strv_contains((const char *[]){"set", "get", "availability", "action", NULL},
                            level[1]))
            return false;
    return g_strcmp0(levels[0], "bridge") != 0;
}

/* A null is a property that was never reported, and no failed measurement. */
static void tidy_zigbee(json_t *payload)
{
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(payload, next, name, value)
    {
        if (json_is_null(value))
            json_object_del(payload, name);
    }
    json_object_del(payload, "time");
    json_object_set(payload, "time", json_object_get(payload, "last_seen"));
    json_object_del(payload, "last_seen");
}

static void mark_fahrenheit(json_t *sensor)
{
    static const char *const names[][2] = {{"Temperature", "Temperature_F"},
                                           {"DewPoint", "DewPoint_F"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        json_object_set(sensor, names[i][1], json_object_get(sensor, names[i][0]));
        json_object_del(sensor, names[i][0]);
    }
}

/* Its Time is local, in a zone that few set, and in 1970 until the clock is. It counts only with
 * an offset. A device switched to °F must not feed the field that the others fill with °C. */
static void tidy_tasmota(json_t *payload)
{
    const char *time = member_text(payload, "Time"), *name = NULL;
    if (time && *time == '2' && strlen(time) > 19 && strpbrk(time + 19, "+-Z"))
        json_object_set(payload, "time", json_object_get(payload, "Time"));
    json_object_del(payload, "Time");
    if (g_strcmp0(member_text(payload, "TempUnit"), "F") != 0)
        return;
    json_t *sensor = NULL;
    json_object_foreach(payload, name, sensor) mark_fahrenheit(sensor);
}

static const struct source sources[] = {
    {NULL},
    {"ttn", "v3/+/devices/{node}/up", .names_node = true},
    {"chirpstack", "application/+/device/{node}/event/up", .names_node = true},
    {"zigbee2mqtt", "zigbee2mqtt/{node...}", .shared = true, .caches = true, is_zigbee_state,
     tidy_zigbee},
    {"tasmota", "tele/{node}/SENSOR", .shared = true, .tidy = tidy_tasmota},
    {"esphome", "{node}/sensor/{quantity}/state", .shared = true},
};

const struct source *source_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (g_strcmp0(name, sources[i].name) == 0)
            return &sources[i];
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                "--source must be ttn, chirpstack, zigbee2mqtt, tasmota or esphome, not '%s'",
                name);
    return NULL;
}
