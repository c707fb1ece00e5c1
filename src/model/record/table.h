/* Readings and bands about some rows of the record, laid out as steps in time by sites. Between
 * the rows each round is a step. In the margins steps grow with their distance, so that a few
 * dozen of them reach far. */
#pragma once

#include "../prior/prior.h"

/* What is known of a site at a step, in deviations from its normal: a reading if low == high, a
 * band if low < high, and nothing if they are NAN. */
struct cell {
    double low, high;
    float blur;     /* the variance of the change between the readings' time and the step's */
    gint16 count;   /* readings averaged into it */
    gint16 heading; /* of the change that opened a band: 1 up, -1 down, 0 if it is not known */
};

static inline bool cell_is_reading(const struct cell *cell)
{
    return cell->low == cell->high;
}

static inline bool cell_is_band(const struct cell *cell)
{
    return cell->low < cell->high;
}

struct step {
    double time;
    int row;       /* of the record, or -1 */
    bool listened; /* its bands are evidence; otherwise a step nearby has that */
};

struct table {
    int steps, sites;
    int rows; /* of those asked for, from the first: at least one */
    struct step *step;
    struct cell *cells; /* for each step, each site's */
    double persistence; /* the correlation between the headings of a node's successive bands */
    double *normals;    /* of each cell */
};

struct table_request {
    const struct prior *prior;
    double deviation;         /* of the warped values, where the prior's variance is 1 */
    struct series samples;    /* those of a direction unwrapped */
    const struct band *bands; /* at sites; by site, then time */
    size_t band_count;
    double now;         /* no silence has been heard beyond it */
    double first, step; /* the times of the rows */
    int rows;
    double period;         /* of a direction, or 0 */
    double complete_until; /* later samples may be missing */
    int most_steps;        /* from the first row to the last */
    int steps_a_doubling;  /* of the width of steps, in the margins */
};

struct table table_of_rows(const struct table_request *request);

/* The latest most_steps rounds of the samples, with no rows and no margins. */
struct table table_of_rounds(const struct table_request *request);

void table_clear(struct table *table);
typedef struct table Table;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)
