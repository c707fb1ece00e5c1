/* /metrics, in the text format of Prometheus. There is a series for each session, gateway and open
 * alert. Only the estimates, which must be asked for, wait for a session or load its model. */
#include "handlers.h"

#include "sonde/session/watch.h"

#include <malloc.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* The samples of one metric must stand together, so each collects its own text. */
struct exposition {
    GPtrArray *families; /* of GString, in the order of first use */
    GHashTable *by_name;
    GString *labels; /* of the samples being added */
};

/* A NULL value leaves it out. */
static void add_label(struct exposition *page, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(page->labels, "%s%s=\"", page->labels->len ? "," : "", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            g_string_append_c(page->labels, '\\');
        g_string_append_c(page->labels, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(page->labels, '"');
}

/* A name that ends in _total is a counter. A value that is not known is left out. */
static void sample(struct exposition *page, const char *name, double value, const char *help)
{
    if (!isfinite(value))
        return;
    GString *family = g_hash_table_lookup(page->by_name, name);
    if (!family) {
        family = g_string_new(NULL);
        g_string_printf(family, "# HELP sonde_%s %s\n# TYPE sonde_%s %s\n", name, help, name,
                        g_str_has_suffix(name, "_total") ? "counter" : "gauge");
        g_ptr_array_add(page->families, family);
        g_hash_table_insert(page->by_name, (char *)name, family);
    }
    g_string_append_printf(family,
                           page->labels->len ? "sonde_%s{%s} %.15g\n" : "sonde_%s%s %.15g\n", name,
                           page->labels->str, value);
}

static double file_size(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    struct stat file;
    return stat(name, &file) == 0 ? (double)file.st_size : 0;
}

static void add_store(struct exposition *page, struct store *store)
{
    struct store_statistics counts = store_statistics(store);
    const char *path = store_path(store);
    sample(page, "store_commits_total", (double)counts.commits, "Durable transactions.");
    sample(page, "store_writes_total", (double)counts.writes, "Writes, which share commits.");
    sample(page, "store_failed_writes_total", (double)counts.failed_writes, "Writes that failed.");
    sample(page, "store_commit_seconds_total", counts.commit_seconds, "Time spent committing.");
    sample(page, "store_failing", counts.failing, "1 while the disk is full or faulty.");
    sample(page, "store_size_bytes", file_size(path, "") + file_size(path, "-wal"),
           "The database and its log.");
    sample(page, "store_cache_bytes", (double)counts.cache_bytes,
           "Pages of the database in the heap.");
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return;
    sample(page, "disk_free_bytes", (double)disk.f_bavail * (double)disk.f_frsize,
           "Space left on the database's disk.");
    sample(page, "disk_size_bytes", (double)disk.f_blocks * (double)disk.f_frsize,
           "Size of the database's disk.");
}

static void add_runtime(struct exposition *page, const struct admin *admin)
{
    struct runtime_statistics counts = runtime_statistics(admin->runtime);
    sample(page, "start_timestamp_seconds", admin->started, "When the daemon started.");
    sample(page, "sessions", counts.sessions, "Sessions stored.");
    sample(page, "loaded_sessions", counts.loaded_sessions, "Sessions with a model in memory.");
    sample(page, "loaded_bytes", (double)counts.loaded_bytes, "Memory of the loaded sessions.");
    sample(page, "memory_budget_bytes", (double)counts.memory_budget,
           "Memory beyond which idle sessions unload.");
    struct mallinfo2 heap = mallinfo2();
    sample(page, "heap_bytes", (double)(heap.uordblks + heap.hblkhd), "Memory allocated, in all.");
    sample(page, "refits_total", (double)counts.refits, "Refits of a model.");
    sample(page, "unloads_total", (double)counts.unloads, "Sessions unloaded to save memory.");
    sample(page, "reviews_total", (double)counts.reviews,
           "Times a session was woken by its alarm.");
    sample(page, "failed_reviews_total", (double)counts.failed_reviews, "Those that failed.");
    sample(page, "reviews_under_way", counts.reviews_under_way, "Those that have not ended.");
    add_label(page, "version", SONDE_VERSION);
    sample(page, "build_info", 1, "The daemon's version.");
}

static void add_quantity(struct exposition *page, const struct quantity *quantity)
{
    const struct quantity_record *record = &quantity->record;
    size_t session_labels = page->labels->len;
    add_label(page, "quantity", quantity->settings.name);
    sample(page, "session_held_readings", (double)record->held, "Readings kept out of the map.");
    sample(page, "session_expected_error", record->expected_error,
           "Expected error of the map now, in the sensor's unit.");
    sample(page, "session_target_error", quantity->settings.stop.target_sd,
           "The session's target_sd.");
    sample(page, "session_coverage_ratio", record->coverage,
           "Share of recent readings inside their predicted 95% interval.");
    sample(page, "session_coverage_readings", record->coverage_count,
           "Readings behind that share.");
    sample(page, "session_stuck_nodes", record->stuck_nodes, "Nodes that repeat one value.");
    sample(page, "session_suspect_nodes", record->suspect_nodes,
           "Nodes with another lasting fault.");
    sample(page, "session_failed_refits", record->failed_refits, "Refits that have failed.");
    if (quantity->settings.name) {
        sample(page, "quantity_readings_total", (double)record->stored,
               "Readings stored, of one quantity.");
        sample(page, "quantity_lacking_nodes", record->lacking_nodes,
               "Nodes that answer without it.");
    }
    g_string_truncate(page->labels, session_labels);
}

static void add_session(struct exposition *page, const struct session_status *status)
{
    const struct progress *progress = &status->progress;
    sample(page, "session_nodes", status->node_count, "Nodes in the graph.");
    sample(page, "session_readings_total", (double)progress->last_key, "Readings stored.");
    sample(page, "session_rejected_total", (double)progress->rejected, "Input that was rejected.");
    sample(page, "session_last_reading_timestamp_seconds", progress->last_received,
           "When the latest reading arrived.");
    sample(page, "session_dead_nodes", progress->dead_nodes, "Nodes that do not answer.");
    sample(page, "session_overdue_nodes", progress->watch.overdue_nodes.count,
           "Nodes that have been silent for too long.");
    sample(page, "session_alerts_total", (double)progress->watch.last_alert, "Alerts opened.");
    for (int q = 0; q < status->settings.quantity_count; q++)
        add_quantity(page, &status->quantities[q]);
}

static bool add_gateway(const struct gateway_record *gateway, void *data)
{
    struct exposition *page = data;
    size_t session_labels = page->labels->len;
    add_label(page, "gateway", gateway->name);
    sample(page, "gateway_last_contact_timestamp_seconds", gateway->last_contact,
           "When the gateway was last heard.");
    sample(page, "gateway_readings_total", (double)gateway->readings, "Readings it has sent.");
    sample(page, "gateway_expired_leases_total", (double)gateway->expired_leases,
           "Leases it has let expire.");
    sample(page, "gateway_lost_messages_total", (double)gateway->lost, "Messages it had to drop.");
    sample(page, "gateway_silent", gateway->silent, "1 while it is later than it should be.");
    sample(page, "gateway_failing", gateway->failure_run >= GATEWAY_FAILING_RUN,
           "1 while it fails at one node after another.");
    g_string_truncate(page->labels, session_labels);
    return true;
}

static void add_problems(struct exposition *page, const struct session_status *status, double now)
{
    size_t session_labels = page->labels->len;
    for (struct problem problem = {0, -1}; problem_next(status, &problem);)
        if (problem_holds(status, problem, now)) {
            add_label(page, "kind", problem_names[problem.kind]);
            add_label(page, "quantity", problem_quantity(status, problem));
            sample(page, "session_problem", 1, "A problem that the session has now.");
            g_string_truncate(page->labels, session_labels);
        }
}

static bool add_alert(const struct alert_record *alert, void *data)
{
    struct exposition *page = data;
    size_t session_labels = page->labels->len;
    add_label(page, "kind", alert->kind);
    add_label(page, "rule", alert->rule);
    add_label(page, "quantity", alert->quantity);
    sample(page, "alert_open", 1, "An alert that is open.");
    sample(page, "alert_opened_timestamp_seconds", alert->opened, "When it opened.");
    g_string_truncate(page->labels, session_labels);
    return true;
}

/* If the store cannot be read, the gateways and alerts are missing and the rest, which says why, is
 * there. */
static void add_sessions(struct exposition *page, struct runtime *runtime)
{
    g_autoptr(GPtrArray) sessions = runtime_list(runtime);
    double now = runtime_wall_time(runtime);
    struct db *db = store_begin_read(runtime_store(runtime));
    for (guint i = 0; i < sessions->len; i++) {
        struct quantity room[SESSION_MAX_QUANTITIES];
        struct session_status present = session_status_at(sessions->pdata[i], now, room);
        const struct session_status *status = &present;
        g_string_truncate(page->labels, 0);
        add_label(page, "session", status->name);
        add_session(page, status);
        add_problems(page, status, now);
        db_each_gateway(db, status->session, add_gateway, page);
        if (status->progress.watch.last_alert)
            db_each_open_alert(db, status->session, add_alert, page);
        add_label(page, "state", session_state_names[status->progress.state]);
        sample(page, "session_state", 1, "The session's state.");
    }
    store_end_read(db, NULL);
}

struct node_estimates {
    struct graph *graph;
    int count;
    char *names[SESSION_MAX_QUANTITIES];
    struct estimate each[SESSION_MAX_QUANTITIES];
};

static bool take_estimates(struct session *session, void *data, GError **error)
{
    struct node_estimates *found = data;
    for (; found->count < session_settings(session)->quantity_count; found->count++) {
        if (!session_estimate(session, found->count, NAN, NAN, &found->each[found->count], error))
            return false;
        found->names[found->count] =
            g_strdup(session_quantity(session, found->count)->settings.name);
    }
    found->graph = graph_ref(session_graph(session));
    return true;
}

static void add_map(struct exposition *page, const struct graph *graph, const char *quantity,
                    const struct map *map)
{
    size_t session_labels = page->labels->len;
    for (int i = 0; i < graph->node_count; i++) {
        add_label(page, "quantity", quantity);
        add_label(page, "node", graph->nodes[i].id);
        sample(page, "node_mean", map->mean[i], "The estimate, in the sensor's unit.");
        sample(page, "node_sd", map->sd[i], "Its standard deviation.");
        sample(page, "node_above_ratio", map->above ? map->above[i] : NAN,
               "The probability of being above the session's threshold.");
        g_string_truncate(page->labels, session_labels);
    }
}

/* A session that is gone or cannot be loaded is marked so, and does not fail the whole scrape. */
static void add_estimates(struct exposition *page, struct runtime *runtime, const char *name)
{
    struct node_estimates found = {0};
    bool known = runtime_call(runtime, name, TASK_LOADED, take_estimates, &found, NULL);
    g_string_truncate(page->labels, 0);
    add_label(page, "session", name);
    sample(page, "session_estimates_up", known, "1 if the estimates asked for could be made.");
    for (int q = 0; q < found.count; q++) {
        if (known)
            add_map(page, found.graph, found.names[q], &found.each[q].map);
        estimate_clear(&found.each[q]);
        g_free(found.names[q]);
    }
    g_clear_pointer(&found.graph, graph_unref);
}

/* The sessions that `estimates` names, each once. */
static GPtrArray *read_estimated(const struct http_request *request, GError **error)
{
    enum { MOST_SESSIONS = 32 };
    g_auto(GStrv) names =
        g_strsplit(http_query(request, "estimates") ?: "", ",", MOST_SESSIONS + 1);
    if (g_strv_length(names) > MOST_SESSIONS) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "estimates names at most %d sessions",
                    MOST_SESSIONS);
        return NULL;
    }
    GPtrArray *sessions = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++)
        if (**name && !g_ptr_array_find_with_equal_func(sessions, *name, g_str_equal, NULL))
            g_ptr_array_add(sessions, g_strdup(*name));
    return sessions;
}

void get_metrics(struct http_request *request, void *context)
{
    const struct admin *admin = context;
    GError *error = NULL;
    g_autoptr(GPtrArray) estimated = read_estimated(request, &error);
    if (!estimated) {
        http_reply_error(request, error);
        return;
    }
    g_autoptr(GPtrArray) families = g_ptr_array_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) labels = g_string_new(NULL);
    struct exposition page = {families, by_name, labels};
    add_store(&page, runtime_store(admin->runtime));
    add_runtime(&page, admin);
    add_sessions(&page, admin->runtime);
    for (guint i = 0; i < estimated->len; i++)
        add_estimates(&page, admin->runtime, estimated->pdata[i]);

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < families->len; i++) {
        g_autoptr(GString) family = families->pdata[i];
        g_string_append_len(text, family->str, (gssize)family->len);
    }
    http_server_write_metrics(admin->server, text);
    http_reply_text(request, 200, "text/plain; version=0.0.4; charset=utf-8", text);
}
