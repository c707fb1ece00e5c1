/* `sonde rebalance`: shares the slots evenly among the shards, moving as few as possible. */
#include "commands.h"
#include "move.h"

#include <signal.h>

enum { ROUNDS = 15 }; /* of trying again the slots that were busy */

static volatile sig_atomic_t interrupted;

static void interrupt(G_GNUC_UNUSED int number)
{
    interrupted = true;
}

struct plan {
    int owners[SLOTS];
    bool wanted[SLOTS];  /* its owner changes, or one of its sessions is elsewhere */
    int sessions[SLOTS]; /* to move */
};

/* How many slots each shard should have. */
static int *fair_shares(const struct proxy *proxy, char **emptied, GError **error)
{
    int count = (int)proxy->shards->len, sharing = count, left = SLOTS;
    g_autofree int *shares = g_new0(int, count);
    for (char **name = emptied; name && *name; name++) {
        int shard = proxy_find_shard(proxy, *name);
        if (shard == NO_SHARD) {
            g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "there is no shard '%s'", *name);
            return NULL;
        }
        sharing -= shares[shard] == 0;
        shares[shard] = -1;
    }
    if (sharing == 0) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "one shard at least must remain");
        return NULL;
    }
    for (int shard = 0; shard < count; shard++) {
        shares[shard] = shares[shard] < 0 ? 0 : (left + sharing - 1) / sharing;
        sharing -= shares[shard] > 0;
        left -= shares[shard];
    }
    return g_steal_pointer(&shares);
}

static bool make_plan(const struct proxy *proxy, char **emptied, struct plan *plan, GError **error)
{
    g_autofree int *room = fair_shares(proxy, emptied, error);
    if (!room)
        return false;
    for (int slot = 0; slot < SLOTS; slot++) {
        int owner = plan->owners[slot] = proxy->owners[slot];
        plan->wanted[slot] = owner == NO_SHARD || room[owner] == 0;
        if (!plan->wanted[slot])
            room[owner]--;
    }
    for (int slot = 0, shard = 0; slot < SLOTS; slot++)
        if (plan->wanted[slot]) {
            while (room[shard] == 0)
                shard++;
            room[plan->owners[slot] = shard]--;
        }
    for (int shard = 0; shard < (int)proxy->shards->len; shard++) {
        g_autoptr(GPtrArray) names = sessions_on(proxy_shard(proxy, shard), error);
        if (!names)
            return false;
        for (guint i = 0; i < names->len; i++) {
            int slot = slot_of(names->pdata[i]);
            plan->sessions[slot] += plan->owners[slot] != shard;
            plan->wanted[slot] |= plan->owners[slot] != shard;
        }
    }
    return true;
}

/* A slot that has never had a shard has no requests to hold. */
static bool assign_unused(struct proxy *proxy, struct plan *plan, GError **error)
{
    for (int shard = 0; shard < (int)proxy->shards->len; shard++) {
        int slots[SLOTS], count = 0;
        for (int slot = 0; slot < SLOTS; slot++)
            if (proxy->owners[slot] == NO_SHARD && plan->owners[slot] == shard &&
                plan->sessions[slot] == 0) {
                slots[count++] = slot;
                plan->wanted[slot] = false;
            }
        if (!proxy_assign(proxy, slots, count, shard, error))
            return false;
    }
    return true;
}

static bool carry_out(struct proxy *proxy, struct plan *plan, int *moved, GError **error)
{
    for (int round = 1; round <= ROUNDS; round++)
        for (int slot = 0; slot < SLOTS; slot++) {
            if (!plan->wanted[slot])
                continue;
            if (interrupted)
                return fail(error, SONDE_ERROR_CANCELLED, "stopped; run it again to finish");
            if (move_slot(proxy, slot, plan->owners[slot], moved, error))
                plan->wanted[slot] = false;
            else if (round < ROUNDS && g_error_matches(*error, SONDE_ERROR, SONDE_ERROR_CANCELLED))
                g_clear_error(error);
            else
                return false;
        }
    return true;
}

int rebalance_command(int argc, char **argv)
{
    static const struct usage usage = {
        NULL,
        "Shares the sessions evenly among the shards behind HAProxy, while they are in use.\n\n"
        "It reads the shards' addresses from HAProxy, and needs an admin's token that all of them\n"
        "accept. It is safe to run again after any failure.",
        "Examples:\n"
        "  sudo sonde rebalance --token-file admin.token\n"
        "  sudo sonde rebalance --token-file admin.token --empty shard2\n"};
    g_autofree char *socket = NULL;
    g_auto(GStrv) emptied = NULL;
    gboolean dry_run = FALSE;
    const GOptionEntry options[] = {
        {"socket", 0, 0, G_OPTION_ARG_FILENAME, &socket,
         "HAProxy's admin socket (/run/haproxy/admin.sock)", "FILE"},
        {"empty", 0, 0, G_OPTION_ARG_STRING_ARRAY, &emptied,
         "Move everything off this shard; may be repeated", "SHARD"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say how much would move", NULL},
        {NULL},
    };
    g_autoptr(Client) client = client_parse(&usage, options, &argc, &argv);
    if (!client)
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(Proxy) proxy = proxy_open(socket ?: "/run/haproxy/admin.sock", client, &error);
    struct plan plan = {0};
    if (!proxy || !make_plan(proxy, emptied, &plan, &error))
        return cli_report(error);
    int slots = 0, sessions = 0, moved = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        slots += plan.wanted[slot];
        sessions += plan.sessions[slot];
    }
    g_printerr("%d of %d slots and %d sessions to move.\n", slots, SLOTS, sessions);
    if (dry_run)
        return EXIT_OK;
    (void)signal(SIGINT, interrupt); /* the slot that is moving is finished first */
    (void)signal(SIGTERM, interrupt);
    bool finished = thaw_sessions(proxy, &error) && assign_unused(proxy, &plan, &error) &&
                    carry_out(proxy, &plan, &moved, &error);
    g_printerr("Moved %d sessions.\n", moved);
    return finished ? EXIT_OK : cli_report(error);
}
