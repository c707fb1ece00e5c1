#include "sonde/cli/output.h"

#include "sonde/base/files.h"

#include <glib/gstdio.h>

static bool write_whole(FILE *out, const char *name, output_writer *write, void *data,
                        GError **error)
{
    return write(out, name, data, error) &&
           (fflush(out) == 0 || fail_with_errno(error, "write", name));
}

bool output_save(const char *path, output_writer *write, void *data, GError **error)
{
    if (!path || g_str_equal(path, "-"))
        return write_whole(stdout, "the output", write, data, error);
    bool in_place =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    g_autofree char *draft = in_place ? g_strdup(path) : file_begin(path, error);
    if (!draft)
        return false;
    FILE *out = fopen(draft, "we");
    bool ok =
        out ? write_whole(out, path, write, data, error) : fail_with_errno(error, "write", path);
    if (out)
        fclose(out);
    if (!ok && !in_place)
        g_unlink(draft);
    return ok && (in_place || file_publish(draft, path, error));
}
