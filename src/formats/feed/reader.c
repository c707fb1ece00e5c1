#include "reader.h"

#include "meaning.h"
#include "survey.h"

#include <math.h>

const char *feed_setting(const struct feed_reader *reader, const char *name)
{
    return mapping_get(reader->options->mapping, reader->message->protocol, name);
}

/* Aliases that differ only in letter case, and name different nodes, cancel out. */
static GHashTable *fold_aliases(const json_t *aliases)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *alias = NULL;
    const json_t *node = NULL;
    json_object_foreach((json_t *)aliases, alias, node)
    {
        char *folded = text_fold(alias);
        void *other = NULL;
        bool clash =
            g_hash_table_lookup_extended(table, folded, NULL, &other) && !json_equal(other, node);
        g_hash_table_insert(table, folded, clash ? NULL : (void *)node);
    }
    return table;
}

/* The Things Stack writes an EUI in capitals, and ChirpStack in small letters. */
static const char *find_alias(struct feed_reader *reader, const char *name)
{
    const json_t *aliases = json_object_get(reader->options->mapping, "aliases");
    const json_t *node = json_object_get(aliases, name);
    if (node || !aliases || graph_find(reader->options->graph, name) >= 0)
        return json_string_value(node);
    if (!reader->folded_aliases)
        reader->folded_aliases = fold_aliases(aliases);
    g_autofree char *folded = text_fold(name);
    return json_string_value(g_hash_table_lookup(reader->folded_aliases, folded));
}

const char *feed_find_node(struct feed_reader *reader, const char *name, GError **error)
{
    const char *alias = find_alias(reader, name);
    int index = node_names_find(&reader->nodes, alias ? alias : name, error);
    return index < 0 ? NULL : reader->options->graph->nodes[index].id;
}

static const char *keep(struct feed_reader *reader, const char *text)
{
    return text ? g_string_chunk_insert_const(reader->batch->strings, text) : NULL;
}

void feed_add(struct feed_reader *reader, const struct raw_reading *item, int mapped)
{
    uint32_t quantity = mapped < 0 ? 0 : 1U << mapped;
    reader->batch->mapped |= quantity;
    if (reader->message->again && !(quantity & ~reader->message->taken))
        return;
    reader->full = reader->batch->items->len == FEED_MAX_ITEMS;
    if (reader->full)
        return;
    struct raw_reading copy = *item;
    copy.fault = keep(reader, item->fault);
    copy.id = keep(reader, item->id);
    copy.quantity =
        keep(reader, quantity && reader->sought[mapped].named ? reader->sought[mapped].name
                                                              : item->quantity);
    g_array_append_val(reader->batch->items, copy);
}

void feed_add_fault(struct feed_reader *reader, int64_t position, GError *fault)
{
    feed_add(reader, &(struct raw_reading){position, .fault = fault->message}, -1);
    g_error_free(fault);
}

/* A fault is told once, if it may be of any quantity. */
static bool take(struct feed_reader *reader, const struct raw_reading *item,
                 const struct field *field, bool if_named)
{
    bool taken = false;
    for (int q = 0; q < reader->sought_count && !(taken && item->fault); q++) {
        const struct sought *sought = &reader->sought[q];
        bool may_be = item->fault && sought->open && field_agrees(field, &sought->wanted);
        if ((may_be || field_is_sought(field, sought)) &&
            (!if_named || sought->wanted.labels[LABEL_NAME])) {
            feed_add(reader, item, item->fault ? -1 : q);
            taken = true;
        }
    }
    reader->batch->ignored += !taken;
    return taken;
}

bool feed_offer(struct feed_reader *reader, const struct raw_reading *item,
                const struct field *field)
{
    struct feed_batch *batch = reader->batch;
    if (take(reader, item, field, false))
        return true;
    if (item->fault)
        return false;
    batch->passed += !isnan(item->value);
    if (reader->open || !batch->mapped) /* a field whose measurement failed is still a rival */
        survey_add(reader->survey, field, item->value);
    for (int q = 0; q < reader->options->quantity_count; q++)
        if (reader->open & ~batch->hinted & 1U << q &&
            field_agrees(field, &reader->sought[q].wanted) &&
            field_likelihood(field, item->value, &reader->sought[q]) > FIELD_OTHER)
            batch->hinted |= 1U << q;
    return false;
}

bool feed_offer_if_named(struct feed_reader *reader, const struct raw_reading *item,
                         const struct field *field)
{
    return take(reader, item, field, true);
}
