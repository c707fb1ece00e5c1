#pragma once

#include <glib.h>

/* `expected` is a pattern in which * is any text. A mismatch fails the test but lets it go on. */
static inline void check_outcome(const char *input, const char *outcome, const char *expected)
{
    if (g_pattern_match_simple(expected, outcome))
        return;
    g_printerr("input:\n%.2000s\n  gave: %.2000s\n  not:  %s\n", input, outcome, expected);
    g_test_fail();
}
