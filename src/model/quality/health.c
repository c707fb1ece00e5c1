#include "health.h"

#include "../constants.h"

#include <math.h>

enum {
    CODE_RUN = 2,        /* repeats of one far value */
    STUCK_LEAST_RUN = 8, /* repeats of any value */
    ODD_RUN = 4,
    MOST_COUNTED = 1 << 30,
};

static void follow_repeats(struct health *health, const struct symptoms *symptoms)
{
    double residual = symptoms->departure->residual;
    if (!symptoms->repeats || symptoms->shared) {
        health->equal.habit += health->suspicion ? 0 : health->equal.length;
        health->equal.of += health->suspicion ? 0 : health->equal.length + 1;
        health->equal.length = health->equal.moved = 0;
        health->equal.first = residual;
    } else if (!symptoms->saturated) {
        health->equal.length += health->equal.length < MOST_COUNTED;
        health->equal.moved = fmax(health->equal.moved, fabs(residual - health->equal.first));
    }
}

/* Coarse sensors in a calm field repeat themselves. So the buddies must have moved meanwhile, and
 * the run is judged by how often this sensor or the others repeat: chance = share ^ length. */
static bool is_stuck(const struct health *health, const struct symptoms *symptoms)
{
    const struct departure *d = symptoms->departure;
    if (health->equal.length < STUCK_LEAST_RUN ||
        (d->buddies > 0 && health->equal.moved <= usual_slack * d->usual))
        return false;
    double own = health->equal.habit / (health->equal.of + STUCK_LEAST_RUN);
    return pow(fmax(fmax(own, symptoms->repeat_share), 0.1), health->equal.length) < stuck_chance;
}

static double slack(const struct departure *d)
{
    return usual_slack * d->usual + young_ranges * d->range / (d->readings + 1);
}

/* sum += residual - slack, by at most a few tails. Returns whether it grew. */
static bool follow_run(struct health *health, const struct symptoms *symptoms)
{
    const struct departure *d = symptoms->departure;
    double side = copysign(1, health->run.sum != 0 ? health->run.sum : d->residual);
    double step = side * d->excess > 0 ? side * d->residual - slack(d) : -INFINITY;
    step = fmin(step, symptoms->contradicted ? most_run_step * d->tail : 0);
    double size =
        fmax(0, fabs(health->run.sum) + fmax(step, -fabs(health->run.sum) / 2 - slack(d)));
    health->run.sum = side * size;
    health->run.peak = fmax(health->run.peak, size);
    health->run.beyond = fmax(health->run.beyond, d->beyond);
    return step > 0;
}

/* An offset is put down to the sensor if it is far, or if it is large beside all that the field
 * does and has outlasted the runs that came and went. */
static enum suspicion diagnose(struct health *health, const struct symptoms *symptoms, bool grew)
{
    const struct departure *d = symptoms->departure;
    if (symptoms->far && health->equal.length >= CODE_RUN)
        return SUSPECT_ERROR_CODE;
    if (is_stuck(health, symptoms))
        return SUSPECT_STUCK;
    bool large = grew && fabs(d->residual) > odd_spreads * d->spread;
    bool odd = symptoms->tails > (large && !d->familiar ? 1 : odd_tails);
    if (odd || large)
        health->odd_run += symptoms->contradicted * (odd ? 1 : merely_large);
    else
        health->odd_run = fmax(health->odd_run - 2, 0);
    bool outlasts = fabs(health->run.sum) > outlasting * d->run || health->run.beyond > d->spread;
    return health->odd_run >= ODD_RUN && outlasts ? SUSPECT_OFFSET : SUSPECT_NONE;
}

static enum suspicion review(struct health *health, const struct symptoms *symptoms)
{
    const struct departure *d = symptoms->departure;
    bool frozen = health->suspicion == SUSPECT_STUCK || health->suspicion == SUSPECT_ERROR_CODE;
    if (frozen && (!symptoms->repeats || symptoms->shared) && symptoms->tails < 1)
        return SUSPECT_NONE;
    bool agrees =
        !frozen && symptoms->tails < 1 && (d->excess == 0 || fabs(d->residual) < 2 * slack(d));
    health->agreeing = agrees ? health->agreeing + 1 : 0;
    if (frozen && !symptoms->repeats && symptoms->far && d->beyond < d->range)
        return SUSPECT_OFFSET;
    return health->agreeing >= CLEARING_RUN ? SUSPECT_NONE : health->suspicion;
}

void health_acquit(struct health *health)
{
    *health = (struct health){.equal = health->equal};
}

double health_update(struct health *health, const struct symptoms *symptoms)
{
    follow_repeats(health, symptoms);
    bool grew = follow_run(health, symptoms), was_suspect = health->suspicion;
    health->suspicion = was_suspect ? review(health, symptoms) : diagnose(health, symptoms, grew);
    if (health->suspicion || (health->run.sum != 0 && !was_suspect))
        return 0;
    double peak = health->run.peak;
    double odd_run = was_suspect ? 0 : health->odd_run;
    health_acquit(health);
    health->odd_run = odd_run;
    return peak;
}

bool health_is_in_doubt(const struct health *health)
{
    return health->suspicion || health->run.sum != 0 || health->odd_run > 0 || health->equal.length;
}

void health_transfer(struct health *health, struct stream *stream)
{
    stream_index(stream, &health->suspicion, SUSPICION_COUNT);
    stream_index(stream, &health->agreeing, CLEARING_RUN);
    TRANSFER(stream, health->odd_run);
    stream_index(stream, &health->equal.length, MOST_COUNTED + 1);
    TRANSFER(stream, health->equal.first);
    TRANSFER(stream, health->equal.moved);
    TRANSFER(stream, health->equal.habit);
    TRANSFER(stream, health->equal.of);
    TRANSFER(stream, health->run);
}
