/* The strategies. Each names one node at a time, knowing the pending nodes and its own picks. */
#include "baselines.h"
#include "lookahead.h"
#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

const char *const strategy_names[STRATEGY_COUNT] = {
    "auto",      "variance",          "random",        "round_robin",
    "threshold", "local_uncertainty", "spectral_proxy"};

/* Under a warp, 1 would weigh variances exactly as in the sensor's unit. Less leaves some readings
 * for the nodes believed quiet, whose jumps nothing else would reveal. */
static const double slope_power = 0.8;

struct picker {
    struct tracker *model;
    const struct pick_request *request;
    int n;
    bool *open;
    struct lookahead *lookahead;
    GRand *generator; /* made on first use */
    int picked;
};

/* How much a unit of each node's standardised variance matters. */
static double *weigh_nodes(const struct tracker *model, const struct view *view,
                           const struct pick_request *request)
{
    const double settled = 1e-4; /* keeps an order among nodes far from the limit */
    const struct parameters *parameters = &model->prior->parameters;
    double *worth = linalg_zeros(model->graph->node_count, 1);
    for (int i = 0; i < model->graph->node_count; i++) {
        worth[i] = request->importance ? request->importance[i] : 1;
        if (request->strategy == STRATEGY_THRESHOLD && !model_is_warming_up(model)) {
            /* The chance of a wrong call falls by the density at the limit over the variance. */
            double score = model_limit_score(model, view, i, request->limit);
            worth[i] *= (exp(-score * score / 2) + settled) / view->variance[i];
        } else if (parameters->warp.bend > 0) {
            double mean = 0, sd = 0;
            model_to_unit(model, view->normal[i], view->mean[i], view->variance[i], &mean, &sd);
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

/* Ties fall in a scattered order, so that neighbours in the list are not read together. */
static int longest_unread(const struct picker *p)
{
    int best = -1;
    struct sample oldest = {0};
    for (int i = 0; i < p->n; i++) {
        const struct tally *tally = &p->model->tallies[i];
        /* In a still field every reading has one time, and the count decides. */
        struct sample last = {tally->count > 0 ? tally->time : -INFINITY, 0, i};
        double lead =
            best < 0 || last.time != oldest.time ? 0 : p->model->tallies[best].count - tally->count;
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
        uint32_t seed[] = {p->request->seed, (uint32_t)p->model->ledger.used};
        p->generator = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    }
    int node = random_weighted(p->generator, p->n, weights);
    return p->open[node] ? node : -1;
}

/* The first in the order among the open nodes that were read least. */
static int next_in_proxy_order(const struct picker *p)
{
    const struct tally *tallies = p->model->tallies;
    double fewest = INFINITY;
    for (int i = 0; i < p->n; i++)
        fewest = p->open[i] ? fmin(fewest, tallies[i].count) : fewest;
    for (int place = 0; place < p->n && isfinite(fewest); place++) {
        int node = baselines_spectral_proxy(&p->model->baselines, p->model->graph, place);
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
    const struct tracker *model = p->model;
    const struct prior *prior = model->prior;
    const struct posterior *posterior = model->posterior;
    int64_t repeats = model->ledger.used - posterior->distinct_count;
    double local = 0;
    for (int t = 0; t < prior->temporal_count; t++)
        local += prior->parameters.weight[t][SPATIAL_LOCAL];
    if (p->picked > 0 || repeats >= (prior->parameters.noise > local / 25 ? MANY : FEW) ||
        model->ledger.used < READINGS_FOR_EACH * (repeats + 1) || model_is_warming_up(model))
        return -1;
    for (int w = posterior->count; w-- > 0;) {
        int node = posterior->nodes[w];
        if (p->request->time - posterior->observations[w].time > prior_still_for(prior))
            break;
        if (p->open[node] && model->tallies[node].count == 1)
            return node;
    }
    return -1;
}

/* A node believed dull is never read, and so never found otherwise. Its gain therefore counts for
 * more the longer it has waited, up to threefold. */
static int most_telling(const struct picker *p)
{
    int repeat = p->model->options.preset == PRESET_AUTO ? worth_repeating(p) : -1;
    if (repeat >= 0)
        return repeat;
    g_autofree double *price = linalg_zeros(p->n, 1);
    for (int i = 0; i < p->n; i++)
        price[i] =
            (p->request->cost ? p->request->cost[i] : 1) / (1 + fmin(model_waited(p->model, i), 2));
    return lookahead_best(p->lookahead, p->open, price);
}

static int choose(struct picker *p)
{
    struct tracker *model = p->model;
    bool paper = model->options.preset == PRESET_PAPER;
    enum strategy strategy = p->request->strategy;
    if (strategy >= STRATEGY_LOCAL_UNCERTAINTY && p->n > MODEL_PAPER_MAX_NODES)
        strategy = STRATEGY_AUTO; /* the graph has outgrown it */
    switch (paper && strategy == STRATEGY_AUTO ? STRATEGY_VARIANCE : strategy) {
    case STRATEGY_VARIANCE:
        return most_uncertain(p);
    case STRATEGY_RANDOM:
        return drawn(p, NULL);
    case STRATEGY_ROUND_ROBIN:
        return longest_unread(p);
    case STRATEGY_LOCAL_UNCERTAINTY:
        return drawn(p,
                     baselines_local_uncertainty(&model->baselines, model->graph,
                                                 paper ? &model->options.filter : &FILTER_DEFAULT));
    case STRATEGY_SPECTRAL_PROXY:
        return next_in_proxy_order(p);
    default:
        return most_telling(p);
    }
}

static int awaiting_confirmation(const struct picker *p)
{
    const struct guard *guard = &p->model->ledger.guard;
    for (int k = 0; k < guard->hold_count; k++)
        if (p->open[guard->holds[k].reading.node] && guard->holds[k].ask_again)
            return guard->holds[k].reading.node;
    return -1;
}

int tracker_pick(struct tracker *model, const struct pick_request *request, struct pick *picks)
{
    int n = model->graph->node_count;
    const struct view *view = model_present(model, request->time);
    g_autofree double *worth = weigh_nodes(model, view, request);
    g_autofree bool *open = g_new(bool, (unsigned)n);
    struct picker picker = {model, request, n, open, lookahead_new(model, view, worth)};
    for (int i = 0; i < n; i++)
        open[i] = !request->eligible || request->eligible[i];
    for (int k = 0; k < request->pending_count; k++)
        open[request->pending[k]] = false;
    lookahead_expect(picker.lookahead, request->pending_count, request->pending);

    while (picker.picked < request->count) {
        int suspect = awaiting_confirmation(&picker);
        int node = suspect >= 0 ? suspect : choose(&picker);
        if (node < 0)
            break;
        open[node] = false;
        picks[picker.picked++] =
            (struct pick){node, lookahead_read(picker.lookahead, node), suspect >= 0};
    }
    lookahead_free(picker.lookahead);
    g_clear_pointer(&picker.generator, g_rand_free);
    return picker.picked;
}
