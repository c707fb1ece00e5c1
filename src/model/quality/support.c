#include "support.h"

#include "../constants.h"

static const double turn = 360, seam_width = 15;

/* Do directions run from -180 to 180? */
static bool is_signed(const struct support *support)
{
    return support->negatives > fmax(support->beyond_180, stray_share * support->readings);
}

void support_watch(struct support *support, double value)
{
    if (fabs(value) > turn)
        return;
    double jump = fabs(value - support->last), *jumps = support->jumps;
    support->last = value;
    if (jump > 240 && jump <= turn)
        jumps[jump > 300]++;
    /* On a line, longer jumps are rarer. On a circle the longest are the shortest, and values lie
     * as thick on one side of the seam as on the other. */
    const double *seam = support->at_seam;
    if (jumps[1] > jumps[0] + 3 * sqrt(jumps[0] + jumps[1]) && seam[0] < 5 * seam[1] &&
        seam[1] < 5 * seam[0])
        support->wraps = 1;
}

void support_count(struct support *support, double value, int sign)
{
    support->readings += sign;
    support->negatives += sign * (value < 0);
    support->at_100 += sign * (value == 100);
    support->over_100 += sign * (value > 100);
    support->beyond_180 += sign * (fabs(value) > turn / 2);
    support->beyond_360 += sign * (fabs(value) > turn);
    double past_seam = is_signed(support) ? value + turn / 2 : value;
    support->at_seam[0] += sign * (past_seam > 0 && past_seam < seam_width);
    support->at_seam[1] += sign * (past_seam < turn && past_seam > turn - seam_width);
}

void support_doubt_negatives(struct support *support, double chance)
{
    support->floor_evidence -= log1p(-fmin(chance, 0.5));
}

double support_period(const struct support *support, const struct model_options *options)
{
    if (!isnan(options->period))
        return options->period;
    double strays =
        is_signed(support) ? support->beyond_180 : support->beyond_360 + support->negatives;
    return support->wraps > 0 && strays <= stray_share * support->readings ? turn : 0;
}

struct bounds support_bounds(const struct support *support, const struct model_options *options,
                             const struct warp *warp)
{
    double period = support_period(support, options);
    if (period > 0) {
        double start = is_signed(support) ? -period / 2 : 0;
        return (struct bounds){start, start + period, period};
    }
    struct bounds bounds = {-INFINITY, INFINITY};
    bool piled = warp->bend > 0 && warp->span > 0 && warp->edge < floor_edge * warp->span;
    if (options->preset == PRESET_AUTO && support->negatives == 0 && !options->signed_values) {
        bounds.lowest = piled || support->floor_evidence > floor_nats ? 0 : -INFINITY;
        bounds.highest = support->at_100 >= 3 && support->over_100 == 0 ? 100 : INFINITY;
    }
    bounds.lowest = fmax(bounds.lowest, options->valid_range.min);
    bounds.highest = fmin(bounds.highest, options->valid_range.max);
    return bounds;
}
