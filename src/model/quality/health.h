/* Whether a sensor has a lasting fault, from the run of its readings. */
#pragma once

#include "buddies.h"
#include "sonde/model/tracker.h"

enum { CLEARING_RUN = 3 }; /* readings that agree with the buddies, and clear a suspect */

struct health {
    int suspicion;  /* enum suspicion */
    int agreeing;   /* readings in a row, while it is suspect */
    double odd_run; /* readings in a row that were beyond what its field does */
    struct {
        int length;       /* readings in a row that were equal to the one before */
        double first;     /* residual */
        double moved;     /* the most that the residual has changed since */
        double habit, of; /* repeats in runs that have ended, and all readings */
    } equal;
    struct {
        double sum, peak; /* a CUSUM of the residuals, with their sign; and its largest size */
        double beyond;    /* the most that its values have left the network's range */
    } run;
};

/* What one reading shows. */
struct symptoms {
    const struct departure *departure;
    double tails;        /* how far it is from its buddies */
    bool far;            /* too far to be believed, and no other node bears it out */
    bool contradicted;   /* other nodes have been read since its last reading */
    bool repeats;        /* it is equal to that one */
    bool saturated;      /* at a value where sound sensors rest, such as no rain or 100% */
    bool shared;         /* most of its buddies read the very same */
    bool on_trial;       /* far, and borne out by a few others only */
    double repeat_share; /* of the other nodes' readings */
};

/* Updates health->suspicion, in which a new departure from the buddies is SUSPECT_OFFSET. Returns
 * the peak of a run that has ended, or 0. */
double health_update(struct health *health, const struct symptoms *symptoms);

/* Other nodes have borne its readings out. */
void health_acquit(struct health *health);

/* Might its latest reading prove to be part of a fault? */
bool health_is_in_doubt(const struct health *health);

void health_transfer(struct health *health, struct stream *stream);
