/* Live feeds. Their senders drop or endlessly resend a message that is refused, so one that can be
 * read is acknowledged whatever became of its parts, and the rejects are kept on view. */
#include "handlers.h"

#include "sonde/formats/feed.h"

#include <math.h>

/* Stores the labels that the first message chose, so that no later one can choose others. */
static bool keep_choice(struct session *session, enum feed_protocol protocol, json_t *chosen,
                        GError **error)
{
    g_autoptr(json_t) patch = json_pack("{s{sO}}", "feed", feed_protocol_names[protocol], chosen);
    return session_change_settings(session, patch, error);
}

static bool read_feed(struct call *call, struct ingest *ingest, enum feed_protocol protocol,
                      GError **error)
{
    struct session *session = call->session;
    struct feed_options options = {session_settings(session)->feed, session_graph(session),
                                   session_settings(session)->zone, session_now(session),
                                   http_query(call->request, "precision")};
    size_t size = 0;
    const char *text = g_bytes_get_data(http_body(call->request), &size);
    g_auto(FeedBatch) batch = {0};
    if (!feed_read(protocol, text, size, &options, &batch, error) ||
        (batch.chosen && !keep_choice(session, protocol, batch.chosen, error)))
        return false;
    if (batch.items->len == 0 && batch.ignored > 0) {
        g_autofree char *reason =
            g_strdup_printf("none of the message's values is the number that feed.%s asks for",
                            feed_protocol_names[protocol]);
        ingest_reject(ingest, protocol == FEED_INFLUX, NULL, reason);
    }
    for (unsigned i = 0; i < batch.items->len; i++) {
        const struct feed_item *item = &g_array_index(batch.items, struct feed_item, i);
        struct offer offer = {item->position, item->node,  item->id,
                              item->time,     item->value, isnan(item->value)};
        if (item->fault)
            ingest_reject(ingest, item->position, item->node, item->fault);
        else if (!api_offer(ingest, &offer, error))
            return false;
    }
    return true;
}

static bool read_lines(struct call *call, struct ingest *ingest, GError **error)
{
    return read_feed(call, ingest, FEED_INFLUX, error);
}

bool exchange_read_senml(struct call *call, struct ingest *ingest, GError **error)
{
    return read_feed(call, ingest, FEED_SENML, error);
}

static bool read_webhook(struct call *call, struct ingest *ingest, GError **error)
{
    return read_feed(call, ingest, FEED_WEBHOOK, error);
}

bool post_influx(struct call *call, GError **error)
{
    if (!api_ingest(call, "influx", true, read_lines, error))
        return false;
    g_autoptr(json_t) outcome = g_steal_pointer(&call->json);
    g_autofree char *count =
        g_strdup_printf("%lld", json_integer_value(json_object_get(outcome, "rejected_count")));
    http_add_header(call->request, "Sonde-Rejected", count);
    call->status = 204;
    return true;
}

bool post_webhook(struct call *call, GError **error)
{
    return api_ingest(call, "webhook", false, read_webhook, error);
}
