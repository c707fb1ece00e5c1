/* The programs that alerts are delivered to. Users' text travels only in JSON bodies. */
#pragma once

#include "../context.h"

enum receiver_kind { RECEIVER_ALERTMANAGER, RECEIVER_NTFY, RECEIVER_WEBHOOK };

struct receiver {
    enum receiver_kind kind;
    const char *name;
    struct client *client;
    char *path, *topic;
    bool forgets; /* an alert, unless it is sent again and again */
};

bool receiver_init(struct receiver *receiver, enum receiver_kind kind, const char *url,
                   GError **error);
void receiver_clear(struct receiver *receiver);

/* The alert is as the daemon lists it. */
bool receiver_send(const struct receiver *receiver, const struct context *context,
                   const json_t *alert, GError **error);

/* Whether Alertmanager takes the two for one, as they differ in no label. */
bool alerts_are_alike(const json_t *a, const json_t *b);
