#include "resent.h"

/* No more is read than the run has already used, so a run that ends wastes little. */
enum { SHORTEST_RUN = 4, MOST_AHEAD = 1024 };

void resent_note(struct resent *resent, int64_t key)
{
    resent->run = key == resent->next_key ? MIN(resent->run + 1, MOST_AHEAD) : 1;
    resent->next_key = key + 1;
}

bool resent_wants_more(const struct resent *resent)
{
    return resent->run >= SHORTEST_RUN && !resent_expected(resent);
}

/* It stops at a gap in the keys, so that a key tells its place. */
static bool keep(const struct reading_record *stored, void *data)
{
    struct resent *resent = data;
    if (stored->key != resent->first_key + resent->ahead->len)
        return false;
    struct reading_record record = *stored;
    record.node = g_string_chunk_insert(resent->strings, stored->node);
    record.id = stored->id ? g_string_chunk_insert(resent->strings, stored->id) : NULL;
    g_array_append_val(resent->ahead, record);
    return true;
}

void resent_read(struct resent *resent, struct db *db, struct reading_query query)
{
    resent_forget(resent);
    resent->ahead = g_array_sized_new(false, false, sizeof(struct reading_record), resent->run);
    resent->strings = g_string_chunk_new(4096);
    query.first_key = resent->first_key = resent->next_key;
    query.last_key = query.first_key + resent->run - 1;
    db_each_reading(db, &query, keep, resent);
    if (resent->ahead->len == 0)
        resent->run = 0;
}

const struct reading_record *resent_expected(const struct resent *resent)
{
    int64_t place = resent->next_key - resent->first_key;
    return resent->ahead && place >= 0 && place < resent->ahead->len
               ? &g_array_index(resent->ahead, struct reading_record, place)
               : NULL;
}

void resent_forget(struct resent *resent)
{
    g_clear_pointer(&resent->ahead, g_array_unref);
    g_clear_pointer(&resent->strings, g_string_chunk_free);
}
