/* Rows of the record, from readings and bands that are at hand. */
#pragma once

#include "../quality/support.h"
#include "gaps.h"
#include "kalman.h"
#include "sonde/model/record.h"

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
};

/* Sorts and unwraps the samples, of which some before complete_from may be missing. Puts the bands
 * at sites, cuts them where nothing could be heard, and asks for a table of both. */
struct table_request basis_request(const struct basis *basis, GArray *samples, double complete_from,
                                   GArray *bands);

/* Fills rows from `first` on, and returns how many: at least one, and no more than a fixed amount
 * of memory allows. request comes from basis_request(). */
int fill_rows(const struct basis *basis, struct table_request request, const struct rows *rows,
              int first, struct tape *tape);

/* How many readings those rows can use: between them, and on either side. */
size_t fill_readings_between(const struct basis *basis);
size_t fill_readings_beside(const struct basis *basis);

/* The most memory that filling takes, where there are `stored` readings in all. Each costs its
 * copies, its band and the sorting of both. */
enum { BYTES_A_SAMPLE = 160 };
size_t fill_bytes(const struct basis *basis, int rows, size_t stored);
