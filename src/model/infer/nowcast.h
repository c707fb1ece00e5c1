/* What filtering the bands has found, kept between estimates. A patch is filtered again once one of
 * its members has news, or once it has aged. Later times are forecast from what it left. */
#pragma once

#include "../record/fill.h"

/* Whatever tells that a site's part in the filter has changed. */
struct news {
    double readings, time, value; /* their count, and the latest */
    double until;                 /* of its open band, as far as that was heard */
    double variance, noise;       /* under the prior */
};

struct nowcast;
struct nowcast *nowcast_new(int sites);
void nowcast_free(struct nowcast *nowcast); /* these three accept NULL */
size_t nowcast_bytes(const struct nowcast *nowcast);
void nowcast_outdate(struct nowcast *nowcast, int site); /* one of its bands has changed */

/* Forgets what the news of each site outdates, and what is over `lifetime` seconds older than the
 * basis. Then strikes from wanted[] the sites that it still knows, and returns whether any is left.
 */
bool nowcast_review(struct nowcast *nowcast, const struct basis *basis, const struct news *news,
                    double lifetime, bool *wanted);

/* Filters the patches of those sites up to the basis's present. */
void nowcast_renew(struct nowcast *nowcast, const struct basis *basis, struct table_request request,
                   const bool *wanted);

/* For each site that it knows, at the basis's present or later. */
void nowcast_find(const struct nowcast *nowcast, const struct basis *basis, double time,
                  struct finding *findings);
