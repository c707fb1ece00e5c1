/* Choosing a feed's quantity, and reading the messages that have waited for it. Whatever reads them
 * needs session_require_stored() first. */
#pragma once

#include "handlers.h"
#include "sonde/session/waiting.h"

struct feed_options choice_options(const struct session *session);

/* Puts the members that feed_survey_choose() gave into the setting, for good. */
bool choice_make(struct session *session, enum feed_protocol protocol, json_t *members,
                 GError **error);

/* Reads those quantities of the waiting messages as if they had only now come, but each at its own
 * time. */
bool choice_release(struct session *session, enum feed_protocol protocol, uint32_t quantities,
                    GError **error);

/* Surveys them afresh, and releases them if the mapping now picks out a field, or one can be
 * chosen. A mapping that matches nothing, as after a typing error, leaves them waiting. */
bool choice_review(struct session *session, enum feed_protocol protocol, GError **error);

bool offer_batch(struct ingest *ingest, const struct feed_batch *batch, GError **error);
