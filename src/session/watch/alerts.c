#include "alerts.h"
#include "sonde/base/log.h"

static void free_alert(void *data)
{
    struct alert_record *alert = data;
    g_free((char *)alert->kind);
    g_free((char *)alert->rule);
    g_free((char *)alert->quantity);
    g_free((char *)alert->detail);
    g_free((char *)alert->evidence);
    g_free(alert);
}

static struct alert_record *copy_alert(const struct alert_record *alert)
{
    struct alert_record *copy = g_memdup2(alert, sizeof *alert);
    copy->kind = g_strdup(alert->kind);
    copy->rule = g_strdup(alert->rule);
    copy->quantity = g_strdup(alert->quantity);
    copy->detail = g_strdup(alert->detail);
    copy->evidence = g_strdup(alert->evidence);
    return copy;
}

static bool add_stored(const struct alert_record *alert, void *alerts)
{
    g_ptr_array_add(alerts, copy_alert(alert));
    return true;
}

void alerts_load(struct session *session, struct db *db)
{
    session->alerts = g_ptr_array_new_with_free_func(free_alert);
    if (db)
        db_each_open_alert(db, session->record.session, add_stored, session->alerts);
}

static struct alert_record *find(const struct session *session, const struct finding *finding)
{
    for (unsigned i = 0; i < session->alerts->len; i++) {
        struct alert_record *alert = session->alerts->pdata[i];
        if (g_str_equal(alert->kind, finding->kind) && g_strcmp0(alert->rule, finding->rule) == 0 &&
            g_strcmp0(alert->quantity, finding->quantity) == 0)
            return alert;
    }
    return NULL;
}

static void write_news(struct db *db, void *alert)
{
    db_save_alert(db, alert, true);
}

static void write_quietly(struct db *db, void *alert)
{
    db_save_alert(db, alert, false);
}

static void tell(struct session *session, struct alert_record *alert, const char *event)
{
    alert->changed = session->wall_time;
    session->progress.watch.alert_news++;
    session_write(session, write_news, copy_alert(alert), free_alert);
    log_event(isnan(alert->resolved) ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, event, "session",
              session->name, "kind", alert->kind, "rule", alert->rule, "quantity", alert->quantity,
              "detail", alert->detail, NULL);
}

static void set_calm(struct session *session, struct alert_record *alert, double since)
{
    alert->calm_since = since;
    session_write(session, write_quietly, copy_alert(alert), free_alert);
}

/* A fault that spreads is told again, at each quarter more: 30 times on the way to 1,000 nodes. */
static bool is_worse(const struct alert_record *alert, int count)
{
    return (int64_t)count - alert->count >= MAX(1, alert->count / 4);
}

bool alerts_weigh(struct session *session, const struct finding *finding)
{
    struct alert_record *alert = find(session, finding);
    if (!alert)
        return finding->cause == CAUSE_HOLDS;
    if (finding->cause != CAUSE_GONE) {
        if (!isnan(alert->calm_since))
            set_calm(session, alert, NAN);
        return finding->cause == CAUSE_HOLDS && is_worse(alert, finding->count);
    }
    if (!(alert->calm_since <=
          finding->time + CLOCK_TOLERANCE_SECONDS)) /* or the clock went back */
        set_calm(session, alert, finding->time);
    if (finding->time >= alert->calm_since + finding->resolve_after ||
        finding->resolve_after == 0) {
        alert->resolved = session->wall_time;
        tell(session, alert, "alert_resolved");
        g_ptr_array_remove(session->alerts, alert);
    }
    return false;
}

void alerts_announce(struct session *session, const struct finding *finding, const char *detail,
                     const json_t *evidence)
{
    struct alert_record *before = find(session, finding);
    g_autofree char *text = json_dumps(evidence, JSON_COMPACT);
    struct alert_record *alert = copy_alert(&(struct alert_record){
        .session = session->record.session,
        .number = before ? before->number : ++session->progress.watch.last_alert,
        .kind = finding->kind,
        .rule = finding->rule,
        .quantity = finding->quantity,
        .opened = before ? before->opened : session->wall_time,
        .resolved = NAN,
        .calm_since = NAN,
        .count = finding->count,
        .detail = detail,
        .evidence = text,
    });
    tell(session, alert, before ? "alert_worsened" : "alert_opened");
    g_ptr_array_remove(session->alerts, before);
    g_ptr_array_add(session->alerts, alert);
}

double alerts_resolving_time(const struct session *session, const struct finding *finding)
{
    const struct alert_record *alert = find(session, finding);
    return alert && !isnan(alert->calm_since) ? alert->calm_since + finding->resolve_after
                                              : INFINITY;
}

bool alerts_has_open(const struct session *session, const struct finding *finding)
{
    return find(session, finding);
}
