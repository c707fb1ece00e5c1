/* Puts the daemon together, runs it, and takes it apart in the opposite order. */
#include "serve.h"

#include "sonde/api/admin.h"
#include "sonde/api/api.h"
#include "sonde/api/exchange.h"
#include "sonde/api/page.h"
#include "sonde/api/space.h"
#include "sonde/api/tokens.h"
#include "sonde/base/log.h"
#include "sonde/base/memory.h"
#include "sonde/linalg/linalg.h"
#include "sonde/runtime/learning.h"
#include "sonde/runtime/memory.h"

#include <glib-unix.h>
#include <malloc.h>
#include <systemd/sd-daemon.h>

static void add_routes(struct admin *daemon, struct dashboard *dashboard)
{
    http_server_add_routes(daemon->server, api_routes, daemon->runtime);
    http_server_add_routes(daemon->server, exchange_routes, daemon->runtime);
    http_server_add_routes(daemon->server, space_routes, daemon->runtime);
    http_server_add_routes(daemon->server, learning_routes, daemon->learning);
    http_server_add_routes(daemon->server, admin_routes, daemon);
    http_server_add_routes(daemon->server, page_routes, dashboard);
    http_server_add_routes(daemon->server, site_plan_routes, daemon->runtime);
}

static struct http_server *open_server(const struct config *config, struct keyring *keyring,
                                       GError **error)
{
    g_autofree char *directory = g_path_get_dirname(config->db);
    struct http_options options = {
        .listen = config->listen,
        .spool_directory = directory,
        .tls_certificate = config->tls_cert,
        .tls_key = config->tls_key,
        .max_connections = (int)config->max_connections,
        .idle_seconds = (int)config->idle_timeout,
        .body_heap = (size_t)config->memory * MIB / 8,
        .body_spool = (size_t)config->spool * MIB,
        .rate_limit = config->rate_limit,
        .authenticate = keyring_authenticate,
        .authenticate_context = keyring,
    };
    return http_server_new(&options, error);
}

static bool check_exposure(const struct config *config, struct http_server *server,
                           struct keyring *keyring, GError **error)
{
    bool exposed = !http_server_is_loopback(server);
    if (exposed || config->require_tokens)
        keyring_require(keyring);
    if (config->require_tokens && keyring_is_empty(keyring))
        log_warning("no_tokens", "file", config->tokens, "hint",
                    "every request is refused until 'sonde token create' makes one");
    else if (exposed && keyring_is_empty(keyring))
        return fail(error, SONDE_ERROR_INVALID,
                    "listening beyond loopback needs tokens, and %s has none; make one with "
                    "'sonde token create NAME --role admin --db %s'",
                    config->tokens, config->db);
    if (exposed && !config->tls_key)
        log_warning("no_tls", "hint", "tokens cross the network in clear text");
    return true;
}

static void unload_sessions(size_t bytes, void *runtime)
{
    size_t loaded = runtime_statistics(runtime).loaded_bytes;
    runtime_unload_down_to(runtime, loaded - MIN(bytes, loaded));
}

/* Scratch arrays would otherwise be returned to the system, and faulted in again for each request.
 * Each arena may keep this much, until trim_heap(). */
static void keep_scratch_memory(size_t budget)
{
    int slack = (int)CLAMP(budget / 16 / g_get_num_processors(), 8 * MIB, 64 * MIB);
    mallopt(M_MMAP_THRESHOLD, slack / 2);
    mallopt(M_TRIM_THRESHOLD, slack);
}

static bool start(struct admin *daemon, const struct config *config, struct keyring *keyring,
                  struct dashboard *dashboard, GError **error)
{
    struct runtime_options options = {
        .database = config->db,
        .memory_budget = (size_t)config->memory * MIB,
        .max_sessions = (int)config->max_sessions,
    };
    daemon->server = open_server(config, keyring, error);
    if (!daemon->server || !check_exposure(config, daemon->server, keyring, error))
        return false;
    daemon->runtime = runtime_open(&options, error);
    if (!daemon->runtime)
        return false;
    keep_scratch_memory(runtime_statistics(daemon->runtime).memory_budget);
    memory_set_relief(unload_sessions, daemon->runtime);
    daemon->started = runtime_wall_time(daemon->runtime);
    admin_start_housekeeping(daemon->runtime, config->keep_snapshots);
    daemon->learning = learning_open(daemon->runtime);
    add_routes(daemon, dashboard);
    return http_server_start(daemon->server, error);
}

static void stop(struct admin *daemon)
{
    if (daemon->runtime) {
        http_server_drain(daemon->server);
        runtime_drain(daemon->runtime);
    }
    http_server_free(daemon->server);
    learning_close(daemon->learning);
    runtime_close(daemon->runtime);
}

static gboolean quit(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

struct renewal {
    const struct config *config;
    struct admin *daemon;
};

static gboolean renew_certificate(void *data)
{
    const struct renewal *renewal = data;
    g_autoptr(GError) error = NULL;
    if (!renewal->config->tls_key)
        log_info("nothing_to_reload");
    else if (http_server_read_certificate(renewal->daemon->server, &error))
        log_info("certificate_reloaded", "file", renewal->config->tls_cert);
    else
        log_error("certificate_kept", "error", error->message);
    return G_SOURCE_CONTINUE;
}

static gboolean reassure_watchdog(void *server)
{
    if (http_server_is_responsive(server))
        sd_notify(false, "WATCHDOG=1");
    return G_SOURCE_CONTINUE;
}

static gboolean trim_heap(G_GNUC_UNUSED void *unused)
{
    malloc_trim(0);
    return G_SOURCE_CONTINUE;
}

/* By default glibc gives each worker an arena that keeps its largest refit's memory for ever, which
 * makes the daemon three times its size. */
static void keep_heap_small(void)
{
    enum { TRIM_SECONDS = 10 };
    mallopt(M_ARENA_MAX, (int)g_get_num_processors());
    g_timeout_add_seconds(TRIM_SECONDS, trim_heap, NULL);
}

int serve(const struct config *config, const struct companion *companion)
{
    keep_heap_small();
    linalg_cholesky(1, &(double){1}, 1); /* OpenBLAS maps its buffer while there is room for it */
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_unix_signal_add(SIGTERM, quit, loop);
    g_unix_signal_add(SIGINT, quit, loop);
    struct admin daemon = {0};
    g_unix_signal_add(SIGHUP, renew_certificate, &(struct renewal){config, &daemon});
    (void)signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then a failed write like any other */

    g_autoptr(GError) error = NULL;
    g_autoptr(Keyring) keyring = keyring_open(config->tokens, &error);
    g_auto(Dashboard) dashboard = {0};
    if (!keyring || !dashboard_init(&dashboard, config->map_tiles, config->map_credit, &error) ||
        !start(&daemon, config, keyring, &dashboard, &error)) {
        stop(&daemon);
        cli_report(error);
        return EXIT_FAILED;
    }
    const char *url = http_server_url(daemon.server);
    log_info("listening", "url", url, "db", config->db, "version", SONDE_VERSION);
    sd_notifyf(false, "READY=1\nSTATUS=Listening on %s", url);
    uint64_t watchdog_us = 0;
    if (sd_watchdog_enabled(false, &watchdog_us) > 0)
        g_timeout_add((guint)(watchdog_us / 3000), reassure_watchdog, daemon.server);
    if (companion)
        companion->start(daemon.runtime, url, companion->data);

    g_main_loop_run(loop);

    sd_notify(false, "STOPPING=1");
    log_info("stopping");
    if (companion)
        companion->stop(companion->data);
    stop(&daemon);
    log_info("stopped");
    return EXIT_OK;
}

int serve_command(int argc, char **argv)
{
    static const struct usage usage = {
        NULL,
        "Runs the daemon.\n\n"
        "Each setting may also come from the environment (SONDE_MAX_SESSIONS=50) or from the file\n"
        "named by --config (max-sessions = 50). A flag wins over both, and the environment over\n"
        "the file.",
        "Examples:\n"
        "  sonde serve\n"
        "  sonde serve --listen 0.0.0.0:7663 --db farm.db --tls-cert cert.pem --tls-key key.pem\n"};
    g_auto(Config) config = {0};
    if (!config_parse(&config, CONFIG_ALL_FLAGS, &usage, NULL, &argc, &argv))
        return EXIT_USAGE;
    return serve(&config, NULL);
}
