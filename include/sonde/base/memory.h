/* Admission by what the process can really still allocate. A failed allocation aborts, and passing
 * a control group's limit kills, so work whose size depends on its input first claims what it may
 * need at its peak. A claim belongs to its thread. */
#pragma once

#include "sonde/base/error.h"

/* In bytes; INFINITY where nothing limits them. */
struct memory_room {
    double limit;     /* the least of the machine's, the control groups' and the process's */
    double resident;  /* that can still be touched, counting the page cache as free */
    double addresses; /* that can still be mapped, under RLIMIT_DATA and RLIMIT_AS */
};

/* Reads /proc and /sys under `root`, which is "" but in tests. */
struct memory_room memory_measure(const char *root);

/* Adds to this thread's claim. If that does not fit, it waits a little for other claims to end,
 * asks for relief, and at last fails with SONDE_ERROR_UNAVAILABLE. Hold no lock. */
bool memory_claim(size_t bytes, GError **error);
void memory_release(void); /* all that this thread has claimed */

/* What nobody has claimed, as of a moment ago. */
double memory_spare(void);

/* relieve(bytes, data) is to free that much, on the claimant's thread. NULL for none. */
void memory_set_relief(void (*relieve)(size_t bytes, void *data), void *data);
