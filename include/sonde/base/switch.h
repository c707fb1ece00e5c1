/* The ways of writing yes and no, in a query or a setting. */
#pragma once

#include <stdbool.h>

/* 1, true, yes or on, and their opposites, in any letter case. False for other text. */
bool switch_parse(const char *text, bool *value);
