#include "working_set.h"

#include <math.h>

enum { LEAST_CONTEXT = 16 }; /* the inverse of a share of the set */

/* Newest first. Returns how many observations the readings make. */
static int merge_repeats(const struct prior *prior, struct series recent, double within,
                         struct observation *merged)
{
    g_autofree int *open = g_new0(int, (unsigned)prior->node_count); /* index + 1 */
    int count = 0;
    for (size_t k = recent.count; k-- > 0;) {
        const struct sample *sample = &recent.samples[k];
        int *place = &open[sample->node];
        if (!*place || fabs(merged[*place - 1].time - sample->time) > within) {
            merged[count] = (struct observation){.time = sample->time, .node = sample->node};
            *place = ++count;
        }
        if (isnan(sample->value))
            continue;
        struct observation *into = &merged[*place - 1];
        double value = standardise(&prior->parameters, prior->climatology, sample);
        into->time = into->count > 0 ? into->time : sample->time;
        into->value += (value - into->value) / ++into->count;
    }
    return count;
}

struct posterior *working_set_condition(const struct prior *prior, struct series recent, int kept)
{
    double within = prior_still_for(prior);
    g_autofree struct observation *merged = g_new(struct observation, recent.count);
    int count = merge_repeats(prior, recent, recent.count > (size_t)kept ? within : -1, merged);

    g_autofree bool *taken = g_new0(bool, recent.count);
    g_autofree bool *represented = g_new0(bool, (unsigned)prior->node_count);
    int room = kept;
    for (int k = 0; k < count && room > kept / 2; k++)
        if (!represented[merged[k].node]) {
            represented[merged[k].node] = taken[k] = true;
            room--;
        }
    for (int k = 0; k < count; k++)
        taken[k] = taken[k] || room-- > 0;

    /* The first of those to come are predicted from something, even if it is not to stay. */
    int lacking = kept / LEAST_CONTEXT;
    for (int k = 0; k < count; k++)
        lacking -= taken[k] && merged[k].count > 0;
    for (int k = 0; k < count; k++)
        taken[k] = merged[k].count > 0 && (taken[k] || lacking-- > 0);

    g_autofree struct observation *chosen = g_new(struct observation, recent.count);
    int size = 0;
    for (int k = count; k-- > 0;)
        if (taken[k])
            chosen[size++] = merged[k];
    return posterior_new(prior, chosen, size);
}
