#pragma once

#include "leases.h"
#include "silence/bands.h"

/* Ends the leases and the bands that the session's clock has passed. */
static inline void clock_moved(struct session *session)
{
    leases_expire(session);
    bands_follow_clock(session);
}
