/* Makes a quantity's tracker and tallies again from the stored readings. That is done to a double
 * of the session, on any thread, while the session goes on; which then takes them over and catches
 * up. */
#include "feed.h"

#include "../nodes.h"
#include "../quantities/tally.h"
#include "../silence/bands.h"
#include "rewrite.h"
#include "sonde/model/logbook.h"

#include <inttypes.h>

struct rebuild {
    struct session twin; /* with the graph, the nodes and one quantity; its settings' numbers */
    struct quantity quantity;
    struct tracker *tracker;
    uint64_t generation;
    bool begun;
    int64_t last_key;        /* of the readings that it has */
    int64_t seen_key;        /* the latest that was stored when it read them */
    GArray *stored, *judged; /* the tracker's readings by key, with the old verdicts and the new */
    GArray *post_ends;       /* counts of them; NULL unless they are to be added one by one */
    int64_t by_range;
    GError *error;
};

static struct rebuild *rebuild_new(const struct session *session, int quantity)
{
    struct rebuild *job = g_new0(struct rebuild, 1);
    job->twin = (struct session){session->store, .record.session = session->record.session,
                                 .quantities = &job->quantity, .in_batch = true};
    job->generation = session->tracking[quantity].generation;
    return job;
}

static void rebuild_free(void *data)
{
    g_autofree struct rebuild *job = data;
    g_clear_pointer(&job->twin.changes, changes_free);
    nodes_free(&job->twin);
    tracker_free(job->tracker);
    g_clear_pointer(&job->stored, g_array_unref);
    g_clear_pointer(&job->judged, g_array_unref);
    g_clear_pointer(&job->post_ends, g_array_unref);
    g_clear_error(&job->error);
}

static void rebuild_begin(struct session *session, int quantity, struct rebuild *job)
{
    struct tracking *tracking = &session->tracking[quantity];
    job->begun = true;
    job->last_key = session->progress.last_key;
    job->twin.settings = (struct settings){.clock = session->settings.clock, .quantity_count = 1};
    job->quantity = (struct quantity){{.model = session->quantities[quantity].settings.model},
                                      session->quantities[quantity].record};
    nodes_copy(&job->twin, session, quantity);
    g_clear_pointer(&tracking->rebuild.replaced, g_array_unref);
    tracking->rebuild.replaced = g_array_new(false, false, sizeof(struct replacement));
    tracking->rebuild.spoiled = false;
}

/* ---- Away from the session ---- */

static void keep_reading(struct rebuild *job, const struct reading_record *record)
{
    struct reading reading = tracked_reading(&job->twin, 0, record);
    if (reading.node >= 0)
        g_array_append_val(job->stored, reading);
}

/* Counts it, and keeps it for as long as the session looks small and was posted by hand. */
static bool take_arrival(const struct reading_record *record, void *data)
{
    struct rebuild *job = data;
    job->seen_key = record->key;
    int node = session_find_node(&job->twin, record->node);
    if (record->key > job->last_key || !reading_stands(record) || node < 0)
        return true;
    tally_reading(&job->twin, node, 0, record);
    if (!job->post_ends || record->status > READING_HELD)
        return true;
    keep_reading(job, record);
    if (record->flags & READING_ENDS_POST)
        g_array_append_val(job->post_ends, job->stored->len);
    if (record->flags & READING_IMPORTED || job->stored->len > MODEL_IMPORT_FROM)
        g_clear_pointer(&job->post_ends, g_array_unref);
    return true;
}

static bool take_latest(const struct reading_record *record, void *data)
{
    struct rebuild *job = data;
    keep_reading(job, record);
    return job->stored->len < MODEL_MAX_HISTORY ||
           job->quantity.settings.model.preset == PRESET_PAPER;
}

/* A small session's readings as they came, and otherwise the latest by time, to be imported. */
static bool read_stored(struct rebuild *job)
{
    struct session *twin = &job->twin;
    job->stored = readings_new();
    job->post_ends = g_array_new(false, false, sizeof(unsigned));
    tally_reset(twin, 0);
    struct db *db = store_begin_read(twin->store);
    struct reading_query query = quantity_query(twin, 0);
    db_each_reading(db, &query, take_arrival, job);
    if (!job->post_ends) {
        query = tracked_query(twin, 0);
        query.by_time = query.descending = true;
        query.last_key = job->last_key;
        g_array_set_size(job->stored, 0);
        db_each_reading(db, &query, take_latest, job);
    }
    bool read = store_end_read(db, &job->error);
    g_array_sort(job->stored, reading_key_order);
    return read;
}

/* Every reading is judged anew: one that is gone may have been why another was held. Posting them
 * as they came repeats the session exactly. */
static void fill(struct rebuild *job)
{
    const struct reading *readings = (struct reading *)job->stored->data;
    const GArray *ends = job->post_ends;
    unsigned count = job->stored->len;
    struct logbook logbook = logbook_open(job->tracker);
    for (unsigned post = 0, first = 0, end = 0; first < count; post++, first = end) {
        end = ends && post < ends->len ? g_array_index(ends, unsigned, post) : count;
        logbook_post(&logbook, readings + first, end - first, ends ? POST_LIVE : POST_IMPORT);
    }
    job->judged = g_steal_pointer(&logbook.readings);
    logbook.tracker = NULL; /* which stays the job's */
    logbook_close(&logbook);
}

static void rebuild_run(void *data)
{
    struct rebuild *job = data;
    struct session *twin = &job->twin;
    if (!job->begun ||
        !rewrite_amended(twin->store, twin->record.session, &job->by_range, &job->error) ||
        !read_stored(job))
        return;
    if (!job->tracker)
        job->tracker = tracker_new(twin->graph, &job->quantity.settings.model, &job->error);
    if (job->tracker)
        fill(job);
}

/* ---- Back in the session ---- */

/* Takes out what was replaced after it had been read. False if that takes another rebuild. */
static bool withdraw_replaced(struct session *session, struct rebuild *job, const GArray *replaced)
{
    struct reading *judged = (struct reading *)job->judged->data;
    bool withdrawn = true;
    for (unsigned i = 0; i < replaced->len; i++) {
        const struct replacement *one = &g_array_index(replaced, struct replacement, i);
        if (one->record.key > job->last_key || one->record.replaced_by <= job->seen_key)
            continue;
        tally_withdrawal(session, one->node, one->quantity, &one->record);
        struct reading *own = judged ? bsearch(&(struct reading){one->record.key}, judged,
                                               job->judged->len, sizeof *judged, reading_key_order)
                                     : NULL;
        if (!own)
            continue;
        withdrawn &= tracker_withdraw(session->tracking[one->quantity].tracker, own);
        *own = g_array_index(job->stored, struct reading, own - judged); /* no verdict to store */
    }
    return withdrawn;
}

struct catching_up {
    struct session *session;
    int quantity;
    GArray *readings;
};

static bool take_newer(const struct reading_record *record, void *data)
{
    const struct catching_up *newer = data;
    int node = session_find_node(newer->session, record->node);
    if (reading_stands(record) && node >= 0)
        tally_reading(newer->session, node, newer->quantity, record);
    struct reading reading = tracked_reading(newer->session, newer->quantity, record);
    if (reading.node >= 0)
        g_array_append_val(newer->readings, reading);
    return true;
}

/* Gives the tracker the readings that came meanwhile, and adds to `turned` their new verdicts. */
static bool catch_up(struct session *session, int quantity, int64_t key, GArray *turned,
                     GError **error)
{
    struct tracker *tracker = session->tracking[quantity].tracker;
    g_autoptr(GArray) newer = readings_new();
    struct reading_query query = quantity_query(session, quantity);
    query.first_key = key + 1;
    struct db *db = store_begin_read(session->store);
    db_each_reading(db, &query, take_newer, &(struct catching_up){session, quantity, newer});
    if (!store_end_read(db, error))
        return false;
    struct reading *readings = (struct reading *)newer->data;
    if (tracker_would_import(tracker, newer->len, false)) {
        tracker_import(tracker, readings, newer->len);
        tracker_end_import(tracker, turned);
        return true;
    }
    tracker_expect(tracker, readings, newer->len);
    for (unsigned k = 0; k < newer->len; k++) {
        bool held = readings[k].held;
        tracker_add(tracker, &readings[k], turned);
        if (readings[k].held != held)
            g_array_append_val(turned, readings[k]);
    }
    return true;
}

static bool adopt(struct session *session, int quantity, struct rebuild *job, GError **error)
{
    g_autoptr(GArray) replaced = g_steal_pointer(&session->tracking[quantity].rebuild.replaced);
    tracking_replace(session, quantity, g_steal_pointer(&job->tracker));
    quantity_edit(session, quantity)->outdated = false;
    tally_adopt(session, quantity, &job->twin);

    bool current = withdraw_replaced(session, job, replaced);

    g_autoptr(GArray) turned = readings_new();
    for (unsigned k = 0; k < job->judged->len; k++) {
        const struct reading *now = &g_array_index(job->judged, struct reading, k);
        if (now->held != g_array_index(job->stored, struct reading, k).held)
            g_array_append_val(turned, *now);
    }
    if (!catch_up(session, quantity, job->last_key, turned, error))
        return session_fail(session, error);
    if (!bands_load(session, quantity, error))
        return false;
    session->tracking[quantity].checkpoint_wanted = true;
    apply_turned(session, quantity, turned);
    for (int i = 0; i < session->graph->node_count; i++)
        follow_suspicion(session, i, quantity);
    struct changes *changes = session_changes(session);
    changes->quantities = true;
    changes->dropped_checkpoints |= 1U << quantity;
    changes->ends_batch = true;
    session_invalidate(session);
    if (!current)
        tracking_outdate(session, quantity, REBUILD_AFRESH);
    return true;
}

static void note_range(struct session *session, const struct rebuild *job)
{
    if (job->by_range)
        session_note(session, "range_applied",
                     "%" PRId64 " stored readings were set aside or brought back", job->by_range);
}

bool tracking_rebuild_now(struct session *session, int quantity, GError **error)
{
    struct rebuild *job = rebuild_new(session, quantity);
    rebuild_begin(session, quantity, job);
    job->tracker = g_steal_pointer(&session->tracking[quantity].tracker);
    rebuild_run(job);
    note_range(session, job);
    bool ok = !job->error && adopt(session, quantity, job, error);
    if (job->error)
        g_propagate_error(error, g_steal_pointer(&job->error));
    rebuild_free(job);
    return ok;
}

/* ---- In the background ---- */

static int quantity_of(const struct rebuild *job, const struct session *session)
{
    return tracking_find(session, job->twin.record.session, job->generation);
}

static bool begin_task(struct session *session, void *job, GError **error)
{
    int quantity = quantity_of(job, session);
    if (quantity < 0)
        return true;

    if (!session_require_stored(session, error))
        return false;
    rebuild_begin(session, quantity, job);
    return true;
}

static bool end_task(struct session *session, void *data, GError **error)
{
    struct rebuild *job = data;
    int quantity = quantity_of(job, session);
    if (!job->begun || quantity < 0)
        return true;
    if (!session_require_stored(session, error))
        return false;
    note_range(session, job);
    if (job->error) { /* trying again at once would spin: the next load does */
        g_propagate_error(error, g_steal_pointer(&job->error));
        return session_fail(session, error);
    }
    if (!session->tracking[quantity].rebuild.spoiled)
        return adopt(session, quantity, job, error) && tracking_refit_now(session, error);
    session->tracking[quantity].rebuild.under_way = false;
    return true;
}

struct background_work tracking_rebuild_later(struct session *session)
{
    int due = -1;
    for (int q = 0; session->tracking && q < quantity_count(session); q++) {
        if (session->tracking[q].rebuild.under_way)
            return (struct background_work){0};
        due = due < 0 && session->quantities[q].record.outdated ? q : due;
    }
    if (due < 0)
        return (struct background_work){0};
    session->tracking[due].rebuild.under_way = true;
    return (struct background_work){
        begin_task, end_task, rebuild_run, rebuild_free, rebuild_new(session, due), .urgent = true};
}
