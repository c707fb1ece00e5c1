/* libFuzzer's entry points. The target is the name that the program is called by. */
#include "properties.h"

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const struct fuzz_target *target = fuzz_targets;

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv)
{
    g_autofree char *name = g_path_get_basename(**argv);
    while (target->name && !g_str_equal(target->name, name))
        target++;
    if (!target->name)
        g_error("there is no target '%s'", name);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    target->check((const char *)bytes, length);
    return 0;
}
