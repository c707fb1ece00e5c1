#pragma once

#include "../state.h"

/* Holds a quantity's stored readings to its valid_range, and outdates its tracker. */
void revise_by_range(struct session *session, int quantity);
