#pragma once

#include "../changes.h"

/* Ends a batch that has changes, with the nodes loaded: adds the problems and alerts that follow
 * from them, or from the time, and sets when to look again. */
void watch_update(struct session *session, bool model_changed);
