#pragma once

#include "state.h"

struct mailbox *registry_add(struct runtime *runtime, const char *name); /* with the lock held */
void mailbox_free(struct mailbox *mailbox);
struct session_status *status_copy(const struct session *session); /* NULL if it does not exist */
/* Takes the status, and makes it the one that other threads see. */
void registry_publish(struct mailbox *mailbox, struct session_status *status);
