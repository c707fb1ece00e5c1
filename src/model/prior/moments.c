#include "moments.h"

#include "sonde/linalg/linalg.h"

void climatology_add_departures(const struct climatology *climatology, double variance, int count,
                                const int *nodes, double *out)
{
    const double *scale = climatology->node_scale;
    g_autofree double *column = linalg_zeros(count, 1);
    for (int j = 0; j < count; j++) {
        kernel_column(&climatology->kernels[0], nodes[j], count, nodes, NULL, column);
        for (int i = 0; i < count; i++)
            *out++ += variance * scale[nodes[i]] * scale[nodes[j]] * column[i];
    }
}

void climatology_add_cycles(const struct climatology *climatology, double factor, int count,
                            const int *nodes, double *out)
{
    for (size_t h = 0; h < (size_t)climatology->header.harmonic_count; h++) {
        const double *amplitudes = climatology->harmonics + 2 * h * climatology->node_count;
        for (size_t j = 0; j < (size_t)count; j++)
            for (size_t i = 0; i < (size_t)count; i++) {
                const double *a = amplitudes + 2 * (size_t)nodes[i],
                             *b = amplitudes + 2 * (size_t)nodes[j];
                out[j * count + i] += factor * (a[0] * b[0] + a[1] * b[1]) / 2;
            }
    }
}
