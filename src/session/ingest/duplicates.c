/* Whether a reading has come before: in this chunk, earlier in this batch of tasks, or ever. */
#include "duplicates.h"
#include "vacancy.h"

static unsigned hash_content(const void *item)
{
    const struct gathered *reading = item;
    uint64_t time = 0;
    memcpy(&time, &reading->record.time, sizeof time);
    return (unsigned)(((time ^ time >> 29) * 0x9e3779b97f4a7c15U) >> 32) + 7919U * reading->node +
           104729U * reading->quantity;
}

static gboolean same_content(const void *a, const void *b)
{
    const struct gathered *x = a, *y = b;
    return x->node == y->node && x->quantity == y->quantity && x->record.time == y->record.time &&
           x->record.value == y->record.value;
}

void intake_forget_contents(struct ingest *ingest)
{
    g_clear_pointer(&ingest->contents, g_hash_table_unref);
    ingest->indexed = 0;
}

void intake_empty_chunk(struct ingest *ingest)
{
    ingest->count = 0;
    intake_forget_contents(ingest);
    g_hash_table_remove_all(ingest->ids);
    g_string_chunk_clear(ingest->strings);
}

struct db *intake_reader(struct ingest *ingest)
{
    if (!ingest->reader)
        ingest->reader = store_begin_read(ingest->session->store);
    return ingest->reader;
}

bool intake_give_back_reader(struct ingest *ingest, GError **error)
{
    resent_forget(&ingest->resent);
    return !ingest->reader || store_end_read(g_steal_pointer(&ingest->reader), error);
}

/* The readings of earlier tasks in this batch, which the store has not got yet. */
static struct reading_record *uncommitted(const struct ingest *ingest, size_t *count)
{
    const struct changes *changes = ingest->session->changes;
    *count = changes ? changes->readings->len : 0;
    return *count ? (struct reading_record *)changes->readings->data : NULL;
}

void intake_seek_vacancy(struct ingest *ingest)
{
    size_t waiting = 0;
    uncommitted(ingest, &waiting);
    if (ingest->contents && !ingest->importing && !waiting)
        ingest->vacancy = vacancy_find(ingest, intake_reader(ingest));
}

struct visiting {
    const struct session *session;
    reading_visitor *visit;
    void *data;
};

static bool visit_stored(const struct reading_record *stored, void *data)
{
    const struct visiting *visiting = data;
    struct reading_record record = *stored;
    record.status = changes_status_of(visiting->session, stored);
    return visiting->visit(&record, visiting->data);
}

static struct reading_query stored_query(const struct ingest *ingest)
{
    struct reading_query query = reading_query_all(ingest->session->record.session);
    query.as_stored = !ingest->session->progress.outdated; /* no amendment is pending then */
    query.brief = true;
    return query;
}

static const struct reading_record *expected_repeat(struct ingest *ingest)
{
    if (resent_wants_more(&ingest->resent))
        resent_read(&ingest->resent, intake_reader(ingest), stored_query(ingest));
    return resent_expected(&ingest->resent);
}

void intake_each_at(struct ingest *ingest, const struct reading_record *like,
                    reading_visitor *visit, void *data)
{
    size_t count = 0;
    const struct reading_record *earlier = uncommitted(ingest, &count);
    for (size_t i = 0; i < count; i++)
        if (earlier[i].time == like->time && earlier[i].quantity == like->quantity &&
            g_str_equal(earlier[i].node, like->node) && !visit(&earlier[i], data))
            return;
    struct reading_query query = stored_query(ingest);
    query.by_time = true;
    query.from = query.to = like->time;
    query.node = like->node;
    query.quantity = like->quantity;
    db_each_reading(intake_reader(ingest), &query, visit_stored,
                    &(struct visiting){ingest->session, visit, data});
}

static unsigned settled_near(const struct ingest *ingest, int64_t key)
{
    return ingest->settled
               ? GPOINTER_TO_UINT(g_hash_table_lookup(ingest->settled, GSIZE_TO_POINTER(key / 32)))
               : 0;
}

void intake_settle(struct ingest *ingest, int64_t key)
{
    if (!ingest->settled)
        ingest->settled = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(ingest->settled, GSIZE_TO_POINTER(key / 32),
                        GUINT_TO_POINTER(settled_near(ingest, key) | 1U << (key & 31)));
}

bool intake_may_replace(const struct ingest *ingest, const struct reading_record *known)
{
    return reading_stands(known) && known->key < ingest->first_key &&
           !(settled_near(ingest, known->key) & 1U << (known->key & 31));
}

struct likeness {
    struct ingest *ingest;
    struct gathered *new;
    bool replaces, known;
};

/* What was retracted stays so when it is sent again. What was replaced can be written back. */
static bool compare_content(const struct reading_record *known, void *data)
{
    struct likeness *likeness = data;
    bool gone = known->status == READING_UNDONE ||
                (known->status == READING_REPLACED && likeness->replaces);
    if (known->value != likeness->new->record.value || gone) {
        likeness->new->corrects |= likeness->replaces &&intake_may_replace(likeness->ingest, known);
        return true;
    }
    if (likeness->replaces)
        intake_settle(likeness->ingest, known->key);
    resent_note(&likeness->ingest->resent, known->key);
    likeness->known = true;
    return false;
}

bool intake_knows_content(struct ingest *ingest, struct gathered *new, bool replaces)
{
    const struct reading_record *record = &new->record;
    if (!(record->time <= ingest->session->nodes[new->node].sensors[new->quantity].latest_stored))
        return false; /* the usual case: nothing of this sensor is as recent */
    if (ingest->vacancy && vacancy_has_room(ingest->vacancy, new))
        return false;
    if (!ingest->contents)
        ingest->contents = g_hash_table_new(hash_content, same_content);
    for (; ingest->indexed < ingest->count; ingest->indexed++)
        if (!ingest->chunk[ingest->indexed].failure)
            g_hash_table_add(ingest->contents, &ingest->chunk[ingest->indexed]);
    struct likeness likeness = {ingest, new, replaces,
                                g_hash_table_contains(ingest->contents, new)};
    const struct reading_record *next = likeness.known ? NULL : expected_repeat(ingest);
    if (next && next->time == record->time && next->value == record->value &&
        next->quantity == record->quantity && g_str_equal(next->node, record->node))
        visit_stored(next, &(struct visiting){ingest->session, compare_content, &likeness});
    if (!likeness.known)
        intake_each_at(ingest, record, compare_content, &likeness);
    return likeness.known;
}

struct comparison {
    const struct reading_record *new;
    enum id_use result;
    int64_t key; /* of the reading that has the id */
};

static bool compare(const struct reading_record *known, void *data)
{
    struct comparison *comparison = data;
    const struct reading_record *new = comparison->new;
    bool same = g_str_equal(known->node, new->node) && known->value == new->value &&
                (known->time == new->time || (known->flags | new->flags) & READING_UNTIMED);
    comparison->result = same ? ID_REPEATED : ID_REUSED;
    comparison->key = known->key;
    return false;
}

enum id_use intake_look_up_id(struct ingest *ingest, const struct reading_record *new)
{
    struct comparison comparison = {new, ID_NEW};
    size_t count = 0, in_chunk = GPOINTER_TO_SIZE(g_hash_table_lookup(ingest->ids, new->id));
    const struct reading_record *earlier = uncommitted(ingest, &count);
    while (in_chunk && ingest->chunk[in_chunk - 1].record.quantity != new->quantity)
        in_chunk = ingest->chunk[in_chunk - 1].same_id;
    if (in_chunk)
        compare(&ingest->chunk[in_chunk - 1].record, &comparison);
    for (size_t i = 0; i < count && comparison.result == ID_NEW; i++)
        if (earlier[i].id &&
            earlier[i].quantity == new->quantity &&g_str_equal(earlier[i].id, new->id))
            compare(&earlier[i], &comparison);
    if (comparison.result != ID_NEW)
        return comparison.result;

    const struct reading_record *next = expected_repeat(ingest);
    struct reading_query query = stored_query(ingest);
    query.as_stored = true; /* an id is taken until its row gives it up */
    query.id = new->id;
    query.quantity = new->quantity;
    if (next && next->quantity == new->quantity &&g_strcmp0(next->id, new->id) == 0)
        compare(next, &comparison);
    else
        db_each_reading(intake_reader(ingest), &query, compare, &comparison);
    if (comparison.result == ID_REPEATED)
        resent_note(&ingest->resent, comparison.key);
    return comparison.result;
}
