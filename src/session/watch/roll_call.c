#include "roll_call.h"
#include "../silence/policy.h"
#include "alerts.h"
#include "contacts.h"
#include "rhythm.h"
#include "sonde/session/schedule.h"

/* A report that is due after max_silence may come this share of it, and these seconds, late. */
static const double jitter_share = 0.25, jitter_seconds = 2;

/* ---- Deadlines: INFINITY or NAN for none ---- */

/* One that only posts must have shown a rhythm. One that asks for work is waited for anyway. */
static double gateway_patience(const struct session *session, const struct gateway_record *gateway)
{
    double patience = rhythm_patience(&gateway->rhythm);
    double promised = session->progress.watch.promised_gap;
    if (isnan(gateway->expected))
        return patience < promised ? promised : patience;
    return fmax(isnan(patience) ? HOUR_SECONDS : patience, session->settings.lease_seconds);
}

static double gateway_deadline(const struct session *session, const struct gateway_record *gateway,
                               double since)
{
    double now = session->wall_time, from = silent_since(gateway->last_contact, since, now);
    if (gateway->last_contact <= now + CLOCK_TOLERANCE_SECONDS && !gateway_is_restless(gateway))
        from = fmax(from, gateway->expected);
    return from + gateway_patience(session, gateway);
}

/* One that was told to slow down may have, and is then no later than its habit would make it. */
static double node_patience(const struct node_record *node)
{
    double habit = rhythm_patience(&node->rhythm);
    if (isnan(habit) && !schedule_is_kept(&node->schedule))
        return NAN;
    return fmax(habit, rhythm_patience_for(node->schedule.asked_interval));
}

/* `polling` is how long the gateways may take to fetch a reading that is due. */
static double node_deadline(const struct session *session, int index, double since, double polling)
{
    const struct node_record *node = &session->nodes[index].record;
    if (index >= session->graph->node_count || node->disabled || node_is_dead(node))
        return INFINITY;
    double heard = node->last_heard ? node->last_heard : node->last_time;
    if (isnan(heard))
        heard = session->progress.watch.graph_since;
    double from = silent_since(heard, since, session->wall_time);
    struct node_policy policy = session_policy(session, index);
    double promised = promised_gap(session, index);
    if (isnan(policy.max_silence))
        return from + (isnan(promised) ? node_patience(node) : promised);

    double allowed = fmax(policy.max_silence, policy.min_interval); /* the battery comes first */
    double due = from + allowed;
    if (node->day_readings + 1 > policy.daily_budget)
        due = fmax(due, (node->day + 1) * DAY_SECONDS);
    return due + jitter_share * allowed + jitter_seconds + polling;
}

/* Deadlines that move later are left for the roll call to find. */
void roll_call_plan(struct session *session, double since)
{
    const struct changes *changes = session->changes;
    double first = INFINITY;
    for (unsigned i = 0; i < changes->nodes->len; i++) {
        int node = g_array_index(changes->nodes, int, i);
        double deadline = node_deadline(session, node, since, 0);
        if (deadline > session->wall_time)
            first = fmin(first, deadline);
    }
    for (unsigned i = 0; i < changes->gateways->len; i++) {
        const struct gateway_record *record =
            &((struct gateway *)changes->gateways->pdata[i])->record;
        if (!record->silent)
            first = fmin(first, gateway_deadline(session, record, since));
    }
    if (first < session->progress.watch.roll_call_due)
        session->progress.watch.roll_call_due = first;
}

/* ---- The roll call ---- */

static void blame(struct culprits *culprits, const char *name)
{
    if (culprits->count++ == 0)
        g_strlcpy(culprits->first, name, sizeof culprits->first);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct gateway *)a)->record.name,
                  ((const struct gateway *)b)->record.name);
}

static GList *gateways_by_name(const struct session *session)
{
    return g_list_sort(g_hash_table_get_values(session->gateways), by_name);
}

static bool has_passed(struct session *session, double deadline)
{
    struct watch *watch = &session->progress.watch;
    if (deadline > session->wall_time)
        watch->roll_call_due = fmin(watch->roll_call_due, deadline);
    return deadline <= session->wall_time;
}

/* Returns how long the slowest of those that ask for work may take to come. */
static double call_gateways(struct session *session, double since)
{
    struct watch *watch = &session->progress.watch;
    double polling = 0;
    g_autoptr(GList) all = gateways_by_name(session);
    for (GList *link = all; link; link = link->next) {
        struct gateway *gateway = link->data;
        bool silent = has_passed(session, gateway_deadline(session, &gateway->record, since));
        if (silent != gateway->record.silent)
            gateway_edit(session, gateway)->silent = silent;
        if (silent)
            blame(&watch->silent_gateways, gateway->record.name);
        else if (!isnan(gateway->record.expected))
            polling = fmax(polling, gateway_patience(session, &gateway->record));
        if (gateway_is_failing(gateway))
            blame(&watch->failing_gateways, gateway->record.name);
    }
    return polling;
}

/* Each gateway may have only the slowest of the nodes. */
static double longest_promise(const struct session *session)
{
    double longest = NAN;
    for (int i = 0; i < session->graph->node_count; i++) {
        if (session->nodes[i].record.disabled)
            continue;
        double gap = promised_gap(session, i),
               asked = session->nodes[i].record.schedule.asked_interval;
        if (isnan(gap) && !isnan(asked))
            gap = rhythm_patience_for(asked);
        if (isnan(gap))
            return NAN;
        longest = fmax(longest, gap);
    }
    return longest;
}

void roll_call(struct session *session, double since)
{
    struct watch *watch = &session->progress.watch;
    watch->overdue_nodes = watch->silent_gateways = watch->failing_gateways = (struct culprits){0};
    watch->roll_call_due = INFINITY;
    session->last_roll_call = session->wall_time;
    watch->promised_gap = longest_promise(session);
    double polling = call_gateways(session, since);
    for (int i = 0; i < session->known_nodes; i++) {
        const struct node_record *node = &session->nodes[i].record;
        /* Once it is overdue, only a reading excuses it, and not a gateway's coming back. */
        bool overdue =
            has_passed(session, node_deadline(session, i, since, node->overdue ? 0 : polling));
        if (overdue != node->overdue)
            node_edit(session, i)->overdue = overdue;
        if (overdue)
            blame(&watch->overdue_nodes, node->id);
    }
}

/* ---- Evidence ---- */

static bool node_has(const struct node_state *state, struct problem problem)
{
    const struct node_record *node = &state->record;
    const struct sensor_record *sensor = &state->sensors[problem.quantity];
    enum problem_kind kind = problem.kind;
    return !node->disabled &&
           ((kind == PROBLEM_OVERDUE_NODES && node->overdue) ||
            (kind == PROBLEM_DEAD_NODES && node_is_dead(node)) ||
            (sensor_suspect(sensor) &&
             kind == (sensor->suspicion == SUSPECT_STUCK ? PROBLEM_STUCK_NODES
                                                         : PROBLEM_SUSPECT_NODES)));
}

static bool gateway_has(const struct gateway *gateway, enum problem_kind kind)
{
    return (kind == PROBLEM_SILENT_GATEWAYS && gateway->record.silent) ||
           (kind == PROBLEM_FAILING_GATEWAYS && gateway_is_failing(gateway));
}

static void list_culprit(json_t *evidence, const char *list, const char *name)
{
    if (!json_object_get(evidence, list))
        json_object_set_new(evidence, list, json_array());
    if (json_array_size(json_object_get(evidence, list)) < ALERT_NAMED_MOST)
        json_array_append_new(json_object_get(evidence, list), json_string(name));
}

json_t *roll_call_evidence(const struct session *session, struct problem problem)
{
    json_t *evidence = json_object();
    for (int i = 0; i < session->graph->node_count; i++)
        if (node_has(&session->nodes[i], problem))
            list_culprit(evidence, "nodes", session->nodes[i].record.id);
    g_autoptr(GList) all = gateways_by_name(session);
    for (GList *link = all; link; link = link->next)
        if (gateway_has(link->data, problem.kind))
            list_culprit(evidence, "gateways", ((struct gateway *)link->data)->record.name);
    return evidence;
}
