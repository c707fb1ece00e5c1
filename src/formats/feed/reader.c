#include "reader.h"

const char *const feed_protocol_names[] = {"influx", "senml", "webhook", NULL};

const char *feed_setting(const struct feed_reader *reader, const char *name)
{
    const json_t *part =
        json_object_get(reader->options->mapping, feed_protocol_names[reader->protocol]);
    return json_string_value(json_object_get(part, name));
}

const char *feed_find_node(struct feed_reader *reader, const char *name, GError **error)
{
    const json_t *aliases = json_object_get(reader->options->mapping, "aliases");
    const char *alias = json_string_value(json_object_get(aliases, name));
    int index = node_names_find(&reader->nodes, alias ? alias : name, error);
    return index < 0 ? NULL : reader->options->graph->nodes[index].id;
}

const char *feed_keep(struct feed_reader *reader, const char *text)
{
    return text ? g_string_chunk_insert_const(reader->batch->strings, text) : NULL;
}

void feed_add(struct feed_reader *reader, const struct feed_item *item)
{
    struct feed_item copy = *item;
    for (int i = 0; i < FEED_LABELS; i++) {
        if (reader->wanted[i] && item->labels[i] &&
            !g_str_equal(reader->wanted[i], item->labels[i])) {
            reader->batch->ignored++;
            return;
        }
    }
    reader->full = reader->batch->items->len == FEED_MAX_ITEMS;
    if (reader->full)
        return;
    for (int i = 0; i < FEED_LABELS; i++) {
        if (!reader->wanted[i] && item->labels[i] && strnlen(item->labels[i], 257) > 256)
            copy.fault = "a name is longer than 256 bytes";
        copy.labels[i] =
            reader->wanted[i] || copy.fault ? NULL : feed_keep(reader, item->labels[i]);
    }
    copy.fault = feed_keep(reader, copy.fault);
    copy.id = feed_keep(reader, item->id);
    g_array_append_val(reader->batch->items, copy);
}

void feed_add_fault(struct feed_reader *reader, int64_t position, GError *fault)
{
    feed_add(reader, &(struct feed_item){position, .fault = fault->message});
    g_error_free(fault);
}
