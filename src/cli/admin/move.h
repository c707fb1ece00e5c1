/* Moving a slot's sessions between shards. */
#pragma once

#include "proxy.h"

/* The names of a shard's sessions. */
GPtrArray *sessions_on(const struct shard *shard, GError **error);

/* Undoes the freezing that a run which died left on sessions that are still in use. */
bool thaw_sessions(const struct proxy *proxy, GError **error);

/* Brings every session of the slot, wherever it is, to shard `to`, and sends its requests there.
 * Adds to *moved. CANCELLED means that the slot was busy and nothing was done. It may be repeated
 * after any failure. */
bool move_slot(struct proxy *proxy, int slot, int to, int *moved, GError **error);
