#include "sonde/linalg/linalg.h"
#include "sonde/study/study.h"

/* A reading this share of a row's width after the one before belongs to another sweep. That allows
 * for jitter and for short months. */
static const double new_sweep = 0.75;

double sweep_seconds(int sensor_count, const struct reading *readings, size_t count)
{
    g_autofree size_t *starts = g_new0(size_t, sensor_count + 1);
    for (size_t k = 0; k < count; k++)
        starts[readings[k].node + 1]++;
    for (int i = 0; i < sensor_count; i++)
        starts[i + 1] += starts[i];
    g_autofree size_t *ends = g_memdup2(starts, sensor_count * sizeof *starts);
    g_autofree double *times = linalg_zeros(count + 1, 1), *medians = linalg_zeros(sensor_count, 1);
    for (size_t k = 0; k < count; k++)
        times[ends[readings[k].node]++] = readings[k].time;

    size_t repeated = 0;
    for (int i = 0; i < sensor_count; i++) {
        double *gaps = times + starts[i]; /* they overwrite the times that are done with */
        size_t found = 0;
        for (size_t k = starts[i]; k + 1 < ends[i]; k++)
            if (times[k + 1] > times[k])
                gaps[found++] = times[k + 1] - times[k];
        if (found)
            medians[repeated++] = linalg_quantile(found, gaps, 0.5);
    }
    return repeated ? linalg_quantile(repeated, medians, 0.5) : INFINITY;
}

/* The first reading of each row, and then the count. Readings of one time stay together. */
static GArray *find_rows(size_t sensors, const struct reading *readings, size_t count, double width)
{
    GArray *starts = g_array_new(false, false, sizeof(size_t));
    g_autofree size_t *after_last = g_new0(size_t, sensors); /* each sensor's latest reading */
    for (size_t k = 0, row = 0, instant = 0; k < count; k++) {
        double time = readings[k].time;
        instant = time > readings[instant].time ? k : instant;
        size_t own = after_last[readings[k].node];
        size_t before = own > row ? own - 1 : MAX(k, 1) - 1;
        if (k == 0 || (instant > row && (time - readings[row].time >= width ||
                                         time - readings[before].time >= new_sweep * width))) {
            row = instant;
            g_array_append_val(starts, row);
        }
        after_last[readings[k].node] = k + 1;
    }
    return g_array_append_val(starts, count);
}

struct recording recording_gather(struct graph *graph, int quantity_count,
                                  const struct reading *readings, size_t count,
                                  struct gathering gathering)
{
    size_t sensors = (size_t)graph->node_count * quantity_count;
    g_autoptr(GArray) starts = find_rows(sensors, readings, count, gathering.width);
    size_t rows = starts->len - 1, kept = MIN(rows, (size_t)gathering.most);
    struct recording recording = {graph, quantity_count, (int)kept, linalg_zeros(kept, 1),
                                  linalg_zeros(kept, sensors)};
    g_autofree int *repeats = g_new0(int, sensors);
    for (size_t t = 0; t < kept; t++) {
        const size_t *start = &g_array_index(starts, size_t, rows - kept + t);
        double *row = recording.values + t * sensors;
        recording.times[t] = readings[(start[0] + start[1]) / 2].time;
        for (const struct reading *r = readings + start[0]; r < readings + start[1]; r++) {
            row[r->node] = r->value + (gathering.average ? row[r->node] : 0);
            repeats[r->node] = 1 + (gathering.average ? repeats[r->node] : 0);
        }
        for (size_t i = 0; i < sensors; i++) {
            row[i] = repeats[i] ? row[i] / repeats[i] : NAN;
            repeats[i] = 0;
        }
    }
    return recording;
}

void recording_clear(struct recording *recording)
{
    g_clear_pointer(&recording->times, g_free);
    g_clear_pointer(&recording->values, g_free);
}

static double *values_of(const struct recording *recording, size_t row, int quantity)
{
    return recording->values +
           (row * recording->quantity_count + quantity) * recording->graph->node_count;
}

int recording_usual_readings(const struct recording *recording, int first)
{
    size_t rows = recording->rows - first;
    g_autofree double *counts = linalg_zeros(rows, 1);
    for (size_t t = 0; t < rows; t++) {
        for (int i = 0; i < recording->graph->node_count; i++) {
            bool any = false;
            for (int q = 0; q < recording->quantity_count; q++)
                any |= !isnan(values_of(recording, first + t, q)[i]);
            counts[t] += any;
        }
    }
    return (int)linalg_quantile(rows, counts, 0.5);
}

double recording_step(const struct recording *recording, int first)
{
    size_t count = MAX(recording->rows - first - 1, 0);
    g_autofree double *steps = linalg_zeros(count + 1, 1);
    for (size_t t = 0; t < count; t++)
        steps[t] = recording->times[first + t + 1] - recording->times[first + t];
    return count ? linalg_quantile(count, steps, 0.5) : INFINITY;
}

/* The bulk is that of the distinct values: a code counts once however often it comes, and so does
 * the zero of a rain gauge. */
static size_t drop_codes(struct recording *recording, int first, int quantity)
{
    enum { FEWEST_DISTINCT = 40, SPANS_AWAY = 20 };
    size_t n = recording->graph->node_count, count = 0, distinct = 0, dropped = 0;
    g_autofree double *sorted = linalg_zeros(recording->rows - first, n);
    for (int t = first; t < recording->rows; t++)
        for (size_t i = 0; i < n; i++)
            if (!isnan(values_of(recording, t, quantity)[i]))
                sorted[count++] = values_of(recording, t, quantity)[i];
    if (count > 0)
        linalg_quantile(count, sorted, 0);
    for (size_t k = 0; k < count; k++)
        if (k == 0 || sorted[k] > sorted[distinct - 1])
            sorted[distinct++] = sorted[k];
    if (distinct < FEWEST_DISTINCT)
        return 0;
    double low = sorted[distinct / 20], high = sorted[distinct - 1 - distinct / 20];
    for (int t = first; t < recording->rows; t++) {
        double *row = values_of(recording, t, quantity);
        for (size_t i = 0; i < n; i++) {
            bool code = fabs(row[i] - CLAMP(row[i], low, high)) > SPANS_AWAY * (high - low);
            row[i] = code ? NAN : row[i];
            dropped += code;
        }
    }
    return dropped;
}

size_t recording_drop_codes(struct recording *recording, int first)
{
    size_t dropped = 0;
    for (int q = 0; q < recording->quantity_count; q++)
        dropped += drop_codes(recording, first, q);
    return dropped;
}
