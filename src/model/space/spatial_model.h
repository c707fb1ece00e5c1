/* What a prior says of places that have no node: variograms, in warped units. */
#pragma once

#include "../prior/prior.h"

struct spatial_model {
    struct embedding embedding;
    struct place *places;      /* of the sites, */
    struct place *flat_places; /* and without their elevations, if they have any */
    struct variogram field;    /* without the noise */
    double noise;              /* a typical sensor's variance */
    struct variogram elevations;
    double elevation_mean, elevation_sd;
};

/* scale multiplies the prior's variances. The sites need coordinates. */
void spatial_model_init(struct spatial_model *model, const struct graph *sites,
                        const struct prior *prior, double scale);
void spatial_model_clear(struct spatial_model *model);

/* Fills out[count][count] for standardised readings of those nodes at one time. */
void prior_covariance(const struct prior *prior, int count, const int *nodes, double *out);
