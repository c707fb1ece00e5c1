#include "replacements.h"
#include "../quantities/tally.h"
#include "duplicates.h"
#include "sonde/formats/timestamp.h"

enum { PLAUSIBLE_SDS = 4 };

struct search {
    struct ingest *ingest;
    struct gathered *new;
    int64_t key; /* that it will get */
};

static bool list_replaced(const struct reading_record *known, void *data)
{
    const struct search *search = data;
    struct ingest *ingest = search->ingest;
    if (!intake_may_replace(ingest, known))
        return true;
    intake_settle(ingest, known->key);
    struct replacement replacement = {*known, search->new->node, search->new->quantity,
                                      search->new->record.value};
    replacement.record.node = search->new->record.node;
    replacement.record.id = replacement.record.gateway = NULL;
    replacement.record.replaced_by = search->key;
    if (!ingest->replacements)
        ingest->replacements = g_array_new(false, false, sizeof replacement);
    g_array_append_val(ingest->replacements, replacement);
    return true;
}

void replacements_find(struct ingest *ingest)
{
    struct search search = {ingest, ingest->chunk, ingest->session->progress.last_key};
    for (size_t i = 0; i < ingest->count; i++) {
        search.new = &ingest->chunk[i];
        search.key += !search.new->failure;
        if (search.new->corrects)
            intake_each_at(ingest, &search.new->record, list_replaced, &search);
    }
}

static void note(struct ingest *ingest, const struct replacement *first, unsigned count)
{
    char time[TIMESTAMP_SIZE] = "";
    timestamp_format(first->record.time, time);
    session_note(ingest->session, "readings_replaced", "%u in all (%s%.10g of %s at %s, by %.10g)",
                 count, count > 1 ? "first " : "", first->record.value,
                 changes_name_sensor(ingest->session, first->node, first->quantity), time,
                 first->new_value);
}

void replacements_apply(struct ingest *ingest)
{
    struct session *session = ingest->session;
    g_autoptr(GArray) found = g_steal_pointer(&ingest->replacements);
    if (!found)
        return;
    ingest->replaced += found->len;
    for (unsigned i = 0; i < found->len; i++) {
        const struct replacement *one = &g_array_index(found, struct replacement, i);
        const struct reading_record *old = &one->record;
        if (ingest->replaced > MODEL_IMPORT_FROM) /* so many have shaped what was learned */
            tracking_outdate(session, one->quantity,
                             intake_is_table(ingest) ? REBUILD_AFRESH : REBUILD_ANY);
        changes_set_status(session, (struct status_change){old->key, READING_REPLACED, old->status,
                                                           old->flags, old->replaced_by});
        tally_withdrawal(session, one->node, one->quantity, old);
        tracking_withdraw(session, one);
    }
    note(ingest, (struct replacement *)found->data, found->len);
}

/* The outlier filter's statistics have seen the old value too. If the new one is held although it
 * is near what was expected, or is set aside, a rebuild says how things stand without the old. */
void replacement_judged(struct session *session, int node, int quantity,
                        const struct reading_record *reading)
{
    const struct sensor_record *sensor = session_sensor(session, node, quantity);
    bool wild = fabs(reading->value - reading->predicted) > PLAUSIBLE_SDS * reading->predictive_sd;
    if ((reading->status == READING_HELD && !wild && sensor->verdict != VERDICT_BROKEN &&
         !sensor->suspicion) ||
        (reading->status > READING_HELD && reading->time == sensor->last_time))
        tracking_outdate(session, quantity, REBUILD_ANY);
}
