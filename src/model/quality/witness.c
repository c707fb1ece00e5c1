#include "witness.h"

#include "../constants.h"

#include <math.h>

enum { SURE_WITNESSES = 5, MOST_HEARD = MOST_BUDDIES + RECENT_NODES };

bool residuals_agree(double a, double b)
{
    return (a > 0) == (b > 0) && fabs(a) < like_size * fabs(b) && fabs(b) < like_size * fabs(a);
}

bool outweighs_chance(const struct docket *docket, const struct departure *departure, int others,
                      double ways)
{
    double rate = (docket->glitches + 0.2) / (docket->watched + 200), event = event_rate;
    if (departure->range > 0)
        event *= pow(fmin(1, event_ranges * departure->range / departure->beyond), 3);
    return others >= SURE_WITNESSES || (others > 0 && ways * pow(rate, others + 1) < event);
}

struct hearing {
    const struct entry *accused;
    bool at_limit;
    int asked, nodes[MOST_HEARD];
    int count, witnesses[MOST_HEARD];
    int voices; /* witnesses with values of their own */
};

static bool is_fresh(const struct docket *docket, const struct sensor *sensor)
{
    return sensor->turn > 0 &&
           docket->turn - sensor->turn <= 2.0 * MAX(docket->node_count, MOST_HEARD);
}

static bool departs_alike(const struct sensor *other, const struct entry *accused)
{
    return other->tails >= 1 && residuals_agree(other->residual, accused->departure.residual);
}

static void hear(const struct docket *docket, int node, struct hearing *hearing)
{
    const struct entry *accused = hearing->accused;
    const struct sensor *other = &docket->sensors[node];
    bool known = node == accused->reading.node;
    for (int k = 0; k < hearing->asked; k++)
        known |= hearing->nodes[k] == node;
    if (known || !is_fresh(docket, other) || other->health.suspicion)
        return;
    hearing->nodes[hearing->asked++] = node;
    if (!departs_alike(other, accused))
        return;
    bool echo = other->value == accused->reading.value && !hearing->at_limit;
    for (int k = 0; k < hearing->count && !hearing->at_limit; k++)
        echo |= docket->sensors[hearing->witnesses[k]].value == other->value;
    hearing->witnesses[hearing->count++] = node;
    hearing->voices += !echo;
}

enum testimony hear_witnesses(struct docket *docket, const struct entry *accused, bool at_limit,
                              GArray *changes)
{
    struct hearing hearing = {accused, at_limit};
    const int *buddy = buddies_of(docket->buddies, accused->reading.node);
    for (; *buddy >= 0; buddy++)
        hear(docket, *buddy, &hearing);
    bool by_most =
        2 * (hearing.voices + 1) > buddy - buddies_of(docket->buddies, accused->reading.node) + 1;
    struct hearing wider = hearing;
    for (int k = 0; k < docket->recent.count; k++)
        hear(docket, docket->recent.nodes[k], &wider);
    if (wider.voices >= 2 && wider.voices > hearing.voices)
        hearing = wider;
    double ways = 1;
    for (int k = 0; k < hearing.voices; k++)
        ways *= (hearing.asked - k) / (k + 1.0);
    const struct departure *d = &accused->departure;
    if (!outweighs_chance(docket, d, hearing.voices, ways))
        return UNWITNESSED;
    bool sure =
        by_most || hearing.voices >= SURE_WITNESSES || d->beyond <= d->spread || d->range == 0;
    for (int k = 0; k < hearing.count; k++) {
        int node = hearing.witnesses[k];
        if (sure)
            docket_let_in(docket, node, docket->sensors[node].held_run, changes);
        else
            docket_let_in_on_trial(docket, node, changes);
    }
    return sure ? BORNE_OUT : BY_A_FEW;
}

/* Error codes lie far below zero or far above the readings; lights out and fog do not. */
static bool could_be_a_reading(const struct entry *entry, double step)
{
    const struct departure *d = &entry->departure;
    double value = entry->reading.value;
    return d->beyond <= fmax(d->spread, plausible_steps * step) ||
           (value >= 0 && value <= plausible_ratio * d->highest);
}

bool moves_with_all(struct docket *docket, const struct entry *accused, double step,
                    GArray *changes)
{
    const int *buddy = buddies_of(docket->buddies, accused->reading.node);
    int asked = 0, count = 0, echoes = 0, alike[MOST_BUDDIES];
    for (; buddy[asked] >= 0; asked++) {
        const struct sensor *other = &docket->sensors[buddy[asked]];
        bool echo = other->value == accused->reading.value;
        if (is_fresh(docket, other) && (echo || departs_alike(other, accused))) {
            alike[count++] = buddy[asked];
            echoes += echo;
        }
    }
    if (count < fmax(2, nearly_all * asked) ||
        (2 * echoes >= count && !could_be_a_reading(accused, step)))
        return false;
    while (count-- > 0)
        docket_let_in(docket, alike[count], docket->sensors[alike[count]].held_run, changes);
    return true;
}
