/* The session endpoints, and what every group of routes shares. Each group is added with
 * http_server_add_routes(server, routes, runtime), so a handler's context is the runtime. */
#pragma once

#include "sonde/formats/json_text.h"
#include "sonde/http/http.h"
#include "sonde/runtime/runtime.h"
#include "sonde/session/fields.h"
#include "sonde/session/ingest.h"

extern const struct http_route api_routes[];
extern const struct http_route learning_routes[]; /* its context is a struct learning */

/* One request, in its session's mailbox. */
struct call {
    struct http_request *request;
    struct runtime *runtime;
    struct session *session;
    void *data;
    int runs;     /* above 1 after runtime_park() */
    double began; /* in steady time */

    /* The reply, which is sent once the task's changes are durable. */
    unsigned status; /* 200 unless set */
    json_t *json;    /* either this, */
    GString *text;   /* or this, of `type` (JSON unless set), or neither */
    const char *type;
    const char *problem; /* the reply is a problem with this detail, and the members of `json` */
    /* After a change that calls for a rebuild, the reply waits for that. This then renews it. */
    bool (*renew)(struct call *call, GError **error);
};

typedef bool call_handler(struct call *call, GError **error);

/* Runs the handler as a task of the session in the path's {id}, and replies. */
void api_call(struct http_request *request, struct runtime *runtime, enum task_needs needs,
              call_handler *handler);
/* The same for any session, with call->data.  */
void api_call_with(struct http_request *request, struct runtime *runtime, const char *name,
                   enum task_needs needs, call_handler *handler, void *data);
/* For the session in the path, loaded; the data is freed with the reply. */
void api_call_owning(struct http_request *request, struct runtime *runtime, call_handler *handler,
                     void *data, GDestroyNotify free_data);

/* A read of the store, which does not trouble the mailbox. It gives JSON text, or an error. */
struct lookup {
    struct http_request *request;
    struct runtime *runtime;
    const struct session_status *session;
    struct db *db;
};
typedef GString *api_reader(const struct lookup *lookup, GError **error);

/* The last members of a route. They name its handler and then, as strings, the query parameters
 * that it takes, or NULL. A view is a task that answers JSON and changes nothing: it also takes
 * max_age, and is answered from the reply cache while that holds. */
#define API_TASK(needs, run, ...)                                                                  \
    api_task, 0, &(struct api_route)                                                               \
    {                                                                                              \
        NAMES(__VA_ARGS__), run, needs                                                             \
    }
#define API_GRAPH_TASK(needs, run, ...)                                                            \
    api_task, 0, &(struct api_route)                                                               \
    {                                                                                              \
        NAMES(__VA_ARGS__), run, needs, .takes_graph = true                                        \
    }
#define API_VIEW(run, ...)                                                                         \
    api_view, 0, &(struct api_route)                                                               \
    {                                                                                              \
        NAMES("max_age", __VA_ARGS__), run                                                         \
    }
#define API_READ(run, ...)                                                                         \
    api_read, HTTP_BLOCKING, &(struct api_route)                                                   \
    {                                                                                              \
        NAMES(__VA_ARGS__), .read = (run)                                                          \
    }
struct api_route {
    const char *const *known;
    call_handler *handler;
    enum task_needs needs;
    api_reader *read;
    bool takes_graph; /* its body is a graph, or a change to one */
};
http_handler api_task, api_view, api_read;

/* The body as JSON; an empty one is {}. A syntax error gives its line and column. */
json_t *api_json_body(struct http_request *request, GError **error);

/* Times as users give them, with the session's zone. These leave *time alone when there is none. */
bool api_query_time(const struct http_request *request, const struct settings *settings,
                    const char *name, double *time, GError **error);
bool api_field_time(json_t *object, const struct settings *settings, const char *name, double *time,
                    GError **error);
bool api_query_number(const struct http_request *request, const char *name, double least,
                      double most, double *value, GError **error);

/* The index of the quantity that the parameter `quantity` names, as quantity_require() has it. */
bool api_quantity(const struct http_request *request, const struct session_status *session,
                  int *quantity, GError **error);
bool call_quantity(const struct call *call, int *quantity, GError **error);
/* The member "quantity" of a reply about one: its name, or NULL if the session names none. */
json_t *call_quantity_name(const struct call *call, int quantity);

/* Narrows a query by the parameters node, quantity, from, to and status. */
bool api_reading_filter(const struct http_request *request, const struct session_status *session,
                        struct reading_query *query, GError **error);

/* Offers one item, and yields for a commit when the chunk is full. False ends the task. */
bool api_offer(struct ingest *ingest, const struct raw_reading *offer, GError **error);

/* Offers every item of the request's body. False if the body as a whole cannot be read. */
typedef bool api_body_reader(struct call *call, struct ingest *ingest, GError **error);

/* Ingests for the request's gateway, honouring Idempotency-Key, and leaves the outcome of
 * ingest_finish() in call->json. */
bool api_ingest(struct call *call, const char *source, bool by_line, api_body_reader *read,
                GError **error);
