/* The store on a real file: locking, formats, group commit and purging. */
#include "../../../src/store/db.h"
#include "scratch.h"
#include "sonde/store/records.h"

#include <glib/gstdio.h>
#include <math.h>

static struct store *open_store(void)
{
    const char *path = scratch_database();
    g_autoptr(GError) error = NULL;
    struct store *store = store_open(path, &error);
    g_assert_no_error(error);
    return store;
}

static struct db *open_plainly(void)
{
    const char *path = scratch_database();
    return db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

static void assert_refused(const char *cause)
{
    const char *path = scratch_database();
    g_autoptr(GError) error = NULL;
    g_assert_null(store_open(path, &error));
    g_assert_nonnull(strstr(error->message, cause));
}

static int64_t count(struct store *store, const char *sql)
{
    struct db *db = store_begin_read(store);
    int64_t result = db_run(db, sql, "");
    g_assert_true(store_end_read(db, NULL));
    return result;
}

static void a_file_has_one_owner_at_a_time(void)
{
    struct store *first = open_store();
    GStatBuf status;
    g_assert_cmpint(g_stat(store_path(first), &status), ==, 0);
    g_assert_cmpint(status.st_mode & 0777, ==, 0600);
    assert_refused("in use");
    store_close(first);
    store_close(open_store());
}

static void assert_refused_untouched(const char *script, const char *cause)
{
    struct db *db = open_plainly();
    db_script(db, script);
    g_assert_no_error(db->error);
    db_close(db);
    const char *path = scratch_database();
    g_autofree char *before = NULL;
    g_autofree char *after = NULL;
    size_t size_before = 0, size_after = 0;
    g_assert_true(g_file_get_contents(path, &before, &size_before, NULL));
    assert_refused(cause);
    g_assert_true(g_file_get_contents(path, &after, &size_after, NULL));
    g_assert_cmpmem(before, size_before, after, size_after);
}

static void another_programs_file_is_refused(void)
{
    assert_refused_untouched("CREATE TABLE recipes (name)", "another program");
}

static void a_newer_format_is_refused(void)
{
    store_close(open_store());
    assert_refused_untouched("PRAGMA user_version = 99", "newer");
}

static void a_migration_happens_whole_or_not_at_all(void)
{
    const char *steps[] = {"CREATE TABLE t (a); INSERT INTO t VALUES (1)",
                           "ALTER TABLE t ADD COLUMN b DEFAULT 2", "UPDATE t SET missing = 3"};
    struct db *db = open_plainly();
    schema_migrate(db, steps, 1);
    schema_migrate(db, steps, 3);
    g_assert_false(db_take_error(db, NULL));
    g_assert_cmpint(db_run(db, "PRAGMA user_version", ""), ==, 1);
    g_assert_cmpint(db_run(db, "SELECT count(*) FROM pragma_table_info('t')", ""), ==, 1);

    steps[2] = "UPDATE t SET a = a + b";
    schema_migrate(db, steps, 3);
    schema_migrate(db, steps, 3);
    g_assert_cmpint(db_run(db, "SELECT a FROM t", ""), ==, 3);
    g_assert_no_error(db->error);
    db_close(db);
}

static void add_session(struct db *db, void *name)
{
    db_save_session(db, &(struct session_record){.name = name, .digest = "", .settings = "{}"});
}

enum { WRITERS = 8, WRITES_EACH = 40, FAILING_EVERY = 5 };

/* Every fifth goes on to break a constraint, and must take its own row with it, but no other's. */
static void add_event(struct db *db, void *number)
{
    db_add_event(db, &(struct event_record){.session = 1, .kind = "test"});
    if (GPOINTER_TO_INT(number) % FAILING_EVERY == 0)
        add_session(db, "a");
}

static void *write_events(void *store)
{
    for (int i = 0; i < WRITES_EACH; i++)
        g_assert_cmpint(store_write(store, add_event, GINT_TO_POINTER(i), NULL), ==,
                        i % FAILING_EVERY != 0);
    return NULL;
}

static void a_failing_write_spoils_no_other_in_its_group(void)
{
    g_autoptr(Store) store = open_store();
    g_assert_true(store_write(store, add_session, "a", NULL));
    GThread *threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        threads[i] = g_thread_new("writer", write_events, store);
    for (int i = 0; i < WRITERS; i++)
        g_thread_join(threads[i]);
    int failing = WRITERS * WRITES_EACH / FAILING_EVERY;
    g_assert_cmpint(count(store, "SELECT count(*) FROM events"), ==,
                    WRITERS * WRITES_EACH - failing);
    g_assert_cmpint(store_statistics(store).failed_writes, ==, failing);
}

struct long_write {
    struct store *store;
    GThread *other;
};

static void *add_second_session(void *store)
{
    g_assert_true(store_write(store, add_session, "b", NULL));
    return NULL;
}

static void write_until_awaited(G_GNUC_UNUSED struct db *db, void *data)
{
    struct long_write *write = data;
    g_assert_false(store_is_awaited(write->store));
    write->other = g_thread_new("other", add_second_session, write->store);
    while (!store_is_awaited(write->store))
        g_thread_yield();
}

static void a_long_write_learns_that_another_waits(void)
{
    g_autoptr(Store) store = open_store();
    struct long_write write = {store};
    g_assert_true(store_write(store, write_until_awaited, &write, NULL));
    g_thread_join(write.other);
    g_assert_cmpint(count(store, "SELECT count(*) FROM sessions"), ==, 1);
}

static void add_readings(struct db *db, void *data)
{
    (void)data;
    for (int i = 0; i < 20000; i++)
        db_add_readings(db, &(struct reading_record){1 + i % 2, 1 + i / 2, "n", i, i}, 1);
}

static void delete_first(struct db *db, void *data)
{
    (void)data;
    db_delete_session(db, 1);
}

static void a_deleted_session_is_purged_in_steps(void)
{
    g_autoptr(Store) store = open_store();
    g_assert_true(store_write(store, add_session, "a", NULL));
    g_assert_true(store_write(store, add_session, "b", NULL));
    g_assert_true(store_write(store, add_readings, NULL, NULL));
    g_assert_true(store_write(store, delete_first, NULL, NULL));
    g_assert_true(store_write(store, add_session, "a", NULL));

    uint64_t commits = store_statistics(store).commits;
    g_assert_true(store_purge(store, NULL));
    g_assert_cmpint(store_statistics(store).commits - commits, >, 2);
    g_assert_cmpint(count(store, "SELECT count(*) FROM readings"), ==, 10000);
    g_assert_cmpint(count(store, "SELECT min(session) FROM readings"), ==, 2);
    g_assert_cmpint(count(store, "SELECT sum(session) FROM sessions"), ==, 2 + 3);
}

static bool stop_at_first(const struct reading_record *reading, void *data)
{
    (void)reading, (void)data;
    return false;
}

/* What keeps the cost of a request the same however long the history. */
static void no_query_of_readings_scans_or_sorts(void)
{
    g_autoptr(Store) store = open_store();
    g_assert_true(store_write(store, add_session, "a", NULL));
    g_assert_true(store_write(store, add_session, "b", NULL));
    g_assert_true(store_write(store, add_readings, NULL, NULL));
    struct db *db = store_begin_read(store);
    for (int kind = 0; kind < 7; kind++) {
        struct reading_query query = reading_query_all(2);
        query.by_time = kind < 4 && kind & 1;
        query.descending = kind & 2;
        query.id = kind == 4 ? "absent" : NULL;
        query.statuses = kind > 4 ? 1U << READING_HELD : query.statuses;
        db_each_reading(db, &query, stop_at_first, NULL);
    }
    struct reading_query one = reading_query_all(2);
    one.by_time = true;
    one.node = "n";
    one.from = one.to = 9999;
    db_each_reading(db, &one, stop_at_first, NULL);
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(db->handle, each));)
        g_assert_cmpint(sqlite3_stmt_status(each, SQLITE_STMTSTATUS_VM_STEP, false), <, 200);
    g_assert_true(store_end_read(db, NULL));
}

enum { ALERTS = STORE_KEPT_ALERTS + 100 };

/* Session 1 has many, of which only the first is open; session 2 has one that is. */
static void add_alerts(struct db *db, void *data)
{
    (void)data;
    for (int i = 0; i <= ALERTS; i++)
        db_save_alert(db,
                      &(struct alert_record){i ? 1 : 2, MAX(i, 1), "silent",
                                             .resolved = i > 1 ? 1 : NAN, .detail = "",
                                             .evidence = "{}"},
                      true);
}

static bool count_alert(const struct alert_record *alert, void *count)
{
    (void)alert;
    ++*(int *)count;
    return true;
}

static void old_alerts_are_forgotten_and_slow_no_poll(void)
{
    g_autoptr(Store) store = open_store();
    g_assert_true(store_write(store, add_session, "a", NULL));
    g_assert_true(store_write(store, add_session, "b", NULL));
    g_assert_true(store_write(store, add_alerts, NULL, NULL));

    struct db *db = store_begin_read(store);
    int64_t last = db_last_alert_sequence(db);
    const struct {
        struct alert_query query;
        int count;
    } cases[] = {
        {{0, last, INT64_MAX, true, true}, 1},
        {{0, 0, INT64_MAX, true, false}, 2},
        {{2, 0, INT64_MAX, true, true}, 1},
        {{1, 0, INT64_MAX, true, false, true}, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int found = 0;
        db_each_alert(db, &cases[i].query, count_alert, &found);
        g_assert_cmpint(found, ==, cases[i].count);
    }
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(db->handle, each));)
        g_assert_cmpint(sqlite3_stmt_status(each, SQLITE_STMTSTATUS_VM_STEP, false), <, 300);
    g_assert_true(store_end_read(db, NULL));
    g_assert_cmpint(count(store, "SELECT count(*) FROM alerts"), ==, STORE_KEPT_ALERTS + 2);
    g_assert_cmpint(count(store, "SELECT count(*) FROM alert_feed"), ==, STORE_KEPT_ALERTS + 2);
    g_assert_cmpint(count(store, "SELECT min(number) FROM alerts WHERE resolved"), ==, 101);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/store/one-owner", a_file_has_one_owner_at_a_time);
    scratch_add_test("/store/foreign-file", another_programs_file_is_refused);
    scratch_add_test("/store/newer-format", a_newer_format_is_refused);
    scratch_add_test("/store/migration", a_migration_happens_whole_or_not_at_all);
    scratch_add_test("/store/group-commit", a_failing_write_spoils_no_other_in_its_group);
    scratch_add_test("/store/long-write", a_long_write_learns_that_another_waits);
    scratch_add_test("/store/purge", a_deleted_session_is_purged_in_steps);
    scratch_add_test("/store/query-plans", no_query_of_readings_scans_or_sorts);
    scratch_add_test("/store/old-alerts", old_alerts_are_forgotten_and_slow_no_poll);
    return g_test_run();
}
