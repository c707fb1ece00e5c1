#pragma once

#include "state.h"

/* For the worker that has the mailbox. Each leaves any error in its `failure`. */
void commit_now(struct mailbox *mailbox);
void commits_await(struct mailbox *mailbox); /* those of runtime_yield_ahead() */
