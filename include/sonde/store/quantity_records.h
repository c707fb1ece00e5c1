/* What is stored for each quantity of a session, and for each node's sensor of it, in the manner of
 * records.h. A quantity's number is never used twice in a session; a dropped one keeps its rows. */
#pragma once

#include "sonde/store/watch_records.h"

enum {
    SESSION_MAX_QUANTITIES = 32,
    SESSION_KNOWN_QUANTITIES = 256, /* with those that were dropped */
    QUANTITY_MAX_NAME = 64,
    QUANTITY_ORIGINAL = 0, /* the number of the one that a session has if it names none */
    QUANTITY_ANY = -1,
};
#define QUANTITY_ORIGINAL_NAME "value"

enum session_state { SESSION_WARMING_UP, SESSION_SAMPLING, SESSION_DONE, SESSION_PAUSED };

/* What changes with every reading: enough to list the quantity without loading its model. */
struct quantity_record {
    int64_t session;
    int number;
    char name[QUANTITY_MAX_NAME + 1];

    int64_t stored;               /* readings that were ever given a key */
    int64_t readings;             /* all that stand, or did when they expired */
    int64_t held;                 /* of those, the stored ones outside the map */
    int64_t expired;              /* and the ones that retention has deleted */
    double first_time, last_time; /* of the readings that the model has seen */
    int outdated;                 /* the tracker and the tallies await a rebuild */
    int64_t snapshot_stored;      /* `stored` at the latest snapshot */
    double snapshot_time;

    int state; /* enum session_state */
    double alpha, beta, expected_error, coverage;
    int coverage_count, failed_refits;
    int stuck_nodes, suspect_nodes; /* which do not overlap */
    int lacking_nodes;
    int missing;       /* every node that answers lacks it */
    double delta_seen; /* that its nodes plainly follow, although none is declared; else NAN */

    /* By the wall clock, as in struct watch. */
    double rests_until; /* when it last stopped resting, or will */
    double above_since; /* when the error passed its target, or will; else NAN */
    struct forecast forecast;
};
void db_save_quantities(struct db *db, const struct quantity_record *records, size_t count);
GArray *db_read_quantities(struct db *db, int64_t session); /* by number */

/* An operator's word on a sensor, which overrules the outlier filter. */
enum verdict { VERDICT_AUTO, VERDICT_SOUND, VERDICT_BROKEN, VERDICT_COUNT };

/* One node's readings of one quantity. */
struct sensor_record {
    int64_t session;
    int quantity; /* its number */
    const char *node;

    int64_t readings, expired;    /* as in struct quantity_record */
    double last_time, last_value; /* of the latest by time that the model has seen */
    double latest_stored;         /* the latest time in any status: no duplicate lies beyond */
    int last_held;
    int suspicion, verdict; /* enum suspicion, and enum verdict */
    double day;             /* of last_time, in days since 1970 */
    int day_readings;
    int missed; /* the node's latest visits that did not bring it, up to SENSOR_LACKING_VISITS */
};
typedef bool sensor_visitor(const struct sensor_record *record, void *data);
void db_save_sensors(struct db *db, const struct sensor_record *records, size_t count);
void db_each_sensor(struct db *db, int64_t session, sensor_visitor *visit, void *data);

/* ---- Checkpoints: a quantity's model as it was after the reading `last_key` ---- */

struct checkpoint {
    int64_t session;
    int quantity;
    int64_t last_key;
    GBytes *state, *normals;
};
/* NULL normals leave the stored ones in place. */
void db_save_checkpoint(struct db *db, const struct checkpoint *checkpoint);
bool db_read_checkpoint(struct db *db,
                        struct checkpoint *checkpoint); /* of its session, quantity */
int64_t db_checkpoint_key(struct db *db, int64_t session, int quantity); /* 0 if there is none */
void db_delete_checkpoint(struct db *db, int64_t session, int quantity);
void checkpoint_clear(struct checkpoint *checkpoint);
