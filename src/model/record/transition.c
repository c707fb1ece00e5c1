#include "transition.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { MOST_POWER = 1 << 20, POWER_BITS = 4 };

static const double on_step = 0.01; /* of a step: a lag that misses it by less is one */

static struct transition *transition_new(const struct system *system,
                                         const struct eigenbasis *eigenbasis)
{
    size_t size = system->size;
    struct transition *t = g_new(struct transition, 1);
    *t = (struct transition){system->size,
                             NAN,
                             .keep = linalg_zeros(size, 1),
                             linalg_zeros(size, 1),
                             eigenbasis ? eigenbasis->turn : system->frequency,
                             g_new(double, size *size)};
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

struct transitions transitions_new(const struct system *system, const struct eigenbasis *eigenbasis)
{
    return (struct transitions){system, eigenbasis, transition_new(system, eigenbasis),
                                g_hash_table_new_full(NULL, NULL, NULL, transition_free)};
}

void transitions_clear(struct transitions *transitions)
{
    transition_free(transitions->last);
    g_hash_table_unref(transitions->powers);
}

static size_t partner(const double *pairing, size_t state)
{
    return state + (pairing[state] > 0) - (pairing[state] < 0);
}

void change_basis(int size, const double *left, bool flip_left, double *square, const double *right,
                  bool flip_right)
{
    g_autofree double *half = g_new(double, (size_t)size *size);
    cblas_dgemm(CblasColMajor, flip_left ? CblasTrans : CblasNoTrans, CblasNoTrans, size, size,
                size, 1, left, size, square, size, 0, half, size);
    cblas_dgemm(CblasColMajor, CblasNoTrans, flip_right ? CblasNoTrans : CblasTrans, size, size,
                size, 1, half, size, right, size, 0, square, size);
}

/* Of x. */
VECTORISED static void set_lag(struct transition *t, const struct system *system, double lag)
{
    const double forgotten = 100; /* timescales; keeps decays from turning subnormal */
    size_t size = t->size;
    g_autofree double *renewed = g_new(double, size);
    double decay = 0;
    for (size_t c = 0; c < size; c++) {
        bool alike = c > 0 && system->timescale[c] == system->timescale[c - 1];
        double age = isinf(system->timescale[c]) ? 0 : lag / system->timescale[c];
        decay = alike ? decay : age < forgotten ? exp(-age) : 0;
        renewed[c] = alike ? renewed[c - 1] : system_renewal(system, c, lag);
        bool turns = decay > 0 && system->frequency[c] != 0;
        t->keep[c] = turns ? decay * cos(system->frequency[c] * lag) : decay;
        t->turn[c] = turns ? decay * sin(system->frequency[c] * lag) : 0;
    }
    double *restrict disturbance = t->disturbance;
    for (size_t j = 0; j < size; j++)
        for (size_t i = 0; i < size; i++)
            disturbance[j * size + i] = renewed[i] * renewed[j] * system->drive[j * size + i];
    t->lag = lag;
    t->full = system->coupling;
    if (!t->full)
        return;
    t->matrix = t->matrix ? t->matrix : g_new(double, size *size);
    for (size_t e = 0; e < size * size; e++)
        t->matrix[e] = lag / system->step * system->coupling[e];
    for (size_t c = 0; c < size; c++) {
        t->matrix[c * size + c] += t->keep[c];
        t->matrix[partner(system->frequency, c) * size + c] += t->turn[c];
    }
}

static void set_lag_in_basis(struct transition *t, const struct transitions *transitions,
                             double lag)
{
    const struct eigenbasis *basis = transitions->eigenbasis;
    set_lag(t, transitions->system, lag);
    if (!basis)
        return;
    change_basis(t->size, basis->inverse, false, t->disturbance, basis->inverse, false);
    linalg_symmetrise(t->size, t->disturbance);
    t->full = lag != transitions->system->step;
    if (t->full)
        change_basis(t->size, basis->inverse, false, t->matrix, basis->vectors, true);
    memcpy(t->keep, basis->keep, t->size * sizeof(double));
    memcpy(t->turn, basis->turn, t->size * sizeof(double));
}

static double unless_vanishing(double x)
{
    return fabs(x) < 1e-100 ? 0 : x;
}

static const struct transition *power(struct transitions *transitions, unsigned count)
{
    struct transition *t = g_hash_table_lookup(transitions->powers, GUINT_TO_POINTER(count));
    if (t)
        return t;
    t = transition_new(transitions->system, transitions->eigenbasis);
    g_hash_table_insert(transitions->powers, GUINT_TO_POINTER(count), t);
    if (count == 1) {
        set_lag_in_basis(t, transitions, transitions->system->step);
        return t;
    }
    unsigned part = (unsigned)ldexp(1, ilogb(count - 1));
    const struct transition *first = power(transitions, part);
    const struct transition *then = power(transitions, count - part);
    size_t entries = (size_t)t->size * t->size;
    t->matrix = g_memdup2(first->disturbance, entries * sizeof(double));
    transition_carry(then, true, 1, t->matrix, t->disturbance);
    t->full = first->full;
    if (t->full) {
        transition_apply(first, false, t->size, then->matrix, t->matrix);
        for (size_t e = 0; e < entries; e++)
            t->matrix[e] = unless_vanishing(t->matrix[e]);
        return t;
    }
    g_clear_pointer(&t->matrix, g_free);
    for (int c = 0; c < t->size; c++) { /* as complex numbers multiply */
        t->keep[c] =
            unless_vanishing(first->keep[c] * then->keep[c] - first->turn[c] * then->turn[c]);
        t->turn[c] =
            unless_vanishing(first->keep[c] * then->turn[c] + first->turn[c] * then->keep[c]);
    }
    return t;
}

bool transition_is_whole(const struct system *system, double lag)
{
    return lag > 1.5 * system->step || fabs(lag / system->step - 1) < on_step;
}

/* A coupling was learned for one step. A longer lag is a power of that, to a few bits. */
const struct transition *transition_over(struct transitions *transitions, double lag)
{
    const struct system *system = transitions->system;
    if (system->coupling && transition_is_whole(system, lag)) {
        double count = fmin(lag / system->step, MOST_POWER);
        double grain = ldexp(1, MAX(ilogb(count) + 1 - POWER_BITS, 0));
        return power(transitions, (unsigned)(grain * round(count / grain)));
    }
    if (transitions->last->lag != lag)
        set_lag_in_basis(transitions->last, transitions, lag);
    return transitions->last;
}

void transition_diagonalise(struct system *system)
{
    const double most_stretch = 1e3; /* of any state by the inverse; covariances lose its square */
    size_t n = system->members, size = system->size, entries = size * size;
    g_autofree struct eigenbasis *basis =
        g_malloc0(sizeof *basis + sizeof(double) * size * (2 + 3 * size + n));
    double *rest = basis->numbers + 2 * size;
    *basis = (struct eigenbasis){basis->numbers, basis->numbers + size, rest,
                                 rest + entries, rest + 3 * entries,    rest + 2 * entries};
    g_auto(Transitions) transitions = transitions_new(system, NULL);
    if (!linalg_diagonalise(system->size, power(&transitions, 1)->matrix, basis->keep, basis->turn,
                            basis->vectors, basis->inverse) ||
        fabs(basis->inverse[cblas_idamax((int)entries, basis->inverse, 1)]) > most_stretch)
        return;
    for (size_t c = 0; c < size; c++)
        for (size_t k = 0; k < n * system->layers; k++)
            basis->loading[c * n + k % n] += basis->vectors[c * size + k];
    if (system->shared > 0)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)n, (int)size, system->shared, 1,
                    system->loading, (int)n, basis->vectors + n * system->layers, (int)size, 1,
                    basis->loading, (int)n);
    memcpy(basis->stationary, system->stationary, entries * sizeof(double));
    change_basis(system->size, basis->inverse, false, basis->stationary, basis->inverse, false);
    system->eigenbasis = g_steal_pointer(&basis);
}

VECTORISED void transition_apply(const struct transition *t, bool forward, int rows,
                                 const double *restrict in, double *restrict out)
{
    if (t->full) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, forward ? CblasTrans : CblasNoTrans, rows, t->size,
                    t->size, 1, in, rows, t->matrix, t->size, 0, out, rows);
        return;
    }
    for (size_t c = 0; c < (size_t)t->size; c++) {
        const double *own = in + c * rows, *other = in + partner(t->pairing, c) * rows;
        double keep = t->keep[c], turn = forward ? t->turn[c] : -t->turn[c];
        for (size_t i = 0; i < (size_t)rows; i++)
            out[c * rows + i] = keep * own[i] + turn * other[i];
    }
}

/* A has three diagonals. Only the lower triangle of the result is worked out. */
VECTORISED static void carry_paired(const struct transition *t, double way, double scale,
                                    const double *restrict square, double *restrict out)
{
    enum { MOST_STATES = 256 };
    size_t size = t->size, turning = size; /* the first state that does */
    double next[MOST_STATES], last[MOST_STATES], padded[MOST_STATES + 2] = {0};
    double *column = padded + 1;
    g_assert(size <= MOST_STATES);
    for (size_t c = size; c-- > 0;) {
        next[c] = t->pairing[c] > 0 ? way * t->turn[c] : 0;
        last[c] = t->pairing[c] < 0 ? way * t->turn[c] : 0;
        turning = t->pairing[c] != 0 ? c : turning;
    }
    const double *restrict keep = t->keep, *restrict added = t->disturbance;
    for (size_t j = 0; j < size; j++) {
        const double *own = square + j * size, *other = square + partner(t->pairing, j) * size;
        double turn = way * t->turn[j];
        for (size_t c = j; c < turning; c++)
            out[j * size + c] = keep[j] * keep[c] * own[c] + scale * added[j * size + c];
        for (size_t c = MAX(j, turning + 1) - 1; c < size; c++)
            column[c] = keep[j] * own[c] + turn * other[c];
        for (size_t c = MAX(j, turning); c < size; c++)
            out[j * size + c] = keep[c] * column[c] + next[c] * column[c + 1] +
                                last[c] * padded[c] + scale * added[j * size + c];
    }
}

void transition_carry(const struct transition *t, bool forward, double scale, double *square,
                      double *out)
{
    int size = t->size;
    if (!t->full) {
        carry_paired(t, forward ? 1 : -1, forward ? scale : 0, square, out);
        linalg_mirror(size, out);
        return;
    }
    transition_apply(t, forward, size, square, out);
    cblas_dgemm(CblasColMajor, forward ? CblasNoTrans : CblasTrans, CblasNoTrans, size, size, size,
                1, t->matrix, size, out, size, 0, square, size);
    memcpy(out, square, sizeof(double) * size * size);
    if (forward)
        cblas_daxpy(size * size, scale, t->disturbance, 1, out, 1);
}
