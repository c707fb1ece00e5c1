/* The experiment of Lin, Xie, Feng and Hu. Signals are drawn from the prior N(0, (alpha H^2)^-1),
 * and every sampler's readings go to the same estimator, so only the choice of nodes differs. */
#include "sonde/base/random.h"
#include "sonde/learn/generators.h"
#include "sonde/linalg/linalg.h"
#include "sonde/model/logbook.h"
#include "sonde/study/study.h"

#include <cblas.h>

const enum strategy experiment_samplers[EXPERIMENT_SAMPLERS] = {
    STRATEGY_AUTO, STRATEGY_RANDOM, STRATEGY_LOCAL_UNCERTAINTY, STRATEGY_SPECTRAL_PROXY};

static const struct {
    double alpha, cutoff;
} designs[EXPERIMENT_GRAPHS] = {{10, 0.2}, {0.1, 0.05}};

/* G2 keeps the density of 300 points at any size. Draws are repeated until one is connected. */
static struct graph *draw_graph(const struct experiment *experiment, GRand *generator)
{
    double radius = 0.1 * sqrt(300.0 / experiment->nodes);
    for (;;) {
        g_autoptr(Graph) graph =
            experiment->graph == EXPERIMENT_G1
                ? generate_watts_strogatz(generator, experiment->nodes, 6, 0.1)
                : generate_geometric(generator, experiment->nodes, radius, radius / 2);
        if (graph->component_count == 1)
            return g_steal_pointer(&graph);
    }
}

/* (alpha H^2)^-1/2, which turns white noise into a signal. */
static double *colouring(const struct graph *graph, const struct filter *filter, double alpha)
{
    int n = graph->node_count;
    g_autofree double *basis = graph_laplacian(graph, false);
    g_autofree double *gain = linalg_zeros(n, 1);
    double *root = linalg_zeros(n, n), highest = linalg_eigen(n, basis, gain) ? gain[n - 1] : 1;
    for (int a = 0; a < n; a++) {
        double x = pow(fmax(gain[a], 0) / highest / filter->cutoff, filter->order);
        gain[a] = 1 / (sqrt(alpha) * (filter->floor + (1 - filter->floor) * x / (1 + x)));
    }
    linalg_compose(n, basis, gain, root);
    return root;
}

struct trial {
    const struct experiment *experiment;
    struct tracker *blank; /* never given a reading */
    const double *signal;
    double noise_sd;
    uint32_t seed;
};

/* Adds this signal's share to errors[steps]. */
static void sample_signal(const struct trial *trial, enum strategy strategy, double *errors)
{
    const struct experiment *experiment = trial->experiment;
    int n = experiment->nodes, total = experiment->step * experiment->steps;
    g_autoptr(GRand) generator = g_rand_new_with_seed(trial->seed);
    g_auto(Logbook) logbook = logbook_open(tracker_twin(trial->blank));
    struct tracker *model = logbook.tracker;
    g_autofree struct pick *picks = g_new0(struct pick, total);
    g_autofree double *estimate = linalg_zeros(n, 1);

    /* Only the active sampler looks at the readings; the others choose all their nodes at once. */
    struct pick_request request = {strategy, .count = total, .seed = g_rand_int(generator)};
    if (strategy != STRATEGY_AUTO)
        tracker_pick(trial->blank, &request, picks);
    request.count = 1;
    for (int k = 0; k < total; k++) {
        if (strategy == STRATEGY_AUTO)
            tracker_pick(model, &request, &picks[k]);
        int node = picks[k].node;
        double value = trial->signal[node] + trial->noise_sd * random_normal(generator);
        logbook_post(&logbook, &(struct reading){0, 0, value, node}, 1, POST_LIVE);
        if ((k + 1) % experiment->step != 0)
            continue;
        tracker_estimate(model, 0, &(struct map){estimate});
        cblas_daxpy(n, -1, trial->signal, 1, estimate, 1);
        errors[k / experiment->step] +=
            cblas_dnrm2(n, estimate, 1) / cblas_dnrm2(n, trial->signal, 1) / experiment->signals;
    }
}

bool experiment_run(const struct experiment *experiment, const struct monitor *monitor,
                    double *errors, GError **error)
{
    int n = experiment->nodes;
    g_autoptr(GRand) generator = g_rand_new_with_seed(experiment->seed);
    g_autoptr(Graph) graph = draw_graph(experiment, generator);
    struct model_options options = MODEL_DEFAULTS;
    options.preset = PRESET_PAPER;
    options.filter.cutoff = designs[experiment->graph].cutoff;
    g_autoptr(Tracker) blank = tracker_new(graph, &options, error);
    if (!blank)
        return false;

    g_autofree double *root = colouring(graph, &options.filter, designs[experiment->graph].alpha);
    g_autofree double *white = linalg_zeros(n, 2);
    double *signal = white + n, signal_sd = cblas_dnrm2(n * n, root, 1) / sqrt(n);
    struct trial trial = {experiment, blank, signal, signal_sd * pow(10, -experiment->snr / 20)};
    memset(errors, 0, sizeof(double) * EXPERIMENT_SAMPLERS * experiment->steps);
    for (int s = 0; s < experiment->signals; s++) {
        if (!monitor_report(monitor, (double)s / experiment->signals, error))
            return false;
        for (int i = 0; i < n; i++)
            white[i] = random_normal(generator);
        cblas_dsymv(CblasColMajor, CblasLower, n, 1, root, n, white, 1, 0, signal, 1);
        trial.seed = g_rand_int(generator);
        for (size_t k = 0; k < EXPERIMENT_SAMPLERS; k++)
            sample_signal(&trial, experiment_samplers[k], errors + k * experiment->steps);
    }
    return true;
}
