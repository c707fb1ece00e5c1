/* What the files of the HTTP module share. Fields belong to the HTTP thread unless marked. */
#pragma once

#include "sonde/http/http.h"

#include <microhttpd.h>
#include <poll.h>
#include <stdatomic.h>

enum {
    MAX_PARAMS = 4,
    MAX_LINGERING = 64,
    LATENCY_BUCKETS = 8,
};

#define UNKNOWN_LENGTH G_MAXUINT64 /* of a chunked body */

struct route_metrics {
    guint64 by_class[5]; /* 1xx to 5xx */
    guint64 by_latency[LATENCY_BUCKETS + 1];
    double seconds;
};

struct endpoint {
    const struct http_route *route;
    void *context;
    struct route_metrics metrics; /* under the server's lock */
};

/* Sockets that were refused in mid-upload, and are read a little longer: closing one that has
 * unread data resets it, and the client would never see the refusal. */
struct lingering {
    struct pollfd *sockets;
    gint64 deadlines[MAX_LINGERING];
    int count;
};

struct http_server {
    struct http_options options; /* with defaults filled in, and without its strings */
    char *url, *spool_directory;
    char *tls_certificate, *tls_key; /* the files, or NULL */
    int listener;
    bool loopback;
    GPtrArray *endpoints;
    struct http_identity *local_identity;

    struct MHD_Daemon *daemon;
    GThread *thread;
    GThreadPool *helpers;
    int wake_fd;
    atomic_bool woken;                        /* spares a busy loop the look at wake_fd */
    struct pollfd watched[2 + MAX_LINGERING]; /* the daemon, wake_fd, then lingering sockets */
    struct lingering lingering;
    GQueue connections; /* the one that began waiting for a request last is at the tail */
    _Atomic gint64 last_turn;
    atomic_int connection_count;

    GMutex lock; /* guards the rest */
    GCond changed;
    struct certificate *certificate; /* for new connections */
    GQueue ready;                    /* suspended requests that can go on */
    atomic_bool draining;
    bool quiet, stopping;
    int in_flight; /* requests given to a handler whose replies have not left */
    int borrowed;  /* helper jobs and streams, which use their owners' state */
    struct route_metrics unrouted;
};

struct connection {
    GList link;
    int fd;
    gint64 deadline; /* by which the client must have sent its request; 0 once it has */
    bool streaming, linger;
    struct certificate *certificate;
};

struct pair {
    char *name, *value;
};

struct http_request {
    GList link; /* in the ready queue */
    struct http_server *server;
    struct MHD_Connection *transport;
    struct connection *connection;
    gint64 started;
    struct endpoint *endpoint;
    char *params[MAX_PARAMS]; /* in the order of the route's path */
    GArray *query;            /* of struct pair; NULL if there is none */
    char *media_type;
    struct http_identity *identity;
    struct upload *upload;
    GBytes *body;
    guint64 declared_length;
    size_t discarded;

    enum { REQUEST_READING, REQUEST_REFUSED, REQUEST_HANDLING } state;
    bool whole, streams;
    GArray *headers; /* of struct pair, for the reply */
    struct MHD_Response *response;
    unsigned status;
};

/* handoff.c */
void server_wake(struct http_server *server);
/* From any thread: has the HTTP thread resume a suspended request. */
void server_resume(struct http_request *request);
/* Counts one more user of the handlers' state; false once the server is draining. */
bool server_borrow(struct http_server *server);
void server_give_back(struct http_server *server);
/* Runs work(first, second) on a helper thread. */
void server_run_on_helper(struct http_server *server, GFunc work, void *first, void *second);
void server_run_job(void *job, void *unused); /* the function of their pool */

/* listener.c */
bool listener_open(struct http_server *server, const char *address, GError **error);

/* tls.c */
extern const struct MHD_OptionItem tls_options[];
/* Gives a new connection the present certificate, and returns a reference; NULL without TLS. */
struct certificate *tls_begin(struct http_server *server, struct MHD_Connection *transport);
void certificate_unref(struct certificate *certificate); /* accepts NULL */

/* connections.c */
void connection_notify(void *server, struct MHD_Connection *transport, void **slot,
                       enum MHD_ConnectionNotificationCode event);
void connection_await_request(struct http_server *server, struct connection *connection);
void connection_note_progress(struct connection *connection, size_t bytes);
void connections_close_overdue(struct http_server *server, gint64 now);
void connections_close_streams(struct http_server *server);
void lingering_serve(struct lingering *lingering, gint64 now);

/* exchange.c */
enum MHD_Result exchange_step(void *server, struct MHD_Connection *transport, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **slot);
void exchange_end(void *server, struct MHD_Connection *transport, void **slot,
                  enum MHD_RequestTerminationCode reason);

static inline bool is_influx_1(const struct http_request *request)
{
    return request->endpoint && request->endpoint->route->flags & HTTP_INFLUX_1;
}

/* Each of these checks replies with a problem when it returns false. */
bool route_request(struct http_request *request, const char *method, const char *path);
bool parse_query(struct http_request *request);
bool check_framing(struct http_request *request);
bool check_access(struct http_request *request);

/* upload.c: the same convention. */
bool upload_begin(struct http_request *request);
bool upload_append(struct http_request *request, const char *data, size_t size);
bool upload_finish(struct http_request *request);
void upload_free(struct upload *upload); /* accepts NULL */

/* request.c */
void pairs_append(GArray **pairs, struct pair pair);     /* takes its strings; makes the array */
char *percent_decode(const char *text, const char *end); /* NULL unless it gives UTF-8 */

/* reply.c */
void reply_with(struct http_request *request, unsigned status, const char *type,
                struct MHD_Response *response);
/* Replies with a problem, and is false. */
bool refuse(struct http_request *request, unsigned status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void refuse_while_draining(struct http_request *request);
/* On the HTTP thread, the request whose handler is running and has not replied. */
extern _Thread_local struct http_request *current_request;

/* metrics.c */
void metrics_count(struct http_request *request);
