/* The fuzzers' properties, on seeded mutations of their seeds. */
#include "../../fuzz/properties.h"

#include <glib.h>

enum { MUTANTS = 1500 }; /* of each seed */

static void mutate(GString *text, GRand *random)
{
    static const char marks[] = ",;\t \n\r\"'\\.-/:=<>[]{}#%e0159\xc3\xff";
    int length = (int)text->len, at = g_rand_int_range(random, 0, length + 1);
    int from = g_rand_int_range(random, 0, length + 1), span = g_rand_int_range(random, 1, 12);
    char mark = marks[g_rand_int_range(random, 0, sizeof marks)];
    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        g_string_erase(text, at, MIN(span, length - at));
        break;
    case 1:
        g_string_insert_len(text, at, text->str + from, MIN(span, length - from));
        break;
    case 2:
        g_string_overwrite_len(text, at, &mark, 1);
        break;
    default:
        g_string_insert_c(text, at, mark);
    }
}

static void properties_hold(const void *data)
{
    const struct fuzz_target *target = data;
    g_autofree char *folder =
        g_test_build_filename(G_TEST_DIST, "fuzz", "seeds", target->name, NULL);
    g_autoptr(GDir) seeds = g_dir_open(folder, 0, NULL);
    int taken = 0, tried = 0;
    for (const char *name = NULL; (name = g_dir_read_name(seeds));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *seed = NULL;
        g_assert_true(g_file_get_contents(path, &seed, NULL, NULL));
        g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
        for (int i = 0; i < MUTANTS; i++, tried++) {
            g_autoptr(GString) text = g_string_new(seed);
            for (int changes = 0; changes <= i % 3; changes++)
                mutate(text, random);
            g_autofree char *exact = g_memdup2(text->str, text->len); /* no NUL to lean on */
            taken += target->check(exact ? exact : "", text->len);
        }
    }
    g_assert_cmpint(taken, >, tried / 50); /* both outcomes were put to the test */
    g_assert_cmpint(taken, <, tried);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        g_autofree char *path = g_strconcat("/mutations/", target->name, NULL);
        g_test_add_data_func(path, target, properties_hold);
    }
    return g_test_run();
}
