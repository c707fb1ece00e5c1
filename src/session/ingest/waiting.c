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

/* The store has quantities by their numbers, which last. */
static const char *spell_quantities(struct session *session, uint32_t quantities)
{
    g_autoptr(GString) text = g_string_new(" ");
    for (int q = 0; q < quantity_count(session); q++)
        if (quantities & 1U << q)
            g_string_append_printf(text, "%d ", session->quantities[q].record.number);
    return changes_keep(session, text->str);
}

static uint32_t read_quantities(const struct session *session, const char *text)
{
    uint32_t quantities = 0;
    for (int q = 0; q < quantity_count(session); q++) {
        char number[16];
        g_snprintf(number, sizeof number, " %d ", session->quantities[q].record.number);
        quantities |= (uint32_t)(!text || strstr(text, number)) << q;
    }
    return quantities;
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

bool waiting_add(struct session *session, const struct feed_message *message, uint32_t awaited,
                 const char *gateway, GBytes *body, GError **error)
{
    struct message_totals *totals = &session->waiting[message->protocol].totals;
    int64_t size = (int64_t)g_bytes_get_size(body);
    if (totals->count >= WAITING_MAX_MESSAGES || totals->bytes + size > WAITING_MAX_BYTES)
        return fail(error,
                    size > WAITING_MAX_BYTES ? SONDE_ERROR_TOO_LARGE : SONDE_ERROR_UNAVAILABLE,
                    "the message is not kept, as at most %d of %d MiB in all may wait",
                    WAITING_MAX_MESSAGES, WAITING_MAX_BYTES >> 20);
    session->waiting[message->protocol].awaited |= awaited;
    totals->count++;
    totals->bytes += size;
    struct addition addition = {
        {session->record.session, 0, feed_protocol_name(message->protocol), session->wall_time,
         message->now, changes_keep(session, gateway), changes_keep(session, message->precision),
         session->settings.quantities ? spell_quantities(session, awaited) : NULL},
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
    cursor->message.taken = ~read_quantities(cursor->session, cursor->record.awaits);
    cursor->message.now = cursor->record.time;
    cursor->message.precision = cursor->record.precision;
    return true;
}

void waiting_cursor_clear(struct waiting_cursor *cursor)
{
    g_clear_pointer(&cursor->body, g_bytes_unref);
    g_clear_pointer(&cursor->strings, g_string_chunk_free);
}

static void write_deletion(struct db *db, void *record)
{
    db_delete_messages(db, record);
}

static void write_change(struct db *db, void *record)
{
    db_change_message(db, record);
}

static void drop(struct session *session, enum feed_protocol protocol, int64_t number,
                 struct message_totals dropped)
{
    struct message_record record = {session->record.session, number, feed_protocol_name(protocol)};
    session_write(session, write_deletion, g_memdup2(&record, sizeof record), g_free);
    struct waiting *waiting = &session->waiting[protocol];
    waiting->totals.count -= dropped.count;
    waiting->totals.bytes -= dropped.bytes;
    waiting->awaited = 0;
    g_clear_pointer(&waiting->survey, feed_survey_free);
}

void waiting_serve(const struct waiting_cursor *cursor, uint32_t served)
{
    struct session *session = cursor->session;
    uint32_t awaited = ~cursor->message.taken, left = awaited & ~served;
    struct message_record record = {cursor->record.session, cursor->record.number,
                                    cursor->record.protocol};
    if (!left) {
        drop(session, cursor->message.protocol, record.number,
             (struct message_totals){1, (int64_t)cursor->message.length});
    } else if (left != awaited) {
        record.awaits = spell_quantities(session, left);
        session_write(session, write_change, g_memdup2(&record, sizeof record), g_free);
        g_clear_pointer(&session->waiting[cursor->message.protocol].survey, feed_survey_free);
    }
}

void waiting_drop_all(struct session *session, enum feed_protocol protocol)
{
    drop(session, protocol, 0, session->waiting[protocol].totals);
}
