/* What every part of the bridge shares: its session, its folder, its clocks and its way of
 * retrying. */
#pragma once

#include "sonde/base/log.h"
#include "sonde/bridge/bridge.h"

#include <math.h>
#include <stdatomic.h>

struct context {
    const char *session, *gateway; /* without a gateway's name, the token's counts */
    char *folder;
    atomic_bool *stopping;
};

double steady_now(void);
double wall_now(void);

/* A member's text, or NULL; its number, or NAN; its RFC 3339 time, or NAN. */
const char *member_text(const json_t *object, const char *name);
double member_number(const json_t *object, const char *name);
double member_time(const json_t *object, const char *name);

/* The first 16 hexadecimal digits of the text's SHA-256. The caller frees them. */
char *short_digest(const char *text);

/* A file of the folder. One that is missing or damaged gives an empty object. Saving is durable. */
json_t *state_load(const struct context *context, const char *name);
bool state_save(const struct context *context, const char *name, const json_t *state,
                GError **error);

/* A request that ends when the bridge stops, or after `timeout` seconds of silence (0 for the usual
 * patience). Gives the reply's JSON, or JSON null. */
json_t *context_call(const struct context *context, struct client *client,
                     struct client_request request, GError **error);

/* Work that is retried for ever. Each new reason for failing is logged once, as is the recovery. */
struct retry {
    const char *what;
    double delay, due; /* 0 while it works; steady time */
    char reason[256];
};
void retry_failed(struct retry *retry, const char *reason);
void retry_worked(struct retry *retry);
double retry_wait(const struct retry *retry); /* seconds until the next try is due, or 0 */
