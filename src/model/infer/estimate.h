/* The posterior at every node, for the rest of the tracker. */
#pragma once

#include "../record/fill.h"
#include "conditioning.h"
#include "marginal.h"

/* Conditions the tracker. Valid until it changes or another time is asked for. */
const struct view *tracker_view(struct tracker *tracker, double time);

/* The view for decisions, which never look back past the latest reading. */
const struct view *tracker_present(struct tracker *tracker, double time);

/* The factor by which staleness widens the variance that users are told. Picks do without it. */
double tracker_widening(const struct tracker *tracker, int site, double time);

/* Fills in the latest view's part in the sensor's unit. */
void tracker_measure(struct tracker *tracker);

/* Takes standardised values back to the sensor's unit, until the tracker changes. */
struct scaling {
    const struct parameters *parameters;
    struct bounds bounds;
    double deviation; /* of a standardised variance of 1 */
};
struct scaling tracker_scaling(const struct tracker *tracker);

/* The tracker's present fit, for smoothing. It must be conditioned. */
struct basis tracker_basis(const struct tracker *tracker);

static inline struct marginal scaled(const struct scaling *scaling, double normal, double mean,
                                     double variance)
{
    return (struct marginal){&scaling->parameters->warp, &scaling->bounds,
                             normal + scaling->parameters->unit * mean,
                             scaling->deviation * sqrt(variance)};
}

/* The field at one node of a view. */
static inline struct marginal view_at(const struct view *view, const struct scaling *scaling,
                                      int node)
{
    return scaled(scaling, view->normal[node], view->mean[node], view->variance[node]);
}

/* The root mean square of the model's own sd, before the audit corrects it. */
double tracker_stated_error(struct tracker *tracker, double time, const double *importance);
