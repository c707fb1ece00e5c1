#include "receivers.h"

#include "sonde/formats/timestamp.h"

/* So long may the bridge be away before Alertmanager takes an alert for resolved. */
enum { ALERT_LIFE_SECONDS = 3600 };
enum { NTFY_CHARACTERS = 900 }; /* within its 4,096 bytes */

static const char *const identity[] = {"session", "kind", "rule", "quantity"};

bool receiver_init(struct receiver *receiver, enum receiver_kind kind, const char *url,
                   GError **error)
{
    static const char *const names[] = {"alertmanager", "ntfy", "webhook"};
    *receiver = (struct receiver){kind, names[kind], .forgets = kind == RECEIVER_ALERTMANAGER};
    g_autofree char *rest = NULL;
    if (!(receiver->client = client_of_url(url, &rest, error)))
        return false;
    if (kind == RECEIVER_WEBHOOK) {
        receiver->path = g_steal_pointer(&rest);
        return true;
    }
    int length = (int)strcspn(rest, "?");
    const char *query = rest + length;
    g_autofree char *path = g_strndup(rest, length - (length && rest[length - 1] == '/'));
    if (kind == RECEIVER_ALERTMANAGER) {
        static const char route[] = "/api/v2/alerts";
        receiver->path = g_strconcat(path, g_str_has_suffix(path, route) ? "" : route, query, NULL);
        return true;
    }
    const char *slash = strrchr(path, '/'); /* JSON goes to the root, and names the topic itself */
    if (!slash || !g_regex_match_simple("^/[-_A-Za-z0-9]{1,64}\\z", slash, G_REGEX_RAW, 0))
        return fail(error, SONDE_ERROR_INVALID, "give a topic's URL, such as https://HOST/TOPIC");
    receiver->topic = g_strdup(slash + 1);
    receiver->path = g_strdup_printf("%.*s/%s", (int)(slash - path), path, query);
    return true;
}

void receiver_clear(struct receiver *receiver)
{
    client_free(receiver->client);
    g_free(receiver->path);
    g_free(receiver->topic);
}

bool alerts_are_alike(const json_t *a, const json_t *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        if (g_strcmp0(member_text(a, identity[i]), member_text(b, identity[i])) != 0)
            return false;
    return true;
}

/* A rule holds, or the map cannot be relied on. */
static bool is_critical(const json_t *alert)
{
    static const char *const kinds[] = {
        "rule", "no_readings", "silent", "error_above_target", "daemon_unreachable", NULL};
    return g_strv_contains(kinds, member_text(alert, "kind"));
}

static json_t *for_alertmanager(const json_t *alert)
{
    json_t *labels =
        json_pack("{ss ss}", "alertname", member_text(alert, "rule") ? "SondeRule" : "SondeProblem",
                  "severity", is_critical(alert) ? "critical" : "warning");
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        if (member_text(alert, identity[i]))
            json_object_set(labels, identity[i], json_object_get(alert, identity[i]));
    /* It refuses an end before the start, which a clock that was set back would give. */
    double start = member_time(alert, "opened"), end = member_time(alert, "resolved");
    end = fmax(start, isnan(end) ? fmax(start, wall_now()) + ALERT_LIFE_SECONDS : end);
    return json_pack("[{so s{ss*} so so}]", "labels", labels, "annotations", "summary",
                     member_text(alert, "detail"), "startsAt", timestamp_to_json(start), "endsAt",
                     timestamp_to_json(end));
}

static json_t *for_ntfy(const struct receiver *receiver, const json_t *alert)
{
    bool resolved = member_text(alert, "resolved");
    const char *rule = member_text(alert, "rule"), *detail = member_text(alert, "detail");
    g_autofree char *title =
        g_strdup_printf("%s: %s%s", member_text(alert, "session"),
                        rule ? rule : member_text(alert, "kind"), resolved ? " is resolved" : "");
    g_autofree char *message =
        g_utf8_substring(detail, 0, MIN(g_utf8_strlen(detail, -1), NTFY_CHARACTERS));
    return json_pack("{ss ss ss si s[s]}", "topic", receiver->topic, "title", title, "message",
                     message, "priority", resolved ? 2 : 3 + is_critical(alert), "tags",
                     resolved ? "white_check_mark" : "warning");
}

bool receiver_send(const struct receiver *receiver, const struct context *context,
                   const json_t *alert, GError **error)
{
    json_auto_t *body = receiver->kind == RECEIVER_ALERTMANAGER ? for_alertmanager(alert)
                        : receiver->kind == RECEIVER_NTFY       ? for_ntfy(receiver, alert)
                                                                : json_deep_copy(alert);
    json_auto_t *reply = context_call(context, receiver->client,
                                      (struct client_request){"POST", receiver->path, body}, error);
    return reply;
}
