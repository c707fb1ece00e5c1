/* Rows of the record, from readings and bands that are at hand. */
#pragma once

#include "../quality/support.h"
#include "kalman.h"
#include "sonde/model/record.h"

/* The model that smooths. It borrows everything. */
struct basis {
    const struct graph *graph, *sites;
    const struct prior *prior;
    const struct system *learned; /* of the whole network; NULL to use the prior's */
    struct bounds bounds;
    double deviation; /* of the warped values, where the prior's variance is 1 */
    double stretch;   /* on the smoothed deviations, to make them honest */
    double reach[2];  /* see struct calibration */
    double loss, now; /* the share of messages lost; until when silence has been heard */
};

/* Sorts and unwraps the samples, puts the bands at sites, and asks for a table of both. */
struct table_request basis_request(const struct basis *basis, GArray *samples, GArray *bands);

/* Fills rows from `first` on, and returns how many: at least one, and no more than a fixed amount
 * of memory allows. request comes from basis_request(). */
int fill_rows(const struct basis *basis, struct table_request request, const struct rows *rows,
              int first, struct tape *tape);

/* Each node's column in the rows, or -1. The caller frees them. */
int *rows_columns(const struct rows *rows, int node_count);

/* How many readings those rows can use: between them, and on either side. */
size_t fill_readings_between(const struct basis *basis);
size_t fill_readings_beside(const struct basis *basis);

size_t fill_bytes(const struct basis *basis); /* at most, for all of that */
