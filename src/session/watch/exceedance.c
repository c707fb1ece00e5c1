/* A node's chance within a horizon is its highest at any one time in it. That is a lower bound on
 * the chance of crossing the limit at some time, and close to it for a smooth field. */
#include "exceedance.h"
#include "../estimate.h"
#include "../quantities/names.h"
#include "../tracking.h"
#include "alerts.h"
#include "problems.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/rules.h"

enum { STEPS_A_CYCLE = 24, LEAST_HORIZON_STEPS = 4, MOST_HORIZON_STEPS = 48, FAR_STEPS = 48 };
static const double lingering_odds = 0.25; /* of the rule's: an alert at 0.8 stays down to 0.5 */

struct chance {
    int node;
    double probability, time;
};

static int quantity_of(const struct session *session, const struct rule *rule)
{
    return quantity_find(session->quantities, quantity_count(session), rule->quantity);
}

/* Seconds in which the map cannot move much without a reading. Long after the last one, only a
 * cycle still moves it. */
static double time_step(const struct session *session, const struct model_summary *summary)
{
    double silence = session_now(session) - session->progress.last_time;
    double step = fmax(summary->fast_timescale / 4, silence / 8);
    if (summary->cycle > 0)
        step = fmin(step, summary->cycle / STEPS_A_CYCLE);
    return fmax(fmin(step, HOUR_SECONDS), 60);
}

/* Without a cycle, a forecast only fades towards the usual level, and a few looks are enough. */
static int horizon_steps(const struct rule *rule, const struct model_summary *summary)
{
    double wanted = summary->cycle > 0 ? ceil(STEPS_A_CYCLE * rule->within / summary->cycle) : 0;
    return rule->within > 0 ? (int)fmin(fmax(wanted, LEAST_HORIZON_STEPS), MOST_HORIZON_STEPS) : 0;
}

static GArray *nodes_of(const struct session *session, const struct rule *rule)
{
    int count = session->graph->node_count;
    g_autofree bool *named = g_new0(bool, count);
    for (size_t i = 0; i < json_array_size(rule->nodes); i++) {
        int node = graph_find(session->graph, json_string_value(json_array_get(rule->nodes, i)));
        if (node >= 0)
            named[node] = true;
    }
    GArray *chances = g_array_new(false, false, sizeof(struct chance));
    for (struct chance chance = {0}; chance.node < count; chance.node++)
        if (!rule->nodes || named[chance.node])
            g_array_append_val(chances, chance);
    return chances;
}

/* Raises each node's chance to what it is at that time. */
static void look_at(struct session *session, const struct rule *rule, double time, GArray *chances)
{
    g_autofree double *above = g_new(double, session->graph->node_count);
    tracker_estimate(tracking_now(session, quantity_of(session, rule)), time,
                     &(struct map){.above = above, .limit = rule->limit});
    for (unsigned i = 0; i < chances->len; i++) {
        struct chance *chance = &g_array_index(chances, struct chance, i);
        double probability = rule->below ? 1 - above[chance->node] : above[chance->node];
        if (probability > chance->probability)
            *chance = (struct chance){chance->node, probability, time};
    }
}

static int count_from(const GArray *chances, double probability)
{
    int count = 0;
    for (unsigned i = 0; i < chances->len; i++)
        count += g_array_index(chances, struct chance, i).probability >= probability;
    return count;
}

static double lingering_probability(const struct rule *rule)
{
    double odds = lingering_odds * rule->probability / (1 - rule->probability);
    return odds / (1 + odds);
}

static int likeliest_first(const void *a, const void *b)
{
    double x = ((const struct chance *)a)->probability, y = ((const struct chance *)b)->probability;
    return (x < y) - (x > y);
}

static void announce(struct session *session, const struct rule *rule,
                     const struct finding *finding, GArray *chances)
{
    g_array_sort(chances, likeliest_first);
    const struct chance *worst = (struct chance *)chances->data;
    json_t *nodes = json_array();
    for (int i = 0; i < MIN(finding->count, ALERT_NAMED_MOST); i++)
        json_array_append_new(nodes, json_string(session->graph->nodes[worst[i].node].id));
    g_autoptr(json_t) evidence = JSON_OBJECT_OF({"nodes", nodes}, NUMBER_MEMBER(worst, probability),
                                                {"time", timestamp_to_json(worst->time)});

    const char *unit = session->quantities[quantity_of(session, rule)].settings.unit;
    g_autoptr(GString) detail = g_string_new(NULL);
    if (finding->quantity)
        g_string_printf(detail, "%s ", finding->quantity);
    g_string_append_printf(detail, "%s %g%s%s", rule->below ? "below" : "above", rule->limit,
                           unit ? " " : "", unit ? unit : "");
    g_autofree char *horizon = duration_in_words(rule->within);
    if (rule->within > 0)
        g_string_append_printf(detail, " within %s", horizon);
    g_string_append_printf(detail, " at node '%s', with probability %.2f",
                           session->graph->nodes[worst->node].id, fmin(worst->probability, 0.99));
    if (finding->count > 1)
        g_string_append_printf(detail, ", and at %d more", finding->count - 1);
    alerts_announce(session, finding, detail->str, evidence);
}

/* The latest time at which some node's chance reaches the bar; -INFINITY if none does. */
static double last_over(const GArray *chances, double bar)
{
    double last = -INFINITY;
    for (unsigned i = 0; i < chances->len; i++) {
        const struct chance *chance = &g_array_index(chances, struct chance, i);
        if (chance->probability >= bar)
            last = fmax(last, chance->time);
    }
    return last;
}

/* The first step at which time alone may change the verdict, or else the last one looked at. It
 * starts from the chances within the present horizon, and uses them up. */
static double next_doubt(struct session *session, const struct rule *rule, bool open,
                         GArray *chances, double step)
{
    double bar = open ? lingering_probability(rule) : rule->probability;
    double now = session_now(session), over_until = last_over(chances, bar);
    bool holds = over_until >= now;
    for (int k = 1; k < FAR_STEPS; k++) {
        for (unsigned i = 0; i < chances->len; i++)
            g_array_index(chances, struct chance, i).probability = 0;
        double time = now + k * step;
        look_at(session, rule, time + rule->within, chances); /* what enters the horizon then */
        over_until = fmax(over_until, last_over(chances, bar));
        if ((over_until >= time) != holds)
            return time;
    }
    return now + FAR_STEPS * step;
}

/* Returns when to look again. */
static double judge(struct session *session, const struct rule *rule, bool far)
{
    double now = session_now(session);
    int quantity = quantity_of(session, rule);
    quantity_state_at(session, quantity, now);
    const struct model_summary *summary = session_summary(session, quantity);
    if (summary->warming_up) /* its chances mean nothing yet */
        return INFINITY;
    g_autoptr(GArray) chances = nodes_of(session, rule);
    int steps = horizon_steps(rule, summary);
    for (int k = 0; k <= steps; k++)
        look_at(session, rule, now + (k ? rule->within * k / steps : 0), chances);

    struct finding finding = {ALERT_OF_RULE,
                              rule->name,
                              .count = count_from(chances, rule->probability),
                              .time = session_now(session),
                              .resolve_after = rule->resolve_after,
                              .quantity = session->quantities[quantity].settings.name};
    if (finding.count > 0)
        finding.cause = CAUSE_HOLDS;
    else if (count_from(chances, lingering_probability(rule)) > 0)
        finding.cause = CAUSE_LINGERS;
    if (alerts_weigh(session, &finding))
        announce(session, rule, &finding, chances);
    if (session->settings.clock != SESSION_CLOCK_WALL)
        return INFINITY;
    double step = time_step(session, summary);
    return fmin(far ? next_doubt(session, rule, alerts_has_open(session, &finding), chances, step)
                    : now + step,
                alerts_resolving_time(session, &finding));
}

static bool has_rule(const struct session *session, const struct rules *rules,
                     const struct alert_record *alert)
{
    for (const struct rule *rule = rules->each; rule < rules->each + rules->count; rule++)
        if (g_str_equal(rule->name, alert->rule))
            return g_strcmp0(alert->quantity,
                             session->quantities[quantity_of(session, rule)].settings.name) == 0;
    return false;
}

static void resolve_orphans(struct session *session, const struct rules *rules)
{
    for (unsigned i = session->alerts->len; i-- > 0;) {
        const struct alert_record *alert = session->alerts->pdata[i];
        if (alert->rule && !has_rule(session, rules, alert))
            alerts_weigh(session, &(struct finding){alert->kind, alert->rule, CAUSE_GONE,
                                                    .time = session_now(session),
                                                    .quantity = alert->quantity});
    }
}

void exceedance_judge(struct session *session, bool far)
{
    struct watch *watch = &session->progress.watch;
    struct rules rules;
    rules_read(session->settings.rules, &rules, NULL);
    resolve_orphans(session, &rules);
    watch->rules_due = INFINITY;
    for (int i = 0; i < rules.count; i++)
        watch->rules_due = fmin(watch->rules_due, judge(session, &rules.each[i], far));
}
