/* What the daemon does for its store unasked. */
#include "sonde/api/admin.h"
#include "sonde/base/log.h"
#include "sonde/store/archive.h"

static void thin_snapshots(void *data)
{
    struct service *service = data;
    g_autoptr(GPtrArray) sessions = service_list(service);
    g_autoptr(GError) error = NULL;
    int deleted = 0;
    for (guint i = 0; i < sessions->len && !error && !service_is_stopping(service); i++) {
        const struct session_status *status = sessions->pdata[i];
        store_thin_snapshots(service_store(service), status->session, service_wall_time(), &deleted,
                             &error);
    }
    if (deleted)
        log_info("snapshots_thinned", "deleted", log_number(deleted));
    if (error)
        log_warning("thinning_failed", "error", error->message);
}

static gboolean thin_soon(void *service)
{
    service_run_job(service, thin_snapshots, service);
    return G_SOURCE_CONTINUE;
}

static void purge(void *store)
{
    store_purge(store, NULL);
}

void admin_start_housekeeping(struct service *service, bool keep_snapshots)
{
    enum { THINNING_SECONDS = 3600 };
    if (store_forget_imports(service_store(service), NULL))
        service_run_job(service, purge, service_store(service));
    if (keep_snapshots)
        return;
    thin_soon(service);
    g_timeout_add_seconds(THINNING_SECONDS, thin_soon, service);
}
