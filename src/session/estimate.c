/* What the model says: the summary and the stopping rules, the map, and its snapshots. */
#include "estimate.h"
#include "sonde/linalg/linalg.h"
#include "tracking.h"

const char *const session_state_names[] = {"warming_up", "sampling", "done", "paused"};

/* A snapshot waits for a reading from this share of the nodes, so that the snapshots never take
 * much more room than the readings. */
enum { NODES_A_SNAPSHOT_READING = 16 };

enum session_state session_state_at(struct session *session, double time,
                                    struct model_summary *summary)
{
    if (session->summary_time != time)
        tracker_summarise(session->tracker, time, session->importance, &session->summary);
    session->summary_time = time;
    *summary = session->summary;

    const struct settings *settings = &session->settings;
    if (settings->paused)
        return SESSION_PAUSED;
    if ((double)session->progress.readings >= settings->stop.max_readings)
        return SESSION_DONE;
    if (summary->warming_up)
        return SESSION_WARMING_UP;
    return summary->expected_error <= settings->stop.target_sd ||
                   summary->variance_ratio <= settings->stop.variance_ratio
               ? SESSION_DONE
               : SESSION_SAMPLING;
}

enum session_state session_summarise(struct session *session, struct model_summary *summary)
{
    enum session_state state = session_state_at(session, session_now(session), summary);
    if ((int)state != session->progress.state &&
        !session->progress.outdated) { /* time alone can do that; the list should know */
        session_changes(session);
        session->progress_stale = true;
    }
    return state;
}

/* ---- The map ---- */

bool session_estimate(struct session *session, double time, double threshold,
                      struct estimate *estimate, GError **error)
{
    if (!session_require_rebuilt(session, error))
        return false;
    g_autoptr(Tracker) past = NULL;
    if (time < session->progress.last_time) {
        struct model_summary summary;
        session_summarise(session, &summary);
        if (time <= summary.complete_from && !(past = tracking_smoother(session, time, error)))
            return false;
    }
    struct tracker *model = past ? past : session->tracker;
    size_t count = session->graph->node_count;
    threshold = isnan(threshold) ? session->settings.threshold : threshold;
    double *numbers = linalg_zeros(count, isnan(threshold) ? 5 : 6);
    *estimate = (struct estimate){isnan(time) ? session_now(session) : time,
                                  {numbers, numbers + count, numbers + 2 * count,
                                   numbers + 3 * count, numbers + 4 * count,
                                   isnan(threshold) ? NULL : numbers + 5 * count, threshold}};
    tracker_estimate(model, estimate->time, &estimate->map);
    return true;
}

void estimate_clear(struct estimate *estimate)
{
    g_clear_pointer(&estimate->map.mean, g_free); /* the others lie in the same block */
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

void session_snapshot(struct session *session, const char *cause, int64_t *number)
{
    struct model_summary summary;
    double time = session_now(session);
    session_state_at(session, time, &summary);
    g_autoptr(json_t) parameters = model_summary_to_json(&summary);
    size_t count = session->graph->node_count;
    double *field = linalg_zeros(count, 4);
    tracker_estimate(session->tracker, time,
                     &(struct map){field, field + count, .lower = field + 2 * count,
                                   .upper = field + 3 * count});

    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){
        .record = {session->record.session, 0, time, session->wall_time, cause,
                   session->record.graph_version, session->progress.readings, summary.alpha,
                   summary.beta, summary.expected_error, summary.coverage},
        .parameters = json_dumps(parameters, JSON_COMPACT),
        .field = g_bytes_new_take(field, 4 * count * sizeof *field),
    };
    snapshot->number = number;
    session_write(session, write_snapshot, snapshot, free_snapshot);
    session->progress.snapshot_key = session->progress.last_key;
    session->progress.snapshot_time = time;
}

void snapshot_if_due(struct session *session, bool stops)
{
    const struct progress *progress = &session->progress;
    int64_t since = progress->last_key - progress->snapshot_key;
    bool enough = since > 0 && since >= session->graph->node_count / NODES_A_SNAPSHOT_READING;
    bool recent =
        fabs(session_now(session) - progress->snapshot_time) < session->settings.snapshot_seconds;
    /* A drifting field stops again with every reading that brings it back to its target. */
    bool final = isinf(session->summary.fast_timescale) ||
                 (double)progress->readings >= session->settings.stop.max_readings;
    if (stops && since > 0 && (final || enough))
        session_snapshot(session, "stop", NULL);
    else if (enough && !recent && progress->state != SESSION_WARMING_UP)
        session_snapshot(session, "periodic", NULL);
}

void progress_take_summary(struct progress *progress, enum session_state state,
                           const struct model_summary *summary)
{
    progress->state = state;
    progress->alpha = summary->alpha;
    progress->beta = summary->beta;
    progress->expected_error = summary->warming_up ? NAN : summary->expected_error;
    progress->coverage = summary->coverage;
    progress->coverage_count = summary->coverage_count;
    progress->failed_refits = summary->failed_refits;
}
