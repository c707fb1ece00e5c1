#include "sonde/session/hindsight.h"

#include "feed.h"
#include "sonde/base/memory.h"
#include "sonde/store/band_records.h"

struct hindsight {
    struct smoother *smoother; /* NULL while a study waits for its thread */
    struct store *store;
    struct graph *graph;
    int64_t row;
    int number; /* of its quantity */
    uint64_t generation;

    /* The session as it was then. */
    char name[SESSION_MAX_NAME + 1];
    int graph_version;
    struct progress progress;
};

static struct hindsight *hindsight_new(const struct session *session, int quantity)
{
    struct hindsight hindsight = {NULL,
                                  session->store,
                                  graph_ref(session->graph),
                                  session->record.session,
                                  session->quantities[quantity].record.number,
                                  session->tracking[quantity].generation,
                                  .graph_version = session->record.graph_version,
                                  .progress = session->progress};
    g_strlcpy(hindsight.name, session_name(session), sizeof hindsight.name);
    return g_memdup2(&hindsight, sizeof hindsight);
}

void hindsight_free(struct hindsight *hindsight)
{
    if (!hindsight)
        return;
    smoother_free(hindsight->smoother);
    graph_unref(hindsight->graph);
    g_free(hindsight);
}

const struct graph *hindsight_graph(const struct hindsight *hindsight)
{
    return hindsight->graph;
}

int hindsight_rows_at_once(const struct hindsight *hindsight)
{
    return smoother_rows_at_once(hindsight->smoother);
}

static bool read_readings(void *data, double time, bool after, size_t most, GArray *readings,
                          GError **error)
{
    const struct hindsight *h = data;
    struct db *db = store_begin_read(h->store);
    db_read_as_of(db, h->row, h->number, h->graph, h->progress.last_key, time, after, most,
                  readings);
    return store_end_read(db, error);
}

static bool read_bands(void *data, double from, double to, GArray *bands, GError **error)
{
    const struct hindsight *h = data;
    struct db *db = store_begin_read(h->store);
    db_read_bands(db, h->row, h->number, h->graph, from, to, bands);
    return store_end_read(db, error);
}

struct past hindsight_past(struct hindsight *hindsight)
{
    return (struct past){read_readings, read_bands, hindsight};
}

bool hindsight_fill(struct hindsight *hindsight, const struct rows *rows, GError **error)
{
    struct past past = hindsight_past(hindsight);
    return memory_claim(smoother_footprint(hindsight->smoother, rows->count), error) &&
           smoother_fill(hindsight->smoother, &past, rows, error);
}

struct comparison {
    const struct hindsight *then;
    double from;
    const char *change;
};

static bool compare(const struct session_record *record, const struct progress *now,
                    const GArray *quantities, void *data)
{
    struct comparison *comparison = data;
    const struct hindsight *then = comparison->then;
    bool corrected = now->amendments != then->progress.amendments;
    for (unsigned q = 0; q < quantities->len; q++) {
        const struct quantity_record *one = &g_array_index(quantities, struct quantity_record, q);
        corrected |= one->number == then->number && one->outdated;
    }
    bool expired = now->expired != then->progress.expired && now->expired_until >= comparison->from;
    if (record->session == then->row)
        comparison->change = record->graph_version != then->graph_version ? "its graph was changed"
                             : corrected ? "its readings or its model were changed"
                             : expired   ? "readings in the range have expired"
                                         : NULL;
    return false;
}

bool hindsight_stands(const struct hindsight *hindsight, double from, GError **error)
{
    struct comparison comparison = {hindsight, from, "it was deleted"};
    struct db *db = store_begin_read(hindsight->store);
    db_each_session(db, hindsight->name, compare, &comparison);
    return store_end_read(db, error) &&
           (!comparison.change ||
            fail(error, SONDE_ERROR_UNAVAILABLE, "the record of session '%s' was given up, as %s",
                 hindsight->name, comparison.change));
}

/* After a study has failed in the background, the task tries it itself, and so learns the cause. */
struct hindsight *session_hindsight(struct session *session, int quantity, GError **error)
{
    if (!session_require_rebuilt(session, error) || !session_require_stored(session, error))
        return NULL;
    struct tracking *tracking = &session->tracking[quantity];
    g_autoptr(Hindsight) hindsight = hindsight_new(session, quantity);
    hindsight->smoother = tracker_smoother(tracking_now(session, quantity));
    if (!smoother_must_study(hindsight->smoother) || tracking->study == STUDY_FAILED) {
        tracking->study = tracking->study == STUDY_FAILED ? STUDY_NONE : tracking->study;
        return g_steal_pointer(&hindsight);
    }
    tracking->study = tracking->study == STUDY_NONE ? STUDY_WANTED : tracking->study;
    session->outcome.waits = true;
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE, "the history is being studied");
    return NULL;
}

static bool begin_study(struct session *session, void *data, GError **error G_GNUC_UNUSED)
{
    struct hindsight *hindsight = data;
    int quantity = tracking_find(session, hindsight->row, hindsight->generation);
    if (quantity >= 0)
        hindsight->smoother = tracker_smoother(tracking_now(session, quantity));
    return true;
}

static void run_study(void *data)
{
    struct hindsight *hindsight = data;
    struct past past = hindsight_past(hindsight);
    if (hindsight->smoother && memory_claim(smoother_footprint(hindsight->smoother, 0), NULL))
        smoother_study(hindsight->smoother, &past, NULL);
}

static bool end_study(struct session *session, void *data, GError **error G_GNUC_UNUSED)
{
    const struct hindsight *hindsight = data;
    int quantity = tracking_find(session, hindsight->row, hindsight->generation);
    if (quantity < 0 || !hindsight->smoother)
        return true;
    struct tracking *tracking = &session->tracking[quantity];
    tracking->study = smoother_must_study(hindsight->smoother) ? STUDY_FAILED : STUDY_NONE;
    tracker_keep_study(tracking->tracker, hindsight->smoother);
    session_changes(session);
    session->wakes_waiters = true;
    return true;
}

struct background_work tracking_study_later(struct session *session)
{
    int wanted = -1;
    for (int q = 0; session->tracking && q < quantity_count(session); q++) {
        if (session->tracking[q].study == STUDY_RUNNING)
            return (struct background_work){0};
        wanted = session->tracking[q].study == STUDY_WANTED ? q : wanted;
    }
    if (wanted < 0)
        return (struct background_work){0};
    session->tracking[wanted].study = STUDY_RUNNING;
    return (struct background_work){begin_study,
                                    end_study,
                                    run_study,
                                    (GDestroyNotify)hindsight_free,
                                    hindsight_new(session, wanted),
                                    .urgent = true};
}
