/* A model's life, and keeping its prior and posterior in step with its readings. */
#include "design/baselines.h"
#include "fit/fit.h"
#include "sonde/linalg/linalg.h"
#include "state.h"

#include <math.h>

enum { DENSE_KEPT = 640, SPARSE_KEPT = 1024 }; /* observations in the working set */

static struct tracker *model_of(struct graph *graph, const struct model_options *options,
                                struct spatial_kernels *kernels)
{
    int n = graph->node_count, kept = n <= DENSE_MAX_NODES ? DENSE_KEPT : SPARSE_KEPT;
    struct tracker *model = g_new(struct tracker, 1);
    *model = (struct tracker){
        .graph = graph_ref(graph),
        .options = *options,
        .kernels = kernels,
        .limits = {kept, kept + kept / 4, kept + kept / 2 + kept / 8},
        .ledger = {.complete_from = -INFINITY,
                   .forgotten_until = -INFINITY,
                   .calibration = 1,
                   .drift = 1,
                   .noise_step = 1},
        .tallies = g_new0(struct tally, (unsigned)n),
        .recent = g_array_new(false, false, sizeof(struct sample)),
        .latest_value = linalg_zeros(n, 1),
        .view = {NAN, linalg_zeros(n, 1), linalg_zeros(n, 1), linalg_zeros(n, 1),
                 linalg_zeros(n, 1)},
    };
    return model;
}

struct tracker *tracker_new(struct graph *graph, const struct model_options *options,
                            GError **error)
{
    if (options->preset == PRESET_AUTO)
        return model_of(graph, options, spatial_new(graph, graph->node_count <= DENSE_MAX_NODES));
    if (graph->node_count > MODEL_PAPER_MAX_NODES) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE,
                    "the paper preset takes at most %d nodes, not %d; the auto preset takes more",
                    MODEL_PAPER_MAX_NODES, graph->node_count);
        return NULL;
    }
    struct spatial_kernels *kernels = spatial_from_filter(graph, &options->filter, error);
    return kernels ? model_of(graph, options, kernels) : NULL;
}

void tracker_free(struct tracker *model)
{
    if (!model)
        return;
    posterior_free(model->posterior);
    prior_unref(model->prior);
    baselines_free(model->baselines);
    spatial_unref(model->kernels);
    graph_unref(model->graph);
    g_array_unref(model->recent);
    g_clear_pointer(&model->since_refit, g_array_unref);
    const struct view *view = &model->view;
    void *owned[] = {model->tallies, model->latest_value, view->mean, view->variance,
                     view->normal,   view->recalled,      model};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

size_t tracker_bytes(const struct tracker *model)
{
    return sizeof *model + model->recent->len * sizeof(struct sample) +
           model->graph->node_count * (sizeof(struct tally) + 5 * sizeof(double)) +
           (model->prior ? prior_bytes(model->prior) : model->kernels->bytes) +
           (model->posterior ? posterior_bytes(model->posterior) : 0) +
           baselines_bytes(model->baselines);
}

void model_install(struct tracker *model, struct prior *prior, struct posterior *posterior)
{
    posterior_free(model->posterior);
    model->posterior = posterior;
    model->view.time = NAN;
    if (prior == model->prior)
        return;
    prior_unref(model->prior);
    model->prior = prior_ref(prior);
    for (int i = 0; i < model->graph->node_count; i++)
        model->latest_value[i] = NAN;
}

/* One still term, conditioned on each node's mean at the alpha and beta that EM ends at. */
static void settle_paper(struct tracker *model)
{
    int n = model->graph->node_count, count = 0;
    struct paper_fit fit = paper_em(&model->kernels->kernel[SPATIAL_SMOOTH], model->tallies);
    if (!model->prior) {
        struct parameters still = {.weight[TEMPORAL_STILL][SPATIAL_SMOOTH] = 1,
                                   .timescale = {INFINITY, INFINITY, INFINITY},
                                   .unit = 1};
        model->prior = prior_new(model->kernels, NULL, &still, NULL);
    }
    model->prior->parameters.noise = fit.ratio; /* this preset never shares its prior */
    model->fixed_scale = fit.scale;
    g_autofree struct observation *means = g_new(struct observation, (unsigned)n);
    for (int i = 0; i < n; i++)
        if (model->tallies[i].count > 0)
            means[count++] =
                (struct observation){0, model->tallies[i].mean, model->tallies[i].count, i};
    model->posterior = posterior_new(model->prior, means, count);
}

void model_condition(struct tracker *model)
{
    if (model->posterior)
        return;
    if (model->options.preset == PRESET_PAPER) {
        settle_paper(model);
        return;
    }
    struct series recent = series_of(model->recent);
    if (!model->prior)
        model->prior =
            fit_guess(&(struct fit_request){model->graph, model->kernels, NULL, &recent, 1});
    model->ledger.complete_from = model->ledger.forgotten_until;
    model->posterior = working_set_condition(model->prior, recent, model->limits.kept,
                                             &model->ledger.complete_from);
}

void model_observe(struct tracker *model, const struct sample *sample)
{
    model->view.time = NAN;
    if (!model->posterior)
        return;
    if (model->options.preset == PRESET_PAPER || model->posterior->count >= model->limits.full) {
        model_install(model, model->prior, NULL);
        return;
    }
    double value = standardise(&model->prior->parameters, model->prior->climatology, sample);
    posterior_add(model->posterior, &(struct observation){sample->time, value, 1, sample->node});
}

struct tracker *tracker_smoother(const struct tracker *model, const struct reading *readings,
                                 size_t count)
{
    struct tracker *copy = model_of(model->graph, &model->options, spatial_ref(model->kernels));
    tracker_import(copy, readings, count);
    if (model->prior && model->options.preset == PRESET_AUTO) {
        model_install(copy, model->prior, NULL);
        copy->fixed_scale = model->posterior ? model_scale(model) : 0;
    }
    return copy;
}
