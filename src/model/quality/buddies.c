#include "buddies.h"

#include "../constants.h"
#include "roll.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum {
    LATEST = 7,         /* nodes whose median is the level */
    FEWEST_BUDDIES = 4, /* below this, the nodes read last fill in */
    SHORTEST_SWEEP = 32,
};

enum { PEAK_EXCESS, PEAK_RUN, PEAKS };

struct station {
    double value, level; /* its word, and the network's level at the time */
    double turn;         /* when it was given; 0 if there is none */
    double offset, mean, usual, readings;
    double peak[PEAKS]; /* the largest so far, fading */
};

struct buddies {
    int node_count;
    int (*of)[MOST_BUDDIES + 1];
    struct station *stations;
    double turn, level, low, high, tail[PEAKS], usual;
    double learned, mean, variance; /* of all sound values */
    double present[2]; /* the range of the fresh words at the last sweep, but for its two ends */
    struct roll latest;
    /* The mean error of the predictions as they are, and moved with the level. The second wins
     * where the field changes between a node's readings. */
    double error[2];
};

static void choose_buddies(const struct graph *graph, int node, int *chosen)
{
    double weights[MOST_BUDDIES + 1];
    int count = 0;
    for (int e = graph->first[node]; e < graph->first[node + 1]; e++) {
        int k = count;
        for (; k > 0 && weights[k - 1] < graph->neighbour_weight[e] * (1 - 1e-9); k--) {
            weights[k] = weights[k - 1];
            chosen[k] = chosen[k - 1];
        }
        weights[k] = graph->neighbour_weight[e];
        chosen[k] = graph->neighbour[e];
        count = MIN(count + 1, MOST_BUDDIES);
    }
    chosen[count] = -1;
}

struct buddies *buddies_new(const struct graph *graph)
{
    struct buddies *b = g_new0(struct buddies, 1);
    b->node_count = graph->node_count;
    b->of = g_malloc_n(b->node_count, sizeof *b->of);
    for (int i = 0; i < b->node_count; i++)
        choose_buddies(graph, i, b->of[i]);
    buddies_reset(b);
    return b;
}

void buddies_reset(struct buddies *b)
{
    g_free(b->stations);
    *b = (struct buddies){b->node_count, b->of, g_new0(struct station, (unsigned)b->node_count),
                          .low = INFINITY, .high = -INFINITY};
}

void buddies_free(struct buddies *b)
{
    g_free(b->of);
    g_free(b->stations);
    g_free(b);
}

size_t buddies_bytes(const struct buddies *b)
{
    return sizeof *b + b->node_count * (sizeof *b->of + sizeof *b->stations);
}

void buddies_transfer(struct buddies *b, struct stream *stream)
{
    TRANSFER(stream, b->turn);
    TRANSFER(stream, b->level);
    TRANSFER(stream, b->low);
    TRANSFER(stream, b->high);
    TRANSFER(stream, b->tail);
    TRANSFER(stream, b->usual);
    TRANSFER(stream, b->present);
    TRANSFER(stream, b->learned);
    TRANSFER(stream, b->mean);
    TRANSFER(stream, b->variance);
    TRANSFER(stream, b->error);
    roll_transfer(&b->latest, LATEST, b->node_count, stream);
    for (struct station *s = b->stations; s < b->stations + b->node_count; s++) {
        bool known = s->turn > 0 || s->readings > 0;
        stream_flag(stream, &known);
        TRANSFER_ARRAY(stream, s, known);
    }
}

const int *buddies_of(const struct buddies *b, int node)
{
    return b->of[node];
}

static double sweep(const struct buddies *b)
{
    return MAX(b->node_count, SHORTEST_SWEEP);
}

static bool is_fresh(const struct buddies *b, int node)
{
    double turn = b->stations[node].turn;
    return turn > 0 && b->turn - turn <= fresh_sweeps * sweep(b);
}

static void survey_present(struct buddies *b)
{
    double ends[2][2] = {{-INFINITY, -INFINITY}, {-INFINITY, -INFINITY}}; /* the lows are negated */
    for (int i = 0; i < b->node_count; i++)
        for (int up = 0; up < 2 && is_fresh(b, i); up++) {
            double value = up ? b->stations[i].value : -b->stations[i].value;
            ends[up][1] = MAX(ends[up][1], MIN(ends[up][0], value));
            ends[up][0] = MAX(ends[up][0], value);
        }
    b->present[0] = -ends[0][1];
    b->present[1] = ends[1][1];
}

bool buddies_advance(struct buddies *b)
{
    double sweeps = ++b->turn / sweep(b);
    if (sweeps != floor(sweeps))
        return false;
    survey_present(b);
    g_autofree double *peaks = linalg_zeros(b->node_count, 1);
    for (int p = 0; p < PEAKS; p++) {
        size_t count = 0;
        for (const struct station *s = b->stations; s < b->stations + b->node_count; s++)
            if (s->readings > 2)
                peaks[count++] = s->peak[p];
        b->tail[p] = count ? linalg_select(count, peaks, tail_nodes) : 0;
    }
    return true;
}

/* Sorts the few values by Batcher's network, which has no branch to mispredict. */
static double median(int count, double *values)
{
    enum { WIRES = 8 };
    _Static_assert((int)MOST_BUDDIES <= WIRES && (int)LATEST <= WIRES, "the network is too small");
    static const int pairs[][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                                   {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                                   {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    double wires[WIRES];
#pragma GCC unroll 8
    for (int k = 0; k < WIRES; k++)
        wires[k] = k < count ? values[k] : INFINITY;
#pragma GCC unroll 19
    for (size_t k = 0; k < G_N_ELEMENTS(pairs); k++) {
        double first = wires[pairs[k][0]], second = wires[pairs[k][1]];
        wires[pairs[k][0]] = first < second ? first : second;
        wires[pairs[k][1]] = first > second ? first : second;
    }
#pragma GCC unroll 8
    for (int k = 0; k < WIRES; k++)
        if (k < count)
            values[k] = wires[k];
    return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* The nodes to ask about this one. */
static int consult(const struct buddies *b, int node, int asked[MOST_BUDDIES])
{
    int count = 0;
    for (const int *buddy = b->of[node]; *buddy >= 0; buddy++)
        if (is_fresh(b, *buddy))
            asked[count++] = *buddy;
    for (int k = 0; k < b->latest.count && count < FEWEST_BUDDIES; k++) {
        int other = b->latest.nodes[k];
        bool known = other == node || !is_fresh(b, other);
        for (int j = 0; j < count; j++)
            known |= asked[j] == other;
        if (!known)
            asked[count++] = other;
    }
    return count;
}

static double prediction(const struct buddies *b, int node, int by, bool moved)
{
    const struct station *buddy = &b->stations[by];
    return b->stations[node].offset + buddy->value - buddy->offset +
           (moved ? b->level - buddy->level : 0);
}

static double tail_at(const struct buddies *b, const struct station *own, int p)
{
    return b->tail[p] > 0 ? CLAMP(own->peak[p], b->tail[p],
                                  most_own_tail * b->tail[p] * MAX(own->usual / b->usual, 1))
                          : own->peak[p];
}

/* A busy place swings more than a quiet one: the median prediction by ratios above the lowest
 * value, instead of by offsets. */
static double proportional(const struct buddies *b, int node, const int *asked, int count,
                           double otherwise)
{
    double ratios[MOST_BUDDIES];
    int known = 0;
    for (int k = 0; k < count; k++) {
        const struct station *buddy = &b->stations[asked[k]];
        if (buddy->readings > 2 && buddy->mean > b->low)
            ratios[known++] = (buddy->value - b->low) / (buddy->mean - b->low);
    }
    return known > 2 && b->stations[node].readings > 2
               ? b->low + (b->stations[node].mean - b->low) * median(known, ratios)
               : otherwise;
}

static double outside_present(const struct buddies *b, double value)
{
    return fmax(0, fmax(b->present[0] - value, value - b->present[1]));
}

struct departure buddies_compare(const struct buddies *b, int node, double value)
{
    const struct station *own = &b->stations[node];
    int asked[MOST_BUDDIES], count = consult(b, node, asked), said = MAX(count, 1);
    double predicted[MOST_BUDDIES] = {own->turn > 0 ? own->value : b->turn > 1 ? b->level : value};
    for (int k = 0; k < count; k++)
        predicted[k] = prediction(b, node, asked[k], b->error[1] < b->error[0]);
    double middle = median(said, predicted);
    double scaled = proportional(b, node, asked, count, middle);
    bool any = b->low <= b->high;
    return (struct departure){
        .residual = value - middle,
        .excess = value - CLAMP(value, MIN(predicted[0], scaled), MAX(predicted[said - 1], scaled)),
        .beyond = any ? fabs(value - CLAMP(value, b->low, b->high)) : 0,
        .range = any ? b->high - b->low : 0,
        .reach = any ? fabs((value < b->mean ? b->low : b->high) - b->mean) : 0,
        .spread = sqrt(b->variance),
        .usual = own->usual,
        .tail = tail_at(b, own, PEAK_EXCESS),
        .run = tail_at(b, own, PEAK_RUN),
        .extreme = b->low < b->high && (value == b->low || value == b->high),
        .familiar = b->present[0] < value && value < b->present[1],
        .highest = b->high,
        .homing =
            homing_ratio * (outside_present(b, value) + fabs(b->present[1] - b->present[0]) / 2) <
            outside_present(b, own->value),
        .readings = own->readings,
        .buddies = count,
    };
}

static void score_predictions(struct buddies *b, int node, double value)
{
    int asked[MOST_BUDDIES], count = consult(b, node, asked);
    for (int moved = 0; moved < 2 && count > 0; moved++) {
        double miss = 0;
        for (int k = 0; k < count; k++)
            miss += fabs(value - prediction(b, node, asked[k], moved));
        b->error[moved] += (miss / count - b->error[moved]) / habit_readings;
    }
}

void buddies_note(struct buddies *b, int node, double value)
{
    struct station *own = &b->stations[node];
    score_predictions(b, node, value);
    roll_put_first(&b->latest, LATEST, node);
    own->value = value;
    own->turn = b->turn;
    double levels[LATEST] = {0};
    for (int k = 0; k < b->latest.count; k++) {
        const struct station *station = &b->stations[b->latest.nodes[k]];
        levels[k] = station->value - station->offset;
    }
    own->level = b->level = median(b->latest.count, levels);
}

void buddies_withdraw(struct buddies *b, int node)
{
    b->stations[node].turn = 0;
    roll_remove(&b->latest, node);
}

void buddies_learn(struct buddies *b, int node, double value, const struct departure *departure)
{
    struct station *own = &b->stations[node];
    b->low = MIN(b->low, value);
    b->high = MAX(b->high, value);
    double step = value - b->mean, gain = 1 / fmin(++b->learned, habit_readings * sweep(b));
    b->usual += gain * (fabs(departure->residual) - b->usual);
    b->mean += gain * step;
    b->variance = (1 - gain) * (b->variance + gain * step * step);
    own->mean += (value - own->mean) / MIN(own->readings + 1, habit_readings);
    if (departure->buddies > 0)
        own->offset += departure->residual / MIN(own->readings + 1, habit_readings);
    if (own->readings++ == 0) /* that residual was the offset itself */
        return;
    own->usual += (fabs(departure->residual) - own->usual) / MIN(own->readings - 1, habit_readings);
    for (int p = 0; p < PEAKS; p++)
        own->peak[p] *= 1 - 1 / habit_readings;
    if (own->readings > 2)
        own->peak[PEAK_EXCESS] = MAX(own->peak[PEAK_EXCESS], fabs(departure->excess));
}

void buddies_shift(struct buddies *b, int node, double change)
{
    b->stations[node].offset += change;
    b->stations[node].mean += change;
}

void buddies_learn_run(struct buddies *b, int node, double peak)
{
    b->stations[node].peak[PEAK_RUN] = MAX(b->stations[node].peak[PEAK_RUN], peak);
}
