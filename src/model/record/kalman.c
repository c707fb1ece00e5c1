#include "kalman.h"

#include "sight.h"
#include "sonde/linalg/linalg.h"
#include "transition.h"
#include "truncation.h"

#include <cblas.h>

/* One step on the tape. F = L L' is the covariance of its `count` innovations. */
struct frame {
    int count, unseen; /* the latter: targets without evidence, whose marginals are wanted */
    int *seen;         /* the members, and then those targets */
    double *added;     /* to each one's variance, by its band */
    double *noise;     /* the part of each one's variance that the scales multiply */
    double *value;     /* as each was taken */
    double *whitened;  /* L^-1 innovations */
    double *whitener;  /* L^-1 */
    double *gain;      /* P H' L^-T, before the update */
    double *cross;     /* P H' of the unseen targets, after it */
    double *state;     /* x, after it */
    double *ahead;     /* P A', after it */
};

struct pass {
    const struct system *system;
    struct course *course;
    struct transitions transitions;
    struct sight sight;
    struct frame *frames;
    bool marginals;
    struct sums *sums;       /* in the basis of the pass */
    double *vector, *square; /* x and P, then r and N */
    double *befores; /* for each step that they count, the smoothed x before it over sqrt(w) */
    bool informed;   /* r and N are no longer zero */
    double *spare, *half, *wide, *small, *expected; /* scratch */
    struct evidence *evidence;
};

size_t tape_step_size(int members, int size, bool with_sums)
{
    size_t n = members, s = size;
    return n * (4 + n + s) + s + (with_sums ? s * s : 0);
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

/* Of a step's covariances in the sums. The golden ratio keeps the sample off any cycle of gaps. */
static double weight_of(const struct pass *p, int t)
{
    return fmod(p->course->step[t].row * 0.6180339887, 1) < p->sums->share ? 1 / p->sums->share : 0;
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

static void carry_square(struct pass *p, const struct transition *transition, bool forward,
                         double scale)
{
    double *before = p->square;
    transition_carry(transition, forward, scale, before, p->half);
    p->square = p->half;
    p->half = before;
}

/* ---- Forward ---- */

/* Adds the noise to F, but not what bands add, and lists the evidence. Returns whether there are
 * bands. */
static bool gather(struct pass *p, int t, struct frame *f)
{
    const struct course *course = p->course;
    size_t n = course->members, m = f->count, alone = n - course->joint;
    const double *joint = course->joint_noise + (size_t)t * course->joint * course->joint;
    bool bands = false;
    for (size_t j = 0; j < m; j++) {
        size_t member = f->seen[j];
        const struct cell *cell = &course->cells[t * n + member];
        for (size_t i = 0; member >= alone && i < (size_t)course->joint; i++)
            f->whitener[(j + 1) * m - course->joint + i] +=
                course->scale[t] * joint[(member - alone) * course->joint + i];
        f->noise[j] = course->scale[t] * course->tail[t * n + member] * p->system->noise[member] /
                      cell->count;
        f->whitener[j * m + j] += f->noise[j] + course->scale[t] * cell->blur;
        double turns = course->turn > 0 && cell_is_band(cell)
                           ? course->turn * round((f->whitened[j] - cell->low) / course->turn)
                           : 0;
        p->evidence[j] = (struct evidence){cell->low + turns, cell->high + turns, cell->low};
        bands |= cell_is_band(cell);
    }
    return bands;
}

/* If rounding has spoiled F, the step's evidence is passed over. */
static void update(struct pass *p, int t, struct frame *f)
{
    int m = f->count, size = p->system->size;
    sight_choose(&p->sight, m, f->seen);
    sight_observe(&p->sight, p->square, f->gain);
    sight_project(&p->sight, m, f->gain, f->whitener);
    sight_project(&p->sight, 1, p->vector, f->whitened);
    if (gather(p, t, f)) {
        memcpy(p->expected, f->whitened, sizeof(double) * m);
        truncation_propagate(m, p->evidence, p->expected, f->whitener, p->course->loss);
    }
    for (size_t j = 0; j < (size_t)m; j++) {
        f->value[j] = p->evidence[j].value;
        f->whitened[j] = f->value[j] - f->whitened[j];
        f->whitener[j * m + j] += f->added[j] = p->evidence[j].variance;
        memset(f->whitener + j * m, 0, j * sizeof(double));
    }
    if (!linalg_cholesky(m, f->whitener, m)) {
        f->count = 0;
        f->cross = f->gain;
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
    size_t unseen = is_wanted(p, t) ? course->targets : 0;
    for (size_t j = 0; j < m && is_wanted(p, t); j++)
        unseen -= f->seen[j] < course->targets;
    f->cross = cut(rest, size * unseen);
    f->state = cut(rest, size);
    f->ahead = is_counted(p, t + 1) ? cut(rest, size * size) : NULL;
}

/* Starts the marginals of the targets that have no evidence of their own. */
static void filter_unseen(struct pass *p, int t, struct frame *f)
{
    struct course *course = p->course;
    int *unseen = f->seen + f->count;
    for (int i = 0, j = 0; i < course->targets; i++)
        if (j < f->count && f->seen[j] == i)
            j++;
        else
            unseen[f->unseen++] = i;
    if (f->unseen == 0)
        return;
    sight_choose(&p->sight, f->unseen, unseen);
    sight_observe(&p->sight, p->square, f->cross);
    sight_project(&p->sight, f->unseen, f->cross, p->small);
    sight_project(&p->sight, 1, p->vector, p->expected);
    for (size_t j = 0; j < (size_t)f->unseen; j++) {
        course->mean[t * (size_t)course->targets + unseen[j]] = p->expected[j];
        course->variance[t * (size_t)course->targets + unseen[j]] = p->small[j * f->unseen + j];
    }
}

static void step_forward(struct pass *p, int t)
{
    struct course *course = p->course;
    struct frame *f = &p->frames[t];
    int size = p->system->size;
    const struct transition *transition = transition_over(&p->transitions, lag_before(course, t));
    if (t > 0)
        transition_apply(transition, true, 1, f[-1].state, p->vector);
    if (t > 0 && f[-1].ahead)
        transition_apply(transition, true, size, p->square, f[-1].ahead);
    carry_square(p, transition, true, t > 0 ? course->scale[t] : 1);
    if (f->count > 0)
        update(p, t, f);
    memcpy(f->state, p->vector, size * sizeof(double));
    if (f->ahead && weight_of(p, t + 1) > 0)
        cblas_daxpy(size * size, weight_of(p, t + 1) / course->scale[t + 1], p->square, 1,
                    p->sums->states, 1);
    if (is_wanted(p, t))
        filter_unseen(p, t, f);
}

/* ---- Back ---- */

static void smooth_unseen(struct pass *p, int t)
{
    const struct frame *f = &p->frames[t];
    int size = p->system->size;
    multiply(false, false, size, f->unseen, size, 1, p->square, f->cross, 0, p->wide);
    for (size_t j = 0; j < (size_t)f->unseen; j++) {
        size_t at = t * (size_t)p->course->targets + f->seen[f->count + j];
        const double *cross = f->cross + j * size;
        p->course->mean[at] += cblas_ddot(size, cross, 1, p->vector, 1);
        p->course->variance[at] -= cblas_ddot(size, cross, 1, p->wide + j * size, 1);
    }
}

/* A value's residual against all the others is u / D, with the variance 1 / D. A reading in the
 * map has passed the outlier filter, so what its heavy tail adds to the noise is real, and belongs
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
        if (f->added[j] > 0) {
            course->mean[at] = f->value[j] - u[j] / precision;
            course->variance[at] = 1 / precision - f->added[j] - f->noise[j];
            continue;
        }
        size_t cell = t * (size_t)course->members + member;
        double blur = course->scale[t] * course->cells[cell].blur, all = f->noise[j] + blur;
        double noise = f->noise[j] / fmax(course->tail[cell], 1);
        course->mean[at] = f->value[j] - (noise + blur) * u[j];
        course->variance[at] = all * (1 - all * precision);
        if (noise < f->noise[j])
            course->variance[at] = fmax(course->variance[at], noise * (1 - noise * precision));
    }
}

/* With K = G L^-1:  u = F^-1 e - K' r,  D = F^-1 + K' N K,
 *     r += H' u,  N += H' D H - N K H - H' K' N. */
static void undo_update(struct pass *p, int t, bool goes_on)
{
    struct frame *f = &p->frames[t];
    int m = f->count, size = p->system->size;
    double *u = f->whitened, *d = p->small, *pull = p->wide;
    multiply(true, false, m, m, m, 1, f->whitener, f->whitener, 0, d);
    if (p->informed) {
        multiply_vector(true, size, m, -1, f->gain, p->vector, u);
        cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, size, m, 1,
                    f->whitener, m, f->gain, size);
        multiply(false, false, size, m, size, 1, p->square, f->gain, 0, pull);
        multiply(true, false, m, m, size, 1, f->gain, pull, 1, d);
    } else {
        memset(pull, 0, sizeof(double) * size * m);
    }
    cblas_dtrmv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, m, f->whitener, m, u, 1);
    note_residuals(p, t, u, d);
    if (!goes_on)
        return;
    sight_choose(&p->sight, m, f->seen);
    sight_lift(&p->sight, 1, 1, u, p->vector);
    sight_lift(&p->sight, m, -0.5, d, pull);
    sight_spread(&p->sight, -2, pull, p->square);
    linalg_symmetrise(size, p->square);
    p->informed = true;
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
    cblas_daxpy(size, 1 / sqrt(scale), before->state, 1, p->befores + (size_t)t * size, 1);
    double weight = weight_of(p, t);
    if (weight == 0)
        return;
    multiply(false, true, size, size, size, weight, p->square, before->ahead, 0, p->half);
    cblas_daxpy(size * size, -1, p->half, 1, sums->slopes, 1);
    multiply(false, false, size, size, size, -1 / scale, before->ahead, p->half, 1, sums->states);
}

static void step_back(struct pass *p, int t, bool goes_on)
{
    struct course *course = p->course;
    int size = p->system->size;
    if (p->informed)
        smooth_unseen(p, t);
    if (p->frames[t].count > 0)
        undo_update(p, t, goes_on);
    for (size_t i = 0; i < (size_t)course->targets && is_wanted(p, t); i++)
        course->variance[t * (size_t)course->targets + i] =
            fmax(course->variance[t * (size_t)course->targets + i], 0);
    if (!goes_on)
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
    carry_square(p, transition, false, 0);
}

/* ---- A pass ---- */

/* A lag that is no whole number of steps costs more in the eigenbasis than outside it. */
static const struct eigenbasis *basis_for(const struct system *system, const struct course *course)
{
    enum { STEPS_FOR_AN_ODD_ONE = 4 };
    int odd = 0;
    for (int t = 1; t < course->steps && system->eigenbasis; t++)
        odd += !transition_is_whole(system, lag_before(course, t));
    return STEPS_FOR_AN_ODD_ONE * odd < course->steps ? system->eigenbasis : NULL;
}

/* Completes the pass's sums, and adds them to those of x. With x = V z, the r of x is V^-T times
 * that of z. */
static void hand_in_sums(const struct pass *p, struct sums *of_x)
{
    const struct eigenbasis *basis = p->transitions.eigenbasis;
    const struct sums *own = p->sums;
    int size = p->system->size, steps = p->course->steps;
    multiply(false, true, size, size, steps, 1, p->befores, p->befores, 1, own->states);
    for (size_t t = 0; t < (size_t)steps; t++)
        cblas_dscal(size, sqrt(p->course->scale[t]), p->befores + t * size, 1);
    multiply(false, true, size, size, steps, 1, own->pulls, p->befores, 1, own->slopes);
    if (basis) {
        change_basis(size, basis->vectors, false, own->states, basis->vectors, false);
        change_basis(size, basis->inverse, true, own->slopes, basis->vectors, false);
        change_basis(size, basis->inverse, true, own->information, basis->inverse, true);
        multiply(true, false, size, steps, size, 1, basis->inverse, own->pulls, 0, of_x->pulls);
    } else {
        memcpy(of_x->pulls, own->pulls, sizeof(double) * size * steps);
    }
    cblas_daxpy(size * size, 1, own->states, 1, of_x->states, 1);
    cblas_daxpy(size * size, 1, own->slopes, 1, of_x->slopes, 1);
    cblas_daxpy(size * size, 1, own->information, 1, of_x->information, 1);
}

static void go_forward_and_back(struct pass *p, double *rest)
{
    struct course *course = p->course;
    size_t n = course->members, size = p->system->size, steps = course->steps;
    g_autofree int *seen = g_new(int, steps *n);
    for (int t = 0; t < course->steps; t++) {
        p->frames[t].seen = seen + t * n;
        open_frame(p, t, &p->frames[t], &rest);
        step_forward(p, t);
    }
    if (course->last_state) {
        memcpy(course->last_state, p->vector, size * sizeof(double));
        memcpy(course->last_state + size, p->square, size * size * sizeof(double));
    }
    memset(p->vector, 0, size * sizeof(double));
    memset(p->square, 0, size * size * sizeof(double));
    memset(course->disturbed, 0, steps * sizeof *course->disturbed);
    memset(course->residual, 0, steps * n * sizeof *course->residual);
    int first = 0;
    while (p->marginals && first < course->steps && !is_wanted(p, first))
        first++;
    for (int t = course->steps; t-- > first;)
        step_back(p, t, t > first);
}

void kalman_smooth(const struct system *system, struct course *course, struct tape *tape,
                   bool marginals, struct sums *sums)
{
    size_t n = system->members, size = system->size, steps = course->steps;
    size_t needed = 2 * size * (1 + size + n) + n * (n + 1) +
                    steps * tape_step_size(system->members, system->size, sums);
    if (tape->size < needed) {
        g_free(tape->numbers);
        *tape = (struct tape){g_new(double, needed), needed};
    }
    const struct eigenbasis *basis = basis_for(system, course);
    g_autofree struct frame *frames = g_new0(struct frame, steps);
    g_autofree struct evidence *evidence = g_new(struct evidence, n);
    double *rest = tape->numbers;
    struct pass p = {system,
                     course,
                     transitions_new(system, basis),
                     sight_of(system, basis, cut(&rest, size * n)),
                     frames,
                     marginals,
                     sums,
                     .evidence = evidence};
    p.vector = memset(cut(&rest, size), 0, size * sizeof(double));
    p.square = memcpy(cut(&rest, size * size), basis ? basis->stationary : system->stationary,
                      size * size * sizeof(double));
    p.spare = cut(&rest, size);
    p.half = cut(&rest, size * size);
    p.wide = cut(&rest, size * n);
    p.small = cut(&rest, n * n);
    p.expected = cut(&rest, n);
    g_autofree double *numbers = sums ? linalg_zeros(size, 3 * size + 2 * steps) : NULL;
    struct sums own;
    if (sums) {
        own = (struct sums){numbers, numbers + size * size, numbers + 2 * size * size,
                            numbers + 3 * size * size, sums->share};
        p.sums = &own;
        p.befores = own.pulls + size * steps;
    }
    go_forward_and_back(&p, rest);
    if (sums)
        hand_in_sums(&p, sums);
    transitions_clear(&p.transitions);
}
