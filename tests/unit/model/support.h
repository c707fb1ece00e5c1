/* Networks with known truth, and a driver that keeps a tracker and its readings. */
#pragma once

#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"
#include "sonde/model/logbook.h"

#include <math.h>

#define T0 1.7e9
#define HOUR 3600.0
#define PAPER(filter) (&(struct model_options){PRESET_PAPER, filter, .valid_range = {NAN, NAN}})

/* Random points in the unit square, joined to their neighbours; and the same edges alone. */
struct graph *scattered(int n, uint32_t seed);
struct graph *edges_only(const struct graph *placed);

/* A smooth field of about unit variance. */
double smooth(const struct graph *graph, int node);

/* A Gaussian field with covariance exp(-distance^2 / (2 range^2)) exp(-lag / timescale). */
struct moving_field;
struct moving_field *moving_field_new(const struct graph *graph, double range, double timescale,
                                      GRand *generator);
const double *moving_field_step(struct moving_field *field, double seconds);

struct driver {
    struct graph *graph;
    struct logbook logbook;
    struct tracker *model; /* the logbook's */
};
typedef struct driver Driver;
void driver_clear(struct driver *driver);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Driver, driver_clear)

/* Takes over the graph. options is NULL for the defaults. */
struct driver driver_new(struct graph *graph, const struct model_options *options);
/* Returns whether the reading is held. Neither refits. */
bool driver_add(struct driver *driver, int node, double time, double value);
void driver_import(struct driver *driver, const GArray *readings);
GArray *readings_new(void);
void readings_add(GArray *readings, int node, double time, double value);
int driver_held(const struct driver *driver); /* readings, by the verdicts so far */
void driver_refit(struct driver *driver);     /* if one is due */
int driver_ask(struct driver *driver, enum strategy strategy, double time);
struct model_summary driver_summary(struct driver *driver, double time);
void driver_estimate(struct driver *driver, double time, const struct map *map); /* at any time */
double driver_mean(struct driver *driver, int node, double time);

/* The root mean square error; *coverage, if wanted, is of the field's 95% intervals. */
double driver_error(struct driver *driver, double time, const double *truth, double *coverage);
