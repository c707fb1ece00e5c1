/* Answers uplinks with the session's plan, as far as each node's pace allows. */
#pragma once

#include "../broker.h"
#include "../in/inbox.h"

struct downlinks;

struct downlinks *downlinks_new(const struct bridge_options *options, const struct context *context,
                                struct client *daemon, struct broker *broker,
                                const struct inbox *inbox, GError **error);
void downlinks_free(struct downlinks *downlinks); /* accepts NULL */

/* A courier_listener. It only takes note, so that no uplink's acknowledgement waits for a plan. */
void downlinks_hear(void *data, const json_t *messages, const json_t *senders);
/* True if the delivery was the network's answer to a command, and so is no reading. */
bool downlinks_take_answer(struct downlinks *downlinks, const struct delivery *delivery);

/* Sends what the uplinks since the last call deserve. */
void downlinks_answer(struct downlinks *downlinks);
