/* Runs each way on the recording, and sets it against holding the last value. */
#include "../commands.h"
#include "../work.h"
#include "savings.h"

static void enter(struct savings *savings, struct contender contender)
{
    for (int c = 0; c < savings->contender_count; c++)
        if (g_str_equal(savings->contenders[c].name, contender.name))
            return;
    savings->contenders[savings->contender_count++] = contender;
}

static bool enter_strategies(struct savings *savings, const char *list, GError **error)
{
    const char *names[STRATEGY_COUNT + 1] = {NULL};
    memcpy(names, strategy_names, sizeof strategy_names);
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **word = words; *word; word++) {
        int strategy = 0;
        if (!parse_choice("each of --strategies", g_strstrip(*word), names, &strategy, error))
            return false;
        if (strategy == STRATEGY_THRESHOLD)
            return fail(error, SONDE_ERROR_INVALID,
                        "the threshold strategy does not aim at the error that replay measures");
        enter(savings, (struct contender){names[strategy], WAY_POLLED, strategy});
    }
    return true;
}

bool savings_enter(struct savings *savings, const char *ways, const char *strategies,
                   GError **error)
{
    static const char *const names[] = {"polled", "plan", "on_change", NULL}; /* as enum way */
    bool wanted[G_N_ELEMENTS(names)] = {false};
    g_auto(GStrv) words = g_strsplit(ways ? ways : "plan,on_change", ",", -1);
    for (char **word = words; *word; word++) {
        int way = 0;
        if (!parse_choice("each of --ways", g_strstrip(*word), names, &way, error))
            return false;
        wanted[way] = true;
    }
    if (!enter_strategies(savings, "auto", error) ||
        !enter_strategies(savings, strategies ? strategies : "round_robin", error))
        return false;
    if (wanted[WAY_PLANNED])
        enter(savings, (struct contender){"plan", WAY_PLANNED});
    if (wanted[WAY_ON_CHANGE]) {
        enter(savings, (struct contender){"on_change", WAY_ON_CHANGE});
        enter(savings, (struct contender){"on_change_hold", WAY_ON_CHANGE, .holds = true});
    }
    enter(savings, (struct contender){"hold_last", WAY_IN_TURN, .holds = true});
    return true;
}

struct contest {
    struct savings *savings;
    const struct replay *replay;
    uint32_t seed;
    int modelled; /* the first so many contenders */
};

/* The largest budgets go first, as they take longest. */
static bool run_one(void *data, int index, const struct monitor *monitor, GError **error)
{
    const struct contest *contest = data;
    struct savings *savings = contest->savings;
    int b = savings->budget_count - 1 - index / contest->modelled;
    struct contender *contender = &savings->contenders[index % contest->modelled];
    struct regime regime = {contender->way, contender->strategy, savings->budgets[b],
                            .targets = savings->has_targets ? savings->targets : NULL,
                            .seed = contest->seed};
    if (contender->way == WAY_ON_CHANGE && !regime.targets)
        regime.deadbands = replay_tune_deadbands(contest->replay, savings->scales, regime.budget);
    return replay_run(contest->replay, &regime, monitor, &contender->scores[b], error);
}

static struct replay_score hold_in_turn(const struct contest *contest, double budget)
{
    return replay_hold(contest->replay,
                       &(struct regime){WAY_IN_TURN, .budget = budget, .seed = contest->seed});
}

/* Quantities count alike: each by its target, or else by holding's error. */
static bool choose_scales(const struct contest *contest, GError **error)
{
    struct savings *savings = contest->savings;
    struct replay_score held = hold_in_turn(contest, savings->budgets[savings->reference]);
    bool varies = false;
    for (int q = 0; q < savings->quantity_count; q++) {
        if (isnan(held.errors[q]))
            return fail(error, SONDE_ERROR_INVALID,
                        "the rounds that are scored have no readings%s%s: try more --rounds",
                        savings->quantities ? " of " : "",
                        savings->quantities ? savings->quantities[q] : "");
        varies |= held.errors[q] > 0;
        savings->scales[q] = savings->quantity_count == 1 ? 1
                             : savings->has_targets       ? savings->targets[q]
                                                          : held.errors[q];
    }
    return varies ||
           fail(error, SONDE_ERROR_INVALID,
                "no value changes in the rounds replayed, so any way would do: try more --rounds");
}

/* Holding on change gets the very messages of the contender before it. In closed loop, holding in
 * turn gets the rate that would just have kept the targets. */
static void score_holding(const struct contest *contest, struct contender *hold)
{
    const struct savings *savings = contest->savings;
    struct regime regime = {hold->way, .seed = contest->seed};
    if (hold->way == WAY_ON_CHANGE)
        regime.deadbands = hold[-1].scores[savings->reference].deadbands;
    hold->curve = replay_holding_curve(contest->replay, &regime, savings->scales);
    double target = replay_joint_error(contest->replay, savings->targets, savings->scales);
    for (int b = 0; b < savings->budget_count; b++) {
        struct replay_score *score = &hold->scores[b];
        if (hold->way == WAY_ON_CHANGE) {
            *score = hold[-1].scores[b];
            memcpy(score->errors, score->held_errors, sizeof score->errors);
            score->coverage = NAN;
        } else {
            *score = hold_in_turn(contest, savings->has_targets
                                               ? curve_need(&hold->curve, target).messages
                                               : savings->budgets[b]);
        }
    }
}

static void compare(const struct contest *contest)
{
    struct savings *savings = contest->savings;
    struct contender *first = savings->contenders, *last = first + savings->contender_count - 1;
    for (struct contender *c = first; c <= last; c++) {
        if (c->holds)
            score_holding(contest, c);
        for (int b = 0; b < savings->budget_count; b++)
            c->errors[b] =
                replay_joint_error(contest->replay, c->scores[b].errors, savings->scales);
        for (int b = 0; !c->holds && b < savings->budget_count; b++) {
            c->curve.messages[b] = c->scores[b].messages;
            c->curve.errors[c->curve.count++] = c->errors[b];
        }
        c->score = c->scores[savings->reference];
        c->error = c->errors[savings->reference];
    }
    for (struct contender *c = first; c <= last; c++) {
        struct need own = {c->score.messages};
        c->in_turn = c == last ? own : curve_need(&last->curve, c->error);
        c->to_match = c == first ? own : curve_need(&c->curve, first->error);
        c->same_way =
            c->way == WAY_ON_CHANGE && !c->holds ? curve_need(&c[1].curve, c->error) : own;
    }
}

bool savings_measure(struct savings *savings, const struct replay *replay, uint32_t seed,
                     GError **error)
{
    struct contest contest = {savings, replay, seed};
    while (!savings->contenders[contest.modelled].holds)
        contest.modelled++;
    if (!choose_scales(&contest, error) ||
        !work_run("replaying", contest.modelled * savings->budget_count, run_one, &contest, error))
        return false;
    compare(&contest);
    return true;
}
