/* Making, copying and freeing a tracker. */
#include "lifecycle.h"

#include "design/baselines.h"
#include "infer/conditioning.h"
#include "infer/nowcast.h"
#include "infer/working_set.h"
#include "record/study.h"
#include "sonde/graph/moves.h"
#include "sonde/linalg/linalg.h"

enum { DENSE_KEPT = 640, SPARSE_KEPT = 1024 }; /* observations in the working set */

static void begin(struct tracker *tracker, bool filtered)
{
    log_init(&tracker->log, tracker->sites->node_count);
    tracker->outliers = filtered ? outliers_new(tracker->sites, &tracker->options) : NULL;
    tracker->support = (struct support){0};
    tracker->calibration = CALIBRATION_AT_FIRST;
    tracker->audit = AUDIT_AT_FIRST;
    tracker->schedule = SCHEDULE_AT_FIRST;
}

static void end(struct tracker *tracker)
{
    tracker_install(tracker, NULL, NULL);
    g_clear_pointer(&tracker->next_prior, prior_unref);
    g_clear_pointer(&tracker->batch.coming, g_array_unref);
    log_clear(&tracker->log);
    outliers_free(tracker->outliers);
}

void tracker_forget(struct tracker *tracker)
{
    end(tracker);
    begin(tracker, tracker->options.preset == PRESET_AUTO);
}

/* Takes over the kernels. */
static struct tracker *assemble(struct graph *graph, struct graph *sites,
                                const struct model_options *options,
                                struct spatial_kernels *kernels, bool filtered)
{
    int n = sites->node_count, kept = n <= DENSE_MAX_NODES ? DENSE_KEPT : SPARSE_KEPT;
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){
        .graph = graph_ref(graph),
        .sites = graph_ref(sites),
        .options = *options,
        .kernels = kernels,
        .bands = {graph->node_count, .heard_until = -INFINITY},
        .limits = {kept, kept + kept / 4, kept + kept / 2 + kept / 8},
        .latest_value = linalg_zeros(n, 1),
        .view = {NAN, linalg_zeros(n, 1), linalg_zeros(n, 1), linalg_zeros(n, 1),
                 linalg_zeros(n, 1), .sd = linalg_zeros(n, 1)},
    };
    begin(tracker, filtered);
    tracker_install(tracker, NULL, NULL);
    return tracker;
}

struct tracker *tracker_new(struct graph *graph, const struct model_options *options,
                            GError **error)
{
    bool paper = options->preset == PRESET_PAPER;
    g_autoptr(Graph) sites = graph_of_sites(graph, error);
    if (!sites)
        return NULL;
    if (paper && sites->node_count > MODEL_PAPER_MAX_NODES) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE,
                    "the paper preset takes at most %d nodes, not %d; the auto preset takes more",
                    MODEL_PAPER_MAX_NODES, sites->node_count);
        return NULL;
    }
    /* A move must not tip a graph over to the sparse kernels. */
    bool dense = graph->node_count <= DENSE_MAX_NODES && sites->node_count <= 2 * DENSE_MAX_NODES;
    struct spatial_kernels *kernels =
        paper ? spatial_from_filter(sites, &options->filter, error) : spatial_new(sites, dense);
    if (!kernels)
        return NULL;
    struct tracker *tracker = assemble(graph, sites, options, kernels, !paper);
    tracker->options.period = paper ? 0 : options->period;
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    end(tracker);
    baselines_free(tracker->baselines);
    study_unref(tracker->study);
    nowcast_free(tracker->nowcast);
    g_free(tracker->bands.kept);
    spatial_unref(tracker->kernels);
    graph_unref(tracker->graph);
    graph_unref(tracker->sites);
    g_clear_pointer(&tracker->since_refit, g_array_unref);
    g_clear_pointer(&tracker->importing, g_array_unref);
    const struct view *view = &tracker->view;
    void *owned[] = {tracker->latest_value, view->mean, view->variance, view->normal,
                     view->correction,      view->sd,   tracker};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

size_t tracker_bytes(const struct tracker *tracker)
{
    return sizeof *tracker + log_bytes(&tracker->log) +
           tracker->log.node_count * (6 * sizeof(double)) +
           (tracker->outliers ? outliers_bytes(tracker->outliers) : 0) +
           (tracker->importing ? tracker->importing->len * sizeof(struct reading) : 0) +
           (tracker->prior ? prior_bytes(tracker->prior) : tracker->kernels->bytes) +
           (tracker->posterior ? posterior_bytes(tracker->posterior) : 0) +
           baselines_bytes(tracker->baselines) + bands_bytes(&tracker->bands) +
           study_bytes(tracker->study) + nowcast_bytes(tracker->nowcast);
}

struct tracker *tracker_fork(struct tracker *tracker, struct series samples, int kept)
{
    struct tracker *fork = assemble(tracker->graph, tracker->sites, &tracker->options,
                                    spatial_ref(tracker->kernels), false);
    for (size_t k = 0; k < samples.count; k++) {
        struct sample sample = samples.samples[k];
        fork->log.tallies[sample.node].time = -INFINITY; /* the most wanted counts as the latest */
        log_tally(&fork->log, &sample);
    }
    if (tracker->options.preset == PRESET_PAPER)
        return fork;
    tracker_condition(tracker);
    fork->support = tracker->support;
    fork->calibration = tracker->calibration;
    fork->fixed_scale = tracker_scale(tracker);
    tracker_install(fork, tracker->prior, working_set_condition(tracker->prior, samples, kept));
    return fork;
}

struct tracker *tracker_twin(struct tracker *tracker)
{
    return tracker_fork(tracker, (struct series){0}, 0);
}
