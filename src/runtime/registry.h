#pragma once

#include "state.h"

struct mailbox *registry_add(struct runtime *runtime, const char *name); /* with the lock held */
void mailbox_free(struct mailbox *mailbox);
/* Makes the session's present status the one that other threads see. */
void registry_publish(struct mailbox *mailbox);
