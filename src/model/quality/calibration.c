#include "calibration.h"

#include "../constants.h"

#include <math.h>

/* The factor moves until the squared innovations average 1 and miss_share of the readings are far
 * from the mean. Each reach moves until half that share lies beyond it, which follows a skew or a
 * heavy tail that the warp leaves. Picks favour some nodes, but intervals must hold at all: a
 * reading speaks for as long as its node went unread. */
void calibration_adjust(struct calibration *c, const struct score *score)
{
    double square = fmin(score->innovation * score->innovation, largest_square);
    double weight = CLAMP(score->waited, 1 / most_weight, most_weight);
    c->recent_square += (square - c->recent_square) / recent_readings;
    double push =
        (square - 1) / calibration_readings + miss_push * (!score->near_mean - miss_share);
    c->factor = CLAMP(c->factor * (1 + weight * push), least_factor, 100);
    if (score->wait > 0)
        c->wait = c->wait > 0 ? c->wait * pow(score->wait / c->wait, weight / calibration_readings)
                              : score->wait;
    for (int up = 0; up < 2; up++) {
        double missed = score->side == 2 * up - 1;
        c->reach[up] = CLAMP(c->reach[up] * (1 + weight * reach_push * (missed - miss_share / 2)),
                             least_reach, most_reach);
    }
}

void calibration_count(struct calibration *c, const struct score *score)
{
    c->inside[c->scored++ % COVERAGE_WINDOW] = score->side == 0;
    c->scored -= c->scored == 2 * COVERAGE_WINDOW ? COVERAGE_WINDOW : 0;
}

double calibration_coverage(const struct calibration *c, int *count)
{
    double inside = 0;
    *count = MIN(c->scored, COVERAGE_WINDOW);
    for (int k = 0; k < *count; k++)
        inside += c->inside[k] != 0;
    return *count ? inside / *count : NAN;
}

void calibration_transfer(struct calibration *c, struct stream *stream)
{
    TRANSFER(stream, c->factor);
    TRANSFER(stream, c->reach);
    TRANSFER(stream, c->recent_square);
    TRANSFER(stream, c->wait);
    stream_index(stream, &c->scored, 2 * COVERAGE_WINDOW);
    TRANSFER(stream, c->inside);
}
