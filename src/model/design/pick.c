/* The strategies. Each names one node at a time, knowing the pending nodes and its own picks. */
#include "../constants.h"
#include "../infer/estimate.h"
#include "baselines.h"
#include "lookahead.h"
#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

const char *const strategy_names[STRATEGY_COUNT] = {
    "auto",      "variance",          "random",        "round_robin",
    "threshold", "local_uncertainty", "spectral_proxy"};

struct picker {
    struct tracker *tracker;
    const struct pick_request *request;
    int n; /* nodes; the arrays also have the former places, which are never open */
    bool *open;
    bool *active; /* see outliers_active() */
    struct lookahead *lookahead;
    GRand *generator; /* made on first use */
    int picked, audits;
};

/* How much a unit of each node's standardised variance matters. */
static double *weigh_nodes(const struct tracker *tracker, const struct view *view,
                           const struct pick_request *request)
{
    const double settled = 1e-4; /* keeps an order among nodes far from the limit */
    const struct parameters *parameters = &tracker->prior->parameters;
    double *worth = linalg_zeros(tracker->sites->node_count, 1);
    struct scaling scaling = tracker_scaling(tracker);
    for (int i = 0; i < tracker->graph->node_count; i++) {
        struct marginal field = view_at(view, &scaling, i);
        worth[i] = request->importance ? request->importance[i] : 1;
        if (request->strategy == STRATEGY_THRESHOLD && !tracker_is_warming_up(tracker)) {
            /* The chance of a wrong call falls by the density at the limit over the variance. */
            double score =
                (field.centre - warp_forward(field.warp, request->limit)) / field.deviation;
            if (scaling.bounds.period > 0)
                score = remainder(score, scaling.bounds.period / field.deviation);
            worth[i] *= (exp(-score * score / 2) + settled) / view->variance[i];
        } else if (parameters->warp.bend > 0) {
            double mean = 0, sd = 0;
            marginal_moments(&field, &mean, &sd);
            worth[i] *= pow(pow(sd / parameters->unit, 2) / view->variance[i], slope_power);
        }
    }
    return worth;
}

static int most_uncertain(const struct picker *p)
{
    const struct pick_request *request = p->request;
    const double *variance = lookahead_variance(p->lookahead);
    int best = -1;
    double most = 0;
    for (int i = 0; i < p->n; i++) {
        double score = variance[i] * (request->importance ? request->importance[i] : 1) /
                       (request->cost ? request->cost[i] : 1);
        if (p->open[i] && (best < 0 || clearly_above(score, most))) {
            best = i;
            most = score;
        }
    }
    return best;
}

static double last_heard(const struct tracker *tracker, int node)
{
    const struct tally *tally = &tracker->log.tallies[node];
    return fmax(tally->count > 0 ? tally->time : -INFINITY,
                tracker->outliers ? outliers_heard(tracker->outliers, node) : -INFINITY);
}

/* Ties fall in a scattered order, so that neighbours in the list are not read together. */
static int longest_unread(const struct picker *p)
{
    int best = -1;
    struct sample oldest = {0};
    for (int i = 0; i < p->n; i++) {
        const struct tally *tally = &p->tracker->log.tallies[i];
        /* In a still field every reading has one time, and the count decides. */
        struct sample last = {last_heard(p->tracker, i), 0, i};
        double lead = best < 0 || last.time != oldest.time
                          ? 0
                          : p->tracker->log.tallies[best].count - tally->count;
        if (p->open[i] &&
            (best < 0 || lead > 0 || (lead == 0 && sample_order(&last, &oldest) < 0))) {
            best = i;
            oldest = last;
        }
    }
    return best;
}

/* chance is NULL for equal ones. */
static int drawn(struct picker *p, const double *chance)
{
    g_autofree double *weights = linalg_zeros(p->n, 1);
    for (int i = 0; i < p->n; i++)
        weights[i] = !p->open[i] ? 0 : chance ? chance[i] : 1;
    if (!p->generator) {
        uint32_t seed[] = {p->request->seed, (uint32_t)p->tracker->log.used};
        p->generator = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    }
    int node = random_weighted(p->generator, p->n, weights);
    return p->open[node] ? node : -1;
}

/* The first in the order among the open nodes that were read least. */
static int next_in_proxy_order(const struct picker *p)
{
    const struct tally *tallies = p->tracker->log.tallies;
    double fewest = INFINITY;
    for (int i = 0; i < p->n; i++)
        fewest = p->open[i] ? fmin(fewest, tallies[i].count) : fewest;
    for (int place = 0; place < p->tracker->log.node_count && isfinite(fewest); place++) {
        int node = baselines_spectral_proxy(&p->tracker->baselines, p->tracker->sites, place);
        if (p->open[node] && tallies[node].count == fewest)
            return node;
    }
    return -1;
}

/* Only a repeat tells noise from what is peculiar to a node, and the drop in variance never asks
 * for one while it takes the noise for small. So a field that has had no time to move gets a few:
 * more of them unless they rule the noise out, which two that agree by chance must not. */
static int worth_repeating(const struct picker *p)
{
    enum { READINGS_FOR_EACH = 14, FEW = 4, MANY = 8 };
    const struct tracker *tracker = p->tracker;
    const struct prior *prior = tracker->prior;
    const struct posterior *posterior = tracker->posterior;
    double repeats = tracker->log.used - posterior->distinct_count;
    double local = 0;
    for (int t = 0; t < prior->temporal_count; t++)
        local += parameters_weight(&prior->parameters, t, SPATIAL_LOCAL);
    if (p->picked > 0 || repeats >= (prior->parameters.noise > local / 25 ? MANY : FEW) ||
        tracker->log.used < READINGS_FOR_EACH * (repeats + 1) || tracker_is_warming_up(tracker))
        return -1;
    for (int w = posterior->count; w-- > 0;) {
        int node = posterior->nodes[w];
        if (p->request->time - posterior->observations[w].time > prior_still_for(prior))
            break;
        if (p->open[node] && tracker->log.tallies[node].count == 1)
            return node;
    }
    return -1;
}

/* A node believed dull is never read, and so never found otherwise. Its gain therefore counts for
 * more the longer it has waited, up to threefold. */
static int most_telling(const struct picker *p)
{
    int repeat = p->tracker->options.preset == PRESET_AUTO ? worth_repeating(p) : -1;
    if (repeat >= 0)
        return repeat;
    g_autofree double *price = linalg_zeros(p->tracker->log.node_count, 1);
    for (int i = 0; i < p->n; i++)
        price[i] = (p->request->cost ? p->request->cost[i] : 1) /
                   (1 + fmin(log_waited(&p->tracker->log, i), 2));
    return lookahead_best(p->lookahead, p->open, price);
}

static int choose(struct picker *p)
{
    struct tracker *tracker = p->tracker;
    bool paper = tracker->options.preset == PRESET_PAPER;
    enum strategy strategy = p->request->strategy;
    if (strategy >= STRATEGY_LOCAL_UNCERTAINTY && tracker->log.node_count > MODEL_PAPER_MAX_NODES)
        strategy = STRATEGY_AUTO; /* the graph has outgrown it */
    switch (paper && strategy == STRATEGY_AUTO ? STRATEGY_VARIANCE : strategy) {
    case STRATEGY_VARIANCE:
        return most_uncertain(p);
    case STRATEGY_RANDOM:
        return drawn(p, NULL);
    case STRATEGY_ROUND_ROBIN:
        return longest_unread(p);
    case STRATEGY_LOCAL_UNCERTAINTY:
        return drawn(
            p, baselines_local_uncertainty(&tracker->baselines, tracker->sites,
                                           paper ? &tracker->options.filter : &FILTER_DEFAULT));
    case STRATEGY_SPECTRAL_PROXY:
        return next_in_proxy_order(p);
    default:
        return most_telling(p);
    }
}

static int settles_dispute(const struct picker *p)
{
    struct dispute disputes[MOST_DISPUTES];
    int count = p->tracker->outliers ? outliers_disputes(p->tracker->outliers, disputes) : 0;
    while (count-- > 0)
        if (disputes[count].ask >= 0 && p->open[disputes[count].ask])
            return disputes[count].ask;
    return -1;
}

/* A sensor whose readings are held stays uncertain, and would take every turn. So it sits out
 * while there are others to choose. */
static int choose_fairly(struct picker *p)
{
    if (!p->active)
        return choose(p);
    bool *all = p->open;
    for (int i = 0; i < p->n; i++)
        p->active[i] &= all[i];
    p->open = p->active;
    int node = choose(p);
    p->open = all;
    return node >= 0 ? node : choose(p);
}

static double variability(const struct tally *tally)
{
    return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1)) : 0;
}

/* Where a change could have gone unseen: by how long a node has been unread, and how much it has
 * ever varied. The model has no say, since it is the one being audited. */
static int most_neglected(const struct picker *p)
{
    const struct pick_request *request = p->request;
    const struct tally *tallies = p->tracker->log.tallies;
    double usual = DBL_MIN, most = 0;
    for (int i = 0; i < p->n; i++)
        usual += variability(&tallies[i]) / p->n;
    int best = -1;
    for (int i = 0; i < p->n; i++) {
        double heard = fmax(last_heard(p->tracker, i),
                            p->tracker->audit.first_time - audit_span(&p->tracker->audit) - 1);
        double score = (request->time - heard) * (quiet_audit + variability(&tallies[i]) / usual) *
                       sqrt((request->importance ? request->importance[i] : 1) /
                            (request->cost ? request->cost[i] : 1));
        if (p->open[i] && clearly_above(score, most)) {
            best = i;
            most = score;
        }
    }
    return best;
}

static struct pick next_pick(struct picker *p)
{
    int node = settles_dispute(p);
    if (node >= 0)
        return (struct pick){node, .reason = PICK_CONFIRM};
    if (!p->request->resting)
        return (struct pick){choose_fairly(p), .reason = PICK_GAIN};
    return (struct pick){p->audits-- > 0 ? most_neglected(p) : -1, .reason = PICK_AUDIT};
}

double tracker_audit_time(const struct tracker *tracker, double slack)
{
    return tracker->options.preset == PRESET_PAPER ? INFINITY : audit_due(&tracker->audit, slack);
}

int tracker_pick(struct tracker *tracker, const struct pick_request *request, struct pick *picks)
{
    int n = tracker->graph->node_count;
    const struct view *view = tracker_present(tracker, request->time);
    g_autofree double *worth = weigh_nodes(tracker, view, request);
    g_autofree bool *open = g_new0(bool, (unsigned)tracker->log.node_count);
    g_autofree bool *active = tracker->outliers ? outliers_active(tracker->outliers) : NULL;
    struct picker picker = {tracker, request, n, open, active, lookahead_new(tracker, view, worth)};
    if (request->audit)
        picker.audits = audit_owed(&tracker->audit, n, request->time) - request->pending_count;
    for (int i = 0; i < n; i++)
        open[i] = !request->eligible || request->eligible[i];
    for (int k = 0; k < request->pending_count; k++)
        open[request->pending[k]] = false;
    lookahead_expect(picker.lookahead, request->pending_count, request->pending);

    while (picker.picked < request->count) {
        struct pick pick = next_pick(&picker);
        if (pick.node < 0)
            break;
        open[pick.node] = false;
        pick.gain = lookahead_read(picker.lookahead, pick.node);
        picks[picker.picked++] = pick;
    }
    lookahead_free(picker.lookahead);
    g_clear_pointer(&picker.generator, g_rand_free);
    return picker.picked;
}
