/* libmosquitto has no call to acknowledge a message. But told that it runs in threads, it only
 * queues what it has to send, until mosquitto_loop_write(). So a whole batch can be read, stored,
 * and then acknowledged. Each connection has a new client, so that nothing queued outlives it. */
#include "broker.h"

#include <errno.h>
#include <mosquitto.h>
#include <poll.h>
#include <unistd.h>

enum {
    KEEPALIVE_SECONDS = 60,
    SOUND_SECONDS = 2, /* a connection that ends sooner did not work */
    BATCH_READS = 500,
    BATCH_BYTES = 256 << 10,
    SUBSCRIPTION_REFUSED = 0x80,
};

struct broker {
    const struct broker_options *options;
    char *host, *address, *client_id, *user, *presence;
    int port;
    bool tls;
    GPtrArray *filters;

    struct mosquitto *client; /* NULL between tries */
    struct retry retry;
    char *fault; /* why the connection cannot go on */
    unsigned connections;
    bool accepted, resumed;
    double since;
    bool unread; /* a batch was full, and TLS may hold more that poll() does not see */
    GPtrArray *batch;
    size_t batch_bytes;
};

static bool read_url(struct broker *broker, GError **error)
{
    const char *url = broker->options->url;
    g_autofree char *full = g_strconcat(strstr(url, "://") ? "" : "mqtt://", url, NULL);
    g_autoptr(GUri) uri = g_uri_parse(full, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    broker->tls = host && g_str_equal(g_uri_get_scheme(uri), "mqtts");
    if (!host || !*host || !(broker->tls || g_str_equal(g_uri_get_scheme(uri), "mqtt")) ||
        strlen(g_uri_get_path(uri)) > 1 || g_uri_get_port(uri) == 0)
        return fail(error, SONDE_ERROR_INVALID,
                    "--broker must be mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS");
    if (g_uri_get_password(uri))
        return fail(error, SONDE_ERROR_INVALID,
                    "others can read a command line: give the password with --password-file");
    broker->host = g_strdup(host);
    broker->port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : broker->tls ? 8883 : 1883;
    broker->address = g_strdup_printf("%s:%d", host, broker->port);
    broker->user = g_strdup(broker->options->user ? broker->options->user : g_uri_get_user(uri));
    return true;
}

static bool check_credentials(const struct broker *broker, GError **error)
{
    const struct broker_options *options = broker->options;
    const char *files[] = {options->ca_file, options->certificate, options->key};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (files[i] && !broker->tls)
            return fail(error, SONDE_ERROR_INVALID, "certificates need a broker at mqtts://");
        if (files[i] && access(files[i], R_OK) != 0)
            return fail(error, SONDE_ERROR_INVALID, "cannot read %s: %s", files[i],
                        g_strerror(errno));
    }
    if (!options->certificate != !options->key)
        return fail(error, SONDE_ERROR_INVALID, "--certificate and --key go together");
    if (!*broker->client_id ||
        mosquitto_validate_utf8(broker->client_id, (int)strlen(broker->client_id)))
        return fail(error, SONDE_ERROR_INVALID, "--client-id must be plain text");
    return !options->password || broker->user ||
           fail(error, SONDE_ERROR_INVALID, "a password needs --user");
}

struct broker *broker_new(const struct broker_options *options, const char *default_id,
                          GError **error)
{
    mosquitto_lib_init();
    struct broker *broker = g_new(struct broker, 1);
    *broker = (struct broker){
        options, .client_id = g_strdup(options->client_id ? options->client_id : default_id),
        .filters = g_ptr_array_new_with_free_func(g_free), .retry = {"broker"}};
    if (read_url(broker, error) && check_credentials(broker, error))
        return broker;
    broker_free(broker);
    return NULL;
}

void broker_free(struct broker *broker)
{
    if (!broker)
        return;
    if (broker->accepted) {
        if (broker->presence)
            broker_publish(broker, broker->presence, "offline", 0, true);
        mosquitto_disconnect(broker->client);
        mosquitto_loop_write(broker->client, 1);
    }
    mosquitto_destroy(broker->client);
    mosquitto_lib_cleanup();
    g_ptr_array_unref(broker->filters);
    char *texts[] = {broker->host, broker->address,  broker->client_id,
                     broker->user, broker->presence, broker->fault};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(broker);
}

const char *broker_address(const struct broker *broker)
{
    return broker->address;
}

void broker_subscribe(struct broker *broker, const char *filter)
{
    if (!g_ptr_array_find_with_equal_func(broker->filters, filter, g_str_equal, NULL))
        g_ptr_array_add(broker->filters, g_strdup(filter));
}

void broker_show_presence(struct broker *broker, const char *topic)
{
    broker->presence = g_strdup(topic);
}

unsigned broker_connection(const struct broker *broker)
{
    return broker->accepted ? broker->connections : 0;
}

bool broker_resumed(const struct broker *broker)
{
    return broker->resumed;
}

/* ---- The library's calls ---- */

static void note_fault(struct broker *broker, const char *reason)
{
    broker->fault = broker->fault ? broker->fault : g_strdup(reason);
}

static bool check(struct broker *broker, int code)
{
    if (code != MOSQ_ERR_SUCCESS)
        note_fault(broker,
                   code == MOSQ_ERR_KEEPALIVE ? "it does not answer" : mosquitto_strerror(code));
    return !broker->fault;
}

/* Only here does it say what is wrong with a certificate. */
static void on_log(struct mosquitto *client G_GNUC_UNUSED, void *broker, int level,
                   const char *text)
{
    if (level == MOSQ_LOG_ERR)
        note_fault(broker, text);
}

static void on_connect(struct mosquitto *client, void *data, int code, int flags)
{
    struct broker *broker = data;
    if (code != 0) {
        note_fault(broker, mosquitto_connack_string(code));
        return;
    }
    broker->accepted = true;
    broker->resumed = flags & 1;
    broker->connections++;
    broker->since = steady_now();
    if (broker->presence)
        broker_publish(broker, broker->presence, "online", 0, true);
    if (broker->filters->len)
        check(broker, mosquitto_subscribe_multiple(client, NULL, (int)broker->filters->len,
                                                   (char **)broker->filters->pdata, 1, 0, NULL));
    else
        log_info("connected", "broker", broker->address);
}

static void on_subscribe(struct mosquitto *client G_GNUC_UNUSED, void *data,
                         int packet_id G_GNUC_UNUSED, int count, const int *granted)
{
    struct broker *broker = data;
    for (int i = 0; i < MIN(count, (int)broker->filters->len); i++) {
        if (granted[i] != SUBSCRIPTION_REFUSED)
            continue;
        g_autofree char *reason =
            g_strdup_printf("it refuses the subscription to %s", (char *)broker->filters->pdata[i]);
        note_fault(broker, reason);
    }
    if (!broker->fault)
        log_info("connected", "broker", broker->address, "topic", broker->filters->pdata[0]);
}

static void on_message(struct mosquitto *client G_GNUC_UNUSED, void *data,
                       const struct mosquitto_message *message)
{
    struct broker *broker = data;
    size_t length = MIN(message->payloadlen, BROKER_MOST_PAYLOAD + 1);
    struct delivery delivery = {g_utf8_make_valid(message->topic, -1),
                                g_bytes_new(message->payload, length),
                                message->qos ? message->mid : 0, message->retain};
    g_ptr_array_add(broker->batch, g_memdup2(&delivery, sizeof delivery));
    broker->batch_bytes += length + strlen(message->topic);
}

static void free_delivery(void *data)
{
    struct delivery *delivery = data;
    g_free(delivery->topic);
    g_bytes_unref(delivery->payload);
    g_free(delivery);
}

/* ---- Connections ---- */

static void connect_anew(struct broker *broker)
{
    const struct broker_options *options = broker->options;
    struct mosquitto *client = broker->client = mosquitto_new(broker->client_id, false, broker);
    if (!check(broker, client ? mosquitto_threaded_set(client, true) : MOSQ_ERR_ERRNO))
        return;
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_log_callback_set(client, on_log);
    mosquitto_connect_with_flags_callback_set(client, on_connect);
    mosquitto_subscribe_callback_set(client, on_subscribe);
    mosquitto_message_callback_set(client, on_message);
    check(broker, mosquitto_username_pw_set(client, broker->user, options->password));
    if (broker->presence)
        check(broker,
              mosquitto_will_set(client, broker->presence, strlen("offline"), "offline", 0, true));
    if (broker->tls)
        check(broker, mosquitto_tls_set(client, options->ca_file,
                                        options->ca_file ? NULL : "/etc/ssl/certs",
                                        options->certificate, options->key, NULL));
    if (!broker->fault)
        check(broker, mosquitto_connect(client, broker->host, broker->port, KEEPALIVE_SECONDS));
}

void broker_refuse(struct broker *broker, const char *reason)
{
    g_autofree char *text = g_strdup_printf("%s: %s", broker->address, reason);
    retry_failed(&broker->retry, text);
    g_clear_pointer(&broker->client, mosquitto_destroy);
    g_clear_pointer(&broker->fault, g_free);
    broker->accepted = broker->unread = false;
}

/* Queueing an acknowledgement may set errno too, so a message always earns another read. */
static void read_batch(struct broker *broker)
{
    broker->unread = true;
    for (int i = 0; i < BATCH_READS && broker->batch_bytes < BATCH_BYTES && broker->unread; i++) {
        unsigned before = broker->batch->len;
        errno = 0;
        int code = mosquitto_loop_read(broker->client, 1);
        broker->unread = errno != EAGAIN || broker->batch->len > before;
        if (!check(broker, code))
            return;
    }
}

GPtrArray *broker_receive(struct broker *broker, int wake_fd, double seconds)
{
    broker->batch = g_ptr_array_new_with_free_func(free_delivery);
    broker->batch_bytes = 0;
    if (!broker->client && retry_wait(&broker->retry) == 0)
        connect_anew(broker);
    if (!broker->client)
        seconds = fmin(seconds, retry_wait(&broker->retry));
    struct pollfd watched[] = {{wake_fd, POLLIN},
                               {broker->client ? mosquitto_socket(broker->client) : -1,
                                POLLIN | (broker_is_sending(broker) ? POLLOUT : 0)}};
    poll(watched, 2, broker->unread || broker->fault ? 0 : (int)ceil(1000 * seconds));
    if (broker->client && !broker->fault)
        read_batch(broker);
    return g_steal_pointer(&broker->batch);
}

bool broker_publish(struct broker *broker, const char *topic, const char *payload, int qos,
                    bool retain)
{
    if (!broker->accepted)
        return false;
    int code =
        mosquitto_publish(broker->client, NULL, topic, (int)strlen(payload), payload, qos, retain);
    if (code != MOSQ_ERR_SUCCESS)
        log_warning("not_published", "topic", topic, "reason", mosquitto_strerror(code));
    return code == MOSQ_ERR_SUCCESS;
}

bool broker_is_sending(const struct broker *broker)
{
    return broker->client && mosquitto_want_write(broker->client);
}

void broker_flush(struct broker *broker)
{
    if (broker->client && !broker->fault && check(broker, mosquitto_loop_misc(broker->client)))
        check(broker, mosquitto_loop_write(broker->client, 1));
    if (broker->fault)
        broker_refuse(broker, broker->fault);
    else if (broker->accepted && steady_now() > broker->since + SOUND_SECONDS)
        retry_worked(&broker->retry);
}
