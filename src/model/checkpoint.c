/* Checkpoints are a cache of what the readings imply, in this machine's own layout. Any other
 * layout is refused, and the caller rebuilds. */
#include "sonde/linalg/linalg.h"
#include "state.h"

#include <zlib.h>

enum {
    LAYOUT = 1,
    READINGS_BETWEEN = 512
}; /* raise LAYOUT when a saved number's meaning changes */

/* One description of each blob serves both directions. */
struct stream {
    GByteArray *out; /* NULL when reading */
    const guint8 *in;
    size_t left;
    bool short_of_data;
};

static void transfer(struct stream *stream, void *data, size_t count, size_t size)
{
    size_t bytes = count * size;
    if (bytes == 0)
        return;
    if (stream->out) {
        g_byte_array_append(stream->out, data, bytes);
    } else if (bytes <= stream->left) {
        memcpy(data, stream->in, bytes);
        stream->in += bytes;
        stream->left -= bytes;
    } else {
        stream->short_of_data = true;
    }
}

struct head {
    uint32_t layout, size, node_count, preset;
    uint32_t recent_count, observation_count, has_prior, has_climatology;
    double climatology_until;
    struct ledger ledger;
    struct parameters parameters;
};

struct body {
    struct tally *tallies;
    struct sample *recent;
    double *node_scale;
    struct observation *observations;
};

static void transfer_body(struct stream *stream, const struct head *head, const struct body *body)
{
    transfer(stream, body->tallies, head->node_count, sizeof *body->tallies);
    transfer(stream, body->recent, head->recent_count, sizeof *body->recent);
    transfer(stream, body->node_scale, head->has_prior ? head->node_count : 0,
             sizeof *body->node_scale);
    transfer(stream, body->observations, head->observation_count, sizeof *body->observations);
}

static void transfer_climatology(struct stream *stream, const struct climatology *climatology)
{
    size_t n = climatology->node_count;
    transfer(stream, climatology->level, n, sizeof(double));
    transfer(stream, climatology->node_scale, n, sizeof(double));
    transfer(stream, climatology->harmonics, 2 * n * climatology->header.harmonic_count,
             sizeof(double));
    for (size_t k = 0; k < G_N_ELEMENTS(climatology->kernels); k++) {
        const struct kernel *kernel = &climatology->kernels[k];
        transfer(stream, kernel->own, kernel->own ? n : 0, sizeof(double));
        transfer(stream, kernel->dense, kernel->dense ? n * n : 0, sizeof(double));
    }
}

static GBytes *seal(struct stream *stream)
{
    uint32_t sum = crc32_z(0, stream->out->data, stream->out->len);
    transfer(stream, &sum, 1, sizeof sum);
    return g_byte_array_free_to_bytes(stream->out);
}

static struct stream unseal(GBytes *bytes)
{
    uint32_t sum = 0;
    size_t size = 0;
    const guint8 *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (size <= sizeof sum)
        return (struct stream){0};
    size -= sizeof sum;
    memcpy(&sum, data + size, sizeof sum);
    return (struct stream){NULL, data, crc32_z(0, data, size) == sum ? size : 0};
}

bool tracker_checkpoint_due(const struct tracker *model)
{
    return model->checkpoint_due || model->since_checkpoint >= READINGS_BETWEEN;
}

GBytes *tracker_checkpoint(struct tracker *model, GBytes **climatology_bytes)
{
    /* The paper's posterior follows from the tallies alone. */
    const struct prior *prior = model->options.preset == PRESET_AUTO ? model->prior : NULL;
    const struct posterior *posterior = prior ? model->posterior : NULL;
    struct climatology *climatology = prior ? prior->climatology : NULL;
    struct head head;
    memset(&head, 0, sizeof head);
    head = (struct head){LAYOUT,
                         sizeof head,
                         model->graph->node_count,
                         model->options.preset,
                         model->recent->len,
                         posterior ? posterior->count : 0,
                         prior != NULL,
                         climatology != NULL,
                         climatology ? climatology->header.until : 0,
                         model->ledger};
    if (prior)
        head.parameters = prior->parameters;

    *climatology_bytes = NULL;
    if (climatology && model->climatology_unsaved) {
        struct stream stream = {g_byte_array_new()};
        transfer(&stream, &climatology->header, 1, sizeof climatology->header);
        transfer_climatology(&stream, climatology);
        *climatology_bytes = seal(&stream);
    }
    model->checkpoint_due = model->climatology_unsaved = false;
    model->since_checkpoint = 0;

    struct stream stream = {g_byte_array_new()};
    transfer(&stream, &head, 1, sizeof head);
    transfer_body(&stream, &head,
                  &(struct body){model->tallies, (void *)model->recent->data,
                                 prior ? prior->node_scale : NULL,
                                 posterior ? posterior->observations : NULL});
    return seal(&stream);
}

static struct climatology *read_climatology(GBytes *bytes, const struct head *head)
{
    struct stream stream = unseal(bytes);
    struct climatology_header header = {0};
    transfer(&stream, &header, 1, sizeof header);
    if (stream.short_of_data || header.until != head->climatology_until ||
        header.harmonic_count < 0 || header.harmonic_count > MAX_HARMONICS ||
        header.has_covariance != (head->node_count <= DENSE_MAX_NODES))
        return NULL;
    struct climatology *climatology = climatology_new((int)head->node_count, &header);
    transfer_climatology(&stream, climatology);
    if (stream.short_of_data || stream.left > 0)
        g_clear_pointer(&climatology, climatology_unref);
    return climatology;
}

static bool head_fits(const struct tracker *model, const struct head *head, size_t left)
{
    const struct guard *guard = &head->ledger.guard;
    return head->layout == LAYOUT && head->size == sizeof *head &&
           head->node_count == (uint32_t)model->graph->node_count &&
           head->preset == model->options.preset &&
           head->recent_count <= left / sizeof(struct sample) &&
           head->observation_count <= (uint32_t)model->limits.full && head->ledger.scored >= 0 &&
           guard->arrivals >= 0 && (unsigned)guard->hold_count <= GUARD_HOLDS;
}

/* A checkpoint may come from an imported file, so no index in it is trusted. */
static bool nodes_exist(const struct head *head, const struct body *body)
{
    const struct guard *guard = &head->ledger.guard;
    unsigned highest = 0;
    for (size_t k = 0; k < head->recent_count; k++)
        highest = MAX(highest, (unsigned)body->recent[k].node);
    for (size_t k = 0; k < head->observation_count; k++)
        highest = MAX(highest, (unsigned)body->observations[k].node);
    for (int k = 0; k < GUARD_EARLY; k++)
        highest = MAX(highest, (unsigned)guard->early[k].reading.node);
    for (int k = 0; k < GUARD_HOLDS; k++)
        highest = MAX(highest, (unsigned)guard->holds[k].reading.node);
    return highest < head->node_count;
}

bool tracker_restore(struct tracker *model, GBytes *state, GBytes *climatology_bytes,
                     GError **error)
{
    struct stream stream = unseal(state);
    struct head head = {0};
    transfer(&stream, &head, 1, sizeof head);
    if (!head_fits(model, &head, stream.left))
        return fail(error, SONDE_ERROR_INVALID, "the checkpoint is damaged or of another layout");

    g_autofree struct tally *tallies = g_new0(struct tally, head.node_count);
    g_autofree struct sample *recent = g_new0(struct sample, head.recent_count);
    g_autofree double *node_scale = linalg_zeros(head.node_count, 1);
    g_autofree struct observation *observations =
        g_new0(struct observation, head.observation_count);
    struct body body = {tallies, recent, node_scale, observations};
    transfer_body(&stream, &head, &body);
    if (stream.short_of_data || stream.left > 0 || !nodes_exist(&head, &body))
        return fail(error, SONDE_ERROR_INVALID, "the checkpoint is damaged");
    struct climatology *climatology =
        head.has_climatology ? read_climatology(climatology_bytes, &head) : NULL;
    if (head.has_climatology && !climatology)
        return fail(error, SONDE_ERROR_INVALID,
                    "the checkpoint's climatology are missing or damaged");

    model->ledger = head.ledger;
    memcpy(model->tallies, tallies, head.node_count * sizeof *tallies);
    g_array_append_vals(model->recent, recent, head.recent_count);
    struct prior *prior = head.has_prior
                              ? prior_new(model->kernels, climatology, &head.parameters, node_scale)
                              : NULL;
    model_install(model, prior,
                  prior && head.observation_count > 0
                      ? posterior_new(prior, observations, (int)head.observation_count)
                      : NULL);
    prior_unref(prior);
    climatology_unref(climatology);
    return true;
}
