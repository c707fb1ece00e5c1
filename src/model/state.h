/* The inside of a tracker, shared by the files that implement sonde/model/tracker.h. Below this
 * level a "node" is a site of `sites`: see sonde/graph/moves.h. */
#pragma once

#include "bands.h"
#include "design/audit.h"
#include "fit/schedule.h"
#include "infer/posterior.h"
#include "log.h"
#include "quality/calibration.h"
#include "quality/outliers.h"
#include "quality/support.h"

/* Of the working set, in observations. */
struct working_limits {
    int kept;    /* after shedding */
    int crowded; /* from here a refit sheds in the background */
    int full;    /* from here it is shed at once */
};

/* The field in standardised units at one time. */
struct view {
    double time; /* NAN when out of date */
    double *mean, *variance;
    double *normal;     /* what standardising subtracts */
    double *correction; /* share of the variance left by a reading outside the working set */
    /* In the sensor's unit, once tracker_measure has run: each node's, and sums over the means. */
    bool measured;
    double *sd, sum, energy;
};

/* Live readings that have been announced. */
struct batch {
    GArray *coming; /* of struct sample; NULL between batches */
    int count, next, used;
    int room_from, room_until; /* the working set has been shed for those between */
    bool in_parts;             /* they are too many for the working set */
    int unused;                /* places that were left free, for readings that were then held */
    int block, block_until;    /* the length and the end of the posterior's latest block */
};

struct tracker {
    struct graph *graph, *sites;
    struct model_options options;
    struct spatial_kernels *kernels;
    struct working_limits limits;

    struct outliers *outliers; /* NULL for the paper preset, and in a fork */
    GArray *importing;         /* of struct reading, not yet judged */
    struct batch batch;
    struct log log;
    struct bands bands;
    struct support support;
    struct calibration calibration;
    struct audit audit;
    struct schedule schedule;

    struct prior *prior; /* NULL, like the next, until tracker_condition makes it */
    struct posterior *posterior;
    double *latest_value; /* each tally's value, standardised; NAN until needed */
    double fixed_scale;   /* above zero: used instead of EM's */
    struct view view;

    GArray *since_refit;      /* of struct sample; NULL unless a refit is under way */
    struct prior *next_prior; /* fitted, and waiting for a posterior; may be NULL */
    bool refit_spoiled;       /* it saw readings that have since been held */
    bool refit_outrun;        /* an import came after it began */
    int since_checkpoint;
    bool checkpoint_due, climatology_unsaved;
    struct baselines *baselines;
    struct nowcast *nowcast; /* NULL until an estimate needs it */
    struct study *study;     /* for its smoothers; may be NULL, or of an earlier climatology */
};
