/* Feed messages that a session keeps until it knows which of their fields is a quantity. All of
 * this is for a TASK_LOADED task. */
#pragma once

#include "sonde/formats/feed.h"
#include "sonde/session/session.h"
#include "sonde/store/message_records.h"

/* For each protocol of a session. The largest body of line protocol fits. */
enum { WAITING_MAX_MESSAGES = 20000, WAITING_MAX_BYTES = 64 << 20 };

struct waiting {
    struct message_totals totals;
    struct feed_survey *survey; /* owned; NULL until the caller has made one of the messages */
    uint32_t awaited;           /* the quantities that any of them waits for, as of that survey */
};

/* One for each protocol; NULL if the store fails. */
struct waiting *session_waiting(struct session *session, GError **error);

/* After session_waiting(). False, with the limit as the reason, if there is no room. */
bool waiting_add(struct session *session, const struct feed_message *message, uint32_t awaited,
                 const char *gateway, GBytes *body, GError **error);

/* Walks the stored messages of one protocol, oldest first. */
struct waiting_cursor {
    struct session *session;
    struct message_record record;
    struct feed_message message; /* whose `taken` is all that it does not wait for */
    GBytes *body;                /* NULL after the last */
    GStringChunk *strings;
};

struct waiting_cursor waiting_begin(struct session *session, enum feed_protocol protocol);
/* False after the last message, or with an error. */
bool waiting_next(struct waiting_cursor *cursor, GError **error);
void waiting_cursor_clear(struct waiting_cursor *cursor);
typedef struct waiting_cursor WaitingCursor;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitingCursor, waiting_cursor_clear)

/* The cursor's message waits no more for those quantities, and is dropped if that leaves none. */
void waiting_serve(const struct waiting_cursor *cursor, uint32_t served);
void waiting_drop_all(struct session *session, enum feed_protocol protocol);

/* Frees what is held of them in memory. */
void waiting_unload(struct session *session);
