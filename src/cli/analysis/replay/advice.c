/* The figures in plain words: which way to run the network, and how far to trust that. */
#include "savings.h"

#include "sonde/formats/timestamp.h"

/* Ratios. */
static const double target_kept = 1.1;   /* of an error to its target */
static const double worth_having = 1.15; /* of messages: less may be chance */
static const double honest_coverage = 0.9;

static char *duration(double seconds)
{
    return seconds >= 2 * DAY ? g_strdup_printf("%.3g days", seconds / DAY)
           : seconds >= 3600  ? g_strdup_printf("%.3g h", seconds / 3600)
           : seconds >= 60    ? g_strdup_printf("%.3g min", seconds / 60)
                              : g_strdup_printf("%.3g s", seconds);
}

char *savings_describe(const struct savings *savings)
{
    char from[TIMESTAMP_SIZE], to[TIMESTAMP_SIZE];
    timestamp_format(savings->from, from);
    timestamp_format(savings->to, to);
    g_autofree char *step = duration(savings->step);
    return g_strdup_printf("%d nodes; %d rounds of %s from %s to %s, after %d of history",
                           savings->nodes, savings->rounds, step, from, to,
                           savings->history_rounds);
}

/* "0.3", or "0.3 for temp and 2 for rh". */
static char *for_each(const struct savings *savings, const double *values)
{
    GString *out = g_string_new(NULL);
    for (int q = 0, count = savings->quantity_count; q < count; q++) {
        g_string_append(out, q == 0 ? "" : q < count - 1 ? ", " : " and ");
        g_string_append_printf(out, values[q] < 1000 ? "%.3g" : "%.0f", values[q]);
        if (count > 1)
            g_string_append_printf(out, " for %s", savings->quantities[q]);
    }
    return g_string_free(out, false);
}

/* The worst quantity's error over its target; 0 without targets. */
static double overshoot(const struct savings *savings, const struct contender *c)
{
    double worst = 0;
    for (int q = 0; savings->has_targets && q < savings->quantity_count; q++)
        worst = fmax(worst, c->score.errors[q] / savings->targets[q]);
    return worst;
}

/* By keeping the targets, then by clearly fewer messages for them, and otherwise by the saving, in
 * which it must lead by `margin`. */
static bool beats(const struct savings *savings, const struct contender *a,
                  const struct contender *b, double margin)
{
    if (fmax(overshoot(savings, a), overshoot(savings, b)) > target_kept)
        return overshoot(savings, a) < overshoot(savings, b);
    if (savings->has_targets &&
        fabs(log(a->score.messages / b->score.messages)) > log(worth_having))
        return a->score.messages < b->score.messages;
    return saving_of(a) > saving_of(b) * margin;
}

/* The best of those with a model that go this way; NULL if none does. The default strategy stands
 * unless another is clearly better. */
static const struct contender *best_of(const struct savings *savings, enum way way)
{
    const struct contender *best = NULL;
    for (const struct contender *c = savings->contenders; !c->holds; c++)
        if (c->way == way &&
            (!best || beats(savings, c, best, best == savings->contenders ? worth_having : 1)))
            best = c;
    return best;
}

const struct contender *savings_best(const struct savings *savings)
{
    const struct contender *best = savings->contenders;
    for (enum way way = WAY_POLLED; way <= WAY_ON_CHANGE; way++) {
        const struct contender *other = best_of(savings, way);
        best = other && beats(savings, other, best, 1) ? other : best;
    }
    return best;
}

static void state_method(GString *out, const struct savings *savings, const struct contender *c)
{
    g_autofree char *deltas = for_each(savings, c->score.deadbands.delta);
    g_autofree char *heartbeat = duration(c->score.deadbands.heartbeat);
    if (c->way == WAY_POLLED)
        g_string_append_printf(out, "poll the nodes that sonde asks for, with the strategy %s",
                               c->name);
    else if (c->way == WAY_PLANNED)
        g_string_append(out, "give the nodes the intervals of sonde's plan");
    else
        g_string_append_printf(
            out, "have the nodes report on change, with a delta of %s, and a heartbeat of %s",
            deltas, heartbeat);
}

static void state_outcome(GString *out, const struct savings *savings, const struct contender *c)
{
    g_autofree char *errors = for_each(savings, c->score.errors);
    g_string_append_printf(out, ". That takes %.1f messages a round, for an error of %s",
                           c->score.messages, errors);
    if (overshoot(savings, c) > target_kept)
        g_string_append_printf(out, ", which misses the target by %.0f%%",
                               100 * (overshoot(savings, c) - 1));
    g_string_append_printf(
        out, ". Reading in turn and holding the last value takes %s%.1f times as many to match it.",
        need_bound(c->in_turn), saving_of(c));
    if (c->way != WAY_ON_CHANGE)
        return;
    double share = c->same_way.messages / c->score.messages;
    if (share >= worth_having)
        g_string_append_printf(out,
                               " Without sonde, reporting on change takes %s%.1f times as many.",
                               need_bound(c->same_way), share);
    else
        g_string_append(out, share > 1 / worth_having
                                 ? " Holding those messages, without sonde, is about as accurate."
                                 : " Holding those messages, without sonde, is more accurate.");
}

static char *recommend(const struct savings *savings, const char *lead, const struct contender *c)
{
    GString *out = g_string_new(lead);
    state_method(out, savings, c);
    state_outcome(out, savings, c);
    return g_string_free(out, false);
}

static void add_cautions(GPtrArray *lines, const struct savings *savings)
{
    const struct contender *best = savings_best(savings);
    double scored = 0.8 * savings->rounds * savings->step;
    g_autofree char *span = duration(scored), *step = duration(savings->step);
    if (best->score.coverage < honest_coverage)
        g_ptr_array_add(lines, g_strdup_printf("The 95%% intervals held only %.0f%% of the values.",
                                               100 * best->score.coverage));
    if (scored < 0.99 * DAY)
        g_ptr_array_add(lines, g_strdup_printf("Only %s was scored, which is less than a daily "
                                               "cycle: the other hours may be very different.",
                                               span));
    if (!savings->shared_times)
        g_ptr_array_add(lines, g_strdup_printf("The readings were gathered into rounds of %s, with "
                                               "each node's last in each. --step changes that.",
                                               step));
    if (savings->codes > 0)
        g_ptr_array_add(lines, g_strdup_printf("Values far from all others were left out of the "
                                               "rounds as error codes: %zu.",
                                               savings->codes));
}

char **savings_advise(const struct savings *savings)
{
    static const char *const conditions[] = {
        [WAY_POLLED] = "If a gateway can wake the nodes, and measuring is what costs: ",
        [WAY_PLANNED] = "If the nodes sleep, and cannot be asked: ",
        [WAY_ON_CHANGE] = "If the nodes can measure every round, and sending is what costs: ",
    };
    const struct contender *best = savings_best(savings);
    GPtrArray *lines = g_ptr_array_new();
    const char *verdict =
        overshoot(savings, best) > target_kept ? "No way kept the target. The nearest: "
        : saving_of(best) < worth_having && best->in_turn.side == 0
            ? "sonde saves next to nothing here. The best way: "
        : best->way == WAY_ON_CHANGE ? "Best here, if the nodes can measure every round: "
                                     : "Best here: ";
    g_ptr_array_add(lines, recommend(savings, verdict, best));
    for (enum way way = WAY_POLLED; way <= WAY_ON_CHANGE; way++)
        if (way != best->way && best_of(savings, way))
            g_ptr_array_add(lines, recommend(savings, conditions[way], best_of(savings, way)));
    add_cautions(lines, savings);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}
