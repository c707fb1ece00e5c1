/* It starts as the densest half of the distinct values, so that an error code counts once however
 * often it comes, and grows across every gap that is not many times its own width. */
#include "bulk.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { FEWEST_IF_EQUAL = 12 }; /* readings of one value, before another is odd */

enum { CROWD = 5 }; /* distinct values close together are real, if several nodes give them */

static bool come_from_one_node(const struct reading *readings, int count, double a, double b)
{
    int node = -1;
    for (int k = 0; k < count; k++) {
        if (readings[k].value < MIN(a, b) || readings[k].value > MAX(a, b))
            continue;
        if (node >= 0 && readings[k].node != node)
            return false;
        node = readings[k].node;
    }
    return true;
}

struct bulk bulk_of(const struct reading *readings, int count)
{
    g_autofree double *values = linalg_zeros(count, 1);
    for (int k = 0; k < count; k++)
        values[k] = readings[k].value;
    double median = linalg_quantile(count, values, 0.5);
    int distinct = 0, equal = 0, lowest = 0, highest = 0; /* how often those values come */
    for (int k = 0; k < count; k++) {
        equal += values[k] == median;
        lowest += values[k] == values[0];
        highest += values[k] == values[count - 1];
        if (k == 0 || values[k] != values[distinct - 1])
            values[distinct++] = values[k];
    }
    if (distinct <= 2)
        return equal >= FEWEST_IF_EQUAL && count - equal <= 2 ? (struct bulk){median, median}
                                                              : (struct bulk){-INFINITY, INFINITY};
    int span = distinct / 2, low = 0;
    for (int k = 1; k + span < distinct; k++)
        low = values[k + span] - values[k] < values[low + span] - values[low] ? k : low;
    for (int high = low + span;;) {
        double below = low > 0 ? values[low] - values[low - 1] : INFINITY;
        double above = high + 1 < distinct ? values[high + 1] - values[high] : INFINITY;
        int next = below < above ? low - 1 : high + 1;
        bool code = (next == 0 && lowest > 1) || (next == distinct - 1 && highest > 1);
        double widths = (widest_gap + small_sample / (high - low + 1)) / (code ? code_gaps : 1);
        double gap = MIN(below, above);
        int last = below < above ? low - CROWD : high + CROWD;
        bool crowd =
            last >= 0 && last < distinct && fabs(values[last] - values[next]) < gap / crowd_gaps;
        if (crowd && (!come_from_one_node(readings, count, values[next], values[last]) ||
                      come_from_one_node(readings, count, values[low], values[high])))
            widths = INFINITY;
        else if (crowd)
            widths = fmax(widths, lone_gap);
        if (isinf(gap) || gap > widths * (values[high] - values[low]))
            return (struct bulk){values[low], values[high]};
        if (below < above)
            low--;
        else
            high++;
    }
}
