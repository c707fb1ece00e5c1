#include "sonde/session/waiting.h"

#include "../changes.h"

struct waiting *session_waiting(struct session *session, GError **error)
{
    if (session->waiting)
        return session->waiting;
    g_autofree struct waiting *waiting = g_new0(struct waiting, FEED_PROTOCOLS);
    struct db *db = store_begin_read(session->store);
    for (enum feed_protocol protocol = 0; protocol < FEED_PROTOCOLS; protocol++)
        waiting[protocol].totals =
            db_total_messages(db, session->record.session, feed_protocol_name(protocol));
    return store_end_read(db, error) ? session->waiting = g_steal_pointer(&waiting) : NULL;
}

void waiting_unload(struct session *session)
{
    for (int protocol = 0; session->waiting && protocol < FEED_PROTOCOLS; protocol++)
        feed_survey_free(session->waiting[protocol].survey);
    g_clear_pointer(&session->waiting, g_free);
}

struct addition {
    struct message_record record;
    GBytes *body;
};

static void write_addition(struct db *db, void *data)
{
    const struct addition *addition = data;
    db_add_message(db, &addition->record, addition->body);
}

static void free_addition(void *addition)
{
    g_bytes_unref(((struct addition *)addition)->body);
    g_free(addition);
}

bool waiting_add(struct session *session, const struct feed_message *message, const char *gateway,
                 GBytes *body, GError **error)
{
    struct message_totals *totals = &session->waiting[message->protocol].totals;
    int64_t size = (int64_t)g_bytes_get_size(body);
    if (totals->count >= WAITING_MAX_MESSAGES || totals->bytes + size > WAITING_MAX_BYTES)
        return fail(error,
                    size > WAITING_MAX_BYTES ? SONDE_ERROR_TOO_LARGE : SONDE_ERROR_UNAVAILABLE,
                    "the message is not kept, as at most %d of %d MiB in all may wait",
                    WAITING_MAX_MESSAGES, WAITING_MAX_BYTES >> 20);
    totals->count++;
    totals->bytes += size;
    struct addition addition = {{session->record.session, 0, feed_protocol_name(message->protocol),
                                 session->wall_time, message->now, changes_keep(session, gateway),
                                 changes_keep(session, message->precision)},
                                g_bytes_ref(body)};
    session_write(session, write_addition, g_memdup2(&addition, sizeof addition), free_addition);
    return true;
}

struct waiting_cursor waiting_begin(struct session *session, enum feed_protocol protocol)
{
    return (struct waiting_cursor){session,
                                   {session->record.session, 0, feed_protocol_name(protocol)},
                                   {protocol, .again = true},
                                   .strings = g_string_chunk_new(128)};
}

bool waiting_next(struct waiting_cursor *cursor, GError **error)
{
    g_clear_pointer(&cursor->body, g_bytes_unref);
    struct db *db = store_begin_read(cursor->session->store);
    cursor->body = db_next_message(db, &cursor->record, cursor->strings);
    if (!store_end_read(db, error) || !cursor->body)
        return false;
    cursor->message.text = g_bytes_get_data(cursor->body, &cursor->message.length);
    cursor->message.now = cursor->record.time;
    cursor->message.precision = cursor->record.precision;
    return true;
}

void waiting_cursor_clear(struct waiting_cursor *cursor)
{
    g_clear_pointer(&cursor->body, g_bytes_unref);
    g_clear_pointer(&cursor->strings, g_string_chunk_free);
}

static void write_deletion(struct db *db, void *last)
{
    db_delete_messages(db, last);
}

static void drop_through(struct session *session, enum feed_protocol protocol, int64_t number,
                         struct message_totals dropped)
{
    struct message_record last = {session->record.session, number, feed_protocol_name(protocol)};
    session_write(session, write_deletion, g_memdup2(&last, sizeof last), g_free);
    struct waiting *waiting = &session->waiting[protocol];
    waiting->totals.count -= dropped.count;
    waiting->totals.bytes -= dropped.bytes;
    g_clear_pointer(&waiting->survey, feed_survey_free);
}

void waiting_drop(const struct waiting_cursor *cursor)
{
    drop_through(cursor->session, cursor->message.protocol, cursor->record.number,
                 (struct message_totals){1, (int64_t)cursor->message.length});
}

void waiting_drop_all(struct session *session, enum feed_protocol protocol)
{
    drop_through(session, protocol, INT64_MAX, session->waiting[protocol].totals);
}
