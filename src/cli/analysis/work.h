/* Long work at a terminal: on every core, with its progress on standard error. */
#pragma once

#include "sonde/learn/learn.h"

typedef bool work_function(void *data, int index, const struct monitor *monitor, GError **error);

/* Calls work for each index below count, and stops at the first failure. */
bool work_run(const char *title, int count, work_function *work, void *data, GError **error);
