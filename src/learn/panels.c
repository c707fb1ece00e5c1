#include "panels.h"

#include "sonde/base/vectorised.h"

#include <stdbool.h>
#include <string.h>

/* A register's worth of a row. Written out, as compilers keep arrays of floats in memory. */
enum { WIDTH = 8, PARTS = LANES / WIDTH };
typedef float Part __attribute__((vector_size(WIDTH * sizeof(float)), may_alias));
#define PARTS_OF(row) ((Part *)(row))

struct sparse sparse_make(int n)
{
    return (struct sparse){n, g_new0(int, n + 1), g_array_new(false, false, sizeof(struct entry))};
}

void sparse_clear(struct sparse *sparse)
{
    g_free(sparse->starts);
    g_array_unref(sparse->entries);
}

void sparse_take(struct sparse *sparse, const double *matrix)
{
    size_t n = sparse->n, count = 0;
    for (size_t i = 0; i < n; i++) {
        struct entry *entries = (struct entry *)g_array_set_size(sparse->entries, count + n)->data;
        for (size_t j = 0; j < n; j++) {
            entries[count] = (struct entry){(int)j, (float)matrix[i * n + j]};
            count += matrix[i * n + j] != 0;
        }
        sparse->starts[i + 1] = (int)count;
    }
}

Row *rows_new(size_t count)
{
    return g_aligned_alloc0(count, sizeof(Row), 64);
}

/* sum += row i of s x. */
static inline __attribute__((always_inline)) void add_product(const struct sparse *s, int i,
                                                              const Row *x, Part *sum)
{
    const struct entry *entries = (const struct entry *)s->entries->data;
    for (const struct entry *e = entries + s->starts[i]; e < entries + s->starts[i + 1]; e++)
        for (int v = 0; v < PARTS; v++)
            sum[v] += e->value * PARTS_OF(x[e->column])[v];
}

VECTORISED void panel_subtract_product(const struct sparse *s, const Row *x, const Row *in,
                                       Row *out)
{
    for (int i = 0; i < s->n; i++) {
        Part sum[PARTS] = {0};
        add_product(s, i, x, sum);
        for (int v = 0; v < PARTS; v++)
            PARTS_OF(out[i])[v] = PARTS_OF(in[i])[v] - sum[v];
    }
}

/* T_1 = M x, and T_k = 2 M T_(k-1) - T_(k-2). */
VECTORISED void filters_spread(const struct filters *filters, const Row *x, Row *const *out)
{
    const struct sparse *s = filters->doubled;
    const float *c = filters->c;
    for (int f = 0; f < filters->count; f++)
        for (int i = 0; i < s->n; i++)
            for (int v = 0; v < PARTS; v++)
                PARTS_OF(out[f][i])[v] = c[(size_t)f * filters->terms] * PARTS_OF(x[i])[v];
    const Row *last = x, *before = NULL;
    for (int k = 1; k < filters->terms; k++) {
        Row *next = filters->scratch[k % 2];
        for (int i = 0; i < s->n; i++) {
            Part sum[PARTS] = {0};
            add_product(s, i, last, sum);
            for (int v = 0; v < PARTS; v++)
                PARTS_OF(next[i])
            [v] = sum[v] = before ? sum[v] - PARTS_OF(before[i])[v] : sum[v] / 2;
            for (int f = 0; f < filters->count; f++) {
                float weight = c[f * filters->terms + k];
                Part *row = PARTS_OF(out[f][i]);
                for (int v = 0; v < PARTS; v++)
                    row[v] += weight * sum[v];
            }
        }
        before = last;
        last = next;
    }
}

/* Clenshaw: b_k = sum c_fk x_f + 2 M b_(k+1) - b_(k+2), with M for 2 M at k = 0. */
VECTORISED const Row *filters_gather(const struct filters *filters, Row *const *x)
{
    const struct sparse *s = filters->doubled;
    for (int k = filters->terms - 1; k >= 0; k--) {
        Row *b = filters->scratch[k % 2];
        float product = k ? 1 : 0.5F, older = k < filters->terms - 2;
        for (int i = 0; i < s->n; i++) {
            Part sum[PARTS] = {0};
            if (k < filters->terms - 1)
                add_product(s, i, filters->scratch[(k + 1) % 2], sum);
            for (int v = 0; v < PARTS; v++)
                sum[v] = older ? product * sum[v] - PARTS_OF(b[i])[v] : product * sum[v];
            for (int f = 0; f < filters->count; f++)
                for (int v = 0; v < PARTS; v++)
                    sum[v] += filters->c[f * filters->terms + k] * PARTS_OF(x[f][i])[v];
            for (int v = 0; v < PARTS; v++)
                PARTS_OF(b[i])[v] = sum[v];
        }
    }
    return filters->scratch[0];
}

VECTORISED void panels_turn(size_t padded, const Row *matrix, size_t p, Row *out)
{
    for (size_t first = 0; first < padded; first += LANES) {
        const Row *restrict tile = matrix + first / LANES * padded + p * LANES;
        Row *restrict turned = out + first;
        for (int i = 0; i < LANES; i++)
            for (int lane = 0; lane < LANES; lane++)
                turned[i][lane] = tile[lane][i];
    }
}

VECTORISED void panel_load(struct window window, const double *matrix, Row *panel)
{
    for (size_t i = 0; i < window.rows; i++) {
        for (size_t lane = 0; lane < window.lanes; lane++)
            panel[i][lane] = (float)matrix[i * window.row_step + lane * window.lane_step];
        memset(panel[i] + window.lanes, 0, (LANES - window.lanes) * sizeof(float));
    }
}

VECTORISED void panel_store(struct window window, const Row *panel, double *matrix)
{
    for (size_t i = 0; i < window.rows; i++)
        for (size_t lane = 0; lane < window.lanes; lane++)
            matrix[i * window.row_step + lane * window.lane_step] = panel[i][lane];
}
