#include "episode.h"

#include "../constants.h"
#include "witness.h"

#include <math.h>

/* How an episode's residuals went, from the one before it to the one after it. */
struct course {
    int turns; /* of sign */
    bool leaps, creeps, in_range;
};

static struct course course_of(const struct sensor *sensor, double next)
{
    unsigned count = 0;
    const struct entry *entry = episode_of(sensor, &count);
    struct course course = {.in_range = true};
    double before = 0, peak = 0, step = 0, first = count ? fabs(entry->departure.residual) : 0;
    for (unsigned k = 0; k <= count; k++) {
        double now = k < count ? entry[k].departure.residual : next;
        course.in_range &= k == count || entry[k].departure.beyond == 0;
        course.turns += now * before < 0;
        peak = fmax(peak, fabs(now));
        step = k ? fmax(step, fabs(now - before)) : 0;
        before = now;
    }
    double entrance = count ? fmin(first, fabs(entry->departure.residual - sensor->lead_in)) : 0;
    course.leaps = fmax(entrance, step) >= leap * peak;
    course.creeps = fabs(next) - first > fmax(step, first / 5);
    return course;
}

void episode_accuse(struct docket *docket, const struct entry *entry, GArray *changes)
{
    struct sensor *sensor = &docket->sensors[entry->reading.node];
    bool departs = sensor->health.suspicion == SUSPECT_OFFSET;
    struct course course = course_of(sensor, entry->departure.residual);
    if (departs)
        sensor->health.suspicion = course.turns > 1                 ? SUSPECT_ERRATIC
                                   : course.creeps || !course.leaps ? SUSPECT_DRIFT
                                                                    : SUSPECT_OFFSET;
    docket_take_back(docket, entry->reading.node, !departs, changes);
}

/* A fault begins or ends in a leap. What rose and subsided by degrees was the field itself, such as
 * a rush hour or a patch of sun: it enters the map after all, and raises the bar for the next. */
void episode_end(struct docket *docket, const struct entry *entry, enum suspicion was,
                 double run_peak, GArray *changes)
{
    int node = entry->reading.node;
    struct sensor *sensor = &docket->sensors[node];
    bool frozen = was == SUSPECT_STUCK || was == SUSPECT_ERROR_CODE;
    struct course course = course_of(sensor, entry->departure.residual);
    bool real = !frozen && !course.leaps;
    if (real || course.in_range || (!was && sensor->held_run == 0))
        buddies_learn_run(docket->buddies, node, run_peak);
    if (sensor->episode)
        docket_let_in(docket, node,
                      real             ? LONGEST_EPISODE
                      : was && !frozen ? CLEARING_RUN - 1
                                       : 0,
                      changes);
}

/* A sensor that was wrong from the start has taught its error as its habit. Once repaired it is far
 * from that, twice running, and reads as the others do. */
void episode_notice_repair(struct docket *docket, struct entry *entry, GArray *changes)
{
    int node = entry->reading.node;
    double value = entry->reading.value;
    const struct sensor *sensor = &docket->sensors[node];
    if (!entry->departure.homing || sensor->held_run == 0 || value == sensor->value ||
        !residuals_agree(sensor->residual, entry->departure.residual))
        return;
    docket_let_in(docket, node, sensor->held_run, changes);
    buddies_shift(docket->buddies, node, buddies_compare(docket->buddies, node, value).residual);
    entry->departure = buddies_compare(docket->buddies, node, value);
}
