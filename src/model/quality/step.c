/* The least move of a sensor is the step in any unit, and through any rounding. Until one has
 * moved, the gaps between the nodes and the values' own digits stand in for it. */
#include "step.h"

#include <math.h>

enum { COARSEST = 10, MOST_PARTS = 128 * COARSEST };

struct sensor_step sensor_step_new(void)
{
    return (struct sensor_step){COARSEST, .last = NAN};
}

double sensor_step_follow(struct sensor_step *step, double value)
{
    if (step->least_move > 0)
        return step->least_move;
    double so_far = step->decimal, slack = 1e-6 * fmin(fabs(value), 1);
    for (int cuts = 2; step->decimal > 0 && fabs(remainder(value, step->decimal)) > slack; cuts++) {
        double parts = fmax(round(COARSEST / so_far), 1) * cuts;
        step->decimal = parts <= MOST_PARTS ? COARSEST / parts : 0;
    }
    return fmax(step->decimal, step->least_gap);
}

static void narrow(double *least, double value, double other)
{
    const double rounding = 1e-14; /* of the arithmetic that gave the values */
    double apart = fabs(value - other);
    if (apart > rounding * fabs(value) && (*least == 0 || apart < *least))
        *least = apart;
}

void sensor_step_learn(struct sensor_step *step, double value, double before)
{
    narrow(&step->least_move, value, before);
    narrow(&step->least_gap, value, step->last);
    step->last = value;
}
