/* A session's settings. They are given, stored and shown in one JSON form. */
#pragma once

#include "sonde/model/tracker.h"
#include "sonde/store/records.h"

#include <jansson.h>

enum session_clock { SESSION_CLOCK_WALL, SESSION_CLOCK_DATA };

/* In both of these, a number that is not set is NAN. */
struct quantity_settings {
    const char *name, *unit; /* either may be NULL; they point into the JSON, as does feed */
    struct model_options model;
    double threshold;
    struct {
        double target_sd, max_readings, variance_ratio;
    } stop;
    json_t *feed; /* which field of a message it is, over the session's own `feed`; or NULL */
};

struct settings {
    enum session_clock clock;
    bool paused;
    enum strategy strategy;
    struct quantity_settings
        shared; /* a session's one quantity, or the defaults of its named ones */
    int quantity_count;
    struct node_policy node_defaults; /* cost and importance are always set */
    double lease_seconds, backoff_seconds, snapshot_seconds;
    double retention_seconds; /* older readings are deleted */
    double seed;
    GTimeZone *zone; /* of time_zone; lasts as long as the program */

    /* These point into the JSON that they were read from. */
    const char *title;      /* or NULL */
    json_t *on_change;      /* of node_defaults, as in on_change.h; or NULL */
    json_t *quantities;     /* by name; NULL if it names none */
    const char *time_zone;  /* for times that name none */
    const char *crs;        /* of x and y, as for crs_new(); or NULL */
    const char *date_order; /* "dmy", "mdy", "ymd" or NULL */
    json_t *rules;          /* for alerts, as in rules.h; NULL if there are none */
    json_t *feed;           /* how live feeds map to this session, or NULL */
};

/* Refuses unknown members and impossible values by name. */
bool settings_read(json_t *given, struct settings *settings, GError **error);

/* Fills each[settings->quantity_count], in the order given. */
void settings_list_quantities(const struct settings *settings, struct quantity_settings *each);

static inline bool settings_allow_value(const struct quantity_settings *settings, double value)
{
    return !(value < settings->model.valid_range.min || value > settings->model.valid_range.max);
}

/* The same form, with every default filled in. */
json_t *settings_to_json(const struct settings *settings);

/* A new object: `given` changed by a JSON merge patch (RFC 7396). */
json_t *settings_patched(json_t *given, json_t *patch);

/* The members that make up a node's policy; ends with NULL. */
#define NODE_POLICY_NAMES "cost", "importance", "min_interval", "max_silence", "daily_budget"
extern const char *const node_policy_names[];

/* Changes the members that `object` has, where null means NAN. `where` begins any message. */
bool node_policy_read(json_t *object, const char *where, struct node_policy *policy,
                      GError **error);
