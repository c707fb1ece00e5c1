#pragma once

#include "../state.h"

/* As quantity_require(), without the words; and the index of a number, or -1 if it was dropped. */
int quantity_find(const struct quantity *quantities, int count, const char *name);
int quantity_numbered(const struct session *session, int number);
