/* What history teaches the smoother. Runs of readings are hidden from it, and filled: that shows
 * how far its intervals must reach, and whether dynamics learned from the rest fill better than the
 * prior's. Immutable, and shared by reference. */
#pragma once

#include "fill.h"

struct study {
    struct prior *prior;    /* as fitted to the whole history */
    struct system *learned; /* NULL if the prior's did as well, or the network is not small */
    bool calibrated;        /* enough readings were hidden to tell the next */
    struct gap_calibration calibration[GAP_KINDS];
};

/* The basis has that prior, which is referenced, and the request its history. */
struct study *study_new(struct prior *prior, const struct basis *basis,
                        struct table_request request);
struct study *study_ref(struct study *study); /* both accept NULL */
void study_unref(struct study *study);

size_t study_readings(const struct basis *basis);                  /* the most that it can use */
size_t study_bytes(const struct study *study);                     /* held; accepts NULL */
size_t study_work_bytes(const struct basis *basis, size_t stored); /* see fill_bytes() */
