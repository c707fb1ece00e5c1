/* A task's errand is run by the worker that has just given its mailbox back. */
#pragma once

#include "mailbox.h"

/* For the running task. True if it now leaves on the outcome's errand. Otherwise that is freed: the
 * task waits for its turn, or fails. */
bool errand_accept(struct mailbox *mailbox, struct task_outcome *outcome);
void errand_run(struct task *task); /* and then posts it again */
void errand_note_return(struct mailbox *mailbox,
                        const struct task *task); /* before any task runs */
