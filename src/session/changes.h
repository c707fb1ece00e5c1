/* What the next commit will write. */
#pragma once

#include "state.h"

struct extra_write {
    store_writer *write;
    void *data;
    GDestroyNotify free_data;
};

struct changes {
    bool record, quantities, policies;
    uint32_t dropped_checkpoints; /* a bit for each quantity */
    bool ends_batch;              /* no other task may run until this is stored */
    bool rewrites;                /* see session_rewrite() */
    GArray *readings;             /* of struct reading_record */
    GArray *statuses;             /* of struct status_change */
    GHashTable *latest_status;    /* of those, by key, + 1; or NULL */
    GArray *nodes;                /* indices of the dirty ones */
    GArray *events;               /* of struct event_record */
    GPtrArray *gateways;
    GArray *writes;        /* of struct extra_write */
    GStringChunk *strings; /* that the records point to */
    GArray *checkpoints;   /* or NULL */
    GBytes *graph;         /* a new version, packed */
    const char *graph_note;
};

/* Each of these ensures that there will be a commit. */
struct changes *session_changes(struct session *session);
struct node_record *node_edit(struct session *session, int node);
struct sensor_record *sensor_edit(struct session *session, int node, int quantity);
struct quantity_record *quantity_edit(struct session *session, int quantity);
struct gateway_record *gateway_edit(struct session *session, struct gateway *gateway);
const char *changes_keep(struct session *session, const char *text); /* a copy; NULL for NULL */
/* "node 'a'", or "humidity at node 'a'"; it lasts until the commit. */
const char *changes_name_sensor(struct session *session, int node, int quantity);
void session_invalidate(struct session *session); /* a tracker, or what is asked of it, changed */

/* For any reading, stored or not. */
void changes_set_status(struct session *session, struct status_change change);
/* What a stored reading's status will be after the commit. */
int changes_status_of(const struct session *session, const struct reading_record *stored);

void changes_free(struct changes *changes);
/* After *error has left a change half made: the whole batch fails with it. Is false. */
bool session_fail(struct session *session, GError **error);
