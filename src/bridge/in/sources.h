/* What is known of each program that publishes readings. */
#pragma once

#include "../context.h"

struct source {
    const char *name, *topic;
    bool names_node; /* in its payload, better than the topic does */
    bool shared;     /* its topics carry much that is of no node, or of another quantity */
    bool caches;     /* it repeats old values beside new ones */
    bool (*is_state)(const char *device); /* or NULL, if every topic that matches is */
    void (*tidy)(json_t *payload);        /* into what the daemon's feeds read; or NULL */
};

/* NULL names the source of which nothing is known. */
const struct source *source_find(const char *name, GError **error);
