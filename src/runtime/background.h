#pragma once

#include "state.h"

bool background_start(struct runtime *runtime, GError **error);
/* Runs a session's work on a low-priority thread, or only frees it if the runtime is stopping. */
void background_lend_thread(struct mailbox *mailbox, struct background_work work);
void background_purge(struct runtime *runtime); /* the rows of deleted sessions */
