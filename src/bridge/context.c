#include "context.h"

#include "sonde/base/files.h"
#include "sonde/formats/timestamp.h"

enum { DIGEST_DIGITS = 16, PATIENCE_SECONDS = 15 }; /* well within the broker's keep-alive */
static const double first_delay = 0.1, longest_delay = 15;

double steady_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

double wall_now(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

const char *member_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

double member_number(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    return json_is_number(member) ? json_number_value(member) : NAN;
}

double member_time(const json_t *object, const char *name)
{
    const char *text = member_text(object, name);
    double time = NAN;
    return text && timestamp_parse(text, NULL, &time, NULL) ? time : NAN;
}

char *short_digest(const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, DIGEST_DIGITS);
}

json_t *state_load(const struct context *context, const char *name)
{
    g_autofree char *path = g_build_filename(context->folder, name, NULL);
    json_auto_t *state = json_load_file(path, 0, NULL);
    if (json_is_object(state))
        return json_incref(state);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        log_warning("state_unreadable", "file", path);
    return json_object();
}

bool state_save(const struct context *context, const char *name, const json_t *state,
                GError **error)
{
    g_autofree char *path = g_build_filename(context->folder, name, NULL);
    g_autofree char *text = json_dumps(state, JSON_COMPACT);
    return file_replace(path, text, error);
}

static bool keep_going(void *stopping, int percent_sent G_GNUC_UNUSED)
{
    return !*(atomic_bool *)stopping;
}

json_t *context_call(const struct context *context, struct client *client,
                     struct client_request request, GError **error)
{
    request.timeout = request.timeout ? request.timeout : PATIENCE_SECONDS;
    request.poll = keep_going;
    request.poll_data = context->stopping;
    g_auto(ClientReply) reply = {0};
    if (!client_send(client, &request, &reply, error))
        return NULL;
    return reply.json ? g_steal_pointer(&reply.json) : json_null();
}

/* The delay doubles, and is drawn at random within that, so that bridges do not return together. */
void retry_failed(struct retry *retry, const char *reason)
{
    char kind[sizeof retry->reason];
    g_strlcpy(kind, reason, sizeof kind);
    char *varying = strstr(kind, " after "); /* libcurl's "after 3 ms" */
    if (varying)
        *varying = '\0';
    if (!g_str_equal(kind, retry->reason) && !g_str_equal(reason, "stopped"))
        log_warning("failing", "what", retry->what, "reason", reason);
    g_strlcpy(retry->reason, kind, sizeof retry->reason);
    retry->delay = CLAMP(2 * retry->delay, first_delay, longest_delay);
    retry->due = steady_now() + retry->delay * g_random_double_range(0.5, 1);
}

void retry_worked(struct retry *retry)
{
    if (retry->delay > 0)
        log_info("working_again", "what", retry->what);
    *retry = (struct retry){retry->what};
}

double retry_wait(const struct retry *retry)
{
    return fmax(retry->due - steady_now(), 0);
}
