#include "../text/text.h"
#include "reader.h"

/* The members of each protocol's mapping. The first `labels` of them choose the quantity. */
static const struct {
    const char *members[7];
    int labels;
} protocols[] = {
    [FEED_INFLUX] = {{"measurement", "field", "node_tag"}, 2},
    [FEED_SENML] = {{"name", "unit"}, 2},
    [FEED_WEBHOOK] = {{"field", "preset", "node", "value", "time", "id"}, 1},
};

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

bool feed_check(const json_t *mapping, GError **error)
{
    if (mapping && !json_is_object(mapping))
        return fail(error, SONDE_ERROR_INVALID, "feed must be an object");
    const char *name = NULL;
    const json_t *part = NULL;
    json_object_foreach((json_t *)mapping, name, part)
    {
        int protocol = 0;
        while (feed_protocol_names[protocol] && !g_str_equal(feed_protocol_names[protocol], name))
            protocol++;
        bool aliases = !feed_protocol_names[protocol];
        if (aliases && !g_str_equal(name, "aliases"))
            return fail(error, SONDE_ERROR_INVALID,
                        "feed.%s is not one of influx, senml, webhook, aliases", EXCERPT(name));
        if (!check_strings(name, part, aliases ? NULL : protocols[protocol].members, error) ||
            (protocol == FEED_WEBHOOK && !webhook_check_mapping(part, error)))
            return false;
    }
    return true;
}

/* Takes the label's one value, or rejects every item: to mix quantities would spoil the map. */
static void settle_label(struct feed_reader *reader, int label)
{
    struct feed_batch *batch = reader->batch;
    struct feed_item *items = (struct feed_item *)batch->items->data;
    const char *member = protocols[reader->protocol].members[label], *first = NULL, *other = NULL;
    for (size_t i = 0; i < batch->items->len && !other; i++) {
        const char *value = items[i].fault ? NULL : items[i].labels[label];
        other = first && value != first ? value : NULL; /* kept strings are unique */
        first = first ? first : value;
    }
    if (other) {
        g_autofree char *fault = g_strdup_printf(
            "it is not clear which %s to read, such as '%s' or '%s': set feed.%s.%s", member,
            EXCERPT(first), EXCERPT(other), feed_protocol_names[reader->protocol], member);
        for (size_t i = 0; i < batch->items->len; i++)
            items[i].fault = items[i].fault ? items[i].fault : feed_keep(reader, fault);
        g_clear_pointer(&batch->chosen, json_decref);
    } else if (first) {
        batch->chosen = batch->chosen ? batch->chosen : json_object();
        json_object_set_new(batch->chosen, member, json_string(first));
    }
}

bool feed_read(enum feed_protocol protocol, const char *text, size_t length,
               const struct feed_options *options, struct feed_batch *batch, GError **error)
{
    *batch = (struct feed_batch){g_array_new(false, false, sizeof(struct feed_item)),
                                 .strings = g_string_chunk_new(1024)};
    struct feed_reader reader = {protocol, options, batch, {options->graph}};
    for (int i = 0; i < protocols[protocol].labels; i++)
        reader.wanted[i] = feed_setting(&reader, protocols[protocol].members[i]);
    bool ok = false;
    if (protocol == FEED_INFLUX) {
        ok = read_line_protocol(&reader, text, length, error);
    } else {
        json_t *json = text_parse_json(text, length, error);
        ok = json && (protocol == FEED_SENML ? read_senml : read_webhook)(&reader, json, error);
        json_decref(json);
    }
    node_names_clear(&reader.nodes);
    if (ok && reader.full)
        return fail(error, SONDE_ERROR_TOO_LARGE, "a message holds at most %d values",
                    FEED_MAX_ITEMS);
    for (int i = 0; ok && i < protocols[protocol].labels; i++)
        settle_label(&reader, i);
    return ok;
}

void feed_batch_clear(struct feed_batch *batch)
{
    g_clear_pointer(&batch->items, g_array_unref);
    g_clear_pointer(&batch->chosen, json_decref);
    g_clear_pointer(&batch->strings, g_string_chunk_free);
}
