/* What is left under each kind of limit, and claims on it. */
#include "sonde/base/memory.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>

static char *root; /* of a made-up /proc and /sys */

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *file,
                      G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static void remove_root(void)
{
    g_assert_cmpint(nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS), ==, 0);
    g_clear_pointer(&root, g_free);
}

static void make_root(void)
{
    root = g_dir_make_tmp("sonde-test-XXXXXX", NULL);
    g_assert_nonnull(root);
}

static void put(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void the_tightest_group_counts_and_its_cache_is_free(void)
{
    make_root();
    g_assert_true(isinf(memory_measure(root).resident));
    put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:  4000 kB\nSwapFree: 1000 kB\n");
    g_assert_cmpfloat(memory_measure(root).resident, ==, 5000 * 1024);

    put("proc/self/cgroup", "0::/slice/sonde.service\n");
    put("sys/fs/cgroup/slice/sonde.service/memory.max", "max\n");
    put("sys/fs/cgroup/slice/memory.max", "1000000\n");
    put("sys/fs/cgroup/slice/memory.current", "900000\n");
    put("sys/fs/cgroup/slice/memory.stat", "anon 1\ninactive_file 200000\nactive_file 30000\n");
    g_assert_cmpfloat(memory_measure(root).limit, ==, 1000000);
    g_assert_cmpfloat(memory_measure(root).resident, ==, 330000);
    remove_root();
}

/* In a container the group's own folder is mounted at the top. */
static void version_1_is_read_too(void)
{
    make_root();
    put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "800000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "500000\n");
    put("sys/fs/cgroup/memory/memory.stat", "inactive_file 7\ntotal_inactive_file 1000\n");
    g_assert_cmpfloat(memory_measure(root).resident, ==, 301000);
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    g_assert_true(isinf(memory_measure(root).resident));
    remove_root();
}

static void note_relief(size_t bytes, void *asked)
{
    *(size_t *)asked = bytes;
}

static void a_claim_that_cannot_fit_asks_for_relief_and_fails(void)
{
    size_t asked = 0, huge = (size_t)1 << 50;
    memory_set_relief(note_relief, &asked);
    g_assert_true(memory_claim(1024, NULL));
    g_assert_cmpuint(asked, ==, 0);
    g_autoptr(GError) error = NULL;
    g_assert_false(memory_claim(huge, &error));
    g_assert_error(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE);
    g_assert_cmpuint(asked, >, huge / 2);
    memory_release();
    memory_set_relief(NULL, NULL);
}

struct turns {
    size_t bytes;
    int inside;
};

static void *take_turns(void *data)
{
    struct turns *turns = data;
    for (int k = 0; k < 20; k++) {
        g_assert_true(memory_claim(turns->bytes, NULL));
        g_assert_cmpint(g_atomic_int_add(&turns->inside, 1), ==, 0);
        g_usleep(200);
        g_atomic_int_add(&turns->inside, -1);
        memory_release();
    }
    return NULL;
}

static void claims_that_do_not_fit_together_take_turns(void)
{
    struct turns turns = {(size_t)(0.7 * memory_spare())};
    GThread *other = g_thread_new("other", take_turns, &turns);
    take_turns(&turns);
    g_thread_join(other);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/memory/groups", the_tightest_group_counts_and_its_cache_is_free);
    g_test_add_func("/memory/version_1", version_1_is_read_too);
    g_test_add_func("/memory/refusal", a_claim_that_cannot_fit_asks_for_relief_and_fails);
    g_test_add_func("/memory/turns", claims_that_do_not_fit_together_take_turns);
    return g_test_run();
}
