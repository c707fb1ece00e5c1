/* The strategies. Each names one node at a time, knowing the pending nodes and its own picks.
 * With several fields, those that score nodes join their scores, and in the rest they take turns.
 */
#include "../constants.h"
#include "../infer/estimate.h"
#include "baselines.h"
#include "lookahead.h"
#include "sonde/base/random.h"
#include "sonde/base/vector_math.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

const char *const strategy_names[STRATEGY_COUNT] = {
    "auto",      "variance",          "random",        "round_robin",
    "threshold", "local_uncertainty", "spectral_proxy"};

/* One field's part in a pick. */
struct picker {
    struct tracker *tracker;
    const struct pick_request *request;
    int n; /* nodes; the arrays also have the former places, which are never open */
    bool *open;
    bool *active; /* see outliers_active() */
    struct lookahead *lookahead;
    GRand *generator; /* made on first use */
    int picked, audits;
    double *worth;
    double
        weight; /* of a unit of its weighted variance, in a gain that is then squared; at most 1 */
};

/* The chance of a wrong call falls by the density at the limit over the variance. */
static void weigh_by_limit(const struct tracker *tracker, double limit, double *worth)
{
    const double settled = 1e-4; /* keeps an order among nodes far from the limit */
    struct scaling scaling = tracker_scaling(tracker);
    double warped = warp_forward(&scaling.parameters->warp, limit);
    for (int i = 0; i < tracker->graph->node_count; i++) {
        struct marginal field = view_at(&tracker->view, &scaling, i);
        double score = (field.centre - warped) / field.deviation;
        if (scaling.bounds.period > 0)
            score = remainder(score, scaling.bounds.period / field.deviation);
        worth[i] *= (exp(-score * score / 2) + settled) / tracker->view.variance[i];
    }
}

VECTORISED static void weigh_by_slope(struct tracker *tracker, double *worth)
{
    tracker_measure(tracker);
    const double *sd = tracker->view.sd, *variance = tracker->view.variance;
    double unit = tracker->prior->parameters.unit;
    int n = tracker->graph->node_count;
#pragma omp simd
    for (int i = 0; i < n; i++)
        worth[i] *= exp(slope_power * log((sd[i] / unit) * (sd[i] / unit) / variance[i]));
}

/* How much a unit of each node's standardised variance matters, in the tracker's latest view. */
static double *weigh_nodes(struct tracker *tracker, const struct pick_request *request)
{
    double *worth = linalg_zeros(tracker->sites->node_count, 1);
    for (int i = 0; i < tracker->graph->node_count; i++)
        worth[i] = request->importance ? request->importance[i] : 1;
    if (request->strategy == STRATEGY_THRESHOLD && !isnan(request->limit) &&
        !tracker_is_warming_up(tracker))
        weigh_by_limit(tracker, request->limit, worth);
    else if (tracker->prior->parameters.warp.bend > 0)
        weigh_by_slope(tracker, worth);
    return worth;
}

static int most_uncertain(struct picker *const *pickers, int count)
{
    const struct pick_request *request = pickers[0]->request;
    int best = -1;
    double most = 0;
    for (int i = 0; i < pickers[0]->n; i++) {
        double variance = 0;
        bool open = false;
        for (int k = 0; k < count; k++)
            if (pickers[k]->open[i]) {
                open = true;
                variance += pickers[k]->weight * lookahead_variance(pickers[k]->lookahead)[i];
            }
        double score = variance * (request->importance ? request->importance[i] : 1) /
                       (request->cost ? request->cost[i] : 1);
        if (open && (best < 0 || clearly_above(score, most))) {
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
static int most_telling(struct picker *const *pickers, int count)
{
    for (int k = 0; k < count; k++) {
        int repeat =
            pickers[k]->tracker->options.preset == PRESET_AUTO ? worth_repeating(pickers[k]) : -1;
        if (repeat >= 0)
            return repeat;
    }
    size_t sites = pickers[0]->tracker->log.node_count;
    g_autofree double *prices = linalg_zeros(sites, count);
    g_autofree struct prospect *prospects = g_new(struct prospect, (unsigned)count);
    for (int k = 0; k < count; k++) {
        const struct picker *p = pickers[k];
        prospects[k] = (struct prospect){p->lookahead, p->open, prices + k * sites, p->weight};
        for (int i = 0; i < p->n; i++)
            prospects[k].price[i] = (p->request->cost ? p->request->cost[i] : 1) /
                                    (1 + MIN(log_waited(&p->tracker->log, i), 2));
    }
    return lookahead_best(prospects, count);
}

static int choose_blindly(struct picker *p, enum strategy strategy)
{
    struct tracker *tracker = p->tracker;
    bool paper = tracker->options.preset == PRESET_PAPER;
    switch (strategy) {
    case STRATEGY_RANDOM:
        return drawn(p, NULL);
    case STRATEGY_ROUND_ROBIN:
        return longest_unread(p);
    case STRATEGY_LOCAL_UNCERTAINTY:
        return drawn(
            p, baselines_local_uncertainty(&tracker->baselines, tracker->sites,
                                           paper ? &tracker->options.filter : &FILTER_DEFAULT));
    default:
        return next_in_proxy_order(p);
    }
}

static int choose(struct picker *const *pickers, int count)
{
    const struct picker *first = pickers[0];
    bool paper = true;
    for (int k = 0; k < count; k++)
        paper &= pickers[k]->tracker->options.preset == PRESET_PAPER;
    enum strategy strategy = first->request->strategy;
    if (strategy >= STRATEGY_LOCAL_UNCERTAINTY &&
        first->tracker->log.node_count > MODEL_PAPER_MAX_NODES)
        strategy = STRATEGY_AUTO; /* the graph has outgrown it */
    if (strategy == STRATEGY_VARIANCE || (paper && strategy == STRATEGY_AUTO))
        return most_uncertain(pickers, count);
    if (strategy == STRATEGY_AUTO || strategy == STRATEGY_THRESHOLD)
        return most_telling(pickers, count);
    int node = -1, turn = (int)(first->request->seed * 2654435761U >> 16) + first->picked;
    for (int k = 0; k < count && node < 0; k++)
        node = choose_blindly(pickers[(turn + k) % count], strategy);
    return node;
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

static void swap_open(struct picker *const *pickers, int count)
{
    for (int k = 0; k < count; k++)
        if (pickers[k]->active) {
            bool *open = pickers[k]->open;
            pickers[k]->open = pickers[k]->active;
            pickers[k]->active = open;
        }
}

/* A sensor whose readings are held stays uncertain, and would take every turn. So it sits out
 * while there are others to choose. */
static int choose_fairly(struct picker *const *pickers, int count)
{
    bool any_sits_out = false;
    for (int k = 0; k < count; k++) {
        struct picker *p = pickers[k];
        any_sits_out |= p->active != NULL;
        for (int i = 0; p->active && i < p->tracker->log.node_count; i++)
            p->active[i] &= p->open[i];
    }
    swap_open(pickers, count);
    int node = choose(pickers, count);
    swap_open(pickers, count);
    return node < 0 && any_sits_out ? choose(pickers, count) : node;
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

/* A resting field has no say in the gains, but for its disputes and audits. */
static struct pick next_pick(struct picker *all, int count)
{
    for (struct picker *p = all; p < all + count; p++) {
        int node = settles_dispute(p);
        if (node >= 0)
            return (struct pick){node, .reason = PICK_CONFIRM};
    }
    g_autofree struct picker **awake = g_new(struct picker *, (unsigned)count);
    int awake_count = 0;
    for (struct picker *p = all; p < all + count; p++) {
        int node = p->request->resting && p->audits > 0 ? most_neglected(p) : -1;
        if (node >= 0)
            return (struct pick){node, .reason = PICK_AUDIT};
        if (!p->request->resting)
            awake[awake_count++] = p;
    }
    return (struct pick){awake_count ? choose_fairly(awake, awake_count) : -1, .reason = PICK_GAIN};
}

double tracker_audit_time(const struct tracker *tracker, double slack)
{
    return tracker->options.preset == PRESET_PAPER ? INFINITY : audit_due(&tracker->audit, slack);
}

static double say_of(const struct pick_request *request)
{
    return request->weight > 0 ? request->weight : 1;
}

static struct picker picker_open(struct tracker *tracker, const struct pick_request *request)
{
    int n = tracker->graph->node_count;
    const struct view *view = tracker_present(tracker, request->time);
    struct picker p = {tracker,
                       request,
                       n,
                       g_new0(bool, (unsigned)tracker->log.node_count),
                       tracker->outliers ? outliers_active(tracker->outliers) : NULL,
                       .worth = weigh_nodes(tracker, request)};
    p.lookahead = lookahead_new(tracker, view, p.worth);
    p.weight = log(say_of(request)) / 2 - log(lookahead_total(p.lookahead));
    if (request->audit)
        p.audits = audit_owed(&tracker->audit, n, request->time) - request->pending_count;
    for (int i = 0; i < n; i++)
        p.open[i] = !request->eligible || request->eligible[i];
    for (int k = 0; k < request->pending_count; k++)
        p.open[request->pending[k]] = false;
    lookahead_expect(p.lookahead, request->pending_count, request->pending);
    return p;
}

static void picker_close(struct picker *p)
{
    lookahead_free(p->lookahead);
    g_clear_pointer(&p->generator, g_rand_free);
    g_free(p->open);
    g_free(p->active);
    g_free(p->worth);
}

/* Returns the mean, by their requests' weights, of the shares of variance that it removes. */
static double count_as_read(struct picker *all, int count, const struct pick *pick)
{
    int node = pick->node;
    double gain = 0, total = 0;
    for (const struct picker *p = all; p < all + count; p++)
        total += say_of(p->request);
    for (struct picker *p = all; p < all + count; p++) {
        p->picked++;
        if (!p->open[node])
            continue;
        p->open[node] = false;
        p->audits -= pick->reason != PICK_CONFIRM;
        gain += say_of(p->request) / total * lookahead_read(p->lookahead, node);
    }
    return fmin(gain, 1);
}

int trackers_pick(struct tracker *const *trackers, const struct pick_request *requests, int count,
                  struct pick *picks)
{
    g_autofree struct picker *all = g_new(struct picker, (unsigned)count);
    double greatest = -INFINITY; /* of the weights, which are logarithms until that is known */
    for (int k = 0; k < count; k++) {
        all[k] = picker_open(trackers[k], &requests[k]);
        greatest = fmax(greatest, all[k].weight);
    }
    for (int k = 0; k < count; k++)
        all[k].weight = all[k].weight < greatest ? exp(all[k].weight - greatest) : 1;

    int picked = 0;
    while (picked < requests->count) {
        struct pick pick = next_pick(all, count);
        if (pick.node < 0)
            break;
        pick.gain = count_as_read(all, count, &pick);
        picks[picked++] = pick;
    }
    for (int k = 0; k < count; k++)
        picker_close(&all[k]);
    return picked;
}

int tracker_pick(struct tracker *tracker, const struct pick_request *request, struct pick *picks)
{
    return trackers_pick(&tracker, request, 1, picks);
}
