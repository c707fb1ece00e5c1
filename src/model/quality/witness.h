/* Whether other nodes bear out a far reading. A witness is a buddy, or one of the nodes read last,
 * whose latest reading departs by a like amount and whose value differs, as real ones do. */
#pragma once

#include "docket.h"

/* Are two residuals of one sign, and of a like size? */
bool residuals_agree(double a, double b);

/* Is a real event likelier than that this reading and `others` more are all glitches, which could
 * come about in that many ways? */
bool outweighs_chance(const struct docket *docket, const struct departure *departure, int others,
                      double ways);

enum testimony {
    UNWITNESSED,
    BY_A_FEW, /* and beyond all that the network has read: they may have broken alike */
    BORNE_OUT,
};

/* Unless it is unwitnessed, lets the witnesses' held readings in too. At a physical limit, equal
 * values are witnesses; anywhere else they are an error code. */
enum testimony hear_witnesses(struct docket *docket, const struct entry *accused, bool at_limit,
                              GArray *changes);

/* Have nearly all of its neighbours, suspects too, departed as it has? Then the yardstick is wrong,
 * not they, and all are let in. They may share one value, if that could be a reading. */
bool moves_with_all(struct docket *docket, const struct entry *accused, double step,
                    GArray *changes);
