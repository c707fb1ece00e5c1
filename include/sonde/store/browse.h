/* What people ask of the store, and sampling never does: searches of the readings, and site plans.
 */
#pragma once

#include "sonde/store/records.h"

enum reading_order { BY_ARRIVAL, BY_TIME, BY_NODE, BY_VALUE, BY_SURPRISE, READING_ORDER_COUNT };

/* A reading's surprise is its distance from its prediction, in predictive deviations. One without a
 * prediction comes before the least surprising. */
struct reading_search {
    struct reading_query among; /* of it the node, quantity, times, statuses and direction count */
    double least_value, most_value, least_surprise; /* inclusive; infinite for any */
    enum reading_order order;
    int64_t after; /* the key of the reading to go on from, or 0 */
    int64_t limit;
};

/* No index helps, so this goes through all the session's readings, in the memory of `limit`. */
void db_search_readings(struct db *db, const struct reading_search *search, reading_visitor *visit,
                        void *data);

/* Each node's latest reading by that time which is in the map, newest first. */
void db_each_latest_reading(struct db *db, int64_t session, int quantity, double time,
                            reading_visitor *visit, void *data);

struct site_plan {
    int64_t session;
    double changed;
    double west, south, east, north; /* its edges, in the nodes' own coordinates */
};

/* A NULL image removes the plan. */
void db_save_site_plan(struct db *db, const struct site_plan *plan, GBytes *image);
/* Of plan->session. False if there is none. */
bool db_read_site_plan(struct db *db, struct site_plan *plan);
GBytes *db_read_site_image(struct db *db, int64_t session); /* or NULL */
