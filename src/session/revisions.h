#pragma once

#include "state.h"

/* Sets aside the stored readings that valid_range now excludes, and brings back those that it now
 * allows. If there are any, the tracker is dropped. All must have been stored before the batch. */
bool revise_by_range(struct session *session, GError **error);
