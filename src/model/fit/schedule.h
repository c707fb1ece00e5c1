/* When a refit is due. Counts are those of log_telling(). */
#pragma once

#include "../infer/posterior.h"
#include "../log.h"

struct schedule {
    double used_at_fit;     /* 0 before the first fit; plus those discounted since */
    double used_at_history; /* when the stored readings were last studied */
    double noise_step;      /* posterior_noise_step just after the last fit */
    bool shaken;            /* a verdict was turned, so the next fit starts afresh */
    bool anchored;
    struct parameters anchor; /* the last fit on history */
    int failed_refits;
};
#define SCHEDULE_AT_FIRST ((struct schedule){.noise_step = 1})

enum { FEWEST_TO_FIT = 3 };

/* posterior may be NULL. recent_square is the calibration's. */
bool schedule_wants_fit(const struct schedule *schedule, const struct log *log,
                        const struct posterior *posterior, double recent_square);
bool schedule_wants_history(const struct schedule *schedule, const struct log *log);

/* A dense batch is one more look at the field, and tells a settled fit no more than a fraction of
 * as many readings over many rounds would. */
void schedule_discount(struct schedule *schedule, int count);

/* Are the readings so few that a fit must not depend on the ones before it? */
bool schedule_is_young(const struct schedule *schedule);

void schedule_transfer(struct schedule *schedule, struct stream *stream);
