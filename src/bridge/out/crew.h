/* The threads that wait on the daemon, or on a receiver of alerts, so that readings never do. What
 * they publish goes through an outbox to the broker's one thread. */
#pragma once

#include "../broker.h"

struct crew;

struct crew *crew_new(const struct context *context);
/* Waits for the threads, once context->stopping is set, and frees their data. Accepts NULL. */
void crew_free(struct crew *crew);
void crew_hire(struct crew *crew, void (*work)(struct crew *, void *), void *data,
               GDestroyNotify free_data);
void crew_start(struct crew *crew);

/* ---- For the broker's thread ---- */

int crew_wake_fd(const struct crew *crew); /* readable when the outbox has something */
/* Publishes from the outbox, and tells the crew of the connection and of any new readings. */
void crew_serve(struct crew *crew, struct broker *broker, bool stored_readings);

/* ---- For the crew. Each is false, or 0, once the bridge is stopping ---- */

bool crew_sleep(struct crew *crew, double seconds);
/* The same, but it ends early when readings have been stored since the last such call. */
bool crew_await_readings(struct crew *crew, double seconds);
unsigned crew_await_broker(struct crew *crew); /* gives broker_connection() */
/* Takes the topic and the JSON, of which NULL is an empty payload. Waits while the outbox is full.
 * Without a connection the message is dropped, as it would be stale later. */
void crew_publish(struct crew *crew, char *topic, json_t *payload, bool retain);
