/* Making room by unloading sessions. */
#pragma once

#include "sonde/runtime/runtime.h"

/* Unloads idle sessions, the longest unused first, until the rest take at most `bytes`. From any
 * thread that holds no lock. */
void runtime_unload_down_to(struct runtime *runtime, size_t bytes);
