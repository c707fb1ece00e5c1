/* Checkpoints are a cache of what the readings imply. Any other layout is refused, and the caller
 * rebuilds. */
#include "infer/conditioning.h"
#include "lifecycle.h"
#include "sonde/linalg/linalg.h"

enum {
    LAYOUT = 7, /* raise it when what is saved changes, or what it means */
    READINGS_BETWEEN = 512,
};

bool tracker_checkpoint_due(const struct tracker *tracker)
{
    return !tracker->importing &&
           (tracker->checkpoint_due || tracker->since_checkpoint >= READINGS_BETWEEN);
}

static void transfer_parts(struct tracker *tracker, struct stream *stream)
{
    const int expected[] = {LAYOUT, tracker->log.node_count, (int)tracker->options.preset};
    int head[G_N_ELEMENTS(expected)];
    memcpy(head, expected, sizeof head);
    TRANSFER(stream, head);
    stream->damaged |= memcmp(head, expected, sizeof head) != 0;
    log_transfer(&tracker->log, stream);
    if (tracker->outliers)
        outliers_transfer(tracker->outliers, stream);
    TRANSFER(stream, tracker->support);
    calibration_transfer(&tracker->calibration, stream);
    TRANSFER(stream, tracker->audit);
    schedule_transfer(&tracker->schedule, stream);
}

/* The prior, by what it is made of, and the working set. */
struct fitted {
    bool has_prior;
    struct parameters parameters;
    double *node_scale;
    double climatology_until; /* NAN without one */
    GArray *observations;
};

static void transfer_fitted(const struct tracker *tracker, struct fitted *fitted,
                            struct stream *stream)
{
    stream_flag(stream, &fitted->has_prior);
    if (!fitted->has_prior)
        return;
    parameters_transfer(&fitted->parameters, stream);
    TRANSFER_ARRAY(stream, fitted->node_scale, tracker->log.node_count);
    TRANSFER(stream, fitted->climatology_until);
    stream_length(stream, fitted->observations, tracker->limits.full);
    for (unsigned w = 0; w < fitted->observations->len; w++) {
        struct observation *o = &g_array_index(fitted->observations, struct observation, w);
        TRANSFER(stream, o->time);
        TRANSFER(stream, o->value);
        TRANSFER(stream, o->count);
        stream_index(stream, &o->node, tracker->log.node_count);
    }
}

GBytes *tracker_checkpoint(struct tracker *tracker, GBytes **climatology_bytes)
{
    /* The paper's posterior follows from the tallies alone. */
    const struct prior *prior = tracker->options.preset == PRESET_AUTO ? tracker->prior : NULL;
    struct climatology *climatology = prior ? prior->climatology : NULL;
    g_autoptr(GArray) observations = g_array_new(false, false, sizeof(struct observation));
    struct fitted fitted = {0};
    if (prior)
        fitted = (struct fitted){true, prior->parameters, prior->node_scale,
                                 climatology ? climatology->header.until : NAN, observations};
    if (prior && tracker->posterior)
        g_array_append_vals(observations, tracker->posterior->observations,
                            tracker->posterior->count);
    *climatology_bytes =
        climatology && tracker->climatology_unsaved ? climatology_save(climatology) : NULL;
    tracker->checkpoint_due = tracker->climatology_unsaved = false;
    tracker->since_checkpoint = 0;

    struct stream stream = stream_for_saving();
    transfer_parts(tracker, &stream);
    transfer_fitted(tracker, &fitted, &stream);
    return stream_seal(&stream);
}

bool tracker_restore(struct tracker *tracker, GBytes *state, GBytes *climatology_bytes,
                     GError **error)
{
    struct stream stream = stream_for_loading(state);
    g_autofree double *node_scale = linalg_zeros(tracker->log.node_count, 1);
    g_autoptr(GArray) observations = g_array_new(false, false, sizeof(struct observation));
    struct fitted fitted = {
        .node_scale = node_scale, .climatology_until = NAN, .observations = observations};
    transfer_parts(tracker, &stream);
    transfer_fitted(tracker, &fitted, &stream);
    bool whole = !stream.damaged && stream.left == 0,
         has_history = !isnan(fitted.climatology_until);
    struct climatology *climatology =
        whole && has_history
            ? climatology_load(climatology_bytes, tracker->kernels, fitted.climatology_until)
            : NULL;
    if (!whole || (has_history && !climatology)) {
        tracker_forget(tracker);
        return fail(error, SONDE_ERROR_INVALID, "%s",
                    whole ? "the checkpoint's climatology is missing or damaged"
                          : "the checkpoint is damaged or of another layout");
    }
    struct prior *prior =
        fitted.has_prior ? prior_new(tracker->kernels, climatology, &fitted.parameters, node_scale)
                         : NULL;
    tracker_install(tracker, prior,
                    observations->len > 0
                        ? posterior_new(prior, (void *)observations->data, (int)observations->len)
                        : NULL);
    prior_unref(prior);
    climatology_unref(climatology);
    return true;
}
