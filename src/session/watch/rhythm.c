/* Maxima, and not means: a burst of messages then says nothing of the wait for the next burst. The
 * second longest gap is the usual one, so that one outage does not become a habit. */
#include "rhythm.h"

#include <math.h>

static const double memory = 16;          /* a gap is forgotten in this many times its length */
static const double missed_beats = 3;     /* so two lost messages are no news */
static const double most_irregular = 3;   /* the longest gap counts up to this many usual ones */
static const double least_patience = 600; /* seconds */

void rhythm_add(struct rhythm *rhythm, double gap)
{
    if (!(gap > 0))
        return;
    double faded = gap / memory, repeated = fmin(gap, rhythm->longest);
    rhythm->usual = fmax(rhythm->usual - faded, repeated);
    rhythm->longest = fmax(rhythm->longest - faded, gap);
    rhythm->watched += repeated;
}

double rhythm_patience_for(double interval)
{
    return fmax(missed_beats * interval, least_patience);
}

double rhythm_patience(const struct rhythm *rhythm)
{
    if (!(rhythm->watched >= fmax(1.5 * rhythm->usual, least_patience / 2)))
        return NAN;
    return rhythm_patience_for(fmin(rhythm->longest, most_irregular * rhythm->usual));
}
