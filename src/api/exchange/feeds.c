/* Live feeds. Their senders drop or endlessly resend a message that is refused, so one that can be
 * read is acknowledged whatever became of its parts, and the rejects are kept on view. */
#include "choice.h"

#include "sonde/formats/timestamp.h"

static bool read_message(const struct session *session, const struct feed_message *message,
                         struct feed_survey *survey, struct feed_batch *batch, GError **error)
{
    struct feed_options options = choice_options(session);
    feed_batch_clear(batch);
    return feed_read(message, &options, survey, batch, error);
}

/* Reads the message, choosing the quantities that it settles. Earlier messages then go in first,
 * and *own starts afresh. */
static bool read_and_choose(struct session *session, const struct feed_message *message,
                            struct waiting *waiting, struct feed_survey **own,
                            struct feed_batch *batch, GError **error)
{
    struct feed_survey *survey = *own ? *own : waiting->survey;
    if (!read_message(session, message, survey, batch, error))
        return false;
    struct feed_options options = choice_options(session);
    g_autoptr(json_t) members = batch->passed ? feed_survey_choose(survey, &options) : NULL;
    if (waiting->totals.count && (members || batch->mapped & waiting->awaited) &&
        !session_require_stored(session, error))
        return false;
    if (members && !(choice_make(session, message->protocol, members, error) &&
                     read_message(session, message, survey, batch, error)))
        return false;
    if (!waiting->totals.count || !(members || batch->mapped & waiting->awaited))
        return true;
    *own = feed_survey_new(message->protocol);
    return choice_release(session, message->protocol, batch->mapped, error) &&
           read_message(session, message, *own, batch, error);
}

/* The quantities that the message may hold in fields which were passed. */
static uint32_t awaited_by(const struct feed_batch *batch, const struct waiting *waiting,
                           uint32_t open)
{
    if (!batch->passed)
        return 0;
    return batch->mapped ? batch->hinted : open | (waiting->totals.count ? waiting->awaited : 0);
}

/* Beyond the limit, a sender that will try again is told to. A webhook's will not, and The Things
 * Stack may switch off one that keeps failing. Nor is a message refused that holds readings. */
static bool keep(struct call *call, struct ingest *ingest, const struct feed_message *message,
                 const struct feed_batch *batch, uint32_t awaited, const char *reason,
                 GError **error)
{
    g_autoptr(GError) full = NULL;
    if (waiting_add(call->session, message, awaited, ingest_gateway(ingest),
                    http_body(call->request), &full))
        ingest_count_waiting(ingest, (int64_t)batch->passed);
    g_autofree char *text =
        g_strdup_printf("%s; %s", full ? full->message : "the message waits", reason);
    if (full && message->protocol != FEED_WEBHOOK && !batch->mapped) {
        if (full->code == SONDE_ERROR_UNAVAILABLE) /* api_ingest() lists only final refusals */
            ingest_reject(ingest, message->protocol == FEED_INFLUX, NULL, text);
        return fail(error, full->code, "%s", text);
    }
    ingest_reject(ingest, message->protocol == FEED_INFLUX, NULL, text);
    return true;
}

/* Which node each message was of, after aliases, and of what time: a relay needs both to answer. */
static json_t *list_senders(const struct feed_batch *batch)
{
    json_t *senders = json_array();
    const struct raw_reading *items = (const struct raw_reading *)batch->items->data;
    double latest = NAN;
    for (unsigned i = 0; i < batch->items->len; i++) {
        latest = items[i].fault ? latest : fmax(latest, items[i].time);
        if (i + 1 < batch->items->len && items[i + 1].position == items[i].position)
            continue;
        if (items[i].node && !isnan(latest))
            json_array_append_new(senders,
                                  JSON_OBJECT_OF({"index", json_integer(items[i].position)},
                                                 {"node", json_string(items[i].node)},
                                                 {"time", timestamp_to_json(latest)}));
        latest = NAN;
    }
    return JSON_OBJECT_OF({"senders", senders});
}

static bool read_feed(struct call *call, struct ingest *ingest, enum feed_protocol protocol,
                      GError **error)
{
    struct session *session = call->session;
    struct waiting *waiting = session_waiting(session, error);
    if (!waiting)
        return false;
    waiting += protocol;
    if (waiting->totals.count && !waiting->survey &&
        !(session_require_stored(session, error) && choice_review(session, protocol, error)))
        return false;

    struct feed_message message = {protocol, .now = session_now(session)};
    message.text = g_bytes_get_data(http_body(call->request), &message.length);
    message.precision = protocol == FEED_INFLUX ? http_query(call->request, "precision") : NULL;
    g_autoptr(FeedSurvey) own = waiting->survey ? NULL : feed_survey_new(protocol);
    g_auto(FeedBatch) batch = {0};
    if (!read_and_choose(session, &message, waiting, &own, &batch, error))
        return false;

    struct feed_options options = choice_options(session);
    uint32_t open = feed_open_quantities(protocol, &options),
             awaited = awaited_by(&batch, waiting, open);
    bool first = waiting->totals.count == 0;
    if (awaited || (batch.items->len == 0 && batch.ignored > 0)) {
        g_autofree char *reason =
            feed_survey_explain(own ? own : waiting->survey, &options, awaited ? awaited : open);
        if (!awaited)
            ingest_reject(ingest, protocol == FEED_INFLUX, NULL, reason);
        else if (!keep(call, ingest, &message, &batch, awaited, reason, error))
            return false;
    }
    if (first && waiting->totals.count)
        waiting->survey = g_steal_pointer(&own);
    if (!offer_batch(ingest, &batch, error))
        return false;
    ingest_count_lost(ingest, batch.lost);
    if (protocol == FEED_WEBHOOK && g_strcmp0(http_query(call->request, "senders"), "true") == 0)
        call->json = list_senders(&batch);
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
    g_autofree char *replaced =
        g_strdup_printf("%lld", json_integer_value(json_object_get(outcome, "replaced")));
    http_add_header(call->request, "Sonde-Replaced", replaced);
    call->status = 204;
    return true;
}

bool post_webhook(struct call *call, GError **error)
{
    return api_ingest(call, "webhook", false, read_webhook, error);
}
