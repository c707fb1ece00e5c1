#pragma once

#include "timers.h"

struct task {
    GList link;
    struct mailbox *mailbox;
    enum task_needs needs;
    task_function *run;
    task_callback *finish;
    void *data;
    GError *error;
    bool parks, restarts;
    struct timer timer;       /* that ends its parking */
    struct errand errand;     /* its latest */
    uint64_t errand_revision; /* of the session, when that began */
};

extern _Thread_local struct mailbox *current_mailbox; /* whose batch this thread is running */

struct task *task_new(enum task_needs needs, task_function *run, task_callback *finish, void *data);
void mailbox_post(struct mailbox *mailbox, struct task *task); /* with the lock held */
void errand_clear(struct errand *errand);
void task_finish(struct task *task);
void task_park(struct task *task);
void mailbox_unpark(struct mailbox *mailbox); /* with the lock held */
