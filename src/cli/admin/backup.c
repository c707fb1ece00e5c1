/* `sonde backup` and `sonde restore`. The tokens travel beside the database, as COPY.tokens. */
#include "commands.h"

#include "sonde/base/files.h"
#include "sonde/cli/config.h"
#include "sonde/store/archive.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define DATED_NAME "sonde-\\d{8}T\\d{6}\\.\\d{6}Z\\.db"

/* To the microsecond, so that names differ and sort by age. */
static char *dated(const char *before, const char *after)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");
    return g_strconcat(before, stamp, after, NULL);
}

static char *tokens_beside(const char *copy)
{
    return g_strconcat(copy, ".tokens", NULL);
}

static bool copy_tokens(const char *from, const char *to, GError **error)
{
    g_autofree char *text = NULL;
    return !g_file_test(from, G_FILE_TEST_EXISTS) ||
           (g_file_get_contents(from, &text, NULL, error) && file_replace(to, text, error));
}

static int newest_first(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

/* The backup just made stays whatever its date says, since the clock may have gone back. */
static bool remove_old(const char *directory, const char *latest, int kept, GError **error)
{
    g_autoptr(GDir) files = g_dir_open(directory, 0, error);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_regex_match_simple("^" DATED_NAME "$", name, 0, 0) && !g_str_has_suffix(latest, name))
            g_ptr_array_add(others, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(others, newest_first);
    for (guint i = kept - 1; i < others->len; i++) {
        g_autofree char *tokens = tokens_beside(others->pdata[i]);
        if (g_unlink(others->pdata[i]) != 0)
            return fail_with_errno(error, "remove", others->pdata[i]);
        g_unlink(tokens);
    }
    return files != NULL;
}

/* Removes what killed backups have left beside `copy`, unless another is running there. Returns the
 * descriptor whose lock says that this one is, or -1. */
static int remove_drafts(const char *copy)
{
    g_autofree char *directory = g_path_get_dirname(copy), *base = g_path_get_basename(copy);
    g_autofree char *own = g_regex_escape_string(base, -1);
    g_autofree char *draft = g_strdup_printf(
        "^(%s|" DATED_NAME ")(\\.tokens)?\\" FILE_DRAFT_MARK "\\w{6}(-journal|-wal|-shm)?$", own);
    int lock = open(directory, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return -1;
    g_autoptr(GDir) files =
        flock(lock, LOCK_EX | LOCK_NB) == 0 ? g_dir_open(directory, 0, NULL) : NULL;
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_regex_match_simple(draft, name, 0, 0))
            unlinkat(lock, name, 0);
    flock(lock, LOCK_SH);
    return lock;
}

int backup_command(int argc, char **argv)
{
    static const struct usage usage = {
        "FILE-OR-DIRECTORY",
        "Copies the database and its tokens, while the daemon runs or not, and verifies the copy.\n"
        "In a directory, the copy is named by the time. Prints its name.",
        "Examples:\n"
        "  sonde backup before-upgrade.db\n"
        "  sonde backup /mnt/backups --keep 14 --config /etc/sonde/sonde.conf\n",
        1, 1};
    int kept = 0;
    const GOptionEntry options[] = {
        {"keep", 0, 0, G_OPTION_ARG_INT, &kept,
         "Then remove all but the directory's latest N backups", "N"},
        {NULL},
    };
    g_auto(Config) config = {0};
    if (!config_parse(&config, CONFIG_FILE_FLAGS, &usage, options, &argc, &argv))
        return EXIT_USAGE;
    bool is_directory = g_file_test(argv[1], G_FILE_TEST_IS_DIR);
    if (kept < 0 || (kept && !is_directory)) {
        g_printerr("sonde backup: --keep needs a positive number and a directory that exists\n");
        return EXIT_USAGE;
    }
    g_autofree char *name = is_directory ? dated("sonde-", ".db") : NULL;
    g_autofree char *copy = g_build_filename(argv[1], name, NULL);
    g_autofree char *tokens = tokens_beside(copy);
    g_autoptr(GError) error = NULL;
    /* A copy that exists is refused, and may be a database whose drafts are in use. */
    int lock = g_file_test(copy, G_FILE_TEST_EXISTS) ? -1 : remove_drafts(copy);
    bool done = store_back_up(config.db, copy, &error) &&
                copy_tokens(config.tokens, tokens, &error) &&
                (!kept || remove_old(argv[1], copy, kept, &error));
    if (lock >= 0)
        close(lock);
    if (!done) {
        cli_report(error);
        return EXIT_FAILED;
    }
    g_print("%s\n", copy);
    return EXIT_OK;
}

int restore_command(int argc, char **argv)
{
    static const struct usage usage = {
        "BACKUP",
        "Verifies a backup and makes it the database. The daemon must be stopped.\n\n"
        "The database that was there is kept under another name. The backup's tokens are restored\n"
        "only if there are none, so a revoked token stays revoked. To bring back one session "
        "while\n"
        "the daemon runs, use 'sonde load'.",
        "Example:\n"
        "  sudo sonde restore /mnt/backups/sonde-20270102T030000.000000Z.db \\\n"
        "      --config /etc/sonde/sonde.conf\n",
        1, 1};
    g_auto(Config) config = {0};
    if (!config_parse(&config, CONFIG_FILE_FLAGS, &usage, NULL, &argc, &argv))
        return EXIT_USAGE;
    g_autofree char *suffix = dated(".replaced-", "");
    g_autofree char *set_aside = g_strconcat(config.db, suffix, NULL);
    g_autofree char *tokens = tokens_beside(argv[1]);
    g_autofree char *directory = g_path_get_dirname(config.db);
    g_mkdir_with_parents(directory, 0700);
    g_autoptr(GError) error = NULL;
    if (!store_restore(argv[1], config.db, set_aside, &error) ||
        !(g_file_test(config.tokens, G_FILE_TEST_EXISTS) ||
          copy_tokens(tokens, config.tokens, &error))) {
        cli_report(error);
        return EXIT_FAILED;
    }
    g_printerr("Restored %s.\n", config.db);
    if (g_file_test(set_aside, G_FILE_TEST_EXISTS))
        g_printerr("What was there is now %s.\n", set_aside);
    return EXIT_OK;
}
