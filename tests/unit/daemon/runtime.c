/* The runtime's threads, commits and timers, below HTTP. */
#include "sonde/runtime/runtime.h"
#include "../../../src/runtime/lock.h"
#include "../../../src/store/db.h"
#include "scratch.h"
#include "sonde/base/log.h"
#include "sonde/session/fields.h"
#include "sonde/session/ingest.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/resource.h>

enum { SIDE = 5, NODES = SIDE * SIDE };

static struct runtime *open_runtime(size_t memory_budget)
{
    const char *path = scratch_database();
    g_autoptr(GError) error = NULL;
    struct runtime *runtime = runtime_open(&(struct runtime_options){path, memory_budget}, &error);
    g_assert_no_error(error);
    return runtime;
}

static bool create(struct session *session, void *data, GError **error)
{
    (void)data;
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < NODES; i++) {
        char id[] = {(char)('a' + i), '\0'};
        graph_builder_add_node(
            builder, &(struct node){id, COORDINATES_PLANE, i % SIDE, floor(i / (double)SIDE)},
            NULL);
    }
    g_autoptr(Graph) graph = graph_builder_finish(builder, true, NULL);
    bool created = false;
    return session_create(session, &(struct session_spec){graph}, &created, error);
}

/* Reading number n, which has an id. */
static bool post(struct session *session, void *number, GError **error)
{
    int n = GPOINTER_TO_INT(number), node = n * 7 % NODES;
    g_autofree char *id = g_strdup_printf("%d", n);
    g_autoptr(Ingest) ingest = ingest_begin(session, &(struct ingest_options){"test", "g"}, error);
    struct raw_reading offer = {0, session_graph(session)->nodes[node].id, id, NAN,
                                sin(node % SIDE) + 0.1 * sin(n)};
    g_autoptr(json_t) outcome = ingest_offer(ingest, &offer) ? ingest_finish(ingest, error) : NULL;
    g_auto(NextReply) next = {0};
    return outcome &&
           session_next(session, &(struct next_request){"g", true, .count = 1, .time = NAN}, &next,
                        error);
}

static int64_t readings_of(struct runtime *runtime, const char *name)
{
    g_autoptr(SessionStatus) status = runtime_status(runtime, name, NULL);
    return status->progress.readings;
}

struct tally {
    atomic_int succeeded, failed;
};
static struct tally tally;

static void count_outcome(void *data, GError *error)
{
    (void)data;
    ++*(error ? &tally.failed : &tally.succeeded);
    g_clear_error(&error);
}

/* Keeps the session's worker until `gate` gets an item, so that the next tasks make one batch. */
static bool wait_at(struct session *session, void *gate, GError **error)
{
    (void)session, (void)error;
    g_async_queue_pop(gate);
    return true;
}

static void an_exchange_is_one_commit(void)
{
    g_autoptr(Runtime) runtime = open_runtime(0);
    g_assert_true(runtime_call(runtime, "s", TASK_NAME, create, NULL, NULL));
    uint64_t before = store_statistics(runtime_store(runtime)).writes;
    for (int n = 0; n < 50; n++)
        g_assert_true(runtime_call(runtime, "s", TASK_LOADED, post, GINT_TO_POINTER(n), NULL));
    runtime_drain(runtime);
    uint64_t writes = store_statistics(runtime_store(runtime)).writes - before;
    g_assert_cmpint(writes, >=, 50);
    g_assert_cmpint(writes, <=, 50 + runtime_statistics(runtime).refits);
}

static void break_a_constraint(struct db *db, void *data)
{
    (void)data;
    db_save_session(db, &(struct session_record){.name = "without settings"});
}

static bool post_and_spoil(struct session *session, void *number, GError **error)
{
    session_write(session, break_a_constraint, NULL, NULL);
    return post(session, number, error);
}

static bool assert_unread(struct session *session, void *node, GError **error)
{
    (void)error;
    session_summarise(session);
    g_assert_cmpint(session_summary(session, 0)->working_set, <=, 1);
    g_assert_cmpint(session_node(session, GPOINTER_TO_INT(node))->readings, ==, 0);
    return true;
}

static void a_failed_commit_leaves_the_session_as_stored(void)
{
    g_autoptr(Runtime) runtime = open_runtime(0);
    g_assert_true(runtime_call(runtime, "s", TASK_NAME, create, NULL, NULL));
    g_assert_true(runtime_call(runtime, "s", TASK_LOADED, post, GINT_TO_POINTER(0), NULL));
    g_assert_false(
        runtime_call(runtime, "s", TASK_LOADED, post_and_spoil, GINT_TO_POINTER(1), NULL));
    g_assert_true(runtime_call(runtime, "s", TASK_LOADED, assert_unread, GINT_TO_POINTER(7), NULL));
    g_assert_cmpint(readings_of(runtime, "s"), ==, 1);
    g_assert_true(runtime_call(runtime, "s", TASK_LOADED, post, GINT_TO_POINTER(1), NULL));
    g_assert_cmpint(readings_of(runtime, "s"), ==, 2);
}

static void a_full_queue_refuses_and_a_busy_session_delays_no_other(void)
{
    tally = (struct tally){0};
    g_autoptr(Runtime) runtime = open_runtime(0);
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_assert_true(runtime_call(runtime, "busy", TASK_NAME, create, NULL, NULL));
    runtime_submit(runtime, "busy", TASK_LOADED, wait_at, count_outcome, gate);
    for (int i = 0; i < RUNTIME_MAX_TASKS + 10; i++)
        runtime_submit(runtime, "busy", TASK_LOADED, post, count_outcome, GINT_TO_POINTER(i % 3));
    g_assert_cmpint(tally.failed, >=, 10);
    g_assert_cmpint(tally.failed, <=, 11);
    g_assert_true(runtime_call(runtime, "other", TASK_NAME, create, NULL, NULL));
    g_assert_true(runtime_call(runtime, "other", TASK_LOADED, post, NULL, NULL));

    g_async_queue_push(gate, gate);
    runtime_drain(runtime);
    g_assert_cmpint(tally.succeeded + tally.failed, ==, RUNTIME_MAX_TASKS + 11);
    g_assert_cmpint(tally.failed, <=, 11);
    g_assert_cmpint(readings_of(runtime, "busy"), ==, 3);
}

enum { SESSIONS = 4, CLIENTS = 8, POSTS = 60 };
static const char *const names[SESSIONS] = {"a", "b", "c", "d"};

static void *be_a_client(void *runtime)
{
    for (int n = 0; n < POSTS * SESSIONS; n++) {
        const char *name = names[g_random_int_range(0, SESSIONS)];
        g_assert_true(runtime_call(runtime, names[n % SESSIONS], TASK_LOADED, post,
                                   GINT_TO_POINTER(n / SESSIONS), NULL));
        g_assert_null(runtime_cached_reply(runtime, name, "nothing", 1));
        g_ptr_array_unref(runtime_list(runtime));
    }
    return NULL;
}

/* With no memory to spare, sessions unload and reload while refits run and clients repeat each
 * other. */
static void many_threads_store_each_reading_once(void)
{
    struct runtime *runtime = open_runtime(1);
    for (int i = 0; i < SESSIONS; i++)
        g_assert_true(runtime_call(runtime, names[i], TASK_NAME, create, NULL, NULL));
    GThread *threads[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        threads[i] = g_thread_new("client", be_a_client, runtime);
    for (int i = 0; i < CLIENTS; i++)
        g_thread_join(threads[i]);
    g_assert_cmpint(runtime_statistics(runtime).unloads, >, 0);
    runtime_close(runtime);

    runtime = open_runtime(0);
    g_assert_cmpint(runtime_statistics(runtime).loaded_sessions, ==, 0);
    for (int i = 0; i < SESSIONS; i++)
        g_assert_cmpint(readings_of(runtime, names[i]), ==, POSTS);
    runtime_close(runtime);
}

/* ---- Batches ---- */

static bool count_stored(const struct reading_record *reading, void *count)
{
    (void)reading;
    return ++*(int *)count;
}

static int stored_readings(struct runtime *runtime, struct session *session)
{
    int count = 0;
    struct reading_query all = reading_query_all(session_row(session));
    struct db *db = store_begin_read(runtime_store(runtime));
    db_each_reading(db, &all, count_stored, &count);
    g_assert_true(store_end_read(db, NULL));
    return count;
}

static bool post_in_two_commits(struct session *session, void *runtime, GError **error)
{
    if (!session_require_stored(session, error))
        return false;
    g_assert_cmpint(stored_readings(runtime, session), ==, 1);
    g_assert_true(post(session, GINT_TO_POINTER(1), error));
    g_assert_cmpint(tally.succeeded, ==, 2); /* the tasks before this one */
    g_assert_true(runtime_yield(error));
    g_assert_cmpint(stored_readings(runtime, session), ==, 2);
    g_assert_cmpint(tally.succeeded, ==, 2);
    return post(session, GINT_TO_POINTER(2), error);
}

static void a_task_that_yields_has_its_batch_to_itself(void)
{
    tally = (struct tally){0};
    g_autoptr(Runtime) runtime = open_runtime(0);
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_assert_true(runtime_call(runtime, "s", TASK_NAME, create, NULL, NULL));
    runtime_submit(runtime, "s", TASK_LOADED, wait_at, count_outcome, gate);
    runtime_submit(runtime, "s", TASK_LOADED, post, count_outcome, GINT_TO_POINTER(0));
    runtime_submit(runtime, "s", TASK_LOADED, post_in_two_commits, count_outcome, runtime);
    runtime_submit(runtime, "s", TASK_LOADED, post, count_outcome, GINT_TO_POINTER(3));
    g_async_queue_push(gate, gate);
    runtime_drain(runtime);
    g_assert_cmpint(tally.succeeded, ==, 4);
    g_assert_cmpint(readings_of(runtime, "s"), ==, 4);
}

static bool yield_and_spoil(struct session *session, void *number, GError **error)
{
    return session_require_stored(session, error) && post(session, number, error) &&
           runtime_yield(error) && post_and_spoil(session, GINT_TO_POINTER(9), error) &&
           runtime_yield(error);
}

static void a_failed_yield_keeps_what_was_committed_before_it(void)
{
    g_autoptr(Runtime) runtime = open_runtime(0);
    g_assert_true(runtime_call(runtime, "s", TASK_NAME, create, NULL, NULL));
    g_assert_false(runtime_call(runtime, "s", TASK_LOADED, yield_and_spoil, NULL, NULL));
    g_assert_true(runtime_call(runtime, "s", TASK_LOADED, assert_unread,
                               GINT_TO_POINTER(9 * 7 % NODES), NULL));
    g_assert_cmpint(readings_of(runtime, "s"), ==, 1);
}

static void a_second_lock_is_refused(void)
{
    static GMutex first, second;
    if (g_test_subprocess()) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        lock_take(&first);
        lock_take(&second);
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr("*lock_assert_held*");
}

/* ---- Time ---- */

enum { DAY = 86400, START = 1700000000 };
static atomic_int days;

static double driven_time(void)
{
    return START + (double)days * DAY;
}

struct sleeper {
    int days;
    double woke;
    GAsyncQueue *finished;
};

static bool sleep_for_days(struct session *session, void *data, GError **error)
{
    (void)error;
    struct sleeper *sleeper = data;
    sleeper->woke = session_now(session);
    if (sleeper->woke == START)
        g_assert_true(runtime_park((double)sleeper->days * DAY));
    return true;
}

static void wake_up(void *data, GError *error)
{
    g_assert_no_error(error);
    g_async_queue_push(((struct sleeper *)data)->finished, data);
}

static void tasks_wake_by_the_given_clock(void)
{
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    struct sleeper late = {30, 0, finished}, early = {3, 0, finished};
    g_autoptr(Runtime) runtime = runtime_open(
        &(struct runtime_options){scratch_database(), .clock = {driven_time, driven_time}}, NULL);
    g_assert_true(runtime_call(runtime, "s", TASK_NAME, create, NULL, NULL));
    runtime_submit(runtime, "s", TASK_LOADED, sleep_for_days, wake_up, &late);
    runtime_submit(runtime, "s", TASK_LOADED, sleep_for_days, wake_up, &early);
    g_assert_true(runtime_call(runtime, "s", TASK_LOADED, assert_unread, NULL, NULL));
    g_assert_null(g_async_queue_try_pop(finished));
    days = 3;
    g_assert_true(g_async_queue_pop(finished) == &early);
    days = 30;
    g_assert_true(g_async_queue_pop(finished) == &late);
    g_assert_cmpfloat(early.woke, ==, START + 3.0 * DAY);
    g_assert_cmpfloat(late.woke, ==, START + 30.0 * DAY);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    log_set_level("error");
    scratch_add_test("/runtime/one-commit", an_exchange_is_one_commit);
    scratch_add_test("/runtime/failed-commit", a_failed_commit_leaves_the_session_as_stored);
    scratch_add_test("/runtime/full-queue",
                     a_full_queue_refuses_and_a_busy_session_delays_no_other);
    scratch_add_test("/runtime/threads", many_threads_store_each_reading_once);
    scratch_add_test("/runtime/yield", a_task_that_yields_has_its_batch_to_itself);
    scratch_add_test("/runtime/failed-yield", a_failed_yield_keeps_what_was_committed_before_it);
    scratch_add_test("/runtime/clock", tasks_wake_by_the_given_clock);
    g_test_add_func("/runtime/lock-rule", a_second_lock_is_refused);
    return g_test_run();
}
