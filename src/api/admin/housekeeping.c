/* What the daemon does for its store unasked. */
#include "sonde/api/admin.h"
#include "sonde/base/log.h"
#include "sonde/session/corrections.h"
#include "sonde/session/ingest.h"
#include "sonde/store/archive.h"

static void thin_snapshots(void *data)
{
    struct runtime *runtime = data;
    g_autoptr(GPtrArray) sessions = runtime_list(runtime);
    g_autoptr(GError) error = NULL;
    int deleted = 0;
    for (guint i = 0; i < sessions->len && !error && !runtime_is_stopping(runtime); i++) {
        const struct session_status *status = sessions->pdata[i];
        store_thin_snapshots(runtime_store(runtime), status->session, runtime_wall_time(runtime),
                             &deleted, &error);
    }
    if (deleted)
        log_info("snapshots_thinned", "deleted", log_number(deleted));
    if (error)
        log_warning("thinning_failed", "error", error->message);
}

/* In short tasks, between which the session serves others. */
static void expire_readings(void *data)
{
    struct runtime *runtime = data;
    g_autoptr(GPtrArray) sessions = runtime_list(runtime);
    for (guint i = 0; i < sessions->len && !runtime_is_stopping(runtime); i++) {
        const struct session_status *status = sessions->pdata[i];
        g_autoptr(GError) error = NULL;
        double from = isnan(status->settings.retention_seconds) ? NAN : -INFINITY;
        while (!isnan(from) && !error)
            runtime_call(runtime, status->name, TASK_EXISTING, session_expire_readings, &from,
                         &error);
        if (error)
            log_warning("retention_failed", "session", status->name, "error", error->message);
    }
}

static void write_expiry(struct db *db, void *runtime)
{
    db_expire_receipts(db, runtime_wall_time(runtime) - INGEST_RECEIPT_SECONDS);
}

static void expire_receipts(void *runtime)
{
    store_write(runtime_store(runtime), write_expiry, runtime, NULL); /* or an hour later */
}

static void purge(void *store)
{
    store_purge(store, NULL);
}

void admin_start_housekeeping(struct runtime *runtime, bool keep_snapshots)
{
    enum { HOUR = 3600 };
    if (store_forget_imports(runtime_store(runtime), NULL))
        runtime_run_job(runtime, purge, runtime_store(runtime));
    runtime_repeat_job(runtime, HOUR / 10.0, HOUR, expire_receipts, runtime);
    runtime_repeat_job(runtime, HOUR / 10.0, HOUR, expire_readings, runtime);
    if (!keep_snapshots)
        runtime_repeat_job(runtime, 0, HOUR, thin_snapshots, runtime);
}
