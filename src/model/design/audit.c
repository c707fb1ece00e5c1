#include "audit.h"

#include "../constants.h"

static double most_owed(int node_count)
{
    return CLAMP(round(node_count / nodes_an_audit), 1, most_audits);
}

void audit_watch(struct audit *audit, double time)
{
    audit->first_time = MIN(audit->first_time, time);
    audit->last_time = MAX(audit->last_time, time);
}

bool audit_counts(struct audit *audit, bool blind)
{
    audit->passed_over = blind && audit->passed_over == 0;
    return audit->passed_over == 0;
}

/* Within a share of the span watched, of the fast timescale and of the cycle, a sample of the nodes
 * is read, or all of a few. Only a reading of a node that had waited its turn pays. */
void audit_pay(struct audit *audit, const struct prior *prior, double time, double waited)
{
    double sample = MIN(prior->node_count, audit_sample), cycle = prior->parameters.period;
    double pace = fmin(prior_timescale(prior, true), cycle > 0 ? audit_cycle * cycle : INFINITY);
    audit->longest_gap = fmax(audit_watched * audit_span(audit) / sample, least_audit_gap);
    double gap = audit->gap = fmin(audit->longest_gap, pace / sample);
    double arrears = fmax(audit->paid_until, time - (most_owed(prior->node_count) - 0.5) * gap);
    audit->paid_until =
        fmax(audit->paid_until, fmin(arrears + gap * MIN(waited / audit_turn, 1), time + gap));
}

void audit_score(struct audit *audit, double waited, double error, double sd)
{
    double weight = fmin(waited, 1), kept = 1 - weight / audit_readings;
    double usual = fmax(sd * sd, audit->weight > 0 ? audit->actual / audit->weight : 0);
    audit->actual = kept * audit->actual + weight * fmin(error * error, most_audit_square * usual);
    audit->stated = kept * audit->stated + weight * sd * sd;
    audit->weight = kept * audit->weight + weight;
}

double audit_due(const struct audit *audit, double slack)
{
    double gap =
        fmin(audit->gap * fmin(fmax(slack * slack / 4, 1), most_audit_rest), audit->longest_gap);
    return audit->paid_until + gap - audit->gap;
}

int audit_owed(const struct audit *audit, int node_count, double time)
{
    return (int)CLAMP(1 + (time - audit->paid_until) / audit->gap, 1, most_owed(node_count));
}

double audit_factor(const struct audit *audit)
{
    if (!(audit->stated > 0 && isfinite(audit->stated + audit->actual)))
        return 1;
    double doubt = audit_doubt;
    double ratio =
        (audit->actual / audit->stated * audit->weight + doubt) / (audit->weight + doubt);
    return sqrt(CLAMP(ratio, least_audit_ratio, 100));
}
