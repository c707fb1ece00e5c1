/* A quantity's smoother together with its stored readings. It may be used on any one thread, away
 * from its session, for as long as the store is open. */
#pragma once

#include "sonde/model/record.h"
#include "sonde/session/session.h"

struct hindsight;

/* The task waits, without holding up others, while the history is studied in the background. */
struct hindsight *session_hindsight(struct session *session, int quantity, GError **error);
void hindsight_free(struct hindsight *hindsight); /* accepts NULL */
typedef struct hindsight Hindsight;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hindsight, hindsight_free)

const struct graph *hindsight_graph(const struct hindsight *hindsight);
int hindsight_rows_at_once(const struct hindsight *hindsight);

/* The readings that it was taken with. Later ones are left out, and replace none. */
struct past hindsight_past(struct hindsight *hindsight);

/* Claims the memory that it needs, for this thread. */
bool hindsight_fill(struct hindsight *hindsight, const struct rows *rows, GError **error);

/* Fails if what it has read so far, from that time on, may mix two states of the session: after a
 * correction, a change of graph or model, an expiry or a deletion. */
bool hindsight_stands(const struct hindsight *hindsight, double from, GError **error);
