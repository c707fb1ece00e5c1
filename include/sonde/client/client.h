/* Calls over HTTP, as a rule to a running daemon. One thread at a time. */
#pragma once

#include "sonde/base/error.h"

#include <jansson.h>
#include <stdio.h>

struct client;

/* The token and the file of certificates to trust may be NULL. */
struct client *client_new(const char *url, const char *token, const char *ca_file, GError **error);
/* A client of the server in a URL, with its user and password if it has them. *path gets the rest
 * of the URL, which may be a secret and so appears in no message; the caller frees it. */
struct client *client_of_url(const char *url, char **path, GError **error);
/* Another client with the same token and certificates; a NULL url is the same daemon. */
struct client *client_for(const struct client *like, const char *url, GError **error);
bool client_has_token(const struct client *client);
void client_free(struct client *client); /* accepts NULL */
typedef struct client Client;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

struct client_request {
    const char *method;
    const char *path; /* with its query, already escaped */

    /* The body, if any: JSON, or bytes of a media type. */
    const json_t *json;
    const char *type, *bytes;
    size_t length;

    const char *idempotency_key;
    FILE *output;         /* takes a successful reply's body, which is then not parsed */
    int timeout;          /* seconds of silence after which to give up; 0 is ten minutes */
    const char *progress; /* shows the upload on a terminal, after this word */

    /* Called at least once a second; false abandons the request. */
    bool (*poll)(void *data, int percent_sent);
    void *poll_data;
};

struct client_reply {
    long status;      /* 0 if none came */
    long retry_after; /* seconds; 0 if not said */
    json_t *json;     /* also of a problem; NULL if the body was something else */
};
void client_reply_clear(struct client_reply *reply);
typedef struct client_reply ClientReply;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClientReply, client_reply_clear)

/* True for a 2xx. Otherwise the error holds the problem's detail, and its code follows the status:
 * UNAVAILABLE for no answer, 408, 429 and 5xx, which are worth retrying. reply may be NULL. */
bool client_send(struct client *client, const struct client_request *request,
                 struct client_reply *reply, GError **error);

/* The usual case. body may be NULL; a reply without JSON gives JSON null. */
json_t *client_call(struct client *client, const char *method, const char *path, const json_t *body,
                    GError **error);

/* "/v1/sessions/ID" with the id escaped, then `rest`. Free it with g_string_free. */
GString *client_session_path(const char *session, const char *rest);

/* Appends name=value to a path's query, unless value is NULL. */
void client_add_query(GString *path, const char *name, const char *value);
