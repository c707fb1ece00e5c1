/* Some rows of one quantity's record, as numbers. */
#pragma once

#include "sonde/record/writer.h"

extern const char *const cell_column_names[CELL_COLUMNS];

struct part {
    int64_t first; /* row of the grid */
    int rows;
    double *mean, *sd, *lower, *upper, *value; /* one block; each by row, then node */
};
void part_clear(struct part *part);

/* Begins a part of up to `most` rows with its readings. Where a step is so long that those are very
 * many, it takes fewer rows. They may be lessened further before part_fill(). */
bool part_begin(struct part *part, const struct grid *grid, const struct past *past, int64_t first,
                int most, GError **error);
bool part_fill(struct part *part, const struct grid *grid, const struct record_source *source,
               GError **error);

/* A reading is as it was given. An estimate is rounded at about a thousandth of its doubt. */
double part_number(const struct part *part, enum cell_column column, size_t cell);
