/* What the model says: the summary and the stopping rules, the map, and its snapshots. */
#include "estimate.h"
#include "sonde/linalg/linalg.h"
#include "sonde/model/record.h"
#include "tracking.h"
#include "tracking/past_map.h"

const char *const session_state_names[] = {"warming_up", "sampling", "done", "paused"};

/* A snapshot waits for a reading from this share of the nodes, so that the snapshots never take
 * much more room than the readings. */
enum { NODES_A_SNAPSHOT_READING = 16 };

enum session_state quantity_state_at(struct session *session, int quantity, double time)
{
    struct tracking *tracking = &session->tracking[quantity];
    if (tracking->summary_time != time)
        tracker_summarise(tracking->tracker, time, session->importance, &tracking->summary);
    tracking->summary_time = time;

    const struct quantity_settings *settings = &session->quantities[quantity].settings;
    if (session->settings.paused)
        return SESSION_PAUSED;
    if ((double)session->quantities[quantity].record.readings >= settings->stop.max_readings)
        return SESSION_DONE;
    if (tracking->summary.warming_up)
        return SESSION_WARMING_UP;
    return tracking->summary.expected_error <= settings->stop.target_sd ||
                   tracking->summary.variance_ratio <= settings->stop.variance_ratio
               ? SESSION_DONE
               : SESSION_SAMPLING;
}

/* The state of the least advanced. No reading can help a quantity that no node brings. */
enum session_state session_state_at(struct session *session, double time)
{
    enum session_state of_all = SESSION_PAUSED, of_supplied = SESSION_PAUSED;
    for (int q = 0; q < quantity_count(session); q++) {
        enum session_state state = quantity_state_at(session, q, time);
        of_all = MIN(of_all, state);
        if (!session->quantities[q].record.missing)
            of_supplied = MIN(of_supplied, state);
    }
    return of_supplied == SESSION_PAUSED ? of_all : of_supplied;
}

const struct model_summary *session_summary(const struct session *session, int quantity)
{
    return &session->tracking[quantity].summary;
}

static void take_summary(struct quantity_record *record, enum session_state state,
                         const struct model_summary *summary)
{
    record->state = state;
    record->alpha = summary->alpha;
    record->beta = summary->beta;
    record->expected_error = summary->warming_up ? NAN : summary->expected_error;
    record->coverage = summary->coverage;
    record->coverage_count = summary->coverage_count;
    record->failed_refits = summary->failed_refits;
}

uint32_t summaries_store(struct session *session)
{
    double now = session_now(session);
    uint32_t stopped = 0;
    for (int q = 0; q < quantity_count(session); q++) {
        struct quantity_record *record = quantity_edit(session, q);
        enum session_state state = quantity_state_at(session, q, now);
        stopped |= (uint32_t)(state == SESSION_DONE && record->state != SESSION_DONE) << q;
        take_summary(record, state, session_summary(session, q));
    }
    session->progress.state = session_state_at(session, now);
    return stopped;
}

enum session_state session_summarise(struct session *session)
{
    double now = session_now(session);
    enum session_state state = session_state_at(session, now);
    bool moved = (int)state != session->progress.state;
    for (int q = 0; q < quantity_count(session); q++)
        moved |= (int)quantity_state_at(session, q, now) != session->quantities[q].record.state;
    if (moved && !session->progress.outdated) { /* time alone can do that; the list should know */
        session_changes(session);
        session->progress_stale = true;
    }
    return state;
}

struct session_status session_status_now(struct session *session, struct quantity *room)
{
    enum session_state state = session_summarise(session);
    struct session_status status = session_status(session);
    status.progress.state = state;
    status.known_quantities = quantity_count(session);
    status.quantities = memcpy(room, session->quantities, quantity_count(session) * sizeof *room);
    for (int q = 0; q < quantity_count(session); q++)
        take_summary(&room[q].record, quantity_state_at(session, q, session_now(session)),
                     session_summary(session, q));
    return status;
}

/* ---- The map ---- */

bool session_estimate(struct session *session, int quantity, double time, double threshold,
                      struct estimate *estimate, GError **error)
{
    if (!session_require_rebuilt(session, error))
        return false;
    struct tracker *tracker = tracking_now(session, quantity);
    size_t count = session->graph->node_count;
    threshold = isnan(threshold) ? session->quantities[quantity].settings.threshold : threshold;
    double *numbers = linalg_zeros(count, isnan(threshold) ? 7 : 8);
    *estimate =
        (struct estimate){isnan(time) ? session_now(session) : time,
                          session->quantities[quantity].record.readings,
                          {numbers, numbers + count, numbers + 2 * count, numbers + 3 * count,
                           numbers + 4 * count, isnan(threshold) ? NULL : numbers + 7 * count,
                           threshold, numbers + 5 * count, numbers + 6 * count}};
    if (time < session_now(session) && tracker_has_passed(tracker, time))
        return past_map(session, quantity, estimate, error);
    tracker_estimate(tracker, estimate->time, &estimate->map);
    return true;
}

void estimate_clear(struct estimate *estimate)
{
    g_clear_pointer(&estimate->map.mean, g_free); /* the others lie in the same block */
}

struct surface *session_surface(struct session *session, int quantity,
                                const struct estimate *estimate, GError **error)
{
    return surface_new(session->tracking[quantity].tracker, estimate->time, &estimate->map, error);
}

struct siting *session_siting(struct session *session, int quantity, double **importance,
                              GError **error)
{
    if (!session_require_rebuilt(session, error))
        return NULL;
    *importance = linalg_zeros(session->graph->node_count, 1);
    for (int i = 0; i < session->graph->node_count; i++) {
        bool senses = !session_node(session, i)->disabled &&
                      session_sensor(session, i, quantity)->missed < SENSOR_LACKING_VISITS;
        (*importance)[i] = !senses ? NAN : session->importance ? session->importance[i] : 1;
    }
    return siting_new(session->tracking[quantity].tracker);
}

/* ---- Snapshots ---- */

json_t *model_summary_to_json(const struct model_summary *summary)
{
    return JSON_OBJECT_OF(
        NUMBER_MEMBER(summary, variance_ratio), NUMBER_MEMBER(summary, fast_timescale),
        NUMBER_MEMBER(summary, slow_timescale), NUMBER_MEMBER(summary, cycle),
        NUMBER_MEMBER(summary, skew), NUMBER_MEMBER(summary, period),
        NUMBER_MEMBER(summary, lowest), NUMBER_MEMBER(summary, highest),
        NUMBER_MEMBER(summary, history_readings), NUMBER_MEMBER(summary, working_set),
        NUMBER_MEMBER(summary, failed_refits));
}

struct snapshot {
    struct snapshot_record record;
    char *parameters;
    GBytes *field;
    int64_t *number;
};

static void write_snapshot(struct db *db, void *data)
{
    struct snapshot *snapshot = data;
    snapshot->record.parameters = snapshot->parameters;
    int64_t number = db_add_snapshot(db, &snapshot->record, snapshot->field);
    if (snapshot->number)
        *snapshot->number = number;
}

static void free_snapshot(void *data)
{
    struct snapshot *snapshot = data;
    g_free(snapshot->parameters);
    g_bytes_unref(snapshot->field);
    g_free(snapshot);
}

void session_snapshot(struct session *session, int quantity, const char *cause, int64_t *number)
{
    struct quantity_record *record = quantity_edit(session, quantity);
    double time = session_now(session);
    quantity_state_at(session, quantity, time);
    const struct model_summary *summary = session_summary(session, quantity);
    g_autoptr(json_t) parameters = model_summary_to_json(summary);
    size_t count = session->graph->node_count;
    double *field = linalg_zeros(count, 4);
    tracker_estimate(tracking_now(session, quantity), time,
                     &(struct map){field, field + count, .lower = field + 2 * count,
                                   .upper = field + 3 * count});

    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){
        .record = {session->record.session, 0, time, session->wall_time, cause,
                   session->record.graph_version, record->readings, summary->alpha, summary->beta,
                   summary->expected_error, summary->coverage, .quantity = record->number},
        .parameters = json_dumps(parameters, JSON_COMPACT),
        .field = g_bytes_new_take(field, 4 * count * sizeof *field),
    };
    snapshot->number = number;
    session_write(session, write_snapshot, snapshot, free_snapshot);
    record->snapshot_stored = record->stored;
    record->snapshot_time = time;
}

void snapshot_if_due(struct session *session, int quantity, bool stops)
{
    const struct quantity_record *record = &session->quantities[quantity].record;
    int64_t since = record->stored - record->snapshot_stored;
    bool enough = since > 0 && since >= session->graph->node_count / NODES_A_SNAPSHOT_READING;
    bool recent =
        fabs(session_now(session) - record->snapshot_time) < session->settings.snapshot_seconds;
    /* A drifting field stops again with every reading that brings it back to its target. */
    bool final =
        isinf(session_summary(session, quantity)->fast_timescale) ||
        (double)record->readings >= session->quantities[quantity].settings.stop.max_readings;
    if (stops && since > 0 && (final || enough))
        session_snapshot(session, quantity, "stop", NULL);
    else if (enough && !recent && record->state != SESSION_WARMING_UP)
        session_snapshot(session, quantity, "periodic", NULL);
}
