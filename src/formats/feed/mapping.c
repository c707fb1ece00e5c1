#include "mapping.h"

#include "../text/text.h"

static const struct {
    const char *name, *labels[LABEL_COUNT], *members[7];
} protocols[FEED_PROTOCOLS] = {
    [FEED_INFLUX] = {"influx", {"measurement", "field"}, {"measurement", "field", "node_tag"}},
    [FEED_SENML] = {"senml", {NULL, "name", "unit"}, {"name", "unit"}},
    [FEED_WEBHOOK] = {"webhook",
                      {NULL, "field"},
                      {"field", "preset", "node", "value", "time", "id"}},
};

const char *feed_protocol_name(enum feed_protocol protocol)
{
    return protocols[protocol].name;
}

const char *mapping_member(enum feed_protocol protocol, enum label label)
{
    return protocols[protocol].labels[label];
}

const char *mapping_get(const json_t *mapping, enum feed_protocol protocol, const char *member)
{
    const json_t *part = json_object_get(mapping, protocols[protocol].name);
    return member ? json_string_value(json_object_get(part, member)) : NULL;
}

static const char *get_either(const json_t *own, const json_t *shared, enum feed_protocol protocol,
                              const char *member)
{
    const char *found = mapping_get(own, protocol, member);
    return found ? found : mapping_get(shared, protocol, member);
}

int mapping_list(const struct feed_options *options, enum feed_protocol protocol,
                 struct sought *sought)
{
    int count = MAX(options->quantity_count, 1);
    for (int q = 0; q < count; q++, sought++) {
        struct feed_quantity own = options->quantity_count
                                       ? options->quantities[q]
                                       : (struct feed_quantity){options->name, options->unit};
        *sought =
            (struct sought){.pointer = get_either(own.mapping, options->mapping, protocol, "value"),
                            .name = own.name,
                            .unit = own.unit,
                            .named = options->quantity_count};
        for (enum label label = 0; label < LABEL_COUNT; label++) {
            const char *member = mapping_member(protocol, label);
            sought->wanted.labels[label] =
                get_either(own.mapping, options->mapping, protocol, member);
            sought->open |= member && !sought->wanted.labels[label] && !sought->pointer;
        }
    }
    return count;
}

bool field_agrees(const struct field *field, const struct field *wanted)
{
    for (enum label label = 0; label < LABEL_COUNT; label++)
        if (wanted->labels[label] && field->labels[label] &&
            !g_str_equal(wanted->labels[label], field->labels[label]))
            return false;
    return true;
}

bool label_bears_name(const char *label, const struct sought *sought)
{
    static const char within[] = "values.";
    return sought->named && label &&
           (g_ascii_strcasecmp(label, sought->name) == 0 ||
            (g_str_has_prefix(label, within) &&
             g_ascii_strcasecmp(label + strlen(within), sought->name) == 0));
}

/* Once a field of the quantity's own name is chosen, its other spellings are that field too. */
bool field_is_sought(const struct field *field, const struct sought *sought)
{
    struct field wanted = sought->wanted;
    if (sought->open || (sought->named && sought->pointer))
        return false;
    if (label_bears_name(wanted.labels[LABEL_NAME], sought) &&
        label_bears_name(field->labels[LABEL_NAME], sought))
        wanted.labels[LABEL_NAME] = NULL;
    return field_agrees(field, &wanted);
}

uint32_t feed_open_quantities(enum feed_protocol protocol, const struct feed_options *options)
{
    struct sought sought[FEED_MAX_QUANTITIES];
    uint32_t open = 0;
    for (int q = mapping_list(options, protocol, sought); q-- > 0;)
        open |= (uint32_t)sought[q].open << q;
    return open;
}

static bool check_strings(const char *where, const json_t *object, const char *const *known,
                          GError **error)
{
    if (!json_is_object(object))
        return fail(error, SONDE_ERROR_INVALID, "feed.%s must be an object", where);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value)
    {
        if (known && !g_strv_contains(known, name)) {
            g_autofree char *list = g_strjoinv(", ", (char **)known);
            return fail(error, SONDE_ERROR_INVALID, "feed.%s.%s is not one of %s", where,
                        EXCERPT(name), list);
        }
        if (!json_is_string(value))
            return fail(error, SONDE_ERROR_INVALID, "feed.%s.%s must be a string", where,
                        EXCERPT(name));
    }
    return true;
}

static bool check_webhook(const json_t *mapping, GError **error)
{
    static const char *const pointers[] = {"node", "value", "time", "id"};
    const char *preset = json_string_value(json_object_get(mapping, "preset"));
    if (preset && !g_str_equal(preset, "ttn") && !g_str_equal(preset, "chirpstack"))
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

bool feed_check(const json_t *mapping, GError **error)
{
    if (mapping && !json_is_object(mapping))
        return fail(error, SONDE_ERROR_INVALID, "feed must be an object");
    const char *name = NULL;
    const json_t *part = NULL;
    json_object_foreach((json_t *)mapping, name, part)
    {
        int protocol = 0;
        while (protocol < FEED_PROTOCOLS && !g_str_equal(protocols[protocol].name, name))
            protocol++;
        bool aliases = protocol == FEED_PROTOCOLS;
        if (aliases && !g_str_equal(name, "aliases"))
            return fail(error, SONDE_ERROR_INVALID,
                        "feed.%s is not one of influx, senml, webhook, aliases", EXCERPT(name));
        if (!check_strings(name, part, aliases ? NULL : protocols[protocol].members, error) ||
            (protocol == FEED_WEBHOOK && !check_webhook(part, error)))
            return false;
    }
    return true;
}

/* ---- A named quantity's own ---- */

static bool chooses_field(enum feed_protocol protocol, const char *member)
{
    for (enum label label = 0; label < LABEL_COUNT; label++)
        if (g_strcmp0(mapping_member(protocol, label), member) == 0)
            return true;
    return protocol == FEED_WEBHOOK && g_str_equal(member, "value");
}

bool feed_check_quantity(const json_t *mapping, GError **error)
{
    if (!feed_check(mapping, error))
        return false;
    if (json_object_get(mapping, "aliases"))
        return fail(error, SONDE_ERROR_INVALID, "feed.aliases belongs in the session's own feed");
    for (enum feed_protocol protocol = 0; protocol < FEED_PROTOCOLS; protocol++)
        for (const char *const *member = protocols[protocol].members; *member; member++)
            if (mapping_get(mapping, protocol, *member) && !chooses_field(protocol, *member))
                return fail(error, SONDE_ERROR_INVALID,
                            "feed.%s.%s belongs in the session's own feed",
                            protocols[protocol].name, *member);
    return true;
}

json_t *feed_take_choice(json_t *mapping)
{
    json_t *choice = NULL;
    for (enum feed_protocol protocol = 0; protocol < FEED_PROTOCOLS; protocol++) {
        const char *name = protocols[protocol].name;
        json_t *part = json_object_get(mapping, name);
        for (const char *const *member = protocols[protocol].members; *member; member++) {
            if (!json_object_get(part, *member) || !chooses_field(protocol, *member))
                continue;
            choice = choice ? choice : json_object();
            if (!json_object_get(choice, name))
                json_object_set_new(choice, name, json_object());
            json_object_set(json_object_get(choice, name), *member, json_object_get(part, *member));
            json_object_del(part, *member);
        }
    }
    return choice;
}
