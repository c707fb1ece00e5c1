#include "course.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

struct course course_new(const struct step *step, int steps, int members, int targets, int joint)
{
    size_t size = (size_t)steps * members;
    struct course course = {steps,
                            members,
                            targets,
                            step,
                            g_new(struct cell, size),
                            joint,
                            linalg_zeros((size_t)joint * joint, steps),
                            .scale = g_new(double, (unsigned)steps),
                            .tail = g_new(double, size),
                            .mean = linalg_zeros(targets, steps),
                            .variance = linalg_zeros(targets, steps),
                            .disturbed = g_new(struct misfit_sum, (unsigned)steps),
                            .residual = g_new(struct misfit_sum, size)};
    for (size_t k = 0; k < size; k++) {
        course.cells[k] = (struct cell){NAN, NAN};
        course.scale[k / members] = course.tail[k] = 1;
    }
    return course;
}

void course_clear(struct course *c)
{
    void *owned[] = {c->cells,    c->joint_noise, c->scale,    c->tail,      c->mean,
                     c->variance, c->disturbed,   c->residual, c->last_state};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

/* Each step's sum with its neighbours', whose weights fall by e in `reach` seconds. */
static struct misfit_sum *pooled(const struct course *course, const struct misfit_sum *sums,
                                 double reach)
{
    struct misfit_sum *out = g_memdup2(sums, course->steps * sizeof *sums);
    for (int way = -1; way <= 1; way += 2) {
        struct misfit_sum carried = {0};
        for (int t = way > 0 ? 1 : course->steps - 2; t >= 0 && t < course->steps; t += way) {
            double fade = exp(-fabs(course->step[t].time - course->step[t - way].time) / reach);
            carried.squares = fade * (carried.squares + sums[t - way].squares);
            carried.freedom = fade * (carried.freedom + sums[t - way].freedom);
            out[t].squares += carried.squares;
            out[t].freedom += carried.freedom;
        }
    }
    return out;
}

/* Those of the margins are longer. */
double course_usual_step(const struct course *course)
{
    g_autofree double *gaps = g_new(double, (unsigned)course->steps);
    size_t count = 0;
    double last = NAN;
    for (int t = 0; t < course->steps; t++)
        if (course->step[t].listened) {
            gaps[count] = course->step[t].time - last;
            count += gaps[count] > 0;
            last = course->step[t].time;
        }
    return count > 0 ? linalg_quantile(count, gaps, 0.1) : 1;
}

/* MacKay's fixed point, scale = squares / freedom, shrunk toward 1. */
static double scale_for(double squares, double freedom)
{
    return CLAMP((gust_doubt + squares) / (gust_doubt + freedom), 1 / most_gust, most_gust);
}

double gust_scale(const struct gust *gust, double lag)
{
    double fade = exp(-lag / gust->reach);
    return scale_for(fade * gust->misfit.squares, fade * gust->misfit.freedom);
}

void course_rescale(struct course *course, double *change)
{
    size_t n = course->members;
    g_autofree struct misfit_sum *sums =
        g_memdup2(course->disturbed, course->steps * sizeof *course->disturbed);
    for (size_t t = 0; t < (size_t)course->steps; t++) {
        for (size_t i = 0; i < n; i++) {
            sums[t].squares += course->residual[t * n + i].squares;
            sums[t].freedom += course->residual[t * n + i].freedom;
        }
        sums[t].squares *= course->scale[t];
    }
    double reach = gust_steps * course_usual_step(course);
    g_autofree struct misfit_sum *own = pooled(course, sums, reach);
    for (size_t t = 0; t < (size_t)course->steps; t++) {
        double scale = scale_for(own[t].squares, own[t].freedom);
        course->last_gust = (struct gust){own[t], reach};
        double ratio = course->scale[t] / scale;
        course->scale[t] = scale;
        for (size_t k = t * n; k < (t + 1) * n; k++)
            course->tail[k] =
                fmin((tail_doubt + ratio * course->tail[k] * course->residual[k].squares) /
                         (tail_doubt + course->residual[k].freedom),
                     most_gust);
        if (change)
            change[t] = ratio;
    }
}
