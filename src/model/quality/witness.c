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

static void hear(const struct docket *docket, int node, struct hearing *hearing)
{
    const struct entry *accused = hearing->accused;
    const struct sensor *other = &docket->sensors[node];
    bool fresh =
        other->turn > 0 && docket->turn - other->turn <= 2.0 * MAX(docket->node_count, MOST_HEARD);
    bool known = node == accused->reading.node;
    for (int k = 0; k < hearing->asked; k++)
        known |= hearing->nodes[k] == node;
    if (known || !fresh || other->health.suspicion)
        return;
    hearing->nodes[hearing->asked++] = node;
    if (other->tails < 1 || !residuals_agree(other->residual, accused->departure.residual))
        return;
    bool echo = other->value == accused->reading.value && !hearing->at_limit;
    for (int k = 0; k < hearing->count && !hearing->at_limit; k++)
        echo |= docket->sensors[hearing->witnesses[k]].value == other->value;
    hearing->witnesses[hearing->count++] = node;
    hearing->voices += !echo;
}

bool is_witnessed(struct docket *docket, const struct entry *accused, bool at_limit,
                  GArray *changes)
{
    struct hearing hearing = {accused, at_limit};
    const int *buddy = buddies_of(docket->buddies, accused->reading.node);
    for (; *buddy >= 0; buddy++)
        hear(docket, *buddy, &hearing);
    struct hearing wider = hearing;
    for (int k = 0; k < docket->recent.count; k++)
        hear(docket, docket->recent.nodes[k], &wider);
    if (wider.voices >= 2 && wider.voices > hearing.voices)
        hearing = wider;
    double ways = 1;
    for (int k = 0; k < hearing.voices; k++)
        ways *= (hearing.asked - k) / (k + 1.0);
    if (!outweighs_chance(docket, &accused->departure, hearing.voices, ways))
        return false;
    for (int k = 0; k < hearing.count; k++) {
        int node = hearing.witnesses[k];
        docket_let_in(docket, node, docket->sensors[node].held_run, changes);
    }
    return true;
}
