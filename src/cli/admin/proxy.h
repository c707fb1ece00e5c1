/* The HAProxy in front of the shards, as docs/deploy/haproxy.cfg sets it up, through its admin
 * socket. A session's name hashes to a slot, and a map gives each slot its shard. */
#pragma once

#include "sonde/cli/client.h"

enum { SLOTS = 256, NO_SHARD = -1 };

struct shard {
    char *name; /* of its backend */
    struct client *client;
};

struct proxy {
    char *socket, *map_file;
    int map_lock;
    GArray *shards;
    int owners[SLOTS]; /* indices into shards */
};

int slot_of(const char *session);

/* Reads the shards and the map. Their clients take the token of `like`. Waits while another process
 * has the proxy open. */
struct proxy *proxy_open(const char *socket, const struct client *like, GError **error);
void proxy_close(struct proxy *proxy);
typedef struct proxy Proxy;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proxy, proxy_close)

struct shard *proxy_shard(const struct proxy *proxy, int index);
int proxy_find_shard(const struct proxy *proxy, const char *name); /* or NO_SHARD */

/* Makes the slot's requests wait at the proxy, until the release or for a minute at most. */
bool proxy_hold(struct proxy *proxy, int slot, GError **error);
bool proxy_release(struct proxy *proxy, int slot, GError **error);
/* Whether a write to the slot has passed the proxy and is not yet answered. */
bool proxy_is_writing(struct proxy *proxy, int slot, bool *writing, GError **error);

/* In the map's file first, so that the proxy's own restart cannot undo it. */
bool proxy_assign(struct proxy *proxy, const int *slots, int count, int shard, GError **error);
