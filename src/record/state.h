#pragma once

#include "part.h"

#include <stdio.h>

enum { PIECE_BYTES = 256 << 10, JSON_MEMBERS = CELL_VALUE + 1 };

struct record_writer {
    const struct grid *grid;
    const struct record_source *sources;
    int count;
    struct record_form form;

    enum { STAGE_NAMES, STAGE_TIMES, STAGE_CELLS, STAGE_SPILLS, STAGE_ENDED } stage;
    int64_t item; /* the next to be written in this stage: a name, a time, a cell or a member */

    struct part *parts;        /* for each source, of the same rows */
    int64_t filled;            /* rows so far */
    FILE *spill[JSON_MEMBERS]; /* each member after the first */
    GString *scratch;
};
