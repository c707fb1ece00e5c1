/* Half of the work for a new observation is R k, whose entries are the v_w of field.h at its node.
 * The pass that takes each row to the nodes has those in hand, and leaves them here for the
 * observations that are yet to come. */
#pragma once

#include "posterior.h"

/* For a posterior that has had no such pass. It keeps the result until the next call, which may
 * have no observations. */
void foresight_begin(struct posterior *posterior, const struct sample *coming, int count);

/* A row of the product has each state's v for `rows` rows of R, from `first` on. */
void foresight_note(const struct posterior *posterior, const struct product *product, int first,
                    int rows);

/* Would it have R k for those of the observations, once the pass has caught up? Not if one of them
 * is late, or if others came that were not announced. */
bool foresight_covers(const struct posterior *posterior, int first, int count);

/* R k for each of them, in columns. The caller frees it. */
double *foresight_columns(const struct posterior *posterior, int first, int count);
