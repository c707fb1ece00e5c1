#include "transition.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { MOST_POWER = 1 << 20, POWER_BITS = 4 };

static struct transition *transition_new(const struct system *system)
{
    size_t size = system->size;
    struct transition *t = g_new(struct transition, 1);
    *t = (struct transition){system->size,
                             NAN,
                             linalg_zeros(size, 1),
                             linalg_zeros(size, 1),
                             system->frequency,
                             system->coupling ? linalg_zeros(size, size) : NULL,
                             linalg_zeros(size, size)};
    return t;
}

static void transition_free(void *data)
{
    g_autofree struct transition *t = data;
    g_free(t->keep);
    g_free(t->turn);
    g_free(t->matrix);
    g_free(t->disturbance);
}

struct transitions transitions_new(const struct system *system)
{
    return (struct transitions){system, transition_new(system),
                                g_hash_table_new_full(NULL, NULL, NULL, transition_free)};
}

void transitions_clear(struct transitions *transitions)
{
    transition_free(transitions->last);
    g_hash_table_unref(transitions->powers);
}

static size_t partner(const struct transition *t, size_t state)
{
    return state + (t->frequency[state] > 0) - (t->frequency[state] < 0);
}

VECTORISED static void set_lag(struct transition *t, const struct system *system, double lag)
{
    const double forgotten = 100; /* timescales; keeps decays from turning subnormal */
    size_t size = t->size;
    g_autofree double *renewed = g_new(double, size);
    for (size_t c = 0; c < size; c++) {
        double age = isinf(system->timescale[c]) ? 0 : lag / system->timescale[c];
        double decay = age < forgotten ? exp(-age) : 0;
        double angle = decay > 0 && system->frequency[c] != 0 ? system->frequency[c] * lag : 0;
        t->keep[c] = decay * cos(angle);
        t->turn[c] = decay * sin(angle);
        renewed[c] = system_renewal(system, c, lag);
    }
    for (size_t j = 0; j < size; j++)
        for (size_t i = 0; i < size; i++)
            t->disturbance[j * size + i] = renewed[i] * renewed[j] * system->drive[j * size + i];
    for (size_t e = 0; system->coupling && e < size * size; e++)
        t->matrix[e] = lag / system->step * system->coupling[e];
    for (size_t c = 0; system->coupling && c < size; c++) {
        t->matrix[c * size + c] += t->keep[c];
        t->matrix[partner(t, c) * size + c] += t->turn[c];
    }
    t->lag = lag;
}

static const struct transition *power(struct transitions *transitions, unsigned count)
{
    const double vanishing = 1e-100;
    struct transition *t = g_hash_table_lookup(transitions->powers, GUINT_TO_POINTER(count));
    if (t)
        return t;
    t = transition_new(transitions->system);
    g_hash_table_insert(transitions->powers, GUINT_TO_POINTER(count), t);
    if (count == 1) {
        set_lag(t, transitions->system, transitions->system->step);
        return t;
    }
    unsigned part = (unsigned)ldexp(1, ilogb(count - 1));
    const struct transition *first = power(transitions, part);
    const struct transition *then = power(transitions, count - part);
    size_t entries = (size_t)t->size * t->size;
    memcpy(t->disturbance, first->disturbance, entries * sizeof(double));
    transition_sandwich(then, true, t->disturbance, t->matrix);
    cblas_daxpy((int)entries, 1, then->disturbance, 1, t->disturbance, 1);
    transition_apply(first, false, t->size, then->matrix, t->matrix);
    for (size_t e = 0; e < entries; e++)
        t->matrix[e] = fabs(t->matrix[e]) < vanishing ? 0 : t->matrix[e];
    return t;
}

/* A coupling was learned for one step. A longer lag is a power of that, to a few bits. */
const struct transition *transition_over(struct transitions *transitions, double lag)
{
    const struct system *system = transitions->system;
    if (system->coupling && lag > 1.5 * system->step) {
        double count = fmin(lag / system->step, MOST_POWER);
        double grain = ldexp(1, MAX(ilogb(count) + 1 - POWER_BITS, 0));
        return power(transitions, (unsigned)(grain * round(count / grain)));
    }
    if (transitions->last->lag != lag)
        set_lag(transitions->last, system, lag);
    return transitions->last;
}

VECTORISED void transition_apply(const struct transition *t, bool forward, int rows,
                                 const double *in, double *out)
{
    if (t->matrix) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, forward ? CblasTrans : CblasNoTrans, rows, t->size,
                    t->size, 1, in, rows, t->matrix, t->size, 0, out, rows);
        return;
    }
    for (size_t c = 0; c < (size_t)t->size; c++) {
        const double *own = in + c * rows, *other = in + partner(t, c) * rows;
        double keep = t->keep[c], turn = forward ? t->turn[c] : -t->turn[c];
        for (size_t i = 0; i < (size_t)rows; i++)
            out[c * rows + i] = keep * own[i] + turn * other[i];
    }
}

VECTORISED void transition_sandwich(const struct transition *t, bool forward, double *square,
                                    double *half)
{
    size_t size = t->size;
    transition_apply(t, forward, t->size, square, half);
    if (t->matrix) {
        cblas_dgemm(CblasColMajor, forward ? CblasNoTrans : CblasTrans, CblasNoTrans, t->size,
                    t->size, t->size, 1, t->matrix, t->size, half, t->size, 0, square, t->size);
        return;
    }
    size_t turning = 0; /* the first state that may */
    while (turning < size && t->frequency[turning] == 0)
        turning++;
    for (size_t j = 0; j < size; j++) {
        const double *from = half + j * size;
        for (size_t c = 0; c < size; c++)
            square[j * size + c] = t->keep[c] * from[c];
        for (size_t c = turning; c < size; c++)
            square[j * size + c] += (forward ? t->turn[c] : -t->turn[c]) * from[partner(t, c)];
    }
}
