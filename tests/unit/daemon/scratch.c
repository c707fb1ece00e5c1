#include "scratch.h"

#include <glib/gstdio.h>

static char *database;

static void run_in_folder(const void *test)
{
    g_autofree char *folder = g_dir_make_tmp("sonde-test-XXXXXX", NULL);
    g_assert_nonnull(folder);
    database = g_build_filename(folder, "sonde.db", NULL);
    (*(const GTestFunc *)test)();
    g_assert_cmpint(g_remove(database), ==, 0);
    g_autofree char *reserve = g_strconcat(database, "-reserve", NULL);
    (void)g_remove(reserve);
    g_assert_cmpint(g_rmdir(folder), ==, 0); /* a clean close leaves no log behind */
    g_clear_pointer(&database, g_free);
}

void scratch_add_test(const char *name, GTestFunc test)
{
    g_test_add_data_func_full(name, g_memdup2(&test, sizeof test), run_in_folder, g_free);
}

const char *scratch_database(void)
{
    return database;
}
