/* What the crew can be hired for. Each checks its options, and takes a client of its own. */
#pragma once

#include "../topic.h"
#include "crew.h"

/* These two take the pattern. */
bool estimates_hire(struct crew *crew, const struct context *context, const struct client *daemon,
                    struct broker *broker, struct pattern *topic,
                    const struct estimate_options *options, GError **error);
bool assignments_hire(struct crew *crew, const struct context *context, const struct client *daemon,
                      struct pattern *topic, const struct assignment_options *options,
                      GError **error);

bool alerts_hire(struct crew *crew, const struct context *context, const struct client *daemon,
                 const struct alert_options *options, GError **error);
