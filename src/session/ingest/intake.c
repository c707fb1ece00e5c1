/* What a chunk of new readings does to the leases, the nodes, the gateway and the tracker. */
#include "intake.h"
#include "../gateways.h"
#include "../leases.h"
#include "../quantities/tally.h"
#include "duplicates.h"
#include "replacements.h"
#include "reports.h"
#include "sonde/session/schedule.h"

enum { LONGEST_IMPORT = 1 << 20 }; /* readings; a longer one is judged in parts */

static bool answers_late(const struct session *session, const struct node_record *node, double time)
{
    if (!node->lease_gateway)
        return node->unanswered > 0;
    return session->settings.clock == SESSION_CLOCK_DATA && time >= node->lease_expires;
}

/* For each node of the chunk, a bit for each quantity of which it gave a usable reading. NULL where
 * there is only one. */
static GHashTable *list_answers(const struct ingest *ingest)
{
    GHashTable *answers = quantity_count(ingest->session) > 1 ? g_hash_table_new(NULL, NULL) : NULL;
    for (const struct gathered *next = ingest->chunk;
         answers && next < ingest->chunk + ingest->count; next++) {
        if (next->failure || next->record.status > READING_HELD)
            continue;
        void *node = GINT_TO_POINTER(next->node);
        unsigned quantities = GPOINTER_TO_UINT(g_hash_table_lookup(answers, node));
        g_hash_table_insert(answers, node, GUINT_TO_POINTER(quantities | 1U << next->quantity));
    }
    return answers;
}

/* One failed sensor is no cause to back off a node whose others work. */
static bool is_excused(GHashTable *answers, const struct gathered *failed)
{
    return answers && failed->quantity != QUANTITY_ANY &&
           GPOINTER_TO_UINT(g_hash_table_lookup(answers, GINT_TO_POINTER(failed->node))) &
               ~(1U << failed->quantity);
}

static void sensor_answered(struct ingest *ingest, const struct gathered *gathered)
{
    struct session *session = ingest->session;
    if (!ingest->importing && !intake_is_table(ingest))
        tally_visit(session, gathered->node, gathered->quantity, gathered->record.time);
    struct sensor_record *sensor = sensor_edit(session, gathered->node, gathered->quantity);
    if (gathered->record.time < sensor->last_time)
        return;
    session->health_changed |= sensor_is_lacking(sensor);
    sensor->missed = 0;
}

static bool is_disowned(const struct session *session, const struct gathered *gathered)
{
    return gathered->record.status == READING_IN_MAP &&
           session_sensor(session, gathered->node, gathered->quantity)->verdict == VERDICT_BROKEN;
}

static void announce(const struct ingest *ingest)
{
    for (const struct gathered *next = ingest->chunk; next < ingest->chunk + ingest->count; next++)
        if (!next->failure && !is_disowned(ingest->session, next))
            tracking_expect(ingest->session, next->node, next->quantity, &next->record);
}

static void apply_reading(struct ingest *ingest, const struct gathered *gathered,
                          struct gateway *gateway, GHashTable *answers)
{
    int quantity = gathered->quantity;
    struct session *session = ingest->session;
    struct changes *changes = session_changes(session);
    const struct node_record *node = &session->nodes[gathered->node].record;
    g_array_append_val(changes->readings, gathered->record);
    struct reading_record *all = (struct reading_record *)changes->readings->data;
    struct reading_record *reading = &all[changes->readings->len - 1];
    reading->key = ingest->last_keys[quantity] = ++session->progress.last_key;
    quantity_edit(session, quantity)->stored++;
    reading->id = changes_keep(session, reading->id);
    reading->gateway = gateway ? gateway->record.name : NULL;
    reading->flags |= ingest->importing ? READING_IMPORTED : 0;
    if (!ingest->importing && answers_late(session, node, reading->time)) {
        reading->flags |= READING_LATE;
        if (gateway)
            gateway->record.late_readings++;
    }

    report_reading(ingest, gathered, reading);
    bool usable = reading->status <= READING_HELD;
    if (!usable)
        session->progress.last_set_aside = reading->received;
    else if (gateway)
        gateway->record.failure_run = gateway->last_failed = 0;
    if (usable && !ingest->importing && !intake_is_table(ingest))
        schedule_hear(session, gathered->node, reading->time);
    if (usable && (node->lease_gateway || !(reading->time < node->last_time)))
        node_answered(session, gathered->node);
    /* Or it would be asked again at once, for ever. */
    if (!usable && !ingest->importing && !is_excused(answers, gathered))
        node_failed(session, gathered->node, gateway, reading_status_names[reading->status]);
    if (usable)
        sensor_answered(ingest, gathered);
    lease_end(session, gathered->node);

    if (is_disowned(session, gathered)) {
        reading->status = READING_HELD;
        reading->flags |= READING_DISOWNED;
    }
    if (ingest->importing)
        tracking_import(session, gathered->node, quantity, reading);
    else
        tracking_add(session, gathered->node, quantity, reading);
    if (gathered->corrects && !ingest->importing)
        replacement_judged(session, gathered->node, quantity, reading);
    tally_reading(session, gathered->node, quantity, reading);
    ingest->import.first_time = fmin(ingest->import.first_time, reading->time);
    ingest->import.last_time = fmax(ingest->import.last_time, reading->time);
}

static void apply_failure(struct ingest *ingest, const struct gathered *gathered,
                          struct gateway *gateway, GHashTable *answers)
{
    report_failure(ingest, gathered);
    if (!is_excused(answers, gathered))
        node_failed(ingest->session, gathered->node, gateway, gathered->failure);
}

static void write_import(struct db *db, void *record)
{
    db_save_import(db, record);
}

static void note_import(struct ingest *ingest)
{
    const struct progress *progress = &ingest->session->progress;
    struct import_record import = {progress->session, progress->last_key - ingest->stored + 1,
                                   progress->last_key};
    session_write(ingest->session, write_import, g_memdup2(&import, sizeof import), g_free);
}

static void write_table_import(struct db *db, void *record)
{
    db_save_table_import(db, record);
}

void intake_save_import(struct ingest *ingest)
{
    struct session *session = ingest->session;
    struct table_import *import = &ingest->import;
    if (!intake_is_table(ingest) || !ingest->stored)
        return;
    if (!import->number)
        import->number = ++session->progress.imports;
    import->last_key = session->progress.last_key;
    import->replaced = ingest->replaced;
    import->name = changes_keep(session, ingest->options.name);
    import->actor = changes_keep(session, session->actor);
    session_write(session, write_table_import, g_memdup2(import, sizeof *import), g_free);
}

void intake_end(struct ingest *ingest)
{
    int64_t before = ingest->session->progress.held;
    if (ingest->importing && ingest->session->tracking)
        tracking_end_import(ingest->session);
    ingest->held = CLAMP(ingest->held + ingest->session->progress.held - before, 0, ingest->stored);
}

/* A message that has waited is no sign that its gateway is alive now. */
static struct gateway *sender(const struct ingest *ingest)
{
    const char *name = ingest->options.gateway;
    struct gateway *known = name && ingest->options.arrival
                                ? g_hash_table_lookup(ingest->session->gateways, name)
                                : NULL;
    if (!known)
        return name ? gateway_heard(ingest->session, name) : NULL;
    gateway_edit(ingest->session, known);
    return known;
}

static bool is_bulk(const struct ingest *ingest)
{
    const struct session *session = ingest->session;
    size_t counts[SESSION_MAX_QUANTITIES] = {0};
    for (size_t i = 0; i < ingest->count; i++)
        counts[MAX(ingest->chunk[i].quantity, 0)]++;
    for (int q = 0; q < quantity_count(session); q++)
        if (counts[q] &&
            tracker_would_import(session->tracking[q].tracker, counts[q], !intake_is_table(ingest)))
            return true;
    return false;
}

void intake_apply(struct ingest *ingest)
{
    struct session *session = ingest->session;
    struct progress *progress = &session->progress;
    struct gateway *gateway = sender(ingest);
    if (ingest->count == 0)
        return;
    ingest->importing |= is_bulk(ingest);
    replacements_apply(ingest);
    if (!ingest->importing)
        announce(ingest);
    GArray *rows = session_changes(session)->readings;
    size_t first = rows->len;
    g_array_set_size(g_array_set_size(rows, first + ingest->count), first); /* makes room */
    g_autoptr(GHashTable) answers = list_answers(ingest);
    for (const struct gathered *next = ingest->chunk; next < ingest->chunk + ingest->count; next++)
        (next->failure ? apply_failure : apply_reading)(ingest, next, gateway, answers);

    int64_t stored = (int64_t)(rows->len - first), failed = (int64_t)ingest->count - stored;
    for (size_t i = first; i < rows->len; i++)
        ingest->held += g_array_index(rows, struct reading_record, i).status != READING_IN_MAP;
    ingest->stored += stored;
    if (ingest->stored % LONGEST_IMPORT < stored)
        intake_end(ingest);
    if (ingest->importing && stored)
        note_import(ingest);
    ingest->failed += failed;
    if (gateway) {
        gateway->record.readings += stored;
        gateway->record.failures += failed;
    }
    if (stored) {
        /* A table is history however small it is, unless a gateway sends it. */
        bool live = !ingest->importing && (gateway || !intake_is_table(ingest));
        progress->rate = progress_rate(progress, session->wall_time) +
                         (live ? (double)stored / RATE_SECONDS : 0);
        progress->last_received = session->wall_time;
    }
    session_invalidate(session);

    intake_empty_chunk(ingest);
}
