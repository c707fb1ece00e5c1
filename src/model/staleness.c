#include "staleness.h"

#include <glib.h>
#include <math.h>

static double excess_at(const struct outage *outage, double lead)
{
    if (!(outage->usual > 0 && lead > outage->usual && lead < INFINITY))
        return 0;
    double usuals = MIN(lead / outage->usual, 1 << (LEADS - 1));
    int k = ilogb(usuals);
    const double *excess = outage->excess + k;
    return k == LEADS - 1 ? *excess : *excess + (usuals / (1 << k) - 1) * (excess[1] - *excess);
}

double staleness_widening(const struct staleness *staleness, struct remoteness remoteness,
                          double scale, double calibrated_wait)
{
    double whole = excess_at(&staleness->whole, remoteness.any);
    double local = excess_at(&staleness->local, remoteness.own);
    if (local > 0)
        local -= excess_at(&staleness->local, calibrated_wait);
    return whole > 0 || local > 0 ? 1 + MAX(whole, local) / scale : 1;
}
