/* A shadow trial: how well the session foresaw the readings that it was fed, and what it would ask
 * for if it were in charge. It leases nothing. */
#include "handlers.h"

#include "sonde/formats/timestamp.h"

#include <math.h>

enum { JUDGED_READINGS = 5000, LEVELS = 3, DAY = 86400 };

static const double levels[LEVELS] = {0.5, 0.8, 0.95};
static const int inside[LEVELS] = {READING_INSIDE_50, READING_INSIDE_80, READING_INSIDE_95};

struct tally {
    int readings, judged, inside[LEVELS];
    double squared_error, variance, first_time, last_time;
    double period; /* at which the values wrap, or 0 */
};

static bool judge(const struct reading_record *reading, void *data)
{
    struct tally *tally = data;
    tally->readings++;
    tally->first_time = fmin(tally->first_time, reading->time);
    tally->last_time = fmax(tally->last_time, reading->time);
    if (!(reading->flags & READING_JUDGED))
        return true;
    double miss = reading->value - reading->predicted;
    miss = tally->period > 0 ? remainder(miss, tally->period) : miss;
    tally->judged++;
    tally->squared_error += miss * miss;
    tally->variance += reading->predictive_sd * reading->predictive_sd;
    for (int i = 0; i < LEVELS; i++)
        tally->inside[i] += (reading->flags & inside[i]) != 0;
    return true;
}

/* Held readings count too: leaving out the surprises would flatter the model. */
static bool tally_recent(struct call *call, int quantity, struct tally *tally, GError **error)
{
    struct session *session = call->session;
    if (!session_require_stored(session, error))
        return false;
    session_summarise(session);
    struct reading_query query = reading_query_all(session_row(session));
    query.first_key =
        MAX(1, session_status(session).progress.last_key -
                   (int64_t)JUDGED_READINGS * session_settings(session)->quantity_count + 1);
    query.quantity = session_quantity(session, quantity)->record.number;
    query.statuses = 1U << READING_IN_MAP | 1U << READING_HELD;
    tally->period = session_summary(session, quantity)->period;
    struct db *db = store_begin_read(runtime_store(call->runtime));
    db_each_reading(db, &query, judge, tally);
    return store_end_read(db, error);
}

static json_t *calibration_to_json(const struct tally *tally)
{
    json_t *intervals = json_array();
    double count = tally->judged ? (double)tally->judged : NAN;
    for (int i = 0; i < LEVELS; i++)
        json_array_append_new(
            intervals, JSON_OBJECT_OF({"level", json_real(levels[i])},
                                      {"coverage", json_number_or_null(tally->inside[i] / count)}));
    return JSON_OBJECT_OF({"count", json_integer(tally->judged)}, {"intervals", intervals},
                          {"error", json_number_or_null(sqrt(tally->squared_error / count))},
                          {"expected_error", json_number_or_null(sqrt(tally->variance / count))});
}

static json_t *picks_to_json(const struct session *session, const GArray *assignments)
{
    json_t *picks = json_array();
    for (unsigned i = 0; i < assignments->len; i++) {
        const struct assignment *pick = &g_array_index(assignments, struct assignment, i);
        json_array_append_new(
            picks,
            JSON_OBJECT_OF({"node", json_string(session_graph(session)->nodes[pick->node].id)},
                           {"gain", json_number_or_null(pick->gain)}));
    }
    return picks;
}

/* What a plan for the target would take; NAN without a target, or before there is a plan. */
static double planned_per_day(struct session *session, int quantity, double target_sd)
{
    struct plan plan = {quantity, target_sd, .readings_per_day = NAN};
    if (isnan(target_sd) || !session_plan(session, &plan, NULL))
        return NAN;
    g_free(plan.interval);
    return plan.total_per_day;
}

bool get_trial(struct call *call, GError **error)
{
    struct session *session = call->session;
    gint64 count = 5;
    int quantity = 0;
    if (!call_quantity(call, &quantity, error))
        return false;
    double target_sd = session_quantity(session, quantity)->settings.stop.target_sd;
    struct tally tally = {.first_time = NAN, .last_time = NAN};
    g_auto(NextReply) next = {0};
    if (!http_query_integer(call->request, "count", 1, MODEL_MAX_PICKS, &count, error) ||
        !api_query_number(call->request, "target_sd", 1e-100, 1e100, &target_sd, error) ||
        !session_require_rebuilt(session, error) || !tally_recent(call, quantity, &tally, error) ||
        !session_next(session, &(struct next_request){.count = (int)count, .time = NAN}, &next,
                      error))
        return false;
    double fed = DAY * (tally.readings - 1) / (tally.last_time - tally.first_time);
    call->json = JSON_OBJECT_OF(
        {"time", timestamp_to_json(next.time)}, {"quantity", call_quantity_name(call, quantity)},
        {"state", json_string(session_state_names[next.state])},
        {"calibration", calibration_to_json(&tally)},
        {"would_pick", picks_to_json(session, next.assignments)},
        {"fed_per_day", json_number_or_null(fed)}, {"target_sd", json_number_or_null(target_sd)},
        {"needed_per_day",
         json_number_or_null(ceil(planned_per_day(session, quantity, target_sd)))});
    return true;
}
