#include "sight.h"

#include <cblas.h>

struct sight sight_of(const struct system *system, const struct eigenbasis *eigenbasis,
                      double *room)
{
    return (struct sight){system->members,
                          eigenbasis ? 0 : system->layers,
                          eigenbasis ? system->size : system->shared,
                          system->size,
                          eigenbasis ? eigenbasis->loading : system->loading,
                          .loading = room};
}

void sight_choose(struct sight *s, int count, const int *members)
{
    s->count = count;
    s->members = members;
    for (size_t e = 0; e < (size_t)s->shared; e++)
        for (size_t j = 0; j < (size_t)count; j++)
            s->loading[e * count + j] = s->all[e * s->stride + members[j]];
}

static size_t state_of(const struct sight *s, size_t layer, size_t chosen)
{
    return layer * s->stride + s->members[chosen];
}

static size_t first_shared(const struct sight *s)
{
    return s->size - s->shared;
}

VECTORISED void sight_observe(const struct sight *s, const double *restrict square,
                              double *restrict out)
{
    size_t size = s->size;
    for (size_t j = 0; j < (size_t)s->count && s->layers > 0; j++) {
        memcpy(out + j * size, square + state_of(s, 0, j) * size, size * sizeof(double));
        for (size_t l = 1; l < (size_t)s->layers; l++)
            for (size_t c = 0, first = state_of(s, l, j) * size; c < size; c++)
                out[j * size + c] += square[first + c];
    }
    if (s->shared > 0)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, s->size, s->count, s->shared, 1,
                    square + first_shared(s) * size, s->size, s->loading, s->count, s->layers > 0,
                    out, s->size);
}

void sight_project(const struct sight *s, int columns, const double *restrict in,
                   double *restrict out)
{
    size_t count = s->count;
    memset(out, 0, count * columns * sizeof(double));
    for (size_t k = 0; k < (size_t)columns; k++)
        for (size_t l = 0; l < (size_t)s->layers; l++)
            for (size_t j = 0; j < count; j++)
                out[k * count + j] += in[k * s->size + state_of(s, l, j)];
    if (s->shared > 0 && columns == 1)
        cblas_dgemv(CblasColMajor, CblasNoTrans, s->count, s->shared, 1, s->loading, s->count,
                    in + first_shared(s), 1, 1, out, 1);
    else if (s->shared > 0)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, s->count, columns, s->shared, 1,
                    s->loading, s->count, in + first_shared(s), s->size, 1, out, s->count);
}

void sight_lift(const struct sight *s, int columns, double factor, const double *restrict in,
                double *restrict out)
{
    size_t count = s->count;
    for (size_t k = 0; k < (size_t)columns; k++)
        for (size_t l = 0; l < (size_t)s->layers; l++)
            for (size_t j = 0; j < count; j++)
                out[k * s->size + state_of(s, l, j)] += factor * in[k * count + j];
    if (s->shared > 0 && columns == 1)
        cblas_dgemv(CblasColMajor, CblasTrans, s->count, s->shared, factor, s->loading, s->count,
                    in, 1, 1, out + first_shared(s), 1);
    else if (s->shared > 0)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, s->shared, columns, s->count, factor,
                    s->loading, s->count, in, s->count, 1, out + first_shared(s), s->size);
}

VECTORISED void sight_spread(const struct sight *s, double factor, const double *restrict in,
                             double *restrict square)
{
    size_t size = s->size;
    for (size_t j = 0; j < (size_t)s->count; j++)
        for (size_t l = 0; l < (size_t)s->layers; l++)
            for (size_t c = 0, first = state_of(s, l, j) * size; c < size; c++)
                square[first + c] += factor * in[j * size + c];
    if (s->shared > 0)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, s->size, s->shared, s->count, factor,
                    in, s->size, s->loading, s->count, 1, square + first_shared(s) * size, s->size);
}
