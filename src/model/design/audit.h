/* A model's own variance is no ground for sleeping: it was fitted to what has been seen, and calm
 * readings say nothing of storms. So a tracker owes readings at a steady rate whatever it believes,
 * and corrects the error that it states by the errors that it then sees. */
#pragma once

#include "../prior/prior.h"

struct audit {
    double first_time, last_time; /* of the readings */
    double paid_until;            /* the next audit reading is due then */
    double gap, longest_gap;      /* seconds between them: usual, and however loose the target */
    double actual, stated,
        weight;         /* fading sums of squared errors, of their predictions, and of 1 */
    double passed_over; /* 1 if the last reading did not count */
};
#define AUDIT_AT_FIRST ((struct audit){INFINITY, -INFINITY, -INFINITY})

void audit_watch(struct audit *audit, double time);

/* Seconds that the field has been watched. */
static inline double audit_span(const struct audit *audit)
{
    return fmax(audit->last_time - audit->first_time, 0);
}

/* Whether a reading pays and is scored. A blind one, which could show no error in the map, does
 * not; but the next does, so that a slow link is not asked for ever. */
bool audit_counts(struct audit *audit, bool blind);

/* A reading came, after its node had waited that long (see log_waited). */
void audit_pay(struct audit *audit, const struct prior *prior, double time, double waited);

/* It missed its prediction, whose deviation was sd, by that much. */
void audit_score(struct audit *audit, double waited, double error, double sd);

/* slack is the target error over the present one. */
double audit_due(const struct audit *audit, double slack);

/* How many are owed at a time when one is due. */
int audit_owed(const struct audit *audit, int node_count, double time);

/* Multiplies the error that the model states. */
double audit_factor(const struct audit *audit);
