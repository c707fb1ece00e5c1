/* A database file of its own for each test. */
#pragma once

#include <glib.h>

/* g_test_add_func(), with an empty folder around the test. */
void scratch_add_test(const char *name, GTestFunc test);
const char *scratch_database(void); /* its path, while a test runs */
