#include "sonde/linalg/linalg.h"
#include "sonde/study/study.h"

double sweep_seconds(int node_count, const struct reading *readings, size_t count)
{
    g_autofree double *last = g_new(double, node_count);
    g_autofree double *gaps = g_new(double, count + 1);
    size_t found = 0;
    for (int i = 0; i < node_count; i++)
        last[i] = INFINITY;
    for (const struct reading *r = readings; r < readings + count; r++) {
        if (r->time > last[r->node])
            gaps[found++] = r->time - last[r->node];
        last[r->node] = r->time;
    }
    return found ? linalg_quantile(found, gaps, 0.5) : INFINITY;
}

struct recording recording_gather(struct graph *graph, const struct reading *readings, size_t count,
                                  double width, int most)
{
    g_autofree size_t *starts = g_new0(size_t, count + 1);
    size_t rows = 0, n = graph->node_count;
    for (size_t k = 0; k < count; k++)
        if (k == 0 || readings[k].time - readings[starts[rows - 1]].time >= width)
            starts[rows++] = k;
    starts[rows] = count;

    size_t kept = MIN(rows, (size_t)most);
    struct recording recording = {graph, (int)kept, linalg_zeros(kept, 1), linalg_zeros(kept, n)};
    g_autofree int *repeats = g_new0(int, n);
    for (size_t t = 0; t < kept; t++) {
        const size_t *start = starts + rows - kept + t;
        double *row = recording.values + t * n;
        recording.times[t] = readings[start[0]].time;
        for (size_t k = start[0]; k < start[1]; k++) {
            row[readings[k].node] += readings[k].value;
            repeats[readings[k].node]++;
        }
        for (size_t i = 0; i < n; i++) {
            row[i] = repeats[i] ? row[i] / repeats[i] : NAN;
            repeats[i] = 0;
        }
    }
    return recording;
}

void recording_clear(struct recording *recording)
{
    g_free(recording->times);
    g_free(recording->values);
}

int recording_usual_readings(const struct recording *recording, int first)
{
    size_t rows = recording->rows - first, n = recording->graph->node_count;
    g_autofree double *counts = g_new0(double, rows);
    for (size_t k = 0; k < rows * n; k++)
        counts[k / n] += !isnan(recording->values[first * n + k]);
    return (int)linalg_quantile(rows, counts, 0.5);
}
