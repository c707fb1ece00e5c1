#include "outliers.h"

#include "../constants.h"
#include "../reading.h"
#include "bulk.h"
#include "episode.h"
#include "step.h"
#include "witness.h"

#include <math.h>

enum {
    EARLY = 64,     /* the first readings, which are judged by their bulk */
    MOST_ASKED = 8, /* held readings in a row, after which a node waits its turn */
};

struct outliers {
    struct model_options options;
    struct docket docket;
    GArray *early;                /* of struct reading */
    double clock, sweep_times[2]; /* the latest time: now, and as the last two sweeps ended */
    double repeats;               /* readings equal to their node's last */
    struct sensor_step step;
    double unrest;     /* the latest usual readings' residuals, over their habit */
    double below_zero; /* directions that were, less those past half a turn */
    double last_held;  /* the turn of the latest held reading */
    struct roll disputed;
};

static void start_over(struct outliers *f)
{
    docket_reset(&f->docket, (struct reading *)f->early->data, f->early->len);
    *f = (struct outliers){f->options,
                           f->docket,
                           f->early,
                           -INFINITY,
                           {-INFINITY, -INFINITY},
                           .step = sensor_step_new()};
}

struct outliers *outliers_new(const struct graph *graph, const struct model_options *options)
{
    struct outliers *f = g_new(struct outliers, 1);
    *f = (struct outliers){*options, .early = g_array_new(false, false, sizeof(struct reading))};
    docket_init(&f->docket, graph);
    start_over(f);
    return f;
}

void outliers_free(struct outliers *f)
{
    if (!f)
        return;
    docket_clear(&f->docket);
    g_array_unref(f->early);
    g_free(f);
}

size_t outliers_bytes(const struct outliers *f)
{
    return sizeof *f + buddies_bytes(f->docket.buddies) +
           f->docket.node_count * sizeof(struct sensor);
}

void outliers_transfer(struct outliers *f, struct stream *stream)
{
    docket_transfer(&f->docket, stream);
    stream_length(stream, f->early, EARLY);
    for (unsigned k = 0; k < f->early->len; k++)
        reading_transfer(&g_array_index(f->early, struct reading, k), f->docket.node_count, stream);
    TRANSFER(stream, f->clock);
    TRANSFER(stream, f->sweep_times);
    TRANSFER(stream, f->repeats);
    TRANSFER(stream, f->step);
    TRANSFER(stream, f->below_zero);
    TRANSFER(stream, f->unrest);
    TRANSFER(stream, f->last_held);
    roll_transfer(&f->disputed, MOST_DISPUTES, f->docket.node_count, stream);
}

/* How far it is from its buddies, in tails. What the network has never read counts twice. */
static double distance(const struct departure *d)
{
    double tail = MAX(d->tail, least_tail * d->usual) + young_ranges * d->range / (d->readings + 1);
    double margin = record_margin * d->reach + d->range * young_ranges / (d->readings + 1);
    return d->excess == 0 ? 0
                          : fabs(d->excess) / tail +
                                (d->beyond > 0 ? MIN(d->beyond, fabs(d->excess)) / margin : 0);
}

/* Is it where sound sensors come to rest: no rain, full humidity, an end of the valid range? Far
 * from all else, even such a value is an error code. */
static bool is_at_limit(const struct outliers *f, const struct entry *entry)
{
    double value = entry->reading.value;
    return entry->departure.beyond <= entry->departure.range &&
           (value == 0 || value == 1 || value == 100 || value == f->options.valid_range.min ||
            value == f->options.valid_range.max);
}

static bool is_shared(const struct docket *docket, const struct reading *reading)
{
    int lead = 0;
    for (const int *buddy = buddies_of(docket->buddies, reading->node); *buddy >= 0; buddy++) {
        const struct sensor *other = &docket->sensors[*buddy];
        if (other->turn > 0)
            lead += other->value == reading->value && other->held_run == 0 ? 1 : -1;
    }
    return lead > 0;
}

static void advance(struct outliers *f, double time)
{
    struct docket *docket = &f->docket;
    docket->turn++;
    docket->glitches *= 1 - 1 / glitch_memory;
    docket->watched += 1 - docket->watched / glitch_memory;
    if (buddies_advance(docket->buddies)) {
        f->sweep_times[1] = f->sweep_times[0];
        f->sweep_times[0] = f->clock;
    }
    f->clock = MAX(f->clock, time);
}

/* A direction must lie within one turn, counted as the network counts it: from 0, or about 0. */
static bool is_direction(struct outliers *f, double value, double period)
{
    if (fabs(value) > period || (value < 0 && f->below_zero < -unsigned_lead))
        return false;
    f->below_zero += (value < 0) - (value > period / 2);
    return true;
}

/* How far it is, in tails. bulk is NULL after the early readings. */
static double measure(struct outliers *f, const struct entry *entry, const struct bulk *bulk,
                      double period)
{
    double value = entry->reading.value;
    if (period > 0)
        return is_direction(f, value, period) ? 0 : INFINITY;
    if (bulk)
        return value < bulk->low || value > bulk->high ? INFINITY : 0;
    /* While all residuals run high, a value within the range is measured more loosely. */
    double slack = entry->departure.beyond == 0 ? fmax(2 * f->unrest / uproar - 1, 1) : 1;
    return distance(&entry->departure) / slack;
}

/* Hears the others on a far reading, and lets in the held ones that it bears out. */
static enum testimony try_case(struct outliers *f, const struct entry *entry, double step,
                               bool own_word, GArray *changes)
{
    struct docket *docket = &f->docket;
    int node = entry->reading.node;
    const struct sensor *sensor = &docket->sensors[node];
    bool again = sensor->turn > 0 && residuals_agree(sensor->residual, entry->departure.residual);
    bool repeats_held = entry->reading.value == sensor->value && sensor->held_run > 0;
    enum testimony testimony = UNWITNESSED;
    if (moves_with_all(docket, entry, step, changes))
        testimony = BORNE_OUT;
    else if (!sensor->health.suspicion)
        testimony = own_word && again && !repeats_held
                        ? BORNE_OUT
                        : hear_witnesses(docket, entry, is_at_limit(f, entry), changes);
    if (testimony == BORNE_OUT)
        docket_let_in(docket, node, again ? sensor->held_run : 0, changes);
    else if (testimony == BY_A_FEW && again)
        docket_let_in_on_trial(docket, node, changes);
    return testimony;
}

static struct symptoms examine(struct outliers *f, const struct entry *entry, bool late,
                               double tails, GArray *changes)
{
    struct docket *docket = &f->docket;
    const struct reading *reading = &entry->reading;
    const struct departure *d = &entry->departure;
    struct sensor *sensor = &docket->sensors[reading->node];
    double step = fmax(sensor_step_follow(&f->step, reading->value), f->options.resolution);
    bool rounding = d->buddies + d->readings > 0 && fabs(d->residual) < 1.5 * step;
    if (rounding || reading->trust == TRUST_ACCEPTED || (late && d->beyond == 0))
        tails = 0;

    sensor->tails = tails;
    bool far = tails > far_tails, at_limit = is_at_limit(f, entry);
    bool repeats = sensor->turn > 0 && reading->value == sensor->value;
    /* With nobody to ask, or on an operator's word, a sensor may bear itself out. */
    bool own_word =
        (d->familiar && (fabs(d->residual) < odd_spreads * d->spread || tails < odd_tails)) ||
        rounding || d->buddies < 2 || d->range == 0 || reading->trust == TRUST_VOUCHED;
    enum testimony testimony = far ? try_case(f, entry, step, own_word, changes) : UNWITNESSED;
    /* A storm comes and goes; a wrong unit stays as it is. */
    bool steady = fabs(d->residual - sensor->residual) < steady_share * fabs(d->residual);
    bool excused = testimony == BORNE_OUT || (testimony == BY_A_FEW && !steady);

    f->repeats += repeats;
    double run = sensor->health.equal.length;
    return (struct symptoms){
        .departure = d,
        .tails = excused ? 0 : tails,
        .far = far && testimony == UNWITNESSED,
        .contradicted =
            !own_word && !excused && docket->turn - sensor->turn > 1 && (far || f->unrest < uproar),
        .repeats = repeats,
        .saturated = repeats && (((at_limit || d->extreme) && (excused || tails < 1)) ||
                                 reading->trust != TRUST_USUAL || (reading->on_change && !far)),
        .shared = repeats && is_shared(docket, reading),
        .on_trial = testimony == BY_A_FEW,
        .repeat_share = (f->repeats - run) / (docket->turn - run),
    };
}

/* The first nodes that an event reached were judged before their buddies knew of it. */
static void reopen_cases(struct docket *docket, int node, GArray *changes)
{
    for (const int *buddy = buddies_of(docket->buddies, node); *buddy >= 0; buddy++) {
        const struct sensor *other = &docket->sensors[*buddy];
        if (other->held_run == 0 || other->health.suspicion ||
            docket->turn - other->turn > docket->node_count ||
            fabs(other->value - docket->sensors[node].value) > reopening * fabs(other->residual))
            continue;
        struct departure now = buddies_compare(docket->buddies, *buddy, other->value);
        if (distance(&now) <= fmin(far_tails, reopening * other->tails))
            docket_let_in(docket, *buddy, other->held_run, changes);
    }
}

static void judge(struct outliers *f, struct reading *reading, const struct bulk *bulk,
                  double period, GArray *changes)
{
    struct docket *docket = &f->docket;
    int node = reading->node;
    struct sensor *sensor = &docket->sensors[node];
    unsigned first_change = changes->len;
    advance(f, reading->time);
    struct entry entry = {*reading, buddies_compare(docket->buddies, node, reading->value)};
    const struct departure *d = &entry.departure;
    episode_notice_repair(docket, &entry, changes);
    /* The buddies speak of the present, so a late reading tells nothing of its sensor's health. */
    bool late =
        reading->time < (sensor->turn ? MAX(sensor->time, f->sweep_times[1]) : f->sweep_times[1]);
    struct symptoms symptoms = examine(f, &entry, late, measure(f, &entry, bulk, period), changes);
    enum suspicion before = sensor->health.suspicion;
    double run_peak = late ? 0 : health_update(&sensor->health, &symptoms);
    enum suspicion now = sensor->health.suspicion;
    bool unusual = symptoms.far || symptoms.on_trial || health_is_in_doubt(&sensor->health);
    if (!unusual || (before && !now))
        episode_end(docket, &entry, before, run_peak, changes);
    reading->held = entry.reading.held = (symptoms.far || now) && reading->trust != TRUST_ACCEPTED;
    if (!reading->held)
        sensor_step_learn(&f->step, reading->value,
                          sensor->turn > 0 && sensor->held_run == 0 ? sensor->value : NAN);

    bool again = residuals_agree(sensor->residual, d->residual);
    sensor->held_run = reading->held ? MIN(again * sensor->held_run + 1, LONGEST_EPISODE) : 0;
    sensor->time = sensor->turn ? MAX(sensor->time, reading->time) : reading->time;
    sensor->value = reading->value;
    sensor->lead_in = sensor->episode ? sensor->lead_in : sensor->residual;
    sensor->residual = d->residual;
    sensor->turn = docket->turn;
    f->last_held = reading->held ? docket->turn : f->last_held;
    roll_put_first(&docket->recent, RECENT_NODES, node);
    if (now && !before)
        episode_accuse(docket, &entry, changes);
    if (reading->held && !now)
        roll_put_first(&f->disputed, MOST_DISPUTES, node);
    else
        roll_remove(&f->disputed, node);

    if (!unusual && !late && d->usual > 0)
        f->unrest += (fmin(fabs(d->residual) / d->usual, 3 * uproar) - f->unrest) / recent_readings;
    docket_file(docket, &entry, symptoms.on_trial ? ON_TRIAL : unusual ? UNUSUAL : USUAL);
    if (reading->held || bulk || period > 0)
        return;
    reopen_cases(docket, node, changes);
    for (unsigned k = first_change; k < changes->len; k++) /* which grows meanwhile */
        if (!g_array_index(changes, struct reading, k).held)
            reopen_cases(docket, g_array_index(changes, struct reading, k).node, changes);
}

/* Each of the first readings changes the bulk, so all are judged anew. */
static void judge_early(struct outliers *f, struct reading *reading, double period, GArray *changes)
{
    g_array_append_val(f->early, *reading);
    start_over(f);
    int count = (int)f->early->len;
    struct reading *early = (struct reading *)f->early->data, anew[EARLY];
    struct bulk bulk = bulk_of(early, count);
    g_autoptr(GArray) turned = g_array_new(false, false, sizeof(struct reading));
    for (int k = 0; k < count; k++) {
        anew[k] = early[k];
        judge(f, &anew[k], &bulk, period, turned);
        for (const struct reading *r = (void *)turned->data; turned->len; turned->len--, r++)
            for (int j = 0; j < k; j++)
                anew[j].held = anew[j].key == r->key ? r->held : anew[j].held;
    }
    for (int k = 0; k < count; k++) {
        if (k < count - 1 && early[k].held != anew[k].held)
            g_array_append_val(changes, anew[k]);
        early[k] = anew[k];
    }
    *reading = early[count - 1];
}

void outliers_judge(struct outliers *f, struct reading *reading, double period, GArray *changes)
{
    if (f->early->len < EARLY)
        judge_early(f, reading, period, changes);
    else
        judge(f, reading, NULL, period, changes);
}

bool outliers_withdraw(struct outliers *f, const struct reading *reading)
{
    if (f->early->len < EARLY)
        return false;
    struct sensor *sensor = &f->docket.sensors[reading->node];
    unsigned count = 0;
    const struct entry *entry = episode_of(sensor, &count);
    for (unsigned k = 0; k < count; k++) {
        if (entry[k].reading.key != reading->key)
            continue;
        sensor->held_run -= count - k <= (unsigned)sensor->held_run;
        g_array_remove_index(sensor->episode, k);
        break;
    }
    return true;
}

enum suspicion outliers_suspicion(const struct outliers *f, int node)
{
    return f->docket.sensors[node].health.suspicion;
}

double outliers_heard(const struct outliers *f, int node)
{
    return f->docket.sensors[node].turn > 0 ? f->docket.sensors[node].time : -INFINITY;
}

bool *outliers_active(const struct outliers *f)
{
    const struct docket *docket = &f->docket;
    bool *active = NULL;
    for (int i = 0; i < docket->node_count && docket->turn - f->last_held < docket->node_count;
         i++) {
        const struct sensor *sensor = &docket->sensors[i];
        double rest = docket->node_count / (sensor->health.suspicion ? 1.0 : 4.0);
        if (sensor->held_run == 0 || docket->turn - sensor->turn >= rest)
            continue;
        if (!active)
            active = memset(g_new(bool, docket->node_count), true, docket->node_count);
        active[i] = false;
    }
    return active;
}

/* First the node itself, once: a broken sensor must not take every turn. Then its closest buddies,
 * for as long as they depart too. Then the node now and again, until it is believed or suspect. */
static int whom_to_ask(const struct docket *docket, int node)
{
    const struct sensor *sensor = &docket->sensors[node];
    unsigned count = 0;
    const struct entry *entry = episode_of(sensor, &count);
    bool waited = docket->turn - sensor->turn >= MAX(docket->node_count / 8, 3);
    if (count < 2 || !entry[count - 2].reading.held || (waited && sensor->held_run < MOST_ASKED))
        return node;
    for (const int *buddy = buddies_of(docket->buddies, node); *buddy >= 0; buddy++)
        if (!docket->sensors[*buddy].health.suspicion && docket->sensors[*buddy].held_run == 0)
            return sensor->held_run == 2 && docket->sensors[*buddy].turn < sensor->turn ? *buddy
                                                                                        : -1;
    return -1;
}

int outliers_disputes(const struct outliers *f, struct dispute disputes[MOST_DISPUTES])
{
    int count = 0;
    for (int k = 0; k < f->disputed.count; k++) {
        int node = f->disputed.nodes[k];
        const struct sensor *sensor = &f->docket.sensors[node];
        unsigned length = 0;
        const struct entry *entry = episode_of(sensor, &length);
        if (sensor->held_run == 0 || length == 0)
            continue;
        entry += length - 1;
        bool insistent = sensor->health.equal.length == 0 &&
                         outweighs_chance(&f->docket, &entry->departure, sensor->held_run - 1, 1);
        disputes[count++] = (struct dispute){node, entry->reading.time, entry->reading.value,
                                             insistent, whom_to_ask(&f->docket, node)};
    }
    return count;
}
