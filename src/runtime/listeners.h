#pragma once

#include "state.h"

bool listeners_start(struct runtime *runtime, GError **error);
/* With the lock held. The alerts of that session have changed; or, for NULL, the runtime stops. */
void listeners_wake(struct runtime *runtime, const char *name);
