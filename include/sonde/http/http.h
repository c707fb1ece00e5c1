/* The HTTP server: routing, limits, access checks and problem documents.
 *
 * One thread serves every connection and calls the handlers, so a handler must not block. It owes
 * its request exactly one http_reply*(), which it may make at once or later from any thread. The
 * request, and every string read from it, is valid until that call and not after it. One thread at
 * a time may use a request. */
#pragma once

#include "sonde/base/error.h"

#include <jansson.h>

struct http_server;
struct http_request;

typedef void http_handler(struct http_request *request, void *context);

/* ---- Routes ---- */

/* Who may call a route. An admin may call all of them. */
enum http_access {
    HTTP_ADMIN = 0,
    HTTP_VIEWER = 1,
    HTTP_GATEWAY = 2,
    HTTP_ANY_TOKEN = HTTP_VIEWER | HTTP_GATEWAY,
    HTTP_BRIDGE = HTTP_ANY_TOKEN, /* as a token's role: it is both */
    HTTP_PUBLIC = 4,              /* no token and no rate limit */
};

enum http_route_flags {
    /* The handler runs on a helper thread, and may block. */
    HTTP_BLOCKING = 1,
    /* A token limited to some sessions is checked against the path's {id}, and is refused where the
     * path has none, unless this flag promises that the handler calls http_may_use_session(). */
    HTTP_CHECKS_SESSIONS = 2,
    /* For clients of InfluxDB 1: a problem also has `error`, and a rate limit gives 503, since they
     * drop a batch on 429. */
    HTTP_INFLUX_1 = 4,
};

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

struct http_route {
    const char *method; /* HEAD is served by the GET route */
    const char *path;   /* "/v1/sessions/{id}/next"; a last {name...} takes the rest, slashes too */
    enum http_access access;
    size_t body_limit; /* bytes, after inflating; 0 refuses a body */
    http_handler *handler;
    enum http_route_flags flags;
    const void *detail; /* for a handler that serves several routes */
};

/* ---- Reading a request. Strings are percent-decoded UTF-8, or NULL when absent. ---- */

const struct http_route *http_route_of(const struct http_request *request);
const char *http_param(const struct http_request *request, const char *name);
const char *http_query(const struct http_request *request, const char *name);  /* "" for "?name" */
const char *http_header(const struct http_request *request, const char *name); /* unchecked bytes */
const char *http_media_type(struct http_request *request); /* lower case, no parameters, or "" */

/* Refuses a query parameter that is not among `known`, which ends with NULL. */
bool http_query_only(const struct http_request *request, const char *const *known, GError **error);
/* These leave *value alone when the parameter is absent. */
bool http_query_integer(const struct http_request *request, const char *name, gint64 least,
                        gint64 most, gint64 *value, GError **error);
bool http_query_flag(const struct http_request *request, const char *name, bool *value,
                     GError **error);

/* The whole body, inflated if it came as gzip, and followed by a NUL that its size does not count.
 * Never NULL. A large body is a mapped temporary file, so it takes no heap. Take a reference to
 * keep it past the reply. */
GBytes *http_body(const struct http_request *request);

/* True if the client has closed its side: a long poll need not take work for it. */
bool http_client_left(const struct http_request *request);

/* Calls handler(request, context) on a helper thread: for a large parse or a slow query. */
void http_offload(struct http_request *request, http_handler *handler, void *context);

/* ---- Who is asking ---- */

bool http_may_use_session(const struct http_request *request, const char *session, GError **error);

/* Settles which gateway is speaking. *gateway comes in as the name that the request claims, or
 * NULL. A gateway's token fills in its own name and refuses any other; other callers keep theirs.
 */
bool http_identify_gateway(const struct http_request *request, const char **gateway,
                           GError **error);

struct http_identity {
    const char *name;            /* of the token, and so of the gateway; NULL when none is needed */
    enum http_access role;       /* any but HTTP_PUBLIC */
    const char *const *sessions; /* ends with NULL; NULL for all */
};
const struct http_identity *http_identity(const struct http_request *request); /* NULL if public */

/* ---- Replying ---- */

/* Before the reply. Copies both; control characters in the value become spaces. */
void http_add_header(struct http_request *request, const char *name, const char *value);

/* Sets the reply's ETag to `tag` (unquoted). If the client has that version, replies 304 and
 * returns true. */
bool http_reply_if_unchanged(struct http_request *request, const char *tag);

/* Each takes ownership of the body, or of the error. */
void http_reply_empty(struct http_request *request, unsigned status);
void http_reply_bytes(struct http_request *request, unsigned status, const char *type,
                      GBytes *body);
void http_reply_text(struct http_request *request, unsigned status, const char *type,
                     GString *body);
void http_reply_json(struct http_request *request, unsigned status, json_t *body);

/* An RFC 9457 problem. SYNTAX is 400, INVALID 422, UNAVAILABLE and CANCELLED 503 with Retry-After,
 * and so on; INTERNAL and other domains are 500, and are logged. Besides `detail`, each problem has
 * the `code` and `message` that InfluxDB clients read. */
void http_reply_error(struct http_request *request, GError *error);
/* The same with any status, and with the members of `extra` (an object or NULL; taken). */
void http_reply_problem(struct http_request *request, unsigned status, const char *detail,
                        json_t *extra);
unsigned http_status_of(const GError *error);

/* Appends the next part of a reply to `out` (64 KiB is a good size); appending nothing ends it.
 * Runs on a helper thread, one call at a time, and only as fast as the client reads. False cuts the
 * connection, so that the client cannot take a part for the whole. */
typedef bool http_producer(GString *out, void *state, GError **error);
/* Replies 200. free_state runs when the reply ends, however it ends. */
void http_reply_stream(struct http_request *request, const char *type, http_producer *produce,
                       void *state, GDestroyNotify free_state);

/* ---- The server ---- */

/* Decides who holds `secret`, which is NULL when the request has none. Returns a reference from
 * http_identity_new(), or NULL to refuse. Called on the HTTP thread. */
typedef struct http_identity *http_authenticator(const char *secret, void *context);
struct http_identity *http_identity_new(const char *name, enum http_access role,
                                        const char *const *sessions);
struct http_identity *http_identity_ref(struct http_identity *identity);
void http_identity_unref(struct http_identity *identity);

/* Zero means the default. */
struct http_options {
    const char *listen;          /* HOST:PORT; a socket passed by systemd is used in its place */
    const char *spool_directory; /* for large bodies; the temporary directory */
    const char *tls_certificate, *tls_key; /* PEM files */
    int max_connections;                   /* 4,096, or what the limit on open files allows */
    int idle_seconds;                      /* 60; also the time allowed for a request's headers */
    size_t body_heap;                      /* all bodies in memory together; 32 MiB, and no more */
    size_t body_spool;                     /* all bodies on disk together; 4 GiB */
    double rate_limit;                     /* requests a second for each token; none */

    /* Without one, or when it gives an identity with no name, only local clients are served:
     * a foreign Host or Origin and anything that came through a proxy are refused. */
    http_authenticator *authenticate;
    void *authenticate_context;
};

/* Binds the socket. Nothing is served before http_server_start(). */
struct http_server *http_server_new(const struct http_options *options, GError **error);
/* `routes` ends with a NULL method and outlives the server. The first match wins. */
void http_server_add_routes(struct http_server *server, const struct http_route *routes,
                            void *context);
bool http_server_start(struct http_server *server, GError **error);
/* Reads the TLS files again, for new connections. On failure the certificate stays as it was. */
bool http_server_read_certificate(struct http_server *server, GError **error);
const char *http_server_url(const struct http_server *server); /* with the port that was bound */
bool http_server_is_loopback(const struct http_server *server);
bool http_server_is_responsive(struct http_server *server); /* its thread turned just now */
json_t *http_server_list_routes(const struct http_server *server);
void http_server_write_metrics(struct http_server *server, GString *out); /* Prometheus text */

/* Shutting down takes three steps: http_server_drain(), after which no handler is called and new
 * requests get 503; then the owner of each waiting request replies to it; then http_server_free(),
 * which waits a few seconds for the replies to leave. */
void http_server_drain(struct http_server *server);
void http_server_free(struct http_server *server); /* accepts NULL */
