/* How the runtime drives a session. A batch is: begin and end each task; finalise; take its
 * changes and have the store write them; say that it was committed, or revert; end the batch. */
#pragma once

#include "sonde/session/session.h"

struct session *session_new(struct store *store, const char *name); /* one that does not exist */
void session_free(struct session *session);
/* Takes its stored row. If the settings are unusable, that is false and the session is paused. */
bool session_adopt(struct session *session, const struct session_record *record,
                   const struct progress *progress, const GArray *quantities, GError **error);
void session_unload(struct session *session);
size_t session_bytes(const struct session *session); /* of memory; 0 unless it is loaded */

/* Long work that a task needs done away from its session, before it runs again. */
struct errand {
    void (*run)(void *data);
    GDestroyNotify free;
    void *data; /* NULL for none */
};

struct task_outcome {
    bool restart;         /* see session_require_stored() */
    bool waits;           /* see session_require_rebuilt() */
    bool rebuilds;        /* see session_task_rebuilds() */
    GError *failure;      /* memory is no longer what is stored: revert. The caller frees it */
    struct errand errand; /* what it waits for, if not for the session. Likewise */
};
/* `errand` is the data of the task's last, or NULL. After false, it is ended without being run. */
bool session_begin_task(struct session *session, enum task_needs needs, double wall_time,
                        void *errand, GError **error);
struct task_outcome session_end_task(struct session *session);

bool session_has_changes(const struct session *session);
/* Brings the progress up to date, and adds any snapshot, checkpoint or alert that is due. */
void session_finalise(struct session *session);

/* Leaves the session with no changes. Until they are stored, it may go on with the same task. */
struct commit *session_take_changes(struct session *session);
store_writer commit_write; /* its data is the commit */
size_t commit_bytes(const struct commit *commit);
void commit_free(struct commit *commit);
typedef struct commit Commit;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)
/* Returns whether parked tasks should look again. Sets *error if it cannot read itself back. For a
 * chunk of readings, it may come before the write. */
bool session_committed(struct session *session, const struct commit *commit, GError **error);
void session_revert(struct session *session, const struct session_status *stored); /* or NULL */

/* Work for a thread that the runtime lends. begin and end are TASK_EXISTING tasks, and run comes
 * between them, away from the session.  The data is freed whatever became of them. */
struct background_work {
    task_function *begin, *end;
    void (*run)(void *data);
    GDestroyNotify free;
    void *data;  /* NULL for no work */
    bool urgent; /* requests wait for it */
};

struct batch_outcome {
    size_t bytes; /* of memory; 0 unless it is loaded */
    bool pinned;  /* unloading it would waste work under way */
    int refits;
    struct background_work background;
};
struct batch_outcome session_end_batch(struct session *session);
