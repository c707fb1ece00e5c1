/* Follows the session's alerts for one receiver. What it has been told is written down after it
 * has answered, so each change reaches it at least once. */
#include "jobs.h"
#include "receivers.h"

#include "sonde/formats/timestamp.h"

enum { LONGEST_WAIT = 30, PATIENCE_SECONDS = LONGEST_WAIT + 20 };
/* In times `resend`: how long the daemon may be away, and a resolution is repeated. */
enum { ROUNDS_UNREACHABLE = 5, ROUNDS_RESOLVED = 5 };

struct follower {
    const struct context *context;
    double resend;
    struct client *daemon;
    struct receiver receiver;
    char *file;
    struct retry asking, delivering;

    /* {cursor, told: {key: alert}}: the open alerts, and the resolved ones still to be repeated. */
    json_t *state, *saved;
    double next_review, next_repeat, last_answer; /* steady time */
};

static void free_follower(void *data)
{
    struct follower *follower = data;
    client_free(follower->daemon);
    receiver_clear(&follower->receiver);
    g_free(follower->file);
    json_decref(follower->state);
    json_decref(follower->saved);
    g_free(follower);
}

static bool is_alert(const json_t *alert)
{
    return member_text(alert, "session") && member_text(alert, "kind") &&
           member_text(alert, "detail") && member_text(alert, "opened");
}

static bool is_open(const json_t *alert)
{
    return !member_text(alert, "resolved");
}

/* A session that is made again under its name counts from 1 again. */
static char *key_of(const json_t *alert)
{
    return g_strdup_printf("%.0f@%s", member_number(alert, "number"), member_text(alert, "opened"));
}

static json_t *told(const struct follower *follower)
{
    return json_object_get(follower->state, "told");
}

static void save(struct follower *follower)
{
    g_autoptr(GError) error = NULL;
    if (json_equal(follower->state, follower->saved))
        return;
    if (!state_save(follower->context, follower->file, follower->state, &error))
        log_warning("state_not_saved", "reason", error->message);
    json_decref(follower->saved);
    follower->saved = json_deep_copy(follower->state);
}

/* ---- Telling ---- */

/* Until it is taken. One that is refused for what it holds would block all others, and is dropped.
 */
static bool send_surely(struct crew *crew, struct follower *follower, const json_t *alert)
{
    do {
        g_autoptr(GError) error = NULL;
        if (receiver_send(&follower->receiver, follower->context, alert, &error)) {
            retry_worked(&follower->delivering);
            return true;
        }
        if (error->code <= SONDE_ERROR_TOO_LARGE) {
            log_error("alert_refused", "receiver", follower->receiver.name, "kind",
                      member_text(alert, "kind"), "reason", error->message);
            return true;
        }
        retry_failed(&follower->delivering, error->message);
    } while (crew_sleep(crew, retry_wait(&follower->delivering)));
    return false;
}

static json_t *open_twin(const struct follower *follower, const json_t *alert)
{
    const char *key = NULL;
    json_t *other = NULL;
    json_object_foreach(told(follower), key, other)
    {
        if (is_open(other) && alerts_are_alike(other, alert))
            return other;
    }
    return NULL;
}

static bool tell(struct crew *crew, struct follower *follower, json_t *alert)
{
    g_autofree char *key = key_of(alert);
    if (!send_surely(crew, follower, alert))
        return false;
    json_object_set(told(follower), key, alert);
    if (!is_open(alert) && !follower->receiver.forgets)
        json_object_del(told(follower), key);
    save(follower);
    log_info("alert_delivered", "receiver", follower->receiver.name, "kind",
             member_text(alert, "kind"), "state", member_text(alert, "state"));
    return true;
}

/* Resolves what the receiver holds open and the daemon does not: the session was deleted, or
 * restored to before the alert; or the alert is the bridge's own, and the daemon is back. */
static bool withdraw(struct crew *crew, struct follower *follower, const json_t *held)
{
    json_auto_t *alert = json_deep_copy(held), *now = timestamp_to_json(wall_now());
    json_object_update_new(
        alert, json_pack("{ss sO sO so*}", "state", "resolved", "resolved", now, "changed", now,
                         "vanished", member_number(held, "number") > 0 ? json_true() : NULL));
    return tell(crew, follower, alert);
}

/* A session has one open alert of a kind, so another of that kind has taken its place. */
static bool deliver(struct crew *crew, struct follower *follower, json_t *alert)
{
    g_autofree char *key = key_of(alert);
    const json_t *known = json_object_get(told(follower), key), *twin = open_twin(follower, alert);
    return json_equal(known, alert) ||
           ((!twin || twin == known || withdraw(crew, follower, twin)) &&
            tell(crew, follower, alert));
}

/* An old resolution would end the alert that has opened in its place. */
static void repeat(struct crew *crew, struct follower *follower)
{
    const char *key = NULL;
    json_t *alert = NULL;
    void *next = NULL;
    json_object_foreach_safe(told(follower), next, key, alert)
    {
        if (!is_open(alert) &&
            (open_twin(follower, alert) ||
             wall_now() > member_time(alert, "resolved") + ROUNDS_RESOLVED * follower->resend))
            json_object_del(told(follower), key);
        else if (!send_surely(crew, follower, alert))
            return;
    }
    follower->next_repeat = steady_now() + follower->resend;
}

/* ---- Asking ---- */

static json_t *list(struct follower *follower, const char *query, GError **error)
{
    g_autoptr(GString) path = client_session_path(follower->context->session, "/alerts?");
    g_string_append(path, query);
    json_auto_t *reply =
        context_call(follower->context, follower->daemon,
                     (struct client_request){"GET", path->str, .timeout = PATIENCE_SECONDS}, error);
    const json_t *alerts = json_object_get(reply, "alerts");
    bool sound = json_is_array(alerts) && json_is_integer(json_object_get(reply, "cursor"));
    for (size_t i = 0; i < json_array_size(alerts); i++)
        sound &= is_alert(json_array_get(alerts, i));
    if (reply && !sound)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE,
                    "what answered is not a sonde daemon");
    return sound ? json_incref(reply) : NULL;
}

static bool deliver_all(struct crew *crew, struct follower *follower, const json_t *alerts)
{
    for (size_t i = 0; i < json_array_size(alerts); i++)
        if (!deliver(crew, follower, json_array_get(alerts, i)))
            return false;
    return true;
}

/* Gives the number of changes, or -1. */
static int follow(struct crew *crew, struct follower *follower, double wait, GError **error)
{
    g_autofree char *query =
        g_strdup_printf("cursor=%lld&wait=%.3f",
                        json_integer_value(json_object_get(follower->state, "cursor")), wait);
    json_auto_t *news = list(follower, query, error);
    const json_t *alerts = json_object_get(news, "alerts");
    if (!news || !deliver_all(crew, follower, alerts))
        return -1;
    /* The cursor moves with other sessions' alerts too, which is not worth a write. */
    json_object_set(follower->state, "cursor", json_object_get(news, "cursor"));
    if (json_array_size(alerts))
        save(follower);
    return (int)json_array_size(alerts);
}

static void resolve_vanished(struct crew *crew, struct follower *follower, const json_t *open)
{
    json_auto_t *held = json_deep_copy(told(follower));
    for (size_t i = 0; i < json_array_size(open); i++) {
        g_autofree char *key = key_of(json_array_get(open, i));
        json_object_del(held, key);
    }
    const char *key = NULL;
    json_t *alert = NULL;
    json_object_foreach(held, key, alert)
    {
        if (is_open(alert) && !withdraw(crew, follower, alert))
            return;
    }
}

/* The list of open alerts can be trusted only if nothing has changed since. The first review also
 * sets the cursor, so that alerts which were resolved before the bridge came are passed over. */
static void review(struct crew *crew, struct follower *follower, GError **error)
{
    json_auto_t *open = list(follower, "state=open&limit=10000", error);
    bool first = !json_object_get(follower->state, "cursor");
    if (!open || (!first && follow(crew, follower, 0, error) != 0))
        return;
    resolve_vanished(crew, follower, json_object_get(open, "alerts"));
    if (!deliver_all(crew, follower, json_object_get(open, "alerts")))
        return;
    if (first)
        json_object_set(follower->state, "cursor", json_object_get(open, "cursor"));
    save(follower);
    follower->next_review = steady_now() + follower->resend;
}

/* A daemon that is down raises no alert, so the bridge does, as number 0. */
static void report_silence(struct crew *crew, struct follower *follower, const char *reason)
{
    json_auto_t *now = timestamp_to_json(wall_now());
    json_auto_t *alert =
        json_pack("{ss si ss ss sn ss+ si sO sO sn}", "session", follower->context->session,
                  "number", 0, "state", "open", "kind", "daemon_unreachable", "rule", "detail",
                  "the bridge cannot follow the daemon's alerts: ", reason, "count", 1, "opened",
                  now, "changed", now, "resolved");
    if (alert && !open_twin(follower, alert))
        deliver(crew, follower, alert);
}

static void take_failure(struct crew *crew, struct follower *follower, const GError *error)
{
    retry_failed(&follower->asking, error->message);
    follower->next_review = 0;
    if (error->code == SONDE_ERROR_NOT_FOUND) {
        follower->last_answer = steady_now();
        resolve_vanished(crew, follower, NULL);
    } else if (steady_now() > follower->last_answer + ROUNDS_UNREACHABLE * follower->resend) {
        report_silence(crew, follower, error->message);
    }
}

static void load(struct follower *follower)
{
    follower->state = state_load(follower->context, follower->file);
    bool sound = json_is_object(told(follower));
    const char *key = NULL;
    json_t *alert = NULL;
    json_object_foreach(told(follower), key, alert) sound &= is_alert(alert);
    if (!sound)
        json_object_set_new(follower->state, "told", json_object());
}

static void work(struct crew *crew, void *data)
{
    struct follower *follower = data;
    load(follower);
    follower->last_answer = steady_now();
    do {
        g_autoptr(GError) error = NULL;
        double began = steady_now(), wait = fmin(follower->next_review - began, LONGEST_WAIT);
        if (wait <= 0)
            review(crew, follower, &error);
        else if (follow(crew, follower, wait, &error) == 0) /* a daemon that stops does not wait */
            crew_sleep(crew, began + fmin(wait, 1) - steady_now());
        if (error && error->code != SONDE_ERROR_CANCELLED) {
            take_failure(crew, follower, error);
        } else if (!error) {
            retry_worked(&follower->asking);
            follower->last_answer = steady_now();
        }
        if (follower->receiver.forgets && steady_now() >= follower->next_repeat)
            repeat(crew, follower);
    } while (crew_sleep(crew, fmin(retry_wait(&follower->asking), follower->resend)));
}

static bool hire_each(struct crew *crew, const struct context *context, const struct client *daemon,
                      enum receiver_kind kind, char **urls, double resend, GError **error)
{
    for (; urls && *urls; urls++) {
        g_autofree char *digest = short_digest(*urls);
        struct follower *follower = g_new(struct follower, 1);
        *follower = (struct follower){context, resend, client_for(daemon, NULL, NULL),
                                      .asking = {"following alerts"}};
        crew_hire(crew, work, follower, free_follower);
        if (!receiver_init(&follower->receiver, kind, *urls, error)) {
            g_prefix_error(error, "--%s: ", follower->receiver.name);
            return false;
        }
        follower->file = g_strdup_printf("%s-%s.json", follower->receiver.name, digest);
        follower->delivering.what = follower->receiver.name;
    }
    return true;
}

bool alerts_hire(struct crew *crew, const struct context *context, const struct client *daemon,
                 const struct alert_options *options, GError **error)
{
    double resend = options->resend;
    if (!(resend >= 0.1 && resend <= 1800))
        return fail(error, SONDE_ERROR_INVALID, "--resend is from 0.1 to 1800 seconds");
    return hire_each(crew, context, daemon, RECEIVER_ALERTMANAGER, options->alertmanagers, resend,
                     error) &&
           hire_each(crew, context, daemon, RECEIVER_NTFY, options->ntfys, resend, error) &&
           hire_each(crew, context, daemon, RECEIVER_WEBHOOK, options->webhooks, resend, error);
}
