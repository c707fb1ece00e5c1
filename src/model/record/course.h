/* A system's way through some steps of a table, with heavy tails: each step's disturbance and noise
 * have a scale of their own, and so has each reading's noise. */
#pragma once

#include "system.h"
#include "table.h"

/* Squared disturbances or residuals, and how many they count as; equal on average. */
struct misfit_sum {
    double squares, freedom;
};

/* What sets a step's scale, and fades by e in `reach` seconds. */
struct gust {
    struct misfit_sum misfit;
    double reach;
};

/* At a step that much later, which has no misfit of its own. */
double gust_scale(const struct gust *gust, double lag);

struct course {
    int steps, members;
    int targets; /* the first members, whose marginals are wanted at the steps with a row */
    const struct step *step;
    struct cell *cells; /* for each step, each member's */
    /* The last `joint` members are read together or not at all, with this noise covariance. */
    int joint;
    double *joint_noise;
    double loss, turn; /* the share of messages lost; a direction's period, or 0 */

    double *scale; /* of each step */
    struct gust last_gust;
    double *tail; /* of each cell */

    /* What smoothing leaves. The field's marginal leaves out the cell's own band. */
    double *mean, *variance;      /* for each step, each target's */
    struct misfit_sum *disturbed; /* of each step */
    struct misfit_sum *residual;  /* of each cell */
    double *last_state; /* x and then P after the last step, if the caller gives them room */
};

/* With empty cells, and scales of 1. */
struct course course_new(const struct step *step, int steps, int members, int targets, int joint);
void course_clear(struct course *course);
typedef struct course Course;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Course, course_clear)

/* The usual seconds between the steps that have evidence. */
double course_usual_step(const struct course *course);

/* After smoothing, moves the scales to where their misfits put them. change[steps] gets each step's
 * old scale over its new one, unless it is NULL. */
void course_rescale(struct course *course, double *change);
