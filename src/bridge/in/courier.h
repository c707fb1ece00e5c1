/* Takes wrapped messages to the daemon, in order, by way of the spool while it does not answer. */
#pragma once

#include "../context.h"

/* Told of each batch that the daemon has stored, with the `senders` of its reply. */
typedef void courier_listener(void *data, const json_t *messages, const json_t *senders);

struct courier;

/* Locks the folder. Without a listener, no senders are asked for. */
struct courier *courier_open(const struct context *context, struct client *daemon, double spool_mib,
                             courier_listener *listener, void *data, GError **error);
void courier_close(struct courier *courier); /* accepts NULL */

/* True once the messages are durable, in the daemon or else in the spool. */
bool courier_take(struct courier *courier, json_t *messages, GError **error);

/* Counts messages that were not taken and will not come again. The daemon is told when it is back.
 */
void courier_count_lost(struct courier *courier, int count);

/* Posts a batch from the spool, if that is due. Returns the seconds until the next is. */
double courier_catch_up(struct courier *courier);
bool courier_is_behind(const struct courier *courier);
