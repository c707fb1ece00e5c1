/* R does not fit the cache, so each few rows are used both ways while they are in it. */
#include "factor.h"

#include <cblas.h>

/* For FEW columns, level 3 BLAS would spend longer on copying R, and level 2 takes twice as long as
 * the loops here. */
enum { FEW = 8, ROWS = 8, LANES = 8 };

/* Up to ROWS rows, whose diagonal block begins at the column `first`. */
struct strip {
    const double *rows;
    size_t stride, first, count;
};

__attribute__((always_inline)) static inline void
add_strip_times(struct strip s, const double *restrict k, double *restrict half)
{
    double sums[ROWS][LANES] = {0};
    for (size_t v = 0; v < s.first; v += LANES)
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++)
#pragma omp simd
            for (size_t l = 0; l < LANES; l++)
                sums[r][l] += s.rows[r * s.stride + v + l] * k[v + l];
    for (size_t r = 0; r < s.count; r++) {
        double sum = 0;
        for (size_t l = 0; l < LANES; l++)
            sum += sums[r][l];
        for (size_t v = s.first; v <= s.first + r; v++)
            sum += s.rows[r * s.stride + v] * k[v];
        half[s.first + r] += sum;
    }
}

/* Meanwhile it asks for the memory at `next`, as much as it reads. */
__attribute__((always_inline)) static inline void add_strip_transposed(struct strip s,
                                                                       const double *restrict half,
                                                                       double *restrict whole,
                                                                       const double *next)
{
    double weights[ROWS] = {0};
    for (size_t r = 0; r < s.count; r++) {
        weights[r] = half[s.first + r];
        for (size_t v = s.first; v <= s.first + r; v++)
            whole[v] += weights[r] * s.rows[r * s.stride + v];
    }
    for (size_t v = 0; v < s.first; v += LANES) {
        for (size_t r = 0; next && r < ROWS; r++)
            __builtin_prefetch(next + v * ROWS + r * LANES, 0, 2);
#pragma omp simd
        for (size_t l = 0; l < LANES; l++) {
            double sum = whole[v + l];
#pragma GCC unroll 8
            for (size_t r = 0; r < ROWS; r++)
                sum += weights[r] * s.rows[r * s.stride + v + l];
            whole[v + l] = sum;
        }
    }
}

VECTORISED static void apply_by_strips(const struct posterior *p, size_t count, const double *k,
                                       double *half, double *whole)
{
    size_t length = p->count;
    for (int first = 0; first < p->count; first += ROWS) {
        struct strip strip = {posterior_row(p, first), panel_stride(first / PANEL_ROWS), first,
                              MIN(ROWS, p->count - first)};
        const double *next = first + ROWS < p->count ? posterior_row(p, first + ROWS) : NULL;
        for (size_t b = 0; b < count; b++) {
            if (k)
                add_strip_times(strip, k + b * length, half + b * length);
            add_strip_transposed(strip, half + b * length, whole + b * length, b ? NULL : next);
        }
    }
}

void factor_apply(const struct posterior *p, int count, const double *k, double *half,
                  double *whole)
{
    if (count <= FEW) {
        apply_by_strips(p, count, k, half, whole);
        return;
    }
    for (int first = 0; first < p->count; first += PANEL_ROWS) {
        int end = MIN(first + PANEL_ROWS, p->count), stride = panel_stride(first / PANEL_ROWS);
        const double *panel = posterior_row(p, first);
        if (k)
            cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, end - first, count, end, 1, panel,
                        stride, k, p->count, 1, half + first, p->count);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, end, count, end - first, 1, panel,
                    stride, half + first, p->count, 1, whole, p->count);
    }
}
