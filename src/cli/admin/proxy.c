#include "proxy.h"

#include "sonde/base/files.h"

#include <gio/gio.h>
#include <unistd.h>
#include <zlib.h>

enum { ANSWER_SECONDS = 10 };

/* Columns of "show servers state". */
enum { BACKEND_NAME = 1, SERVER_ADDRESS = 4, SERVER_PORT = 18, SERVER_USES_TLS = 20 };

int slot_of(const char *session)
{
    return (int)(crc32_z(0, (const Bytef *)session, strlen(session)) % SLOTS);
}

/* Sends one command, and returns the answer without the white space around it. */
static char *ask(const struct proxy *proxy, const char *command, GError **error)
{
    g_autoptr(GSocketClient) dialler = g_socket_client_new();
    g_socket_client_set_timeout(dialler, ANSWER_SECONDS);
    g_socket_client_set_enable_proxy(dialler, FALSE);
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(proxy->socket);
    g_autoptr(GSocketConnection) connection =
        g_socket_client_connect(dialler, G_SOCKET_CONNECTABLE(address), NULL, error);
    GIOStream *stream = G_IO_STREAM(connection);
    if (connection && g_output_stream_printf(g_io_stream_get_output_stream(stream), NULL, NULL,
                                             error, "%s\n", command)) {
        g_autoptr(GDataInputStream) answer =
            g_data_input_stream_new(g_io_stream_get_input_stream(stream));
        GError *fault = NULL;
        char *text = g_data_input_stream_read_upto(answer, "", 1, NULL, NULL, &fault);
        if (!fault)
            return text ? g_strstrip(text) : g_strdup("");
        g_propagate_error(error, fault);
    }
    g_prefix_error(error, "HAProxy at %s: ", proxy->socket);
    return NULL;
}

static bool refused(const char *command, const char *answer, GError **error)
{
    return fail(error, SONDE_ERROR_INVALID, "HAProxy refuses '%s': %s", command, answer);
}

/* For a command whose only answer is a complaint. Takes it. */
static bool tell(const struct proxy *proxy, char *given, GError **error)
{
    g_autofree char *command = given;
    g_autofree char *answer = ask(proxy, command, error);
    return answer && (!*answer || refused(command, answer, error));
}

/* The first group of the pattern's first match, or NULL. */
static char *find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

struct shard *proxy_shard(const struct proxy *proxy, int index)
{
    return &g_array_index(proxy->shards, struct shard, index);
}

int proxy_find_shard(const struct proxy *proxy, const char *name)
{
    for (int i = 0; i < (int)proxy->shards->len; i++)
        if (g_str_equal(proxy_shard(proxy, i)->name, name))
            return i;
    return NO_SHARD;
}

static bool read_shards(struct proxy *proxy, const struct client *like, GError **error)
{
    g_autofree char *answer = ask(proxy, "show servers state", error);
    if (!answer)
        return false;
    g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, " ", -1);
        if (g_strv_length(row) <= SERVER_USES_TLS || !g_str_has_prefix(row[BACKEND_NAME], "shard"))
            continue;
        if (proxy_find_shard(proxy, row[BACKEND_NAME]) != NO_SHARD)
            return fail(error, SONDE_ERROR_INVALID, "backend %s must have just one server",
                        row[BACKEND_NAME]);
        g_autofree char *url = g_strdup_printf(strchr(row[SERVER_ADDRESS], ':') ? "http%s://[%s]:%s"
                                                                                : "http%s://%s:%s",
                                               g_str_equal(row[SERVER_USES_TLS], "1") ? "s" : "",
                                               row[SERVER_ADDRESS], row[SERVER_PORT]);
        struct shard shard = {g_strdup(row[BACKEND_NAME]), client_for(like, url, error)};
        g_array_append_val(proxy->shards, shard);
        if (!shard.client)
            return false;
    }
    return proxy->shards->len > 0 ||
           fail(error, SONDE_ERROR_INVALID, "HAProxy has no backend whose name begins 'shard'");
}

static bool find_map(struct proxy *proxy, GError **error)
{
    g_autofree char *maps = ask(proxy, "show map", error);
    if (!maps)
        return false;
    proxy->map_file = find("\\((/\\S*slots\\.map)\\)", maps);
    if (!proxy->map_file)
        return fail(error, SONDE_ERROR_INVALID, "HAProxy has not loaded a file called slots.map");
    proxy->map_lock = file_lock(proxy->map_file, error);
    return proxy->map_lock >= 0;
}

/* Where requests go now. The file may be one step ahead, if the last run died there. */
static bool read_map(struct proxy *proxy, GError **error)
{
    g_autofree char *command = g_strconcat("show map ", proxy->map_file, NULL);
    g_autofree char *answer = ask(proxy, command, error);
    if (!answer)
        return false;
    for (int slot = 0; slot < SLOTS; slot++) {
        g_autofree char *pattern = g_strdup_printf("(?m)^\\S+ %d (\\S+)$", slot);
        g_autofree char *name = find(pattern, answer);
        proxy->owners[slot] = name ? proxy_find_shard(proxy, name) : NO_SHARD;
        if (name && proxy->owners[slot] == NO_SHARD)
            return fail(error, SONDE_ERROR_INVALID,
                        "slot %d belongs to %s, which HAProxy no longer has; put its backend back",
                        slot, name);
    }
    return true;
}

static bool write_map(const struct proxy *proxy, GError **error)
{
    g_autoptr(GString) text = g_string_new("# Each slot's shard. Written by 'sonde rebalance'.\n");
    for (int slot = 0; slot < SLOTS; slot++)
        if (proxy->owners[slot] != NO_SHARD)
            g_string_append_printf(text, "%d %s\n", slot,
                                   proxy_shard(proxy, proxy->owners[slot])->name);
    return file_replace(proxy->map_file, text->str, error);
}

/* Whatever a run that died was holding. */
static bool release_all(struct proxy *proxy, GError **error)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (!proxy_release(proxy, slot, error))
            return false;
    return true;
}

struct proxy *proxy_open(const char *socket, const struct client *like, GError **error)
{
    g_autoptr(Proxy) proxy = g_new0(struct proxy, 1);
    proxy->socket = g_strdup(socket);
    proxy->map_lock = -1;
    proxy->shards = g_array_new(FALSE, FALSE, sizeof(struct shard));
    return read_shards(proxy, like, error) && find_map(proxy, error) && read_map(proxy, error) &&
                   write_map(proxy, error) && release_all(proxy, error)
               ? g_steal_pointer(&proxy)
               : NULL;
}

void proxy_close(struct proxy *proxy)
{
    for (int i = 0; i < (int)proxy->shards->len; i++) {
        g_free(proxy_shard(proxy, i)->name);
        client_free(proxy_shard(proxy, i)->client);
    }
    if (proxy->map_lock >= 0)
        close(proxy->map_lock);
    g_array_unref(proxy->shards);
    g_free(proxy->socket);
    g_free(proxy->map_file);
    g_free(proxy);
}

bool proxy_hold(struct proxy *proxy, int slot, GError **error)
{
    return tell(proxy, g_strdup_printf("set table held key %d data.gpt0 1", slot), error);
}

/* Clearing the table would pass over an entry that a request is looking at just then. */
bool proxy_release(struct proxy *proxy, int slot, GError **error)
{
    return tell(proxy, g_strdup_printf("set table held key %d data.gpt0 0", slot), error);
}

bool proxy_is_writing(struct proxy *proxy, int slot, bool *writing, GError **error)
{
    g_autofree char *command = g_strdup_printf("show table writes key %d", slot);
    g_autofree char *answer = ask(proxy, command, error);
    *writing = answer && g_regex_match_simple("conn_cur=[1-9]", answer, 0, 0);
    return answer && (!*answer || *answer == '#' || refused(command, answer, error));
}

bool proxy_assign(struct proxy *proxy, const int *slots, int count, int shard, GError **error)
{
    int previous[SLOTS];
    memcpy(previous, proxy->owners, sizeof previous);
    for (int i = 0; i < count; i++)
        proxy->owners[slots[i]] = shard;
    bool assigned = count == 0 || write_map(proxy, error);
    for (int i = 0; assigned && i < count; i++)
        assigned =
            tell(proxy,
                 g_strdup_printf("%s map %s %d %s", previous[slots[i]] == NO_SHARD ? "add" : "set",
                                 proxy->map_file, slots[i], proxy_shard(proxy, shard)->name),
                 error);
    return assigned;
}
