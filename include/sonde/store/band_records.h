/* The spans in which a node that reports on change was silent, in the manner of records.h. */
#pragma once

#include "sonde/model/tracker.h"
#include "sonde/store/store.h"

struct band_record {
    int64_t session;
    int quantity; /* its number */
    const char *node;
    double from, until; /* as in struct band */
    int end;            /* enum band_end */
    int64_t key;        /* of the reading that opened it, */
    double value;
    double delta, sample_interval, heartbeat; /* under this policy */
    bool in_map; /* that reading is, without which the band says nothing; not stored */
};

static inline struct band band_of_record(const struct band_record *record, int node)
{
    return (struct band){node,
                         record->from,
                         record->until,
                         record->value - record->delta,
                         record->value + record->delta,
                         record->sample_interval,
                         record->end};
}

/* Replaces the band of its sensor and `from`; or deletes that, unless `until` is later. */
void db_save_band(struct db *db, const struct band_record *record);
/* Ends the sensor's stored band that spans record->from, at that time and as record->end,
 * unless record->value lies in it. */
void db_end_band(struct db *db, const struct band_record *record);
/* The band, if any, of a reading that is deleted. */
void db_delete_band_of(struct db *db, int64_t session, int64_t key);

bool db_has_bands(struct db *db, int64_t session, int quantity);
/* Fills latest[MODEL_BANDS_KEPT] with the sensor's, the latest first and without their `node`.
 * Returns how many there are. */
int db_read_latest_bands(struct db *db, int64_t session, int quantity, const char *node,
                         struct band_record *latest);
/* Appends to `bands` (of struct band) those at nodes of the graph that overlap the two times, and
 * whose readings are in the map. */
void db_read_bands(struct db *db, int64_t session, int quantity, const struct graph *graph,
                   double from, double to, GArray *bands);
