#include "rehearsal.h"
#include "duplicates.h"

#include "sonde/base/memory.h"

enum { MARK_BYTES = 48 }; /* in a hash table, while it doubles */

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* Nothing is stored, so a repeat within the request is known by a hash of its content. */
static void *mark_of(const struct gathered *reading)
{
    uint64_t time = 0, value = 0;
    memcpy(&time, &reading->record.time, sizeof time);
    memcpy(&value, &reading->record.value, sizeof value);
    uint64_t sensor = (uint64_t)reading->node << 8 | (unsigned)reading->quantity;
    uint64_t id = reading->record.id ? g_str_hash(reading->record.id) : 0;
    return GSIZE_TO_POINTER(mix(mix(mix(mix(1, sensor), time), value), id));
}

bool rehearsal_apply(struct ingest *ingest, GError **error)
{
    if (!memory_claim(ingest->count * MARK_BYTES, error))
        return false;
    if (!ingest->rehearsed)
        ingest->rehearsed = g_hash_table_new(NULL, NULL);
    for (const struct gathered *next = ingest->chunk; next < ingest->chunk + ingest->count;
         next++) {
        if (!(next->record.flags & READING_UNTIMED) &&
            !g_hash_table_add(ingest->rehearsed, mark_of(next))) {
            ingest->duplicates++;
            continue;
        }
        ingest->stored++;
        ingest->held += next->record.status != READING_IN_MAP;
    }
    ingest->replaced += ingest->replacements ? ingest->replacements->len : 0;
    g_clear_pointer(&ingest->replacements, g_array_unref);
    intake_empty_chunk(ingest);
    return true;
}
