#include "foresight.h"

/* One allocation, so that the posterior can free it. */
struct foresight {
    size_t base; /* the rows before the first observation */
    int count;
    double *times;
    int *last_at, *before; /* a list of the observations at each node, counted from 1 */
    double columns[];      /* observation b has room for base + b rows */
};

static size_t column_start(size_t base, size_t b)
{
    return b * (2 * base + b - 1) / 2;
}

void foresight_begin(struct posterior *p, const struct sample *coming, int count)
{
    g_clear_pointer(&p->foresight, g_free);
    if (count == 0)
        return;
    size_t entries = column_start(p->count, count), nodes = p->prior->node_count;
    struct foresight *f = p->foresight =
        g_malloc(sizeof *f + sizeof(double) * (entries + count) + sizeof(int) * (nodes + count));
    *f = (struct foresight){p->count, count, f->columns + entries};
    f->last_at = memset(f->times + count, 0, nodes * sizeof(int));
    f->before = f->last_at + nodes;
    for (int b = 0; b < count; b++) {
        f->times[b] = coming[b].time;
        f->before[b] = f->last_at[coming[b].node];
        f->last_at[coming[b].node] = b + 1;
    }
}

VECTORISED void foresight_note(const struct posterior *p, const struct product *product, int first,
                               int rows)
{
    struct foresight *f = p->foresight;
    const struct prior *prior = p->prior;
    double time = NAN, ahead[MAX_STATES] = {0};
    for (size_t i = 0; f && i < product->count; i++) {
        int node = product->nodes[i];
        for (int b = f->last_at[node] - 1; b >= 0 && f->base + b >= (size_t)first + rows;
             b = f->before[b] - 1) {
            if (f->times[b] != time) {
                time = f->times[b];
                state_factors(&prior->parameters, time, time - p->latest, ahead);
            }
            const double *v = product->rows + i * product->lanes;
            double *restrict out = f->columns + column_start(f->base, b) + first;
            for (int w = 0; w < rows; w++)
                out[w] = *v++;
            for (int c = TEMPORAL_SLOW; c < prior->state_count; c++) {
                double factor = ahead[c] * prior->node_scale[node];
                for (int w = 0; w < rows; w++)
                    out[w] += factor * *v++;
            }
        }
    }
}

bool foresight_covers(const struct posterior *p, int first, int count)
{
    const struct foresight *f = p->foresight;
    if (!f || first + count > f->count || (size_t)p->count > f->base + first)
        return false;
    for (int b = first; b < first + count; b++)
        if (f->times[b] < p->latest)
            return false;
    return true;
}

double *foresight_columns(const struct posterior *p, int first, int count)
{
    const struct foresight *f = p->foresight;
    size_t length = p->count;
    double *columns = g_new(double, length *count + 1);
    for (size_t b = 0; b < (size_t)count; b++)
        memcpy(columns + b * length, f->columns + column_start(f->base, first + b),
               length * sizeof(double));
    return columns;
}
