/* The server's life and its event loop.
 *
 * libmicrohttpd's own epoll thread stalls when exactly 128 sockets are ready, and its poll thread
 * slows with each idle connection. So this loop waits on the library's epoll descriptor, and calls
 * the library only when it need not block. Other threads never touch the library: they queue a
 * request as ready and wake the loop. */
#include "internal.h"

#include "sonde/base/log.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    HELPER_THREADS = 8,
    TURN_MS = 250,          /* the longest sleep, and the period of the check on deadlines */
    SPARE_CONNECTIONS = 32, /* accepted past the limit, while idle ones make room */
    SPARE_FILES = 512,      /* for databases, spools and lingering sockets */
    FAREWELL_SECONDS = 5,
};

/* Does what other threads have asked for. False when it is time to stop. */
static bool take_messages(struct http_server *server)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    for (GList *link; (link = g_queue_pop_head_link(&server->ready));)
        MHD_resume_connection(((struct http_request *)link->data)->transport);
    if (server->draining && !server->quiet) {
        /* Clients now queue at the socket, which systemd keeps open for the next process. */
        MHD_quiesce_daemon(server->daemon);
        connections_close_streams(server);
        server->quiet = true;
        g_cond_broadcast(&server->changed);
    }
    return !server->stopping;
}

static void await_work(struct http_server *server)
{
    MHD_UNSIGNED_LONG_LONG wait_ms = TURN_MS;
    MHD_get_timeout(server->daemon, &wait_ms);
    if (wait_ms == 0 && server->lingering.count == 0)
        return;
    poll(server->watched, 2 + server->lingering.count, (int)MIN(wait_ms, TURN_MS));
    eventfd_t count = 0;
    if (server->watched[1].revents)
        (void)eventfd_read(server->wake_fd, &count);
}

static void *run_loop(void *data)
{
    struct http_server *server = data;
    gint64 next_check = 0;
    for (;;) {
        await_work(server);
        if (atomic_exchange(&server->woken, false) && !take_messages(server))
            return NULL;

        gint64 now = g_get_monotonic_time();
        atomic_store_explicit(&server->last_turn, now, memory_order_relaxed);
        lingering_serve(&server->lingering, now);
        if (now >= next_check) {
            connections_close_overdue(server, now);
            next_check = now + TURN_MS * G_TIME_SPAN_MILLISECOND;
        }
        MHD_run(server->daemon);
    }
}

/* Raises the limit on open files, and returns how many connections fit under it. */
static int affordable_connections(int wanted)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    rlim_t spare = MIN(files.rlim_cur / 2, SPARE_FILES);
    return (int)MIN((rlim_t)wanted, files.rlim_cur - spare);
}

static bool read_tls_files(struct http_server *server, const struct http_options *options,
                           GError **error)
{
    if (!options->tls_certificate != !options->tls_key)
        return fail(error, SONDE_ERROR_INVALID, "TLS needs both a certificate and a key");
    server->tls_certificate = g_strdup(options->tls_certificate);
    server->tls_key = g_strdup(options->tls_key);
    return !server->tls_key || http_server_read_certificate(server, error);
}

struct http_server *http_server_new(const struct http_options *options, GError **error)
{
    struct http_server *server = g_new0(struct http_server, 1);
    server->options = (struct http_options){
        .max_connections = affordable_connections(options->max_connections ?: 4096),
        .idle_seconds = options->idle_seconds ?: 60,
        .body_heap = MIN(options->body_heap ?: SIZE_MAX, 32 * MIB),
        .body_spool = options->body_spool ?: 4096 * MIB,
        .rate_limit = options->rate_limit,
        .authenticate = options->authenticate,
        .authenticate_context = options->authenticate_context,
    };
    server->spool_directory = g_strdup(options->spool_directory ?: g_get_tmp_dir());
    server->endpoints = g_ptr_array_new_with_free_func(g_free);
    server->local_identity = http_identity_new(NULL, HTTP_ADMIN, NULL);
    server->lingering.sockets = server->watched + 2;
    server->listener = -1;
    server->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    g_mutex_init(&server->lock);
    g_cond_init(&server->changed);
    if (read_tls_files(server, options, error) && listener_open(server, options->listen, error))
        return server;
    http_server_free(server);
    return NULL;
}

/* Paths and queries are split first and decoded after, so that %2F is no separator. */
static size_t keep_escapes(G_GNUC_UNUSED void *unused, G_GNUC_UNUSED struct MHD_Connection *from,
                           char *text)
{
    return strlen(text);
}

bool http_server_start(struct http_server *server, GError **error)
{
    (void)signal(SIGPIPE, SIG_IGN);
    static const struct MHD_OptionItem plain[] = {{MHD_OPTION_END}};
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (server->tls_key ? MHD_USE_TLS : 0), 0,
        NULL, NULL, exchange_step, server,
        MHD_OPTION_LISTEN_SOCKET, server->listener,
        MHD_OPTION_CONNECTION_LIMIT, server->options.max_connections + SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, server->options.idle_seconds,
        MHD_OPTION_NOTIFY_CONNECTION, connection_notify, server,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, server->tls_key ? tls_options : plain,
        MHD_OPTION_END);
    /* clang-format on */
    if (!server->daemon)
        return fail(error, SONDE_ERROR_INVALID, "the HTTP server cannot start");

    int events = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->watched[0] = (struct pollfd){events, POLLIN};
    server->watched[1] = (struct pollfd){server->wake_fd, POLLIN};
    server->last_turn = g_get_monotonic_time();
    server->helpers = g_thread_pool_new(server_run_job, NULL, HELPER_THREADS, TRUE, NULL);
    server->thread = g_thread_new("http", run_loop, server);
    return true;
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}

bool http_server_is_loopback(const struct http_server *server)
{
    return server->loopback;
}

bool http_server_is_responsive(struct http_server *server)
{
    return g_get_monotonic_time() - server->last_turn < 5 * G_TIME_SPAN_SECOND;
}

void http_server_drain(struct http_server *server)
{
    if (!server->thread)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    server->draining = true;
    server_wake(server);
    while (!server->quiet || server->borrowed > 0)
        g_cond_wait(&server->changed, &server->lock);
}

static void stop(struct http_server *server)
{
    http_server_drain(server);
    gint64 deadline = g_get_monotonic_time() + FAREWELL_SECONDS * G_TIME_SPAN_SECOND;
    g_mutex_lock(&server->lock);
    while (server->in_flight > 0 && g_cond_wait_until(&server->changed, &server->lock, deadline))
        continue;
    if (server->in_flight > 0)
        log_warning("replies_abandoned", "count", log_number(server->in_flight));
    server->stopping = true;
    g_mutex_unlock(&server->lock);
    server_wake(server);
    g_thread_join(server->thread);
    g_thread_pool_free(server->helpers, FALSE, TRUE);
    MHD_stop_daemon(server->daemon);
    lingering_serve(&server->lingering, G_MAXINT64);
}

void http_server_free(struct http_server *server)
{
    if (!server)
        return;
    if (server->thread)
        stop(server);
    if (server->listener >= 0)
        close(server->listener);
    close(server->wake_fd);
    g_mutex_clear(&server->lock);
    g_cond_clear(&server->changed);
    g_ptr_array_unref(server->endpoints);
    http_identity_unref(server->local_identity);
    g_free(server->url);
    g_free(server->spool_directory);
    g_free(server->tls_certificate);
    g_free(server->tls_key);
    certificate_unref(server->certificate);
    g_free(server);
}
