#pragma once

#include "state.h"

/* Holds the stored readings to valid_range, and outdates the tracker. */
void revise_by_range(struct session *session);
