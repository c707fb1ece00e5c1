#include "bands.h"
#include "policy.h"
#include "sonde/graph/moves.h"
#include "sonde/session/footprint.h"
#include "sonde/store/band_records.h"

struct latest_bands {
    int count;
    struct band_record each[MODEL_BANDS_KEPT]; /* the latest first */
};

static struct latest_bands *bands_at(const struct session *session, int node, int quantity)
{
    GHashTable *all = session->tracking[quantity].bands;
    return all ? g_hash_table_lookup(all, GINT_TO_POINTER(node)) : NULL;
}

static struct latest_bands *bands_made(struct session *session, int node, int quantity)
{
    struct tracking *tracking = &session->tracking[quantity];
    struct latest_bands *latest = bands_at(session, node, quantity);
    if (!tracking->bands)
        tracking->bands = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!latest)
        g_hash_table_insert(tracking->bands, GINT_TO_POINTER(node),
                            latest = g_new0(struct latest_bands, 1));
    return latest;
}

static struct band_record *open_band(const struct session *session, int node, int quantity)
{
    struct latest_bands *latest = bands_at(session, node, quantity);
    return latest && latest->count && latest->each->end == BAND_OPEN ? latest->each : NULL;
}

static bool has_timed_out(const struct band_record *band)
{
    struct on_change policy = {band->delta, band->sample_interval, band->heartbeat};
    return band->end == BAND_LOST && band->until >= band->from + longest_silence(&policy);
}

static void tell_tracker(struct session *session, int node, int quantity,
                         const struct band_record *record)
{
    struct tracking *tracking = &session->tracking[quantity];
    struct band band = band_of_record(record, node);
    band.until = record->in_map ? band.until : band.from;
    tracker_set_band(tracking->tracker, &band);
    if (record->end == BAND_OPEN)
        tracking->bands_due = fmin(tracking->bands_due, record->until);
    else if (has_timed_out(record))
        tracking->bands_lapsed = fmax(tracking->bands_lapsed, record->until);
}

bool bands_load(struct session *session, int quantity, GError **error)
{
    int number = session->quantities[quantity].record.number;
    struct db *db = store_begin_read(session->store);
    int count = db_has_bands(db, session->record.session, number) ? session->graph->node_count : 0;
    for (int i = 0; i < count; i++) {
        struct latest_bands found;
        found.count = db_read_latest_bands(db, session->record.session, number,
                                           session->graph->nodes[i].id, found.each);
        if (found.count)
            *bands_made(session, i, quantity) = found;
        for (int k = 0; k < found.count; k++)
            tell_tracker(session, i, quantity, &found.each[k]);
    }
    return store_end_read(db, error) || session_fail(session, error);
}

size_t session_silence_footprint(const struct session *session)
{
    enum { A_SILENT_NODE = 2700 }; /* its bands, and filtering them */
    if (!session->tracking)
        return 0;
    size_t silent = session->settings.on_change ? session->record.node_count : 0;
    for (int q = 0; q < quantity_count(session); q++)
        if (session->tracking[q].bands)
            silent = MAX(silent, g_hash_table_size(session->tracking[q].bands));
    return silent * A_SILENT_NODE;
}

/* ---- Changes ---- */

static void write_band(struct db *db, void *record)
{
    db_save_band(db, record);
}

static void write_end(struct db *db, void *record)
{
    db_end_band(db, record);
}

static void store(struct session *session, int node, int quantity, struct band_record record,
                  store_writer *write)
{
    record.session = session->record.session;
    record.quantity = session->quantities[quantity].record.number;
    record.node = session->nodes[node].record.id;
    session_write(session, write, g_memdup2(&record, sizeof record), g_free);
}

/* Adds, replaces or, if it spans no time, removes the sensor's band of that `from`. */
static void put(struct session *session, int node, int quantity, struct band_record record)
{
    store(session, node, quantity, record, write_band);
    session_invalidate(session);
    struct latest_bands *latest = bands_made(session, node, quantity);
    struct band_record *each = latest->each;
    int place = 0;
    while (place < latest->count && each[place].from > record.from)
        place++;
    if (place < latest->count && each[place].from == record.from)
        memmove(each + place, each + place + 1, (--latest->count - place) * sizeof *each);
    if (place == MODEL_BANDS_KEPT)
        return;
    if (record.until > record.from) {
        if (latest->count == MODEL_BANDS_KEPT) { /* a restart would not see the oldest */
            each[--latest->count].in_map = false;
            tell_tracker(session, node, quantity, &each[latest->count]);
        }
        memmove(each + place + 1, each + place, (latest->count++ - place) * sizeof *each);
        each[place] = record;
    }
    tell_tracker(session, node, quantity, &record);
}

static void end(struct session *session, int node, int quantity, struct band_record record,
                double time, enum band_end how)
{
    record.until = fmin(record.until, time);
    record.end = how;
    put(session, node, quantity, record);
}

/* The last that began by the report's time, or NULL. */
static const struct band_record *begun_by(const struct latest_bands *latest, double time)
{
    for (int k = 0; latest && k < latest->count; k++)
        if (latest->each[k].from <= time)
            return &latest->each[k];
    return NULL;
}

static double period_of(const struct session *session, const struct report *report)
{
    return tracker_period(session->tracking[report->quantity].tracker);
}

bool bands_hold(const struct session *session, const struct report *report)
{
    const struct band_record *record =
        begun_by(bands_at(session, report->node, report->quantity), report->time);
    if (!record)
        return false;
    struct band band = band_of_record(record, report->node);
    return fabs(band_offset(&band, report->value, period_of(session, report))) <
           record->delta * (1 - 1e-6);
}

/* Ends the band that the report falls in. If that has ended since, the report was delayed, and its
 * own band, `next`, takes over the rest. */
static void interrupt(struct session *session, const struct report *report, struct band_record band,
                      bool is_latest, struct band_record *next)
{
    bool was_open = band.end == BAND_OPEN || (is_latest && has_timed_out(&band));
    if (!was_open && report->time >= band.until)
        return;
    if (!was_open)
        *next = (struct band_record){.from = next->from,
                                     band.until,
                                     band.end,
                                     next->key,
                                     next->value,
                                     band.delta,
                                     band.sample_interval,
                                     band.heartbeat};
    if (report->time == band.from && !isnan(report->value)) /* the next one takes its place */
        return;
    struct band closed = band_of_record(&band, report->node);
    band_close(&closed, report->time, report->value, period_of(session, report),
               report->explained ? -INFINITY : band.from + 0.95 * band.heartbeat);
    bool is_void = !was_open && (band.end == BAND_LOST || band.end == BAND_CONTRADICTED);
    end(session, report->node, report->quantity, band, closed.until,
        is_void ? (enum band_end)band.end : closed.end);
}

/* The band of a reading that was retracted from the future would pass for the latest until then. */
static void forget_future(struct session *session, const struct report *report)
{
    const struct latest_bands *latest = bands_at(session, report->node, report->quantity);
    double now = fmax(session_now(session), report->time);
    while (latest && latest->count && !latest->each->in_map && latest->each->from > now)
        end(session, report->node, report->quantity, *latest->each, latest->each->from, BAND_CUT);
}

void bands_report(struct session *session, const struct report *report)
{
    if (report->node >= session->graph->node_count)
        return;
    if (!report->in_passing)
        forget_future(session, report);
    const struct latest_bands *latest = bands_at(session, report->node, report->quantity);
    const struct band_record *band = begun_by(latest, report->time);
    struct band_record next = {
        .from = report->time, .until = report->time, .key = report->key, .value = report->value};
    if (latest && !band && latest->count) { /* before all that are at hand */
        next.end = isnan(report->value) ? BAND_CUT : BAND_LOST;
        store(session, report->node, report->quantity, next, write_end);
        return;
    }
    struct on_change policy;
    bool declared = session_on_change(session, report->node, report->quantity, &policy);
    if (report->in_passing || (!band && !declared)) {
        if (band && report->time < band->until && !bands_hold(session, report))
            end(session, report->node, report->quantity, *band, report->time, BAND_LOST);
        return;
    }
    if (declared && (!band || band == latest->each))
        next = (struct band_record){.from = report->time,
                                    report->time + longest_silence(&policy),
                                    BAND_OPEN,
                                    report->key,
                                    report->value,
                                    policy.delta,
                                    policy.sample_interval,
                                    policy.heartbeat};
    if (band)
        interrupt(session, report, *band, band == latest->each, &next);
    if (!isnan(report->value) && next.until > next.from)
        put(session, report->node, report->quantity, next);
}

void bands_judge(struct session *session, int node, int quantity, int64_t key, bool in_map)
{
    struct latest_bands *latest = bands_at(session, node, quantity);
    for (int k = 0; latest && k < latest->count; k++)
        if (latest->each[k].key == key && latest->each[k].in_map != in_map) {
            latest->each[k].in_map = in_map;
            tell_tracker(session, node, quantity, &latest->each[k]);
        }
}

void bands_lose(struct session *session, int node, double time)
{
    for (int q = 0; q < quantity_count(session); q++) {
        const struct band_record *band = open_band(session, node, q);
        if (band && time > band->from)
            end(session, node, q, *band, time, BAND_LOST);
    }
}

/* Until when an open band speaks of a sound sensor, under its policy and at its place. */
static double terms_hold_until(const struct session *session, int node, int quantity,
                               const struct band_record *band)
{
    const struct graph *graph = session->graph;
    int former = graph_site_at(graph, node, band->from) - graph->node_count;
    if (former >= 0)
        return graph->former[former].until;
    struct on_change policy;
    bool same = session_on_change(session, node, quantity, &policy) &&
                policy.delta == band->delta && policy.sample_interval == band->sample_interval &&
                policy.heartbeat == band->heartbeat;
    return same && session_sensor(session, node, quantity)->verdict != VERDICT_BROKEN
               ? INFINITY
               : session_now(session);
}

void bands_follow_terms(struct session *session)
{
    for (int q = 0; q < quantity_count(session); q++)
        for (int i = 0; session->tracking[q].bands && i < session->graph->node_count; i++) {
            const struct band_record *band = open_band(session, i, q);
            double until = band ? terms_hold_until(session, i, q, band) : INFINITY;
            if (band && until < band->until)
                end(session, i, q, *band, until, BAND_CUT);
        }
}

/* The clock can go back, as when a reading from the far future is retracted. The heartbeats that it
 * had passed are then not yet missed. */
static void follow_heartbeat(struct session *session, int node, int quantity, double now)
{
    struct tracking *tracking = &session->tracking[quantity];
    const struct latest_bands *latest = bands_at(session, node, quantity);
    if (!latest || !latest->count)
        return;
    struct band_record band = latest->each[0];
    bool open = band.end == BAND_OPEN;
    if (!open && !has_timed_out(&band))
        return;
    if (open == (now > band.until))
        end(session, node, quantity, band, band.until, open ? BAND_LOST : BAND_OPEN);
    else if (open)
        tracking->bands_due = fmin(tracking->bands_due, band.until);
    else
        tracking->bands_lapsed = fmax(tracking->bands_lapsed, band.until);
}

void bands_follow_clock(struct session *session)
{
    double now = session_now(session);
    for (int q = 0; q < quantity_count(session); q++) {
        struct tracking *tracking = &session->tracking[q];
        if (!tracking->bands)
            continue;
        if (tracking->heard_until != now) /* a longer silence says more */
            tracking->summary_time = NAN;
        tracking->heard_until = now;
        if (now <= tracking->bands_due && now > tracking->bands_lapsed)
            continue;
        bool went_back = now <= tracking->bands_lapsed;
        tracking->bands_due = INFINITY;
        tracking->bands_lapsed = -INFINITY;
        for (int i = 0; i < session->graph->node_count; i++)
            follow_heartbeat(session, i, q, now);
        if (went_back) /* the terms may have changed meanwhile */
            bands_follow_terms(session);
    }
}

bool session_band(const struct session *session, int node, int quantity, struct band *band)
{
    const struct band_record *record = open_band(session, node, quantity);
    if (record)
        *band = band_of_record(record, node);
    return record && record->in_map;
}

double silence_suffices_until(const struct session *session, int node, int quantity, bool resting)
{
    struct band band;
    if (!session_band(session, node, quantity, &band))
        return -INFINITY;
    bool too_wide =
        (band.high - band.low) / 2 > session->quantities[quantity].settings.stop.target_sd;
    return too_wide && !resting ? -INFINITY : band.until;
}
