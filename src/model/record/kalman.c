#include "kalman.h"

#include "sonde/linalg/linalg.h"
#include "transition.h"
#include "truncation.h"

#include <cblas.h>

/* One step on the tape. F = L L' is the covariance of its `count` innovations. */
struct frame {
    int count;
    int *seen;        /* the members */
    double *added;    /* to each one's variance, by its band */
    double *noise;    /* the part of each one's variance that the scales multiply */
    double *value;    /* as each was taken */
    double *whitened; /* L^-1 innovations */
    double *whitener; /* L^-1 */
    double *gain;     /* P H' L^-T, before the update */
    double *cross;    /* P H' of the targets, after it */
    double *state;    /* x, after it */
    double *ahead;    /* P A', after it */
};

struct pass {
    const struct system *system;
    struct course *course;
    struct transitions transitions;
    struct frame *frames;
    bool marginals;
    struct sums *sums;
    double *vector, *square;                        /* x and P, then r and N */
    double *spare, *half, *wide, *small, *expected; /* scratch */
    struct evidence *evidence;
};

size_t tape_step_size(int members, int size, bool with_sums)
{
    size_t n = members, s = size;
    return n * (4 + n + 2 * s) + s + (with_sums ? s * s : 0);
}

static double *cut(double **rest, size_t count)
{
    *rest += count;
    return *rest - count;
}

static double lag_before(const struct course *course, int t)
{
    return t > 0 ? course->step[t].time - course->step[t - 1].time : INFINITY;
}

static bool is_counted(const struct pass *p, int t)
{
    const double tolerance = 0.25;
    return p->sums && t < p->course->steps &&
           fabs(lag_before(p->course, t) / p->system->step - 1) < tolerance;
}

static bool is_wanted(const struct pass *p, int t)
{
    return p->marginals && p->course->step[t].row >= 0;
}

static void multiply(bool flip_a, bool flip_b, int rows, int columns, int inner, double factor,
                     const double *a, const double *b, double keep, double *out)
{
    if (rows > 0 && columns > 0)
        cblas_dgemm(CblasColMajor, flip_a ? CblasTrans : CblasNoTrans,
                    flip_b ? CblasTrans : CblasNoTrans, rows, columns, inner, factor, a,
                    MAX(flip_a ? inner : rows, 1), b, MAX(flip_b ? columns : inner, 1), keep, out,
                    rows);
}

static void multiply_vector(bool flip, int rows, int columns, double factor, const double *a,
                            const double *x, double *sum)
{
    cblas_dgemv(CblasColMajor, flip ? CblasTrans : CblasNoTrans, rows, columns, factor, a, rows, x,
                1, 1, sum, 1);
}

/* ---- Forward ---- */

/* small (members x members) = H P H', wide (size x members) = P H', expected = H x */
static void observe(struct pass *p)
{
    size_t n = p->system->members, size = p->system->size;
    system_observe(p->system, (int)size, p->square, p->wide);
    cblas_domatcopy(CblasColMajor, CblasTrans, (int)size, (int)n, 1, p->wide, (int)size, p->half,
                    (int)n);
    system_observe(p->system, (int)n, p->half, p->small);
    system_observe(p->system, 1, p->vector, p->expected);
}

/* Fills F, without what bands add, and the innovations. Returns whether there are bands. */
static bool gather(struct pass *p, int t, struct frame *f)
{
    const struct course *course = p->course;
    size_t n = course->members, m = f->count, size = p->system->size, alone = n - course->joint;
    const double *joint = course->joint_noise + (size_t)t * course->joint * course->joint;
    bool bands = false;
    for (size_t j = 0; j < m; j++) {
        size_t member = f->seen[j];
        const struct cell *cell = &course->cells[t * n + member];
        for (size_t i = 0; i < m; i++)
            f->whitener[j * m + i] = p->small[member * n + f->seen[i]];
        for (size_t i = 0; member >= alone && i < (size_t)course->joint; i++)
            f->whitener[(j + 1) * m - course->joint + i] +=
                course->scale[t] * joint[(member - alone) * course->joint + i];
        f->noise[j] = course->scale[t] * course->tail[t * n + member] * p->system->noise[member] /
                      cell->count;
        f->whitener[j * m + j] += f->noise[j] + course->scale[t] * cell->blur;
        memcpy(f->gain + j * size, p->wide + member * size, size * sizeof(double));
        double turns = course->turn > 0 && cell_is_band(cell)
                           ? course->turn * round((p->expected[member] - cell->low) / course->turn)
                           : 0;
        p->evidence[j] = (struct evidence){cell->low + turns, cell->high + turns, cell->low};
        f->whitened[j] = p->expected[member];
        bands |= cell_is_band(cell);
    }
    return bands;
}

/* If rounding has spoiled F, the step's evidence is passed over. */
static void update(struct pass *p, int t, struct frame *f)
{
    int m = f->count, size = p->system->size;
    observe(p);
    if (gather(p, t, f)) {
        memcpy(p->small, f->whitener, sizeof(double) * m * m);
        memcpy(p->expected, f->whitened, sizeof(double) * m);
        truncation_propagate(m, p->evidence, p->expected, p->small, p->course->loss);
    }
    for (size_t j = 0; j < (size_t)m; j++) {
        f->value[j] = p->evidence[j].value;
        f->whitened[j] = f->value[j] - f->whitened[j];
        f->whitener[j * m + j] += f->added[j] = p->evidence[j].variance;
        memset(f->whitener + j * m, 0, j * sizeof(double));
    }
    if (!linalg_cholesky(m, f->whitener, m)) {
        f->count = 0;
        return;
    }
    linalg_invert_triangle(m, f->whitener, m);
    cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, m, f->whitener, m,
                f->whitened, 1);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size, m, 1,
                f->whitener, m, f->gain, size);
    multiply_vector(false, size, m, 1, f->gain, f->whitened, p->vector);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, m, -1, f->gain, size, 1, p->square,
                size);
    linalg_mirror(size, p->square);
}

static void open_frame(struct pass *p, int t, struct frame *f, double **rest)
{
    const struct course *course = p->course;
    size_t n = course->members, size = p->system->size, m = 0;
    for (size_t i = 0; i < n; i++) {
        const struct cell *cell = &course->cells[t * n + i];
        if (cell_is_reading(cell) || (cell_is_band(cell) && course->step[t].listened))
            f->seen[m++] = (int)i;
    }
    f->count = (int)m;
    double **vectors[] = {&f->added, &f->noise, &f->value, &f->whitened};
    for (size_t k = 0; k < G_N_ELEMENTS(vectors); k++)
        *vectors[k] = cut(rest, m);
    f->whitener = cut(rest, m * m);
    f->gain = cut(rest, size * m);
    f->cross = cut(rest, is_wanted(p, t) ? size * course->targets : 0);
    f->state = cut(rest, size);
    f->ahead = is_counted(p, t + 1) ? cut(rest, size * size) : NULL;
}

static void step_forward(struct pass *p, int t)
{
    struct course *course = p->course;
    struct frame *f = &p->frames[t];
    int size = p->system->size;
    const struct transition *transition = transition_over(&p->transitions, lag_before(course, t));
    if (t > 0)
        transition_apply(transition, true, 1, f[-1].state, p->vector);
    transition_sandwich(transition, true, p->square, t > 0 && f[-1].ahead ? f[-1].ahead : p->half);
    cblas_daxpy(size * size, t > 0 ? course->scale[t] : 1, transition->disturbance, 1, p->square,
                1);
    if (f->count > 0)
        update(p, t, f);
    memcpy(f->state, p->vector, size * sizeof(double));
    if (f->ahead)
        cblas_daxpy(size * size, 1 / course->scale[t + 1], p->square, 1, p->sums->states, 1);
    if (!is_wanted(p, t))
        return;
    observe(p);
    memcpy(f->cross, p->wide, sizeof(double) * size * course->targets);
    for (size_t i = 0; i < (size_t)course->targets; i++) {
        course->mean[t * (size_t)course->targets + i] = p->expected[i];
        course->variance[t * (size_t)course->targets + i] = p->small[i * course->members + i];
    }
}

/* ---- Back ---- */

static void finish_marginals(struct pass *p, int t)
{
    const struct frame *f = &p->frames[t];
    size_t size = p->system->size, targets = p->course->targets;
    double *variance = p->course->variance + t * targets;
    multiply_vector(true, (int)size, (int)targets, 1, f->cross, p->vector,
                    p->course->mean + t * targets);
    multiply(false, false, (int)size, (int)targets, (int)size, 1, p->square, f->cross, 0, p->wide);
    for (size_t i = 0; i < targets; i++)
        variance[i] = fmax(
            variance[i] - cblas_ddot((int)size, f->cross + i * size, 1, p->wide + i * size, 1), 0);
}

/* A value's residual against all the others is u / D, with the variance 1 / D. A reading in the
 * map has passed the outlier filter, so what the heavy tails add to its noise is real, and belongs
 * to its own node at that step. */
static void note_residuals(struct pass *p, int t, const double *u, const double *d)
{
    const struct frame *f = &p->frames[t];
    struct course *course = p->course;
    for (size_t j = 0; j < (size_t)f->count; j++) {
        size_t member = f->seen[j], at = t * (size_t)course->targets + member;
        double precision = d[j * f->count + j];
        course->residual[t * (size_t)course->members + member] =
            (struct misfit_sum){f->noise[j] * u[j] * u[j], f->noise[j] * precision};
        if (!is_wanted(p, t) || member >= (size_t)course->targets)
            continue;
        double tail =
            course->tail[t * (size_t)course->members + member] * fmax(course->scale[t], 1);
        if (f->added[j] > 0) {
            course->mean[at] = f->value[j] - u[j] / precision;
            course->variance[at] = fmax(1 / precision - f->added[j] - f->noise[j], 0);
        } else if (tail > 1) {
            double noise = f->noise[j] / tail;
            course->mean[at] += (f->noise[j] - noise) * u[j];
            course->variance[at] = fmax(course->variance[at], noise * (1 - noise * precision));
        }
    }
}

/* With K = G L^-1:  u = F^-1 e - K' r,  D = F^-1 + K' N K,
 *     r += H' u,  N += H' D H - N K H - H' K' N. */
VECTORISED static void undo_update(struct pass *p, int t)
{
    struct frame *f = &p->frames[t];
    int m = f->count, size = p->system->size;
    double *u = f->whitened, *d = p->small, *pull = p->wide, *sum = p->half;
    multiply_vector(true, size, m, -1, f->gain, p->vector, u);
    cblas_dtrmv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, m, f->whitener, m, u, 1);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, size, m, 1,
                f->whitener, m, f->gain, size);
    multiply(false, false, size, m, size, 1, p->square, f->gain, 0, pull);
    multiply(true, false, m, m, m, 1, f->whitener, f->whitener, 0, d);
    multiply(true, false, m, m, size, 1, f->gain, pull, 1, d);
    note_residuals(p, t, u, d);
    system_spread(p->system, 1, m, f->seen, u, p->vector);

    memset(sum, 0, sizeof(double) * m * size);
    system_spread(p->system, m, m, f->seen, d, sum);
    for (size_t j = 0; j < (size_t)m; j++)
        for (size_t c = 0; c < (size_t)size; c++)
            pull[j * size + c] -= sum[c * m + j] / 2;
    memset(sum, 0, sizeof(double) * size * size);
    system_spread(p->system, size, m, f->seen, pull, sum);
    for (size_t j = 0; j < (size_t)size; j++)
        for (size_t i = j; i < (size_t)size; i++)
            p->square[i * size + j] = p->square[j * size + i] -=
                sum[j * size + i] + sum[i * size + j];
}

/* With Z = P A', the state before the step is x + Z r, its covariance P - Z N Z', and its
 * covariance with r is -N Z'. */
static void add_sums(struct pass *p, int t)
{
    struct frame *before = &p->frames[t - 1];
    struct sums *sums = p->sums;
    int size = p->system->size;
    double scale = p->course->scale[t];
    memcpy(sums->pulls + (size_t)t * size, p->vector, size * sizeof(double));
    cblas_daxpy(size * size, scale, p->square, 1, sums->information, 1);
    multiply_vector(false, size, size, 1, before->ahead, p->vector, before->state);
    multiply(false, true, size, size, size, 1, p->square, before->ahead, 0, p->half);
    cblas_daxpy(size * size, -1, p->half, 1, sums->slopes, 1);
    multiply(false, false, size, size, size, -1 / scale, before->ahead, p->half, 1, sums->states);
    cblas_dger(CblasColMajor, size, size, 1, p->vector, 1, before->state, 1, sums->slopes, size);
    cblas_dger(CblasColMajor, size, size, 1 / scale, before->state, 1, before->state, 1,
               sums->states, size);
}

static void step_back(struct pass *p, int t)
{
    struct course *course = p->course;
    int size = p->system->size;
    if (is_wanted(p, t))
        finish_marginals(p, t);
    if (p->frames[t].count > 0)
        undo_update(p, t);
    if (t == 0)
        return;
    const struct transition *transition = transition_over(&p->transitions, lag_before(course, t));
    memset(p->spare, 0, size * sizeof(double));
    multiply_vector(false, size, size, 1, transition->disturbance, p->vector, p->spare);
    course->disturbed[t] = (struct misfit_sum){
        course->scale[t] * fmax(cblas_ddot(size, p->vector, 1, p->spare, 1), 0),
        course->scale[t] *
            fmax(cblas_ddot(size * size, p->square, 1, transition->disturbance, 1), 0)};
    if (p->frames[t - 1].ahead)
        add_sums(p, t);
    memcpy(p->spare, p->vector, size * sizeof(double));
    transition_apply(transition, false, 1, p->spare, p->vector);
    transition_sandwich(transition, false, p->square, p->half);
}

void kalman_smooth(const struct system *system, struct course *course, struct tape *tape,
                   bool marginals, struct sums *sums)
{
    size_t n = system->members, size = system->size, steps = course->steps;
    size_t needed = size * (2 + 2 * size + n) + n * (n + 1) +
                    steps * tape_step_size(system->members, system->size, sums);
    if (tape->size < needed) {
        g_free(tape->numbers);
        *tape = (struct tape){g_new(double, needed), needed};
    }
    g_autofree struct frame *frames = g_new(struct frame, steps);
    g_autofree int *seen = g_new(int, steps *n);
    g_autofree struct evidence *evidence = g_new(struct evidence, n);
    struct pass p = {system,    course, transitions_new(system), frames,
                     marginals, sums,   .evidence = evidence};
    double *rest = tape->numbers;
    p.vector = memset(cut(&rest, size), 0, size * sizeof(double));
    p.square = memcpy(cut(&rest, size * size), system->stationary, size * size * sizeof(double));
    p.spare = cut(&rest, size);
    p.half = cut(&rest, size * size);
    p.wide = cut(&rest, size * n);
    p.small = cut(&rest, n * n);
    p.expected = cut(&rest, n);
    for (int t = 0; t < course->steps; t++) {
        frames[t].seen = seen + t * n;
        open_frame(&p, t, &frames[t], &rest);
        step_forward(&p, t);
    }
    memset(p.vector, 0, size * (size + 1) * sizeof(double));
    memset(course->disturbed, 0, steps * sizeof *course->disturbed);
    memset(course->residual, 0, steps * n * sizeof *course->residual);
    for (int t = course->steps; t-- > 0;)
        step_back(&p, t);
    transitions_clear(&p.transitions);
}
