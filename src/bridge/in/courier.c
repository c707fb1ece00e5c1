#include "courier.h"

#include "sonde/client/spool.h"

static const char lost_file[] = "lost.json";

struct courier {
    const struct context *context;
    struct client *daemon;
    courier_listener *listener;
    void *data;
    GString *path;
    struct spool *spool;
    guint64 spool_limit;
    struct retry retry;
    json_int_t lost, lost_on_disk;
    double lost_saved;
};

struct courier *courier_open(const struct context *context, struct client *daemon, double spool_mib,
                             courier_listener *listener, void *data, GError **error)
{
    struct spool *spool = spool_open(context->folder, error);
    if (!spool)
        return NULL;
    json_auto_t *state = state_load(context, lost_file);
    json_int_t lost = json_integer_value(json_object_get(state, "lost"));
    struct courier *courier = g_new(struct courier, 1);
    *courier = (struct courier){context,
                                daemon,
                                listener,
                                data,
                                client_session_path(context->session, "/webhook"),
                                spool,
                                (guint64)(spool_mib * (1 << 20)),
                                {"posting"},
                                lost,
                                lost};
    client_add_query(courier->path, "gateway", context->gateway);
    client_add_query(courier->path, "senders", listener ? "true" : NULL);
    return courier;
}

static void save_lost(struct courier *courier)
{
    if (courier->lost == courier->lost_on_disk)
        return;
    json_auto_t *state = json_pack("{sI}", "lost", courier->lost);
    if (state_save(courier->context, lost_file, state, NULL))
        courier->lost_on_disk = courier->lost;
    courier->lost_saved = steady_now();
}

void courier_close(struct courier *courier)
{
    if (!courier)
        return;
    save_lost(courier);
    if (spool_size(courier->spool))
        log_warning("messages_waiting", "folder", courier->context->folder, "batches",
                    log_number(spool_size(courier->spool)));
    spool_close(courier->spool);
    g_string_free(courier->path, true);
    g_free(courier);
}

/* The key keeps rejects and losses, which unlike readings are not known by their content, from
 * counting twice. */
static bool post(struct courier *courier, const json_t *messages, GError **error)
{
    g_autofree char *text = json_dumps(messages, JSON_COMPACT);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    struct client_request request = {
        "POST",        courier->path->str,     .type = "application/json",
        .bytes = text, .length = strlen(text), .idempotency_key = key};
    json_auto_t *reply = context_call(courier->context, courier->daemon, request, error);
    if (!reply)
        return false;
    if (!json_is_array(json_object_get(reply, "rejected")))
        return fail(error, SONDE_ERROR_UNAVAILABLE, "what answered is not a sonde daemon");
    const json_t *first = json_array_get(json_object_get(reply, "rejected"), 0);
    if (first)
        log_warning("rejected", "count", log_number(member_number(reply, "rejected_count")),
                    "reason", member_text(first, "reason"));
    if (courier->listener)
        courier->listener(courier->data, messages, json_object_get(reply, "senders"));
    return true;
}

static json_t *part_of(const json_t *messages, size_t from, size_t to)
{
    json_t *part = json_array();
    for (size_t i = from; i < to; i++)
        json_array_append(part, json_array_get(messages, i));
    return part;
}

/* A batch that is refused for what it holds, as by a proxy's limit, goes in halves. A message that
 * is refused alone goes as a reject, and if even that is refused, it was not at fault. */
static bool post_in_parts(struct courier *courier, const json_t *messages, GError **error)
{
    if (post(courier, messages, error))
        return true;
    if ((*error)->code > SONDE_ERROR_TOO_LARGE)
        return false;
    g_autoptr(GError) refusal = g_steal_pointer(error);
    size_t count = json_array_size(messages);
    if (count > 1) {
        json_auto_t *first = part_of(messages, 0, count / 2);
        json_auto_t *second = part_of(messages, count / 2, count);
        return post_in_parts(courier, first, error) && post_in_parts(courier, second, error);
    }
    json_auto_t *head = json_copy(json_object_get(json_array_get(messages, 0), "mqtt"));
    json_object_set_new(head, "fault", json_string(refusal->message));
    json_auto_t *reject = json_pack("[{sO?}]", "mqtt", head);
    return post(courier, reject, error);
}

static bool try_to_post(struct courier *courier, const json_t *messages)
{
    g_autoptr(GError) error = NULL;
    if (retry_wait(&courier->retry) > 0)
        return false;
    if (post_in_parts(courier, messages, &error))
        retry_worked(&courier->retry);
    else
        retry_failed(&courier->retry, error->message);
    return !error;
}

bool courier_take(struct courier *courier, json_t *messages, GError **error)
{
    if (!courier_is_behind(courier) && try_to_post(courier, messages))
        return true;
    if (spool_disk_bytes(courier->spool) >= courier->spool_limit)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "the daemon is away, and the spool is full");
    return spool_add(courier->spool, messages, error);
}

void courier_count_lost(struct courier *courier, int count)
{
    if (count && !courier->lost)
        log_error("losing_messages", "reason", "the daemon is away, and the spool takes no more");
    courier->lost += count;
}

static void post_spooled(struct courier *courier)
{
    json_t *batches = spool_batch(courier->spool);
    json_auto_t *messages = json_array();
    for (size_t i = 0; i < json_array_size(batches); i++)
        json_array_extend(messages, json_array_get(batches, i));
    if (try_to_post(courier, messages))
        spool_settle(courier->spool, NULL);
}

static void report_lost(struct courier *courier)
{
    json_auto_t *note =
        json_pack("[{s{sf sI}}]", "mqtt", "received", wall_now(), "lost", courier->lost);
    if (!try_to_post(courier, note))
        return;
    log_error("messages_lost", "count", log_number(courier->lost));
    courier->lost = 0;
    save_lost(courier);
}

double courier_catch_up(struct courier *courier)
{
    if (steady_now() > courier->lost_saved + 1)
        save_lost(courier);
    if (retry_wait(&courier->retry) == 0 && courier_is_behind(courier))
        post_spooled(courier);
    else if (retry_wait(&courier->retry) == 0 && courier->lost)
        report_lost(courier);
    return courier_is_behind(courier) || courier->lost ? retry_wait(&courier->retry) : INFINITY;
}

bool courier_is_behind(const struct courier *courier)
{
    return spool_size(courier->spool) > 0;
}
