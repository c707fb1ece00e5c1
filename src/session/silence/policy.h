#pragma once

#include "../state.h"
#include "sonde/session/on_change.h"

/* Seconds from a message until the heartbeat that should follow it counts as missed. */
double longest_silence(const struct on_change *policy);
double promised_gap(const struct session *session, int node); /* that; NAN without the policy */
