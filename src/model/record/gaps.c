#include "gaps.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { FEWEST_ERRORS = 100 };

/* distance[t] = the seconds to the nearest step with a cell at one of `count` members. */
static void measure_distance(const struct course *course, int first, int count, double *distance)
{
    for (int way = 1; way >= -1; way -= 2) {
        double seen = INFINITY;
        for (int t = way > 0 ? 0 : course->steps - 1; t >= 0 && t < course->steps; t += way) {
            for (int i = first; i < first + count; i++)
                if (!isnan(course->cells[(size_t)t * course->members + i].low))
                    seen = course->step[t].time;
            distance[t] = fmin(fabs(course->step[t].time - seen), way > 0 ? INFINITY : distance[t]);
        }
    }
}

struct depth *depths_of(const struct course *course)
{
    static const double deepest[GAP_DEEP] = {1.5, 4.5, 10.5}; /* steps from the nearest reading */
    const double dark = 0.75;
    size_t targets = course->targets;
    struct depth *depths = g_new(struct depth, targets * course->steps);
    g_autofree double *any = linalg_zeros(course->steps, 1), *own = linalg_zeros(course->steps, 1);
    double step = course_usual_step(course);
    measure_distance(course, 0, course->members, any);
    for (size_t i = 0; i < targets; i++) {
        measure_distance(course, (int)i, 1, own);
        for (size_t t = 0; t < (size_t)course->steps; t++) {
            enum gap gap = GAP_EDGE;
            while (gap < GAP_DEEP && own[t] > deepest[gap] * step)
                gap++;
            depths[t * targets + i] =
                (struct depth){any[t] > dark * step ? GAP_BLACKOUT : gap, {any[t], own[t]}};
        }
    }
    return depths;
}

struct spread {
    double count, low, high, squares; /* the interval's ends, and the mean square */
};

/* GAP_KINDS takes them all. */
static struct spread spread_of(const GArray *errors, enum gap gap)
{
    g_autofree double *chosen = linalg_zeros(errors->len, 1);
    size_t count = 0;
    for (unsigned k = 0; k < errors->len; k++) {
        const struct gap_error *error = &g_array_index(errors, struct gap_error, k);
        if (gap == GAP_KINDS || error->gap == gap)
            chosen[count++] = error->deviations;
    }
    if (count == 0)
        return (struct spread){0};
    struct spread spread = {(double)count, linalg_quantile(count, chosen, miss_share / 2),
                            linalg_quantile(count, chosen, 1 - miss_share / 2)};
    double usual = pow((spread.high - spread.low) / 4, 2);
    for (size_t k = 0; k < count; k++)
        spread.squares += fmin(chosen[k] * chosen[k], largest_square * usual) / spread.count;
    return spread;
}

/* Each kind is shrunk toward all together, and errs on the wide side while they are few. */
bool gaps_calibrate(const GArray *errors, double optimism,
                    struct gap_calibration calibration[GAP_KINDS])
{
    if (errors->len < FEWEST_ERRORS)
        return false;
    struct spread all = spread_of(errors, GAP_KINDS);
    double caution = 1 + hidden_caution / sqrt(all.count);
    for (enum gap gap = 0; gap < GAP_KINDS; gap++) {
        struct spread own = spread_of(errors, gap);
        double say = own.count / (own.count + gap_doubt);
        double stretch = sqrt(fmax(all.squares + say * (own.squares - all.squares), least_factor));
        double below = -caution * (all.low + say * (own.low - all.low)) / stretch;
        double above = caution * (all.high + say * (own.high - all.high)) / stretch;
        stretch *= 1 + optimism * (gap == GAP_BLACKOUT ? 0 : (double)gap / GAP_DEEP);
        calibration[gap] = (struct gap_calibration){
            stretch,
            {CLAMP(below, least_reach, most_reach), CLAMP(above, least_reach, most_reach)}};
    }
    return true;
}
