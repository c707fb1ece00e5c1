/* The service's threads and commits, below HTTP. */
#include "../../../src/store/db.h"
#include "scratch.h"
#include "sonde/base/log.h"
#include "sonde/session/fields.h"
#include "sonde/session/ingest.h"

#include <math.h>
#include <stdatomic.h>

enum { SIDE = 5, NODES = SIDE * SIDE };

static struct service *open_service(size_t memory_budget)
{
    const char *path = scratch_database();
    g_autoptr(GError) error = NULL;
    struct service *service = service_open(&(struct service_options){path, memory_budget}, &error);
    g_assert_no_error(error);
    return service;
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
    struct offer offer = {0, session->graph->nodes[node].id, id, NAN,
                          sin(node % SIDE) + 0.1 * sin(n)};
    g_autoptr(json_t) outcome =
        ingest_offer(ingest, &offer, error) ? ingest_finish(ingest, error) : NULL;
    g_auto(NextReply) next = {0};
    return outcome &&
           session_next(session, &(struct next_request){"g", true, .count = 1, .time = NAN}, &next,
                        error);
}

static int64_t readings_of(struct service *service, const char *name)
{
    g_autoptr(SessionStatus) status = service_status(service, name, NULL);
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
    g_autoptr(Service) service = open_service(0);
    g_assert_true(service_call(service, "s", TASK_NAME, create, NULL, NULL));
    uint64_t before = store_statistics(service_store(service)).writes;
    for (int n = 0; n < 50; n++)
        g_assert_true(service_call(service, "s", TASK_LOADED, post, GINT_TO_POINTER(n), NULL));
    service_drain(service);
    uint64_t writes = store_statistics(service_store(service)).writes - before;
    g_assert_cmpint(writes, >=, 50);
    g_assert_cmpint(writes, <=, 50 + service_statistics(service).refits);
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
    g_assert_cmpint(session->nodes[GPOINTER_TO_INT(node)].record.readings, ==, 0);
    return true;
}

static void a_failed_commit_leaves_the_session_as_stored(void)
{
    g_autoptr(Service) service = open_service(0);
    g_assert_true(service_call(service, "s", TASK_NAME, create, NULL, NULL));
    g_assert_true(service_call(service, "s", TASK_LOADED, post, GINT_TO_POINTER(0), NULL));
    g_assert_false(
        service_call(service, "s", TASK_LOADED, post_and_spoil, GINT_TO_POINTER(1), NULL));
    g_assert_true(service_call(service, "s", TASK_LOADED, assert_unread, GINT_TO_POINTER(7), NULL));
    g_assert_cmpint(readings_of(service, "s"), ==, 1);
    g_assert_true(service_call(service, "s", TASK_LOADED, post, GINT_TO_POINTER(1), NULL));
    g_assert_cmpint(readings_of(service, "s"), ==, 2);
}

static void a_full_queue_refuses_and_a_busy_session_delays_no_other(void)
{
    tally = (struct tally){0};
    g_autoptr(Service) service = open_service(0);
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_assert_true(service_call(service, "busy", TASK_NAME, create, NULL, NULL));
    service_submit(service, "busy", TASK_LOADED, wait_at, count_outcome, gate);
    for (int i = 0; i < SERVICE_MAX_QUEUE + 10; i++)
        service_submit(service, "busy", TASK_LOADED, post, count_outcome, GINT_TO_POINTER(i % 3));
    g_assert_cmpint(tally.failed, >=, 10);
    g_assert_cmpint(tally.failed, <=, 11);
    g_assert_true(service_call(service, "other", TASK_NAME, create, NULL, NULL));
    g_assert_true(service_call(service, "other", TASK_LOADED, post, NULL, NULL));

    g_async_queue_push(gate, gate);
    service_drain(service);
    g_assert_cmpint(tally.succeeded + tally.failed, ==, SERVICE_MAX_QUEUE + 11);
    g_assert_cmpint(tally.failed, <=, 11);
    g_assert_cmpint(readings_of(service, "busy"), ==, 3);
}

enum { SESSIONS = 4, CLIENTS = 8, POSTS = 60 };
static const char *const names[SESSIONS] = {"a", "b", "c", "d"};

static void *be_a_client(void *service)
{
    for (int n = 0; n < POSTS * SESSIONS; n++) {
        const char *name = names[g_random_int_range(0, SESSIONS)];
        g_assert_true(service_call(service, names[n % SESSIONS], TASK_LOADED, post,
                                   GINT_TO_POINTER(n / SESSIONS), NULL));
        g_assert_null(service_recall(service, name, "nothing", 1));
        g_ptr_array_unref(service_list(service));
    }
    return NULL;
}

/* With no memory to spare, sessions unload and reload while refits run and clients repeat each
 * other. */
static void many_threads_store_each_reading_once(void)
{
    struct service *service = open_service(1);
    for (int i = 0; i < SESSIONS; i++)
        g_assert_true(service_call(service, names[i], TASK_NAME, create, NULL, NULL));
    GThread *threads[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        threads[i] = g_thread_new("client", be_a_client, service);
    for (int i = 0; i < CLIENTS; i++)
        g_thread_join(threads[i]);
    g_assert_cmpint(service_statistics(service).unloads, >, 0);
    service_close(service);

    service = open_service(0);
    g_assert_cmpint(service_statistics(service).loaded_sessions, ==, 0);
    for (int i = 0; i < SESSIONS; i++)
        g_assert_cmpint(readings_of(service, names[i]), ==, POSTS);
    service_close(service);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    log_set_level("error");
    scratch_add_test("/service/one-commit", an_exchange_is_one_commit);
    scratch_add_test("/service/failed-commit", a_failed_commit_leaves_the_session_as_stored);
    scratch_add_test("/service/full-queue",
                     a_full_queue_refuses_and_a_busy_session_delays_no_other);
    scratch_add_test("/service/threads", many_threads_store_each_reading_once);
    return g_test_run();
}
