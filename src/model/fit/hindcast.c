#include "hindcast.h"

#include "../constants.h"
#include "../infer/posterior.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

/* Each trial cuts the readings at one time, and follows a patch of neighbours from there. */
enum { TRIALS = 32, PATCH = 16, HIDDEN = 6, CONTEXT = 112, FEWEST_TRIALS = 4 };

/* Sums over the forecasts at each lead. */
struct misses {
    double usual;
    struct {
        double count, squares; /* of errors, over the variances stated */
        double field;          /* the share of those that is not noise */
        double variance;       /* of the field, as stated */
        int trials, last_trial;
    } at[LEADS];
};

struct trial {
    const struct prior *prior;
    struct series before, after;
    size_t reach; /* readings in which every node that is being read has its turn */
    int number, members;
    int *member;        /* each node's place in the patch, counted from 1; or 0 */
    double last[PATCH]; /* the time of each one's latest reading before the cut */
};

static int by_place(const void *a, const void *b, void *locality)
{
    return ((int *)locality)[*(const int *)a] - ((int *)locality)[*(const int *)b];
}

/* Neighbours among the nodes that were being read. `offset` is from 0 to 1. */
static void choose_patch(struct trial *t, double offset)
{
    g_autofree int *nodes = g_new(int, t->reach);
    int count = 0;
    for (size_t k = t->before.count; k-- > 0;) {
        int node = t->before.samples[k].node;
        if (!t->member[node]++)
            nodes[count++] = node;
    }
    g_qsort_with_data(nodes, count, sizeof(int), by_place, t->prior->kernels->locality);
    t->members = MIN(PATCH, count);
    for (int k = 0, first = (int)(offset * count); k < count; k++)
        t->member[nodes[(first + k) % count]] = k < t->members ? k + 1 : 0;
}

static struct observation observed(const struct trial *t, const struct sample *sample)
{
    double value = standardise(&t->prior->parameters, t->prior->climatology, sample);
    return (struct observation){sample->time, value, 1, sample->node};
}

/* On each member's latest reading, and on others from as far back as the working set goes. */
static struct posterior *condition(struct trial *t, size_t kept)
{
    size_t first = t->before.count - MIN(kept, t->before.count), held = 0;
    for (size_t k = first; k < t->before.count; k++)
        held += t->member[t->before.samples[k].node] > 0;
    struct observation context[PATCH + CONTEXT], *end = context + G_N_ELEMENTS(context),
                                                 *oldest = end;
    for (int m = 0; m < t->members; m++)
        t->last[m] = NAN;
    for (size_t k = t->before.count, due = 0; k-- > 0;) {
        const struct sample *sample = &t->before.samples[k];
        int m = t->member[sample->node] - 1;
        if (m < 0)
            continue;
        if (isnan(t->last[m]))
            t->last[m] = sample->time;
        else if (k >= first && (due += CONTEXT) >= held)
            due -= held;
        else
            continue;
        *--oldest = observed(t, sample);
    }
    return posterior_new(t->prior, oldest, (int)(end - oldest));
}

/* Each member's first reading within half an octave of that lead. Returns how many there are. */
static int readings_at(const struct trial *t, double lead, struct sample found[PATCH])
{
    double cut = t->before.samples[t->before.count - 1].time;
    struct series later = series_after(t->after, cut + lead / G_SQRT2);
    struct series on_time = series_after(later, cut + lead - t->prior->parameters.cadence / 2);
    later = on_time.count > 0 && on_time.samples->time <= cut + lead * G_SQRT2 ? on_time : later;
    bool seen[PATCH + 1] = {true};
    int count = 0;
    for (const struct sample *s = later.samples;
         s < later.samples + MIN(later.count, t->reach) && s->time <= cut + lead * G_SQRT2; s++)
        if (!seen[t->member[s->node]]) {
            seen[t->member[s->node]] = true;
            found[count++] = *s;
        }
    return count;
}

static void score(const struct trial *t, struct posterior *posterior, const struct sample *sample,
                  double lead, struct misses *misses)
{
    double mean = 0, variance = 0, value = observed(t, sample).value;
    posterior_predict(posterior, sample->node, sample->time, &mean, &variance);
    double total = variance + prior_noise(t->prior, sample->node);
    int k = (int)CLAMP(round(log2(lead / misses->usual)), 0, LEADS - 1);
    misses->at[k].count++;
    misses->at[k].squares += (value - mean) * (value - mean) / total;
    misses->at[k].field += variance / total;
    misses->at[k].variance += variance;
    misses->at[k].trials += misses->at[k].last_trial != t->number;
    misses->at[k].last_trial = t->number;
}

/* First no reading comes. Then those of some members do, at each lead before the others' turn. */
static void run(struct trial *t, size_t kept, struct misses *whole, struct misses *local)
{
    struct posterior *posterior = condition(t, kept);
    double cut = posterior->latest;
    struct sample later[LEADS][PATCH];
    int counts[LEADS], hidden = MIN(HIDDEN, t->members / 2);
    for (int k = 0; k < LEADS; k++) {
        counts[k] = readings_at(t, ldexp(whole->usual, k), later[k]);
        if (counts[k] > 0)
            posterior_expect(posterior, later[k], counts[k], NULL);
        for (const struct sample *s = later[k]; s < later[k] + counts[k]; s++)
            score(t, posterior, s, s->time - cut, whole);
    }
    for (int k = 0; k < LEADS; k++) {
        struct sample order[PATCH];
        int heard = 0, unheard = counts[k];
        for (const struct sample *s = later[k]; s < later[k] + counts[k]; s++)
            order[t->member[s->node] > hidden ? heard++ : --unheard] = *s;
        if (counts[k] > 0)
            posterior_expect(posterior, order, counts[k], NULL);
        for (int b = 0; b < counts[k]; b++) {
            struct observation observation = observed(t, &order[b]);
            if (b < heard)
                posterior_add(posterior, &observation);
            else
                score(t, posterior, &order[b],
                      order[b].time - t->last[t->member[order[b].node] - 1], local);
        }
    }
    posterior_free(posterior);
}

/* The excess is over the misses at the shortest lead, which calibration follows. The variance that
 * it adds never falls with the lead. Beyond the leads that the readings can test, it goes on
 * growing, ever more slowly. */
static struct outage summarise(const struct misses *misses, double span)
{
    struct outage outage = {0};
    double usual_square = NAN, power = least_growth, variance = 0;
    for (int k = 0; k < LEADS; k++) {
        bool tested = misses->at[k].trials >= FEWEST_TRIALS &&
                      (isnan(usual_square) || ldexp(misses->usual, k) <= testable_lead * span);
        double square = misses->at[k].squares / misses->at[k].count;
        double before = k > 0 ? outage.excess[k - 1] : 0;
        if (isnan(usual_square)) {
            usual_square = tested ? square : NAN;
        } else if (tested) {
            double field = fmax(misses->at[k].field / misses->at[k].count, least_field);
            double stated = misses->at[k].variance / misses->at[k].count;
            outage.excess[k] =
                fmax(before * fmin(variance / stated, 1), (square - usual_square) / field);
            variance = stated;
            power = CLAMP(log2((1 + outage.excess[k]) / (1 + before)), least_growth, most_growth);
        } else {
            outage.excess[k] = (1 + before) * exp2(power) - 1;
            power *= growth_fade;
        }
    }
    outage.usual = isfinite(usual_square + outage.excess[LEADS - 1]) ? misses->usual : 0;
    return outage;
}

/* The median time from a node's reading to its next; NAN if none was read again. */
static double usual_wait(struct series readings, int node_count, double cadence)
{
    g_autofree const struct sample **last = g_new0(const struct sample *, (unsigned)node_count);
    g_autofree double *waits = g_new(double, readings.count);
    size_t count = 0;
    for (const struct sample *s = readings.samples; s < readings.samples + readings.count; s++) {
        if (last[s->node] && s->time - last[s->node]->time > cadence / 2)
            waits[count++] = s->time - last[s->node]->time;
        last[s->node] = s;
    }
    return count > 0 ? linalg_select(count, waits, 0.5) : NAN;
}

struct staleness hindcast(const struct prior *prior, struct series readings, int kept)
{
    const double golden = 0.6180339887498949, silver = 0.4142135623730951;
    double cadence = prior->parameters.cadence, span = series_span(readings, cadence);
    double wait = usual_wait(readings, prior->node_count, cadence);
    if (isnan(wait) || span < FEWEST_TRIALS * cadence)
        return (struct staleness){0};
    struct misses whole = {cadence}, local = {fmax(wait, cadence)};
    g_autofree int *member = g_new(int, (unsigned)prior->node_count);
    int trials = (int)fmin(TRIALS, span / cadence);
    for (int number = 1; number <= trials; number++) {
        /* Irrational steps keep the cuts from falling at one time of day. */
        double time =
            readings.samples[(size_t)(fmod(number * golden, 1) * (double)readings.count)].time;
        struct trial t = {prior, .after = series_after(readings, time + cadence / 2),
                          MAX(kept, prior->node_count), number, .member = member};
        size_t count = MIN(t.reach, readings.count - t.after.count);
        t.before = (struct series){t.after.samples - count, count};
        memset(member, 0, prior->node_count * sizeof *member);
        choose_patch(&t, fmod(number * silver, 1));
        run(&t, kept, &whole, &local);
    }
    return (struct staleness){summarise(&whole, span), summarise(&local, span)};
}
