#pragma once

#include "changes.h"

/* A reading that has been checked, and has not yet changed the session. */
struct gathered {
    struct reading_record record;
    int node, quantity;  /* the latter may be QUANTITY_ANY in a failure */
    const char *failure; /* the cause, if this is a failed measurement and no reading */
    bool corrects;       /* it may replace readings of its node and time */
    size_t same_id;      /* the index + 1 of the one before it in the chunk that has its id */
    int64_t frame;       /* as in struct raw_reading */
};

struct replacement {
    struct reading_record record; /* the old one as it was, but for replaced_by */
    int node, quantity;
    double new_value;
};

/* Each retires the trackers, with any refit or rebuild under way. A failed reset leaves them in
 * place. */
void tracking_drop(struct session *session);
bool tracking_reset(struct session *session, struct graph *graph, GError **error);
/* Before the session takes `count` new quantities. Each goes on as the one at former[q] did, unless
 * trackers[q] has a new tracker for it, which this takes. */
void tracking_rearrange(struct session *session, int count, const int *former,
                        struct tracker **trackers);
/* Makes each tracker from its checkpoint if it can, and otherwise from the stored readings. */
bool tracking_load(struct session *session, GError **error);
void tracking_checkpoint_if_due(struct session *session, int quantity);

/* Calls for a rebuild of a quantity's tracker and tallies; see session_is_rebuilding(). */
enum rebuild_need {
    REBUILD_ANY, /* one that is under way will do, as it catches up on readings */
    REBUILD_AFRESH,
    REBUILD_BLANK, /* after tracking_reset() */
};
void tracking_outdate(struct session *session, int quantity, enum rebuild_need need);
struct background_work tracking_rebuild_later(struct session *session);
void tracking_withdraw(struct session *session, const struct replacement *replacement);

/* When a reading counts. A clock that runs a little fast must not carry the map into the future. */
static inline double tracked_time(const struct session *session,
                                  const struct reading_record *record)
{
    return session->settings.clock == SESSION_CLOCK_WALL ? fmin(record->time, record->received)
                                                         : record->time;
}

/* Announces a record that tracking_add will be given; see tracker_expect. */
void tracking_expect(struct session *session, int node, int quantity,
                     const struct reading_record *record);

/* Each takes the newest record of the batch. Adding judges it, and may turn the verdicts on earlier
 * ones. Imported ones are judged when their import ends, which is before anything else is asked. */
void tracking_add(struct session *session, int node, int quantity, struct reading_record *record);
void tracking_import(struct session *session, int node, int quantity,
                     const struct reading_record *record);
void tracking_end_import(struct session *session);

/* A refit that is due runs at once under the data clock, and in the background under the wall's.
 * A session has one refit or rebuild in the background at a time, which bounds its memory. */
bool tracking_refit_now(struct session *session, GError **error);
struct background_work tracking_refit_later(struct session *session);
bool tracking_is_refitting(const struct session *session);

/* The study that a task waits for, if there is one; see session_hindsight(). */
struct background_work tracking_study_later(struct session *session);

/* The tracker, to estimate with: it knows for how long silent nodes have been silent. */
static inline struct tracker *tracking_now(const struct session *session, int quantity)
{
    tracker_hear_until(session->tracking[quantity].tracker, session_now(session));
    return session->tracking[quantity].tracker;
}
