#include "climatology.h"

#include "../constants.h"
#include "borrow.h"
#include "covariance.h"
#include "modes.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { COVARIANCE, STEP_COVARIANCE, NEARBY, NEARBY_STEPS, DOUBT };
enum { MAX_ROWS = 4000, MAX_CELLS = 8000000, LEVEL_PASSES = 8 };

/* Takes over the modes of COVARIANCE or STEP_COVARIANCE. */
static void set_modes(struct climatology *climatology, int which, struct modes *modes)
{
    g_free(climatology->modes[which]);
    climatology->modes[which] = modes;
    climatology->header.mode_count[which] = modes->count;
    climatology->kernels[which].factors[FACTOR_HISTORY + which].modes = modes->count ? modes : NULL;
    climatology->kernels[which].factors[FACTOR_HISTORY + which].weight = 1;
}

static struct climatology *climatology_new(int node_count, const struct climatology_header *header)
{
    struct climatology *climatology = g_atomic_rc_box_new0(struct climatology);
    climatology->header = *header;
    climatology->node_count = node_count;
    climatology->level = linalg_zeros(node_count, 1);
    climatology->node_scale = linalg_zeros(node_count, 1);
    climatology->harmonics = linalg_zeros(2 * (size_t)node_count, header->harmonic_count);
    for (int k = COVARIANCE; k <= DOUBT; k++) {
        climatology->kernels[k].node_count = node_count;
        bool factored = !header->dense && k <= STEP_COVARIANCE;
        if (k == DOUBT || factored)
            climatology->kernels[k].own = linalg_zeros(node_count, 1);
        else if (header->dense)
            climatology->kernels[k].dense = linalg_zeros(node_count, node_count);
        if (factored)
            set_modes(climatology, k, modes_new(node_count, header->mode_count[k]));
    }
    return climatology;
}

/* Departures from normal, as they are peeled. */
struct residuals {
    struct sample *samples;
    size_t count;
    int node_count;
    double *readings; /* at each node */
    int *row;         /* of each sample */
};

/* Rows count back from the latest, and are wide enough to hold a sixteenth of the nodes. An outage
 * is one empty row. */
static int *number_rows(struct series history, int node_count)
{
    double cadence = series_cadence(history);
    double between_readings = series_span(history, cadence) / (double)history.count;
    double width = fmax(cadence, between_readings * fmax(node_count / 16.0, 2));
    double latest = history.samples[history.count - 1].time, before = 0;
    int *row = g_new0(int, history.count);
    for (size_t k = history.count - 1; k-- > 0;) {
        double back = round((latest - history.samples[k].time) / width);
        row[k] = row[k + 1] + (int)fmin(back - before, 2);
        before = back;
    }
    return row;
}

/* What the readings of the row that begins at `first` have in common. */
static double row_effect(const struct residuals *r, size_t first, size_t *end)
{
    double sum = 0;
    for (*end = first; *end < r->count && r->row[*end] == r->row[first]; ++*end)
        sum += r->samples[*end].value;
    return sum / ((double)(*end - first) + row_doubt);
}

/* value = level of the node + effect of the row, so that a node read mostly in cold hours does not
 * seem a cold place. Subtracts the levels and adds them to level[]. */
static void remove_levels(const struct residuals *r, double *level)
{
    for (int pass = 0; pass < LEVEL_PASSES; pass++) {
        g_autofree double *shift = linalg_zeros(r->node_count, 1);
        for (size_t first = 0, end = 0; first < r->count; first = end) {
            double effect = row_effect(r, first, &end) * (pass > 0);
            for (size_t k = first; k < end; k++)
                shift[r->samples[k].node] +=
                    (r->samples[k].value - effect) / r->readings[r->samples[k].node];
        }
        for (size_t k = 0; k < r->count; k++)
            r->samples[k].value -= shift[r->samples[k].node];
        for (int i = 0; i < r->node_count; i++)
            level[i] += shift[i];
    }
}

/* Fills each node's standard deviation, and returns their root mean square. */
static double measure_node_scale(const struct residuals *r, double *node_scale)
{
    double all = 0, squares = 0;
    memset(node_scale, 0, r->node_count * sizeof(double));
    for (size_t first = 0, end = 0; first < r->count; first = end) {
        double effect = row_effect(r, first, &end);
        for (size_t k = first; k < end; k++) {
            double square = pow(r->samples[k].value - effect, 2);
            node_scale[r->samples[k].node] += square;
            all += square / (double)r->count;
        }
    }
    for (int i = 0; i < r->node_count; i++) {
        double variance =
            (node_scale[i] + typical_readings * all) / (r->readings[i] + typical_readings);
        node_scale[i] = all > 0 ? sqrt(variance) : 1;
        squares += node_scale[i] * node_scale[i] / r->node_count;
    }
    return sqrt(squares);
}

static void scale_to_unit_variance(size_t count, double *values)
{
    double squares = 0, seen = 0;
    for (size_t k = 0; k < count; k++)
        if (!isnan(values[k])) {
            squares += values[k] * values[k];
            seen++;
        }
    double scale = squares > 0 ? sqrt(seen / squares) : 1;
    for (size_t k = 0; k < count; k++)
        values[k] *= scale;
}

/* The guess as a matrix. The level is the same at every node, whatever its scale. */
static double *written_out(const struct kernel *guess, const double *node_scale)
{
    size_t n = guess->node_count;
    g_autofree double *loading = linalg_zeros(n, 1);
    g_autofree int *nodes = g_new(int, n);
    for (size_t i = 0; i < n; i++) {
        loading[i] = 1 / node_scale[i];
        nodes[i] = (int)i;
    }
    scale_to_unit_variance(n, loading);
    struct kernel loaded = *guess;
    loaded.loading = loading;
    double *matrix = linalg_zeros(n, n);
    for (size_t i = 0; i < n; i++)
        kernel_column(&loaded, (int)i, (int)n, nodes, NULL, matrix + i * n);
    return matrix;
}

static void learn_covariance(struct climatology *climatology, int which, const struct kernel *guess,
                             size_t row_count, double *rows)
{
    size_t n = climatology->node_count;
    struct kernel *kernel = &climatology->kernels[which];
    scale_to_unit_variance(n * row_count, rows);
    if (!climatology->header.dense) {
        set_modes(climatology, which, modes_with_gaps((int)n, (int)row_count, rows, kernel->own));
        return;
    }
    g_autofree double *start = written_out(guess, climatology->node_scale);
    covariance_with_gaps((int)n, (int)row_count, rows, start, kernel->dense);
    /* Distant nodes correlate by chance in a short history. A product of kernels is a kernel. */
    for (size_t e = 0; e < n * n && guess->dense; e++)
        kernel[NEARBY].dense[e] = pow(guess->dense[e] / guess->dense[0], 2) * kernel->dense[e];
}

static void learn_covariances(const struct residuals *r, const struct kernel *guess,
                              struct climatology *climatology)
{
    size_t n = r->node_count, row_count = MIN((size_t)r->row[0] + 1, MIN(MAX_ROWS, MAX_CELLS / n));
    g_autofree double *rows = linalg_zeros(n, row_count);
    for (size_t k = 0; k < n * row_count; k++)
        rows[k] = NAN;
    for (size_t k = 0; k < r->count; k++) {
        size_t back = r->row[k];
        int node = r->samples[k].node;
        if (back < row_count)
            rows[(row_count - 1 - back) * n + node] =
                r->samples[k].value / climatology->node_scale[node];
    }
    learn_covariance(climatology, COVARIANCE, guess, row_count, rows);
    for (size_t k = 0; k + n < n * row_count; k++)
        rows[k] = rows[k + n] - rows[k];
    learn_covariance(climatology, STEP_COVARIANCE, guess, row_count - 1, rows);
}

struct climatology *climatology_learn(struct series history, const struct warp *warp,
                                      const struct graph *graph, const struct kernel *guess,
                                      bool dense)
{
    int n = guess->node_count;
    g_autofree struct sample *samples =
        g_memdup2(history.samples, history.count * sizeof(struct sample));
    g_autofree double *readings = linalg_zeros(n, 1);
    for (size_t k = 0; k < history.count; k++) {
        samples[k].value = warp_forward(warp, samples[k].value);
        readings[samples[k].node]++;
    }
    g_autofree int *row = number_rows(history, n);
    struct residuals r = {samples, history.count, n, readings, row};

    struct climatology *climatology =
        climatology_new(n, &(struct climatology_header){*warp, samples[r.count - 1].time, r.count,
                                                        MAX_HARMONICS, .dense = dense});
    struct climatology_header *header = &climatology->header;
    remove_levels(&r, climatology->level);
    measure_node_scale(&r, climatology->node_scale);
    header->harmonic_count = harmonics_remove(samples, r.count, n, climatology->node_scale,
                                              header->period, climatology->harmonics);
    climatology->harmonics =
        g_realloc_n(climatology->harmonics, 2 * sizeof(double) * n, header->harmonic_count);
    remove_levels(&r, climatology->level);
    double typical = measure_node_scale(&r, climatology->node_scale);
    learn_covariances(&r, guess, climatology);
    double variance = 0;
    for (size_t k = 0; k < r.count; k++)
        variance +=
            pow(samples[k].value / climatology->node_scale[samples[k].node], 2) / (double)r.count;
    climatology_borrow(climatology, graph, readings, variance);
    for (int i = 0; i < n; i++)
        climatology->node_scale[i] /= typical;
    return climatology;
}

void climatology_add(const struct climatology *climatology, double time, int first, int count,
                     double *values)
{
    for (int i = 0; i < count; i++)
        values[i] += climatology->level[first + i];
    for (size_t w = 0; w < (size_t)climatology->header.harmonic_count; w++) {
        const double *amplitude =
            climatology->harmonics + 2 * (w * climatology->node_count + first);
        double harmonic[2];
        harmonic_at(climatology->header.period[w], time, harmonic);
        for (size_t i = 0; i < (size_t)count; i++)
            values[i] += amplitude[2 * i] * harmonic[0] + amplitude[2 * i + 1] * harmonic[1];
    }
}

static void transfer_header(struct climatology_header *header, struct stream *stream)
{
    TRANSFER(stream, header->warp);
    TRANSFER(stream, header->until);
    TRANSFER(stream, header->readings);
    stream_index(stream, &header->harmonic_count, MAX_HARMONICS + 1);
    TRANSFER(stream, header->period);
    TRANSFER(stream, header->variogram);
    stream_flag(stream, &header->dense);
    for (int k = COVARIANCE; k <= STEP_COVARIANCE; k++)
        stream_index(stream, &header->mode_count[k], MOST_MODES + 1);
}

static void transfer_arrays(const struct climatology *climatology, struct stream *stream)
{
    size_t n = climatology->node_count;
    TRANSFER_ARRAY(stream, climatology->level, n);
    TRANSFER_ARRAY(stream, climatology->node_scale, n);
    TRANSFER_ARRAY(stream, climatology->harmonics, 2 * n * climatology->header.harmonic_count);
    for (int k = COVARIANCE; k <= DOUBT; k++) {
        const struct kernel *kernel = &climatology->kernels[k];
        TRANSFER_ARRAY(stream, kernel->own, kernel->own ? n : 0);
        TRANSFER_ARRAY(stream, kernel->dense, kernel->dense ? n * n : 0);
    }
    for (int k = COVARIANCE; k <= STEP_COVARIANCE && climatology->modes[k]; k++)
        TRANSFER_ARRAY(stream, climatology->modes[k]->values, n * climatology->modes[k]->count);
}

GBytes *climatology_save(struct climatology *climatology)
{
    struct stream stream = stream_for_saving();
    transfer_header(&climatology->header, &stream);
    transfer_arrays(climatology, &stream);
    return stream_seal(&stream);
}

struct climatology *climatology_load(GBytes *bytes, const struct spatial_kernels *kernels,
                                     double until)
{
    struct stream stream = stream_for_loading(bytes);
    struct climatology_header header = {0};
    transfer_header(&header, &stream);
    if (stream.damaged || header.until != until || header.dense != kernels->dense)
        return NULL;
    struct climatology *climatology = climatology_new(kernels->node_count, &header);
    transfer_arrays(climatology, &stream);
    if (stream.damaged || stream.left > 0)
        g_clear_pointer(&climatology, climatology_unref);
    return climatology;
}

size_t climatology_bytes(const struct climatology *climatology)
{
    const struct climatology_header *header = &climatology->header;
    size_t bytes = sizeof(double) * climatology->node_count *
                   (2 + 2 * header->harmonic_count + header->mode_count[0] + header->mode_count[1]);
    for (int k = COVARIANCE; k <= DOUBT; k++)
        bytes += kernel_bytes(&climatology->kernels[k]);
    return bytes;
}

struct climatology *climatology_ref(struct climatology *climatology)
{
    return climatology ? g_atomic_rc_box_acquire(climatology) : NULL;
}

static void clear(void *data)
{
    struct climatology *climatology = data;
    g_free(climatology->level);
    g_free(climatology->node_scale);
    g_free(climatology->harmonics);
    g_free(climatology->modes[COVARIANCE]);
    g_free(climatology->modes[STEP_COVARIANCE]);
    for (int k = COVARIANCE; k <= DOUBT; k++)
        kernel_clear(&climatology->kernels[k]);
}

void climatology_unref(struct climatology *climatology)
{
    if (climatology)
        g_atomic_rc_box_release_full(climatology, clear);
}
