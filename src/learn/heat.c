/* The default learner. Each signal is offset + exp(-L(w)) h + noise, where h has a few Gaussian
 * non-zeros and w absorbs tau. Stochastic EM samples the sources' places with their amplitudes
 * integrated out, which spares it LearnHeat's pull towards tau = 0. */
#include "descent.h"
#include "methods.h"
#include "pairs.h"
#include "sources.h"

#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { SLOTS = 6, USUAL_SOURCES = 3, ITERATIONS = 48, STEPS_PER_ITERATION = 4 };

/* Of an approximate D, over the noise's deviation. */
static const double kernel_tolerance = 0.003;

typedef struct chain {
    struct problem *problem;
    struct descent *descent;
    int *slots;           /* SLOTS for each signal */
    double *kernel;       /* D */
    double *gram;         /* D'D */
    double *correlations; /* D'X */
    double *scratch, *remainder, *fitted;
    double noise, strength; /* variances of the noise and of a source */
    double sources;         /* for each signal */
    double independent_signals;
} Chain;

static void chain_clear(struct chain *chain)
{
    descent_free(chain->descent);
    g_free(chain->slots);
    g_free(chain->kernel);
    g_free(chain->gram);
    g_free(chain->correlations);
    g_free(chain->scratch);
    g_free(chain->remainder);
    g_free(chain->fitted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chain, chain_clear)

/* Rows that follow each other closely say the same thing again (Bartlett's formula). */
static double count_independent(const struct problem *problem)
{
    int cells = problem->n * (problem->m - 1);
    double echo = cblas_ddot(cells, problem->x, 1, problem->x + problem->n, 1) / cells;
    return fmax(problem->m * (1 - echo * echo) / (1 + echo * echo), 1);
}

static struct chain chain_make(struct problem *problem)
{
    int n = problem->n, m = problem->m;
    struct chain chain = {
        .problem = problem,
        .descent = descent_new(n),
        .slots = g_new(int, (size_t)m *SLOTS),
        .kernel = linalg_zeros(n, n),
        .gram = linalg_zeros(n, n),
        .correlations = linalg_zeros(n, m),
        .scratch = dictionary_scratch(n),
        .remainder = g_new0(double, n),
        .fitted = g_new0(double, n),
        .sources = USUAL_SOURCES,
        .independent_signals = count_independent(problem),
    };
    for (int i = 0; i < m * SLOTS; i++)
        chain.slots[i] = EMPTY_SLOT;
    return chain;
}

/* Redraws signal t's gaps around D h, and adds what D h leaves over to the remainder. */
static void complete_signal(struct chain *chain, size_t t, const struct support *support)
{
    struct problem *problem = chain->problem;
    size_t n = problem->n;
    double *x = problem->x + t * n, *fitted = chain->fitted;
    memset(fitted, 0, n * sizeof(double));
    for (int k = 0; k < support->size; k++)
        cblas_daxpy((int)n, support->amplitude[k], chain->kernel + support->atom[k] * n, 1, fitted,
                    1);
    for (size_t i = 0; i < n; i++) {
        if (problem->gap && problem->gap[t * n + i])
            x[i] = fitted[i] + sqrt(chain->noise) * random_normal(problem->generator);
        chain->remainder[i] += x[i] - fitted[i];
    }
}

/* A += x h', B += h h' + Cov h. */
static void accumulate(struct chain *chain, const double *x, const struct support *support)
{
    size_t n = chain->problem->n;
    for (int i = 0; i < support->size; i++) {
        double h = support->amplitude[i];
        cblas_daxpy((int)n, h, x, 1, chain->descent->cross + support->atom[i] * n, 1);
        for (int j = 0; j < support->size; j++)
            chain->descent->power[support->atom[i] * n + support->atom[j]] +=
                h * support->amplitude[j] + chain->noise * support->inverse[i * support->size + j];
    }
}

/* The E step. False if no signal has a source. */
static bool sample_sources(struct chain *chain)
{
    struct problem *problem = chain->problem;
    struct descent *descent = chain->descent;
    int n = problem->n, m = problem->m, found = 0;
    descent_apply(descent, chain->kernel, chain->gram, m, problem->x, chain->correlations);
    if (chain->strength == 0)
        chain->strength = n * n / (chain->sources * cblas_dasum(n, chain->gram, n + 1));

    struct dictionary dictionary = {n, chain->gram, chain->noise / chain->strength, chain->scratch};
    double fill = fmin(chain->sources / SLOTS, 0.9), log_odds = log(fill / (1 - fill) / n);
    memset(descent->cross, 0, sizeof(double) * n * n);
    memset(descent->power, 0, sizeof(double) * n * n);
    memset(chain->remainder, 0, sizeof(double) * n);
    descent->energy = cblas_ddot(n * m, problem->x, 1, problem->x, 1);
    for (size_t t = 0; t < (size_t)m; t++) {
        const double *c = chain->correlations + t * n;
        int *slots = chain->slots + t * SLOTS;
        struct support support;
        sources_sweep(&dictionary, c, chain->noise, log_odds, SLOTS, slots, problem->generator,
                      NULL);
        sources_fit(&dictionary, c, SLOTS, slots, &support);
        accumulate(chain, problem->x + t * n, &support);
        if (problem->gap || problem->centred)
            complete_signal(chain, t, &support);
        found += support.size;
    }
    /* A node's mean is its offset plus its share of the sources; only the first is to go. */
    for (size_t t = 0; problem->centred && t < (size_t)m; t++)
        cblas_daxpy(n, -1.0 / m, chain->remainder, 1, problem->x + t * n, 1);

    chain->sources = (double)found / m;
    chain->strength = cblas_dasum(n, descent->power, n + 1) / MAX(found, 1);
    return found > 0;
}

/* Where edges end and accidents begin, in typical edges. The usual cut is lowered to take in the
 * tail of widely spread weights, but only as far as the noise and the number of signals allow. */
static double choose_cut(const struct chain *chain, const double *w)
{
    int n = chain->problem->n;
    double typical = pairs_typical(n, w), count = 0, sum = 0, squares = 0;
    for (size_t p = 0; p < pair_count(n); p++) {
        if (w[p] <= 0.2 * typical)
            continue;
        count++;
        sum += log(w[p] / typical);
        squares += pow(log(w[p] / typical), 2);
    }
    double mean = sum / count,
           tail = exp(mean - 2.25 * sqrt(fmax(squares / count - mean * mean, 0)));
    double scarcity = n / chain->independent_signals;
    double accident = fmax(0.08, 0.4 * scarcity + 3 * sqrt(chain->noise * scarcity));
    return fmin(0.45, fmax(tail, accident));
}

/* The first half of the run: weak edges are cut, and may grow back, while the noise is held above
 * a falling temperature so that the sources can still move. */
static void anneal(struct chain *chain, int iteration, int half)
{
    struct descent *descent = chain->descent;
    int n = descent->n;
    double temperature = 0.025 * n * pow(0.015, (double)iteration / half);
    if (temperature > chain->noise) {
        chain->noise = temperature;
        chain->sources = USUAL_SOURCES;
    }
    if (iteration % 5 != 0)
        return;
    double cut = iteration > 0 ? choose_cut(chain, descent->w) : 0.3;
    pairs_cut(n, descent->w, cut * pairs_typical(n, descent->w));
    descent->decomposed = false;
}

static bool is_dense(int n, const double *w)
{
    double limit = 0.35 * pairs_typical(n, w), count = 0;
    for (size_t p = 0; p < pair_count(n); p++)
        count += w[p] > limit;
    return count > 0.6 * (double)pair_count(n);
}

/* Few and noisy signals leave some nodes never a source, and plain similarity knows more there. */
static bool lean_on_smoothness(const struct chain *chain, double *w, GError **error)
{
    const struct problem *problem = chain->problem;
    int pairs = (int)pair_count(problem->n), iterations = 0;
    double share = fmin(0.5 * sqrt(chain->noise) * problem->n / problem->m, 0.35);
    g_autofree double *smooth = g_new0(double, pairs);
    if (!smooth_weights(problem, NAN, 0, smooth, &iterations, error))
        return false;
    pairs_normalise(problem->n, smooth);
    cblas_daxpby(pairs, share, smooth, 1, 1 - share, w, 1);
    return true;
}

bool learn_heat(struct problem *problem, struct fit *fit, GError **error)
{
    int n = problem->n, pairs = (int)pair_count(n);
    int iterations = problem->options->iterations ? problem->options->iterations : ITERATIONS;
    struct learned *report = fit->report;
    g_auto(Chain) chain = chain_make(problem);
    struct descent *descent = chain.descent;
    if (!logarithm_weights(problem, descent->w, &chain.noise, error))
        return false;
    if (is_dense(n, descent->w)) {
        note(report, "most pairs of nodes are linked, so single sources cannot be told apart: "
                     "the graph is the matrix logarithm's");
        return learn_logarithm(problem, fit, error);
    }
    chain.noise = CLAMP(2 * chain.noise, 0.01, 0.5);

    int half = iterations / 2;
    for (int it = 0; it < iterations; it++) {
        if (it < half)
            anneal(&chain, it, half);
        if (!descent_prepare(descent, kernel_tolerance * sqrt(chain.noise), error))
            return false;
        if (!sample_sources(&chain)) {
            note(report, "no signal has a source that stands out from the noise: "
                         "the graph is the matrix logarithm's");
            return learn_logarithm(problem, fit, error);
        }
        if (!descent_run(descent, STEPS_PER_ITERATION - (it >= half), problem->monitor,
                         (double)it / iterations, error))
            return false;
        chain.noise = fmax(descent->misfit / descent->energy, 1e-8);
        if (it >= half)
            cblas_daxpy(pairs, 1.0 / (iterations - half), descent->w, 1, fit->w, 1);
    }
    report->iterations = iterations;
    report->scale_count = 1;
    report->tau[0] = pairs_normalise(n, fit->w);
    report->noise_share = sqrt(chain.noise);
    report->sources = chain.sources;
    if (!lean_on_smoothness(&chain, fit->w, error))
        return false;
    fit->cut = choose_cut(&chain, fit->w);
    return true;
}
