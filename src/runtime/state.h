/* The inside of the runtime. */
#pragma once

#include "lock.h"
#include "sonde/runtime/runtime.h"
#include "sonde/session/batch.h"

struct timer {
    double due;               /* in steady time; an alarm's, in wall time */
    void (*fire)(void *data); /* with the lock held, so it only hands work on */
    void *data;
    GSequenceIter *place; /* NULL unless it is set */
};

struct runtime {
    struct runtime_options options;
    struct store *store;
    GThreadPool *workers, *lent_threads, *jobs, *listener_threads;
    GThread *timer_thread;

    GMutex lock;           /* guards what follows, and the first part of each mailbox */
    GHashTable *mailboxes; /* by name; some only hold a name */
    GSequence *timers;     /* of struct timer, soonest first */
    GSequence *alarms;     /* likewise, one for each session that will need a review */
    double alarms_time;    /* the latest by which one was set or looked at */
    GQueue listeners;      /* for news of alerts */
    uint64_t alert_mark;
    GPtrArray *repeating; /* owns the jobs of runtime_repeat_job() */
    GQueue loaded;        /* of struct mailbox, least recently used first */
    int busy;             /* mailboxes that a worker has or will have, and errands */
    uint64_t revision;    /* of the latest status */
    struct runtime_statistics statistics;
    bool stopping;
    GCond timers_changed, idle;
};

/* A session, and the tasks that wait for it. */
struct mailbox {
    struct runtime *runtime;
    GQueue waiting, parked;        /* of struct task */
    bool running;                  /* a worker has it, or will */
    struct session_status *status; /* NULL until it exists. That worker may read it unlocked, */
    GHashTable *replies;           /* and this, since no other thread changes them */
    GList loaded_link;             /* its data is NULL unless it is in the list */
    size_t bytes;
    bool pinned;
    struct timer alarm;
    bool in_review;
    double review_retry; /* seconds; 0 unless the last review failed */

    /* Only for the worker that has it. */
    struct session *session;
    struct task *task;       /* the running one */
    struct task *away;       /* on an errand, until it runs again; one at a time */
    struct task *leaving;    /* the same, until the batch ends */
    GQueue ended;            /* tasks that wait for the commit */
    GError *failure;         /* of the batch */
    struct backlog *backlog; /* the running task's commits that are under way, or NULL */
};
