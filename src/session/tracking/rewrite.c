#include "rewrite.h"

#include <math.h>

enum { REWRITTEN_A_COMMIT = 1024 }; /* a few milliseconds of the writer */

void each_candidate(struct db *db, const struct amendment *amendment, bool as_stored,
                    reading_visitor *visit, void *data)
{
    struct reading_query query = reading_query_all(amendment->session);
    query.as_stored = as_stored;
    query.brief = true;
    if (amendment->kind == AMEND_UNDO) {
        struct reading_query replaced = query;
        replaced.statuses = 1U << READING_REPLACED;
        replaced.last_key = amendment->first_key - 1;
        db_each_reading(db, &replaced, visit, data);
    }
    query.first_key = amendment->first_key;
    query.last_key = amendment->last_key;
    query.from = amendment->from;
    query.to = amendment->to;
    query.node = *amendment->node ? amendment->node : NULL;
    query.id = *amendment->id ? amendment->id : NULL;
    query.quantity = amendment->quantity;
    if (!query.first_key && (amendment->kind == AMEND_RESTORE || amendment->kind == AMEND_ACCEPT))
        query.statuses &= ~(1U << READING_IN_MAP); /* the others have an index of their own */
    else
        query.by_time = !query.first_key && amendment->kind == AMEND_RETRACT;
    db_each_reading(db, &query, visit, data);
}

struct rewriting {
    struct db *db;
    struct amendment amendment;
    guint8 *marks; /* a bit for each key that it changes */
    int64_t marked;
    int64_t keys[REWRITTEN_A_COMMIT], next_key; /* of the commit in hand, and after it */
    int count;
};

static bool mark(const struct reading_record *stored, void *data)
{
    struct rewriting *rewriting = data;
    struct reading_record reading = *stored;
    if (reading.key > 0 && amendment_apply(rewriting->db, &rewriting->amendment, &reading)) {
        rewriting->marks[reading.key / 8] |= 1U << reading.key % 8;
        rewriting->marked++;
    }
    return true;
}

static bool copy_reading(const struct reading_record *stored, void *data)
{
    struct reading_record *reading = data;
    *reading = *stored;
    reading->node = reading->id = reading->gateway = NULL; /* they do not last */
    return false;
}

/* Each row is read again, since a point may have replaced it meanwhile. */
static void rewrite_some(struct db *db, void *data)
{
    const struct rewriting *rewriting = data;
    g_autoptr(GArray) pending = db_read_amendments(db, rewriting->amendment.session);
    struct amendment *amendment = pending ? (struct amendment *)pending->data : NULL;
    if (!amendment || amendment->number != rewriting->amendment.number)
        return;
    struct amendment any_node = *amendment; /* the marks have seen to that */
    *any_node.node = *any_node.id = '\0';
    struct reading_query query = reading_query_all(amendment->session);
    query.as_stored = query.brief = true;
    for (int i = 0; i < rewriting->count; i++) {
        struct reading_record reading = {0};
        query.first_key = query.last_key = rewriting->keys[i];
        db_each_reading(db, &query, copy_reading, &reading);
        if (reading.key && amendment_apply(db, &any_node, &reading))
            db_rewrite_reading(db, &reading);
    }
    amendment->next_key = MAX(amendment->next_key, rewriting->next_key);
    (amendment->next_key > amendment->last_key ? db_delete_amendment
                                               : db_save_amendment)(db, amendment);
}

static bool rewrite_marked(struct store *store, struct rewriting *rewriting, GError **error)
{
    int64_t key = 0, last = rewriting->amendment.last_key;
    do {
        for (rewriting->count = 0; key <= last && rewriting->count < REWRITTEN_A_COMMIT; key++)
            if (rewriting->marks[key / 8] & 1U << key % 8)
                rewriting->keys[rewriting->count++] = key;
        rewriting->next_key = key;
        if (!store_write(store, rewrite_some, rewriting, error))
            return false;
    } while (key <= last);
    return true;
}

bool rewrite_amended(struct store *store, int64_t session, int64_t *by_range, GError **error)
{
    for (;;) {
        struct rewriting rewriting = {store_begin_read(store)};
        g_autoptr(GArray) pending = db_read_amendments(rewriting.db, session);
        if (!pending)
            return store_end_read(rewriting.db, error);
        rewriting.amendment = g_array_index(pending, struct amendment, 0);
        g_autofree guint8 *marks = rewriting.marks =
            g_try_malloc0(rewriting.amendment.last_key / 8 + 1);
        if (marks)
            each_candidate(rewriting.db, &rewriting.amendment, true, mark, &rewriting);
        if (!store_end_read(rewriting.db, error))
            return false;
        if (!marks)
            return fail(error, SONDE_ERROR_UNAVAILABLE, "memory is short");
        if (!rewrite_marked(store, &rewriting, error))
            return false;
        *by_range += rewriting.amendment.kind == AMEND_RANGE ? rewriting.marked : 0;
    }
}
