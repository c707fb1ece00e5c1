#include "sonde/client/client.h"

#include <curl/curl.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 10, SILENCE_SECONDS = 600 };

struct client {
    CURL *curl; /* keeps the connection between requests */
    char *url, *authorization, *ca_file;
};

struct client *client_new(const char *url, const char *token, const char *ca_file, GError **error)
{
    g_autofree char *full = strstr(url, "://") ? g_strdup(url) : g_strconcat("http://", url, NULL);
    const char *scheme = g_uri_peek_scheme(full);
    if (!scheme || !(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) ||
        !g_uri_is_valid(full, G_URI_FLAGS_NONE, NULL)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "'%s' is not a URL such as http://127.0.0.1:7663", url);
        return NULL;
    }
    if (token && !g_regex_match_simple("^[!-~]+\\z", token, G_REGEX_RAW, 0)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "the token must be one word of plain characters");
        return NULL;
    }
    struct client *client = g_new0(struct client, 1);
    client->curl = curl_easy_init();
    client->url = g_strndup(full, strlen(full) - g_str_has_suffix(full, "/"));
    client->authorization = token ? g_strconcat("Authorization: Bearer ", token, NULL) : NULL;
    client->ca_file = g_strdup(ca_file);
    return client;
}

struct client *client_of_url(const char *url, char **path, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "give a URL such as https://HOST/PATH");
        return NULL;
    }
    g_autofree char *origin = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, host,
                                         g_uri_get_port(uri), "", NULL, NULL);
    struct client *client = client_new(origin, NULL, NULL, error);
    if (!client)
        return NULL;
    g_autofree char *pair = g_uri_unescape_string(g_uri_get_userinfo(uri), NULL);
    if (pair) {
        g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
        client->authorization = g_strconcat("Authorization: Basic ", encoded, NULL);
    }
    const char *query = g_uri_get_query(uri);
    *path = g_strconcat(g_uri_get_path(uri), query ? "?" : NULL, query, NULL);
    return client;
}

struct client *client_for(const struct client *like, const char *url, GError **error)
{
    struct client *client = client_new(url ? url : like->url, NULL, like->ca_file, error);
    if (client)
        client->authorization = g_strdup(like->authorization);
    return client;
}

bool client_has_token(const struct client *client)
{
    return client->authorization;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    g_free(client->url);
    g_free(client->authorization);
    g_free(client->ca_file);
    g_free(client);
}

void client_reply_clear(struct client_reply *reply)
{
    json_decref(reply->json);
    *reply = (struct client_reply){0};
}

struct transfer {
    CURL *curl;
    const struct client_request *request;
    GString *body;
    int percent_shown;
};

static size_t take_body(char *bytes, size_t size, size_t count, void *data)
{
    struct transfer *transfer = data;
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    if (transfer->request->output && status / 100 == 2)
        return fwrite(bytes, size, count, transfer->request->output);
    g_string_append_len(transfer->body, bytes, (gssize)(size * count));
    return count;
}

static int watch(void *data, curl_off_t to_get G_GNUC_UNUSED, curl_off_t got G_GNUC_UNUSED,
                 curl_off_t to_send, curl_off_t sent)
{
    struct transfer *transfer = data;
    const struct client_request *request = transfer->request;
    int percent = to_send ? (int)(100 * sent / to_send) : 0;
    if (request->progress && percent > transfer->percent_shown && isatty(STDERR_FILENO)) {
        g_printerr("\r%s %d%%\033[K", request->progress, percent);
        transfer->percent_shown = percent;
    }
    return request->poll && !request->poll(request->poll_data, percent);
}

static struct curl_slist *list_headers(const struct client *client,
                                       const struct client_request *request)
{
    g_autofree char *type =
        g_strconcat("Content-Type: ", request->json ? "application/json" : request->type, NULL);
    g_autofree char *key = g_strconcat("Idempotency-Key: ", request->idempotency_key, NULL);
    struct curl_slist *headers =
        curl_slist_append(NULL, request->json || request->type ? type : "Content-Type:" /* none */);
    if (request->idempotency_key)
        headers = curl_slist_append(headers, key);
    return client->authorization ? curl_slist_append(headers, client->authorization) : headers;
}

static bool perform(struct client *client, struct transfer *transfer, GError **error)
{
    const struct client_request *request = transfer->request;
    CURL *curl = client->curl;
    g_autofree char *url = g_strconcat(client->url, request->path, NULL);
    g_autofree char *json = request->json ? json_dumps(request->json, JSON_COMPACT) : NULL;
    struct curl_slist *headers = list_headers(client, request);
    char reason[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "sonde/" SONDE_VERSION);
    if (json || request->type) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)(json ? strlen(json) : request->length));
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS,
                         json              ? json
                         : request->length ? request->bytes
                                           : "");
    }
    if (client->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, client->ca_file);
    if (!g_getenv("no_proxy") && !g_getenv("NO_PROXY"))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "localhost,127.0.0.1,::1");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     (long)(request->timeout ? request->timeout : SILENCE_SECONDS));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason);
    CURLcode code = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    if (transfer->percent_shown)
        g_printerr("\r\033[K");

    if (code == CURLE_OK)
        return true;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return fail(error, SONDE_ERROR_CANCELLED, "stopped");
    if (code == CURLE_WRITE_ERROR)
        return fail(error, SONDE_ERROR_INTERNAL, "the output cannot be written");
    bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    return fail(error, untrusted ? SONDE_ERROR_UNAUTHORIZED : SONDE_ERROR_UNAVAILABLE,
                "no answer from %s: %s", client->url, *reason ? reason : curl_easy_strerror(code));
}

static enum sonde_error error_of(long status)
{
    switch (status) {
    case 400:
        return SONDE_ERROR_SYNTAX;
    case 401:
        return SONDE_ERROR_UNAUTHORIZED;
    case 403:
        return SONDE_ERROR_FORBIDDEN;
    case 404:
        return SONDE_ERROR_NOT_FOUND;
    case 409:
        return SONDE_ERROR_CONFLICT;
    case 413:
        return SONDE_ERROR_TOO_LARGE;
    case 422:
        return SONDE_ERROR_INVALID;
    default:
        return status == 408 || status == 429 || status >= 500 ? SONDE_ERROR_UNAVAILABLE
                                                               : SONDE_ERROR_INTERNAL;
    }
}

bool client_send(struct client *client, const struct client_request *request,
                 struct client_reply *reply, GError **error)
{
    g_auto(ClientReply) unwanted = {0};
    reply = reply ? reply : &unwanted;
    *reply = (struct client_reply){0};
    g_autoptr(GString) body = g_string_new(NULL);
    struct transfer transfer = {client->curl, request, body};
    bool answered = perform(client, &transfer, error);
    if (answered) {
        curl_off_t retry_after = 0;
        curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &reply->status);
        curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &retry_after);
        reply->retry_after = (long)retry_after;
        reply->json = json_loadb(body->str, body->len, 0, NULL);
    }
    curl_easy_reset(client->curl);
    if (!answered || reply->status / 100 == 2)
        return answered;
    const char *detail = json_string_value(json_object_get(reply->json, "detail"));
    if (!detail)
        return fail(error, error_of(reply->status), "%s answered with status %ld", client->url,
                    reply->status);
    return fail(error, error_of(reply->status), "%s%s", detail,
                reply->status == 401 && !client->authorization
                    ? " (set SONDE_TOKEN, or give --token-file)"
                    : "");
}

json_t *client_call(struct client *client, const char *method, const char *path, const json_t *body,
                    GError **error)
{
    g_auto(ClientReply) reply = {0};
    if (!client_send(client, &(struct client_request){method, path, body}, &reply, error))
        return NULL;
    return reply.json ? g_steal_pointer(&reply.json) : json_null();
}

GString *client_session_path(const char *session, const char *rest)
{
    GString *path = g_string_new("/v1/sessions/");
    g_string_append_uri_escaped(path, session, NULL, false);
    return g_string_append(path, rest);
}

void client_add_query(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(path, value, NULL, false);
}
