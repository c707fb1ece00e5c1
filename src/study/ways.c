#include "ways.h"

#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"
#include "sonde/model/balance.h"

enum {
    MOST = RECORDING_MAX_QUANTITIES,
    DAY = 86400,
    OUTAGE_ROUNDS = 2, /* one value missing may be the recording's doing, not the node's */
};

struct network network_open(const struct run *run)
{
    const struct replay *replay = run->replay;
    struct network network = {linalg_zeros(replay->nodes, 1),
                              g_new0(int, (size_t)replay->nodes * replay->quantities),
                              run->regime->deadbands, g_new0(int, replay->nodes)};
    for (int i = 0; i < replay->nodes; i++)
        network.due[i] = -INFINITY; /* a node sends when it joins */
    g_autoptr(GRand) generator = g_rand_new_with_seed(run->regime->seed);
    random_permutation(generator, replay->nodes, network.rota);
    return network;
}

void network_close(struct network *network)
{
    g_free(network->due);
    g_free(network->absences);
    g_free(network->rota);
}

static void transmit(struct run *run, int node)
{
    run->waiting[node] = false;
    g_array_append_val(run->senders, node);
    for (int q = 0; q < run->replay->quantities; q++)
        if (!isnan(run_value(run, q, node)))
            run->last[(size_t)q * run->replay->nodes + node] = run_value(run, q, node);
}

/* The senders from that one on, as one request. */
static void post(struct run *run, unsigned from)
{
    g_autofree struct reading *taken = g_new(struct reading, run->senders->len - from + 1);
    for (int q = 0; run->modelled && q < run->replay->quantities; q++) {
        size_t count = 0;
        for (unsigned k = from; k < run->senders->len; k++) {
            int node = g_array_index(run->senders, int, k);
            taken[count] = (struct reading){0, run->time, run_value(run, q, node), node};
            count += !isnan(taken[count].value);
        }
        if (count > 0)
            logbook_post(&run->logbooks[q], taken, count, POST_LIVE);
    }
}

static double target_of(const struct run *run, int quantity)
{
    return run->regime->targets ? run->regime->targets[quantity] : 0;
}

/* Each quantity's expected error over its target, NAN while it has none, and so its say. */
static void weigh(const struct run *run, double *ratios, double *weights)
{
    for (int q = 0; q < run->replay->quantities; q++) {
        struct model_summary summary = {.warming_up = true};
        if (run->regime->targets)
            tracker_summarise(run->trackers[q], run->time, NULL, &summary);
        ratios[q] = summary.warming_up ? NAN : summary.expected_error / target_of(run, q);
    }
    balance_weights(run->replay->quantities, ratios, NULL, weights);
}

/* For each sensor: has it had a value in the last so many rounds? The caller frees it. */
static bool *sensors_seen(const struct network *network, const struct replay *replay, int rounds)
{
    size_t count = (size_t)replay->nodes * replay->quantities;
    bool *seen = g_new0(bool, count);
    for (size_t s = 0; s < count; s++)
        seen[s] = network->absences[s] < rounds;
    return seen;
}

/* ---- Polled ---- */

static int ask(const struct network *network, struct run *run, int count)
{
    size_t n = run->replay->nodes;
    int quantities = run->replay->quantities;
    double ratios[MOST], weights[MOST];
    weigh(run, ratios, weights);
    uint32_t seed = run->regime->seed << 20;
    for (int q = 0; q < quantities; q++)
        seed += run->logbooks[q].readings->len;
    g_autofree bool *eligible = sensors_seen(network, run->replay, 1);
    struct pick_request requests[MOST];
    for (int q = 0; q < quantities; q++) {
        for (size_t i = 0; i < n; i++)
            eligible[q * n + i] &= run->waiting[i];
        requests[q] = (struct pick_request){
            run->regime->strategy,
            run->time,
            count,
            eligible + q * n,
            .resting = ratios[q] <= 1,
            .audit = tracker_audit_time(run->trackers[q], 1 / ratios[q]) <= run->time,
            .seed = seed,
            .weight = weights[q],
        };
    }
    g_autofree struct pick *picks = g_new(struct pick, count);
    unsigned before = run->senders->len;
    count = trackers_pick(run->trackers, requests, quantities, picks);
    for (int k = 0; k < count; k++)
        transmit(run, picks[k].node);
    post(run, before);
    return count;
}

static void play_polled(const struct network *network, struct run *run)
{
    if (!run->regime->targets)
        ask(network, run, (int)run->regime->budget);
    while (run->regime->targets && ask(network, run, 1) > 0)
        continue;
}

/* ---- Planned ---- */

static void play_planned(struct network *network, struct run *run)
{
    const struct replay *replay = run->replay;
    size_t n = replay->nodes;
    for (int i = 0; i < replay->nodes; i++)
        if (run->waiting[i] && network->due[i] <= run->time + replay->step / 2)
            transmit(run, i);
    if (run->senders->len == 0)
        return;
    post(run, 0);

    double ratios[MOST], weights[MOST], errors[MOST];
    weigh(run, ratios, weights);
    g_autofree bool *eligible = sensors_seen(network, replay, OUTAGE_ROUNDS);
    double per_day = run->regime->targets ? 0 : run->regime->budget * DAY / replay->step;
    struct plan_request requests[MOST];
    for (int q = 0; q < replay->quantities; q++)
        requests[q] = (struct plan_request){run->time, target_of(run, q), per_day, eligible + q * n,
                                            .weight = weights[q]};
    g_autofree double *interval = linalg_zeros(n, 2);
    trackers_plan(run->trackers, requests, replay->quantities, interval, interval + n, errors);
    for (unsigned k = 0; k < run->senders->len; k++) {
        int node = g_array_index(run->senders, int, k);
        /* Its clock knows nothing of rounds. One that has just joined, or woke late, starts it at
         * the plan's next_time. */
        bool punctual = network->due[node] >= run->time - replay->step / 2;
        network->due[node] = punctual ? network->due[node] + interval[node] : interval[n + node];
    }
}

/* ---- On change ---- */

static void plan_deadbands(struct network *network, const struct run *run)
{
    const struct replay *replay = run->replay;
    g_autofree bool *eligible = sensors_seen(network, replay, OUTAGE_ROUNDS);
    network->deadbands.heartbeat = INFINITY;
    for (int q = 0; q < replay->quantities; q++) {
        struct plan_request request = {run->time, target_of(run, q),
                                       .eligible = eligible + (size_t)q * replay->nodes};
        struct on_change_plan plan =
            tracker_plan_on_change(run->trackers[q], &request, replay->step);
        network->deadbands.delta[q] = plan.delta;
        network->deadbands.heartbeat = fmin(network->deadbands.heartbeat, plan.heartbeat);
    }
}

static bool has_moved(const struct network *network, const struct run *run, int quantity, int node)
{
    double value = run_value(run, quantity, node);
    double last = run->last[(size_t)quantity * run->replay->nodes + node];
    return !isnan(value) && !(fabs(value - last) < network->deadbands.delta[quantity]);
}

/* Appends what a quantity's tracker hears of a node. NAN ends a band and blames no lost message: at
 * an outage, and before a value that only came along with another. */
static void hear(const struct network *network, const struct run *run, int quantity, int node,
                 bool sends, GArray *heard)
{
    struct reading reading = {0, run->time, run_value(run, quantity, node), node};
    int absences = network->absences[(size_t)quantity * run->replay->nodes + node];
    if (sends ? !has_moved(network, run, quantity, node) &&
                    network->due[node] > run->time + run->replay->step / 2
              : absences == OUTAGE_ROUNDS)
        g_array_append_vals(heard, &(struct reading){0, run->time, NAN, node}, 1);
    if (sends)
        g_array_append_val(heard, reading);
}

static void report(const struct network *network, struct run *run, const bool *sends)
{
    const struct deadbands *deadbands = &network->deadbands;
    for (int q = 0; q < run->replay->quantities; q++) {
        g_autoptr(GArray) heard = g_array_new(false, false, sizeof(struct reading));
        for (int i = 0; i < run->replay->nodes; i++)
            hear(network, run, q, i, sends[i], heard);
        struct on_change policy = {deadbands->delta[q], run->replay->step, deadbands->heartbeat};
        if (heard->len > 0)
            logbook_report(&run->logbooks[q], &policy, (struct reading *)heard->data, heard->len);
        tracker_hear_until(run->trackers[q], run->time);
    }
}

/* A plan needs readings, so without history every node sends for the first tenth of the rounds. */
static bool awaits_plan(struct network *network, struct run *run)
{
    const struct replay *replay = run->replay;
    if (!run->regime->targets || network->deadbands.heartbeat > 0)
        return false;
    if (replay->starts->state || run->round > (replay->first + replay->scored_from) / 2) {
        plan_deadbands(network, run);
        return false;
    }
    for (int i = 0; i < replay->nodes; i++)
        if (run->waiting[i])
            transmit(run, i);
    post(run, 0);
    return true;
}

static void play_on_change(struct network *network, struct run *run)
{
    const struct replay *replay = run->replay;
    if (awaits_plan(network, run))
        return;
    g_autofree bool *sends = g_new0(bool, replay->nodes);
    for (int i = 0; i < replay->nodes; i++) {
        sends[i] = run->waiting[i] && network->due[i] <= run->time + replay->step / 2;
        for (int q = 0; q < replay->quantities; q++)
            sends[i] |= has_moved(network, run, q, i);
    }
    if (run->modelled)
        report(network, run, sends);
    for (int i = 0; i < replay->nodes; i++) {
        bool out = true; /* then it sends when it is back */
        for (int q = 0; q < replay->quantities; q++)
            out &= network->absences[(size_t)q * replay->nodes + i] >= OUTAGE_ROUNDS;
        if (sends[i])
            transmit(run, i);
        if (sends[i] || out)
            network->due[i] = out ? -INFINITY : run->time + network->deadbands.heartbeat;
    }
}

/* ---- In turn ---- */

/* The nodes nearest the front of the rota that have a value send, and go to its back. */
static void play_in_turn(struct network *network, struct run *run)
{
    network->credit = fmod(network->credit, 1) + run->regime->budget;
    int kept = 0;
    for (int k = 0; k < run->replay->nodes; k++) {
        int node = network->rota[k];
        if (run->waiting[node] && run->senders->len + 1 <= network->credit)
            transmit(run, node);
        else
            network->rota[kept++] = node;
    }
    for (unsigned k = 0; k < run->senders->len; k++)
        network->rota[kept + k] = g_array_index(run->senders, int, k);
    post(run, 0);
}

void network_play_round(struct network *network, struct run *run)
{
    for (size_t s = 0; s < (size_t)run->replay->nodes * run->replay->quantities; s++)
        network->absences[s] = isnan(run->row[s]) ? network->absences[s] + 1 : 0;
    switch (run->regime->way) {
    case WAY_POLLED:
        play_polled(network, run);
        break;
    case WAY_PLANNED:
        play_planned(network, run);
        break;
    case WAY_ON_CHANGE:
        play_on_change(network, run);
        break;
    case WAY_IN_TURN:
        play_in_turn(network, run);
        break;
    }
}
