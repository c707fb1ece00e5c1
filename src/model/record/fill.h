/* Rows of the record, from readings and bands that are at hand. */
#pragma once

#include "../quality/support.h"
#include "gaps.h"
#include "kalman.h"
#include "patch.h"
#include "sonde/model/record.h"
#include "truncation.h"

/* The model that smooths. It borrows everything. */
struct basis {
    const struct graph *graph, *sites;
    const struct prior *prior;
    const struct system *learned; /* of the whole network; NULL to use the prior's */
    struct bounds bounds;
    double deviation; /* of the warped values, where the prior's variance is 1 */
    double loss, now; /* the share of messages lost; until when silence has been heard */
    double patience;  /* see silence_patience() */
    struct gap_calibration calibration[GAP_KINDS];
    double calibrated_wait; /* see staleness_widening() */
};

/* Sorts and unwraps the samples, of which some before complete_from may be missing. Puts the bands
 * at sites, cuts them where nothing could be heard, and asks for a table of both. */
struct table_request basis_request(const struct basis *basis, GArray *samples, double complete_from,
                                   GArray *bands);

/* A patch that has been smoothed. */
struct smoothed {
    const struct basis *basis;
    const struct table *table;
    const struct patch *patch;
    const struct system *system;
    const struct course *course;
    const struct depth *depths;
};

struct harvest {
    const bool *wanted; /* each site */
    void (*take)(void *data, const struct smoothed *smoothed);
    void *data;
    bool last_state; /* the course is to have it */
};

/* Smooths each patch that has a wanted target. Returns how many of the request's rows it reached.
 */
int fill_patches(const struct basis *basis, const struct table_request *request,
                 const struct harvest *harvest, struct tape *tape);

/* What is known of a site at one time, in warped values. */
struct finding {
    double centre, field_sd, reading_sd; /* without its own band, and before any calibration */
    int site;
    struct depth depth;
    struct silence silence; /* its band, if low < high */
};

/* The last three are in deviations from the normal. */
struct finding finding_new(double normal, double deviation, double mean, double variance,
                           double noise);
struct finding finding_of(const struct smoothed *smoothed, size_t step, size_t target);
void finding_write(const struct basis *basis, const struct finding *finding, const struct map *map,
                   size_t index);

/* The filter takes a band for a normal reading, or doubts it, and so is surer than the silent
 * node's own distribution. This is the deviation that its forecasts lack, in warped units. */
double finding_overlooks(const struct basis *basis, struct finding finding);
void finding_widen(struct finding *finding, double sd);

/* Those of the wanted sites at one time. */
void fill_findings(const struct basis *basis, struct table_request request, double time,
                   const bool *wanted, struct finding *findings, struct tape *tape);

/* Fills rows from `first` on, and returns how many: at least one, and no more than a fixed amount
 * of memory allows. request comes from basis_request(). */
int fill_rows(const struct basis *basis, struct table_request request, const struct rows *rows,
              int first, struct tape *tape);

/* How many readings those rows can use: between them, and on either side. */
size_t fill_readings_between(const struct basis *basis);
size_t fill_readings_beside(const struct basis *basis);

/* The most memory that filling takes, where there are `stored` readings in all. Each costs its
 * copies, its band and the sorting of both. */
enum { BYTES_A_SAMPLE = 192 };
size_t fill_bytes(const struct basis *basis, int rows, size_t stored);
