/* Joins one session to an MQTT broker and to the receivers of its alerts, as a client of the
 * daemon's public API. docs/bridge.md has the rules. */
#pragma once

#include "sonde/client/client.h"

/* Text that was not given is NULL. Durations are seconds. */
struct bridge_options {
    const char *session;
    char *name;  /* as a gateway */
    char *state; /* under which the bridge has a folder of its own */

    struct broker_options {
        char *url, *client_id, *user, *password, *ca_file, *certificate, *key;
    } broker;

    struct inbox_options {
        char *source, **topics;
        gboolean uncached;
        double spool_mib;
    } in;

    struct downlink_options {
        char *device, *quantity;
        gboolean dry_run;
        int daily_limit;                      /* -1 for the network's usual one */
        double least_interval, most_interval; /* NAN for the network's usual bound */
    } down;

    struct assignment_options {
        char *topic;
        int count;
        double interval, timeout;
    } assign;

    struct estimate_options {
        char *topic, *discovery;
        double interval;
    } publish;

    struct alert_options {
        char **alertmanagers, **ntfys, **webhooks;
        double resend;
    } alerts;
};

struct bridge;

/* Checks the options, and contacts nobody. Both arguments must outlast the bridge. */
struct bridge *bridge_new(const struct bridge_options *options, struct client *daemon,
                          GError **error);
/* Until SIGTERM or SIGINT. It fails only at the start, if it cannot have its folder. */
bool bridge_run(struct bridge *bridge, GError **error);
void bridge_free(struct bridge *bridge); /* accepts NULL */
typedef struct bridge Bridge;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bridge, bridge_free)
