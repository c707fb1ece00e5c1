/* When each message first came. A payload without a time is dated by that, and so a redelivery
 * becomes the same reading again, which the daemon counts once. */
#pragma once

#include "../broker.h"

struct arrivals;

struct arrivals *arrivals_open(const struct context *context, GError **error);
void arrivals_close(struct arrivals *arrivals); /* accepts NULL */

/* Sets `received` in each of a batch of deliveries, and has that on the disk when it returns. */
void arrivals_stamp(struct arrivals *arrivals, const struct broker *broker, GPtrArray *deliveries);
