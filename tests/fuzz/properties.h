/* What must hold of each parser for any bytes at all. libFuzzer and the seeded test share these.
 * Each aborts if a property fails, and says whether the parser took the input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef bool property(const char *text, size_t length);

/* Each starts from the files in seeds/NAME. The list ends with a NULL name. */
extern const struct fuzz_target {
    const char *name;
    property *check;
} fuzz_targets[];
