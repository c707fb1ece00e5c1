/* The runtime's threads and commits, below HTTP. */
#include "sonde/runtime/runtime.h"
#include "../../../src/store/db.h"
#include "scratch.h"
#include "sonde/base/log.h"
#include "sonde/session/fields.h"
#include "sonde/session/ingest.h"

#include <math.h>
#include <stdatomic.h>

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
    struct offer offer = {0, session_graph(session)->nodes[node].id, id, NAN,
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
    db_add_event(db, &(struct event_record){.session = 404});
}

static bool post_and_spoil(struct session *session, void *number, GError **error)
{
    session_write(session, break_a_constraint, NULL, NULL);
    return post(session, number, error);
}

static bool assert_unread(struct session *session, void *node, GError **error)
{
    (void)error;
    struct model_summary summary;
    session_summarise(session, &summary);
    g_assert_cmpint(summary.working_set, <=, 1);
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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    log_set_level("error");
    scratch_add_test("/runtime/one-commit", an_exchange_is_one_commit);
    scratch_add_test("/runtime/failed-commit", a_failed_commit_leaves_the_session_as_stored);
    scratch_add_test("/runtime/full-queue",
                     a_full_queue_refuses_and_a_busy_session_delays_no_other);
    scratch_add_test("/runtime/threads", many_threads_store_each_reading_once);
    return g_test_run();
}
