/* The inside of a model, shared by the files that implement sonde/model.h. */
#pragma once

#include "fit/paper.h"
#include "infer/working_set.h"
#include "quality/guard.h"

enum { COVERAGE_WINDOW = 200 };

/* All that depends on the order of arrival and is plain data. */
struct ledger {
    struct guard guard;
    int64_t used;            /* readings in the map */
    int64_t used_at_fit;     /* 0 before the first fit */
    int64_t used_at_history; /* when the stored readings were last studied */
    double complete_from;    /* the working set lacks readings up to this time */
    double forgotten_until;  /* and so does the recent log, up to this one */
    double calibration;      /* a factor on all variances */
    double drift;            /* the recent mean of the squared surprise */
    double noise_step;       /* posterior_noise_step just after the last fit */
    bool shaken;             /* a step got through, or a glitch was taken back */
    bool anchored;
    struct parameters anchor; /* the last fit on history */
    int failed_refits;
    int64_t scored;
    bool inside[COVERAGE_WINDOW]; /* a ring: did the reading fall in its 95% interval? */
};

/* The field in standardised units at one time. */
struct view {
    double time; /* NAN when out of date */
    double *mean, *variance;
    double *normal;   /* what standardising subtracts */
    double *recalled; /* share of the variance left by a reading outside the working set */
};

struct tracker {
    struct graph *graph;
    struct model_options options;
    struct spatial_kernels *kernels;
    struct working_limits limits;

    struct ledger ledger;
    struct tally *tallies; /* for each node */
    GArray *recent;        /* of struct sample: the latest few thousand in the map */

    struct prior *prior; /* NULL, like the next, until model_condition makes it */
    struct posterior *posterior;
    double *latest_value; /* each tally's value, standardised; NAN until needed */
    double fixed_scale;   /* above zero: used instead of EM's */
    struct view view;

    GArray *since_refit; /* of struct sample; NULL unless a refit is under way */
    bool refit_spoiled;  /* it saw a reading that has since been held */
    bool refit_outrun;   /* an import came after it began */
    int since_checkpoint;
    bool checkpoint_due, climatology_unsaved;
    struct baselines *baselines;
};

/* Makes the prior and the posterior if they are missing. */
void model_condition(struct tracker *model);

/* Takes a reference to the prior, and takes over the posterior. Either may be NULL. */
void model_install(struct tracker *model, struct prior *prior, struct posterior *posterior);

/* Adds a reading that the recent log has already. */
void model_observe(struct tracker *model, const struct sample *sample);

/* The readings since the node's last, as a share of the nodes: 1 is its turn in a round robin. */
static inline double model_waited(const struct tracker *model, int node)
{
    const struct tally *tally = &model->tallies[node];
    double waited = (double)(model->ledger.used - tally->turn) / model->graph->node_count;
    return tally->count > 0 ? waited : MAX(waited, 1);
}

/* Too few readings, or too alike, to tell the scale. */
bool model_is_warming_up(const struct tracker *model);

/* Multiplies the posterior's variances: EM's 1 / alpha, corrected by the recent surprises. */
double model_scale(const struct tracker *model);

/* Settles the model. Valid until it changes or another time is asked for. */
const struct view *model_view(struct tracker *model, double time);

/* The view for decisions, which never look back past the latest reading. */
const struct view *model_present(struct tracker *model, double time);

/* Corrects the posterior at a node that has left the working set, by its latest reading. */
void model_recall_node(struct tracker *model, int node, double time, double *mean,
                       double *variance);

/* The same for a whole view, where on a large graph the reading also corrects the mean nearby. */
void model_recall_all(struct tracker *model, struct view *view);

/* By how many standard deviations the node is above the limit. */
double model_limit_score(const struct tracker *model, const struct view *view, int node,
                         double limit);

/* Turns a standardised mean and variance into the sensor's unit; mean and sd are results. */
void model_to_unit(const struct tracker *model, double normal, double z, double variance,
                   double *mean, double *sd);
