#include "choice.h"

#include <inttypes.h>

/* Each is compared with the uncommitted readings, so their number is kept small. */
enum { RELEASED_A_COMMIT = 500 };

_Static_assert((int)FEED_MAX_QUANTITIES == SESSION_MAX_QUANTITIES,
               "each has a place in the options");

struct feed_options choice_options(const struct session *session)
{
    const struct settings *settings = session_settings(session);
    struct feed_options options = {
        settings->feed,        session_graph(session),
        settings->zone,        session_name(session),
        settings->shared.unit, settings->quantities ? settings->quantity_count : 0};
    for (int q = 0; q < options.quantity_count; q++) {
        const struct quantity_settings *own = &session_quantity(session, q)->settings;
        options.quantities[q] = (struct feed_quantity){own->name, own->unit, own->feed};
    }
    return options;
}

bool choice_make(struct session *session, enum feed_protocol protocol, json_t *members,
                 GError **error)
{
    const char *part = feed_protocol_name(protocol);
    json_t *named = session_settings(session)->quantities ? json_object() : NULL;
    for (void *at = json_object_iter(members); named && at; at = json_object_iter_next(members, at))
        json_object_set_new(named, json_object_iter_key(at),
                            json_pack("{s{sO}}", "feed", part, json_object_iter_value(at)));
    g_autoptr(json_t) patch = named ? json_pack("{so}", "quantities", named)
                                    : json_pack("{s{sO}}", "feed", part, members);
    return session_change_settings(session, patch, error);
}

bool offer_batch(struct ingest *ingest, const struct feed_batch *batch, GError **error)
{
    for (unsigned i = 0; i < batch->items->len; i++)
        if (!api_offer(ingest, &g_array_index(batch->items, struct raw_reading, i), error))
            return false;
    return true;
}

/* Adds to *count the readings that the message held. */
static bool release_one(const struct waiting_cursor *cursor, uint32_t quantities, int64_t *count,
                        GError **error)
{
    struct session *session = cursor->session;
    const struct message_record *record = &cursor->record;
    struct feed_options options = choice_options(session);
    g_autoptr(FeedSurvey) unused = feed_survey_new(cursor->message.protocol);
    g_auto(FeedBatch) batch = {0};
    struct feed_message message = cursor->message;
    message.taken |= ~quantities;
    if (!feed_read(&message, &options, unused, &batch, NULL) || !(batch.mapped & ~message.taken))
        return true;
    bool named = record->gateway && session_check_gateway(session, record->gateway, NULL);
    struct ingest_options how = {
        record->protocol, named ? record->gateway : NULL, cursor->message.protocol == FEED_INFLUX,
        .arrival = &(struct ingest_arrival){record->received, record->time}};
    g_autoptr(Ingest) ingest = ingest_begin(session, &how, error);
    g_autoptr(json_t) outcome =
        ingest && offer_batch(ingest, &batch, error) ? ingest_finish(ingest, error) : NULL;
    *count += batch.items->len;
    return outcome;
}

/* A message goes in the commit that stores its readings, so a crash leaves the rest waiting. */
bool choice_release(struct session *session, enum feed_protocol protocol, uint32_t quantities,
                    GError **error)
{
    g_auto(WaitingCursor) cursor = waiting_begin(session, protocol);
    int64_t messages = 0, readings = 0, committed = 0;
    while (waiting_next(&cursor, error)) {
        messages += (quantities & ~cursor.message.taken) != 0;
        if (!release_one(&cursor, quantities, &readings, error))
            return false;
        waiting_serve(&cursor, quantities);
        if (messages + readings < committed + RELEASED_A_COMMIT)
            continue;
        committed = messages + readings;
        if (!runtime_yield(error))
            return false;
    }
    if (*error)
        return false;
    session_note(session, "messages_released",
                 "%s: %" PRId64 " had waited, with %" PRId64 " readings",
                 feed_protocol_name(protocol), messages, readings);
    return true;
}

/* Makes the survey, and finds the awaited quantities of which the mapping picks out a field. */
static bool survey_waiting(struct session *session, enum feed_protocol protocol, uint32_t *mapped,
                           GError **error)
{
    struct waiting *waiting = &session_waiting(session, NULL)[protocol];
    struct feed_options options = choice_options(session);
    g_autoptr(FeedSurvey) survey = feed_survey_new(protocol);
    g_auto(WaitingCursor) cursor = waiting_begin(session, protocol);
    g_clear_pointer(&waiting->survey, feed_survey_free);
    waiting->awaited = *mapped = 0;
    while (waiting_next(&cursor, error)) {
        g_auto(FeedBatch) batch = {0};
        waiting->awaited |= ~cursor.message.taken;
        if (feed_read(&cursor.message, &options, survey, &batch, NULL))
            *mapped |= batch.mapped & ~cursor.message.taken;
    }
    if (!*error)
        waiting->survey = g_steal_pointer(&survey);
    return !*error;
}

bool choice_review(struct session *session, enum feed_protocol protocol, GError **error)
{
    const struct waiting *waiting = &session_waiting(session, NULL)[protocol];
    while (waiting->totals.count) { /* each turn serves a quantity, and so may settle another */
        uint32_t served = 0;
        if (!survey_waiting(session, protocol, &served, error))
            return false;
        struct feed_options options = choice_options(session);
        g_autoptr(json_t) members = served ? NULL : feed_survey_choose(waiting->survey, &options);
        if (members) {
            served = feed_open_quantities(protocol, &options);
            if (!choice_make(session, protocol, members, error))
                return false;
            options = choice_options(session);
            served &= ~feed_open_quantities(protocol, &options);
        }
        if (!served && waiting->awaited) /* else all that they awaited has been dropped */
            break;
        if (!choice_release(session, protocol, served, error) ||
            (waiting->totals.count && !runtime_yield(error)))
            return false;
    }
    return true;
}

/* ---- Routes ---- */

static bool any_wait(const struct waiting *waiting)
{
    for (enum feed_protocol protocol = 0; protocol < FEED_PROTOCOLS; protocol++)
        if (waiting[protocol].totals.count)
            return true;
    return false;
}

bool exchange_change_settings(struct session *session, json_t *patch, GError **error)
{
    const struct waiting *waiting = session_waiting(session, error);
    if (!waiting)
        return false;
    bool reviews =
        any_wait(waiting) && (json_object_get(patch, "feed") || json_object_get(patch, "unit") ||
                              json_object_get(patch, "quantities"));
    if ((reviews && !session_require_stored(session, error)) ||
        !session_change_settings(session, patch, error))
        return false;
    for (enum feed_protocol protocol = 0; reviews && protocol < FEED_PROTOCOLS; protocol++)
        if (waiting[protocol].totals.count && !choice_review(session, protocol, error))
            return false;
    return true;
}

static json_t *waiting_to_json(const struct session *session, const struct waiting *waiting)
{
    struct feed_options options = choice_options(session);
    return JSON_OBJECT_OF({"messages", json_integer(waiting->totals.count)},
                          {"bytes", json_integer(waiting->totals.bytes)},
                          {"fields", feed_survey_to_json(waiting->survey, &options)});
}

bool get_waiting(struct call *call, GError **error)
{
    struct session *session = call->session;
    const struct waiting *waiting = session_waiting(session, error);
    if (!waiting || (any_wait(waiting) && !session_require_stored(session, error)))
        return false;
    g_autoptr(json_t) reply = json_object();
    for (enum feed_protocol protocol = 0; protocol < FEED_PROTOCOLS; protocol++) {
        const struct waiting *own = &waiting[protocol];
        if (own->totals.count && !own->survey && !choice_review(session, protocol, error))
            return false;
        if (own->totals.count)
            json_object_set_new(reply, feed_protocol_name(protocol), waiting_to_json(session, own));
    }
    call->json = g_steal_pointer(&reply);
    return true;
}

bool delete_waiting(struct call *call, GError **error)
{
    const struct waiting *waiting = session_waiting(call->session, error);
    for (enum feed_protocol protocol = 0; waiting && protocol < FEED_PROTOCOLS; protocol++) {
        if (!waiting[protocol].totals.count)
            continue;
        session_note(call->session, "messages_discarded", "%s: %" PRId64 " had waited",
                     feed_protocol_name(protocol), waiting[protocol].totals.count);
        waiting_drop_all(call->session, protocol);
    }
    call->status = 204;
    return waiting;
}
