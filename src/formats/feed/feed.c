/* Hands a message to the reader of its protocol. */
#include "reader.h"

bool feed_read(const struct feed_message *message, const struct feed_options *options,
               struct feed_survey *survey, struct feed_batch *batch, GError **error)
{
    enum feed_protocol protocol = message->protocol;
    *batch = (struct feed_batch){g_array_new(false, false, sizeof(struct raw_reading)),
                                 .strings = g_string_chunk_new(1024)};
    struct feed_reader reader = {.message = message,
                                 .options = options,
                                 .survey = survey,
                                 .batch = batch,
                                 .nodes = {options->graph},
                                 .open = feed_open_quantities(protocol, options)};
    reader.sought_count = mapping_list(options, protocol, reader.sought);
    bool ok = false;
    if (protocol == FEED_INFLUX) {
        ok = read_line_protocol(&reader, error);
    } else {
        json_t *json = text_parse_json(message->text, message->length, error);
        ok = json && (protocol == FEED_SENML ? read_senml : read_webhook)(&reader, json, error);
        json_decref(json);
    }
    node_names_clear(&reader.nodes);
    g_clear_pointer(&reader.folded_aliases, g_hash_table_unref);
    return ok && (!reader.full || fail(error, SONDE_ERROR_TOO_LARGE,
                                       "a message holds at most %d values", FEED_MAX_ITEMS));
}

void feed_batch_clear(struct feed_batch *batch)
{
    g_clear_pointer(&batch->items, g_array_unref);
    g_clear_pointer(&batch->strings, g_string_chunk_free);
}
