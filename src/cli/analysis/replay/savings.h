/* What `sonde replay` is to compare, and what it found. */
#pragma once

#include "sonde/study/study.h"

enum { MAX_BUDGETS = 12, MAX_CONTENDERS = STRATEGY_COUNT + 4, DAY = 86400 };

struct contender {
    const char *name;
    enum way way;
    enum strategy strategy; /* of polls */
    bool holds;             /* it has no model */
    struct replay_score scores[MAX_BUDGETS];
    double errors[MAX_BUDGETS]; /* of all quantities jointly */
    struct curve curve;         /* of those; of many more if it holds */

    /* At the reference budget, or the targets: */
    struct replay_score score;
    double error;
    struct need in_turn;  /* what hold_last needs for that error */
    struct need to_match; /* what this one needs for the first contender's error */
    struct need same_way; /* on change: what holding needs for that error, with a finer delta */
};

struct savings {
    const char *source; /* the recording's file name */
    int nodes, rounds, history_rounds;
    double from, to, step; /* times of the rounds replayed, and the seconds between two */
    bool shared_times;     /* or else the readings were gathered into those rounds */
    size_t codes;          /* values left out as error codes */

    int quantity_count;
    char **quantities; /* their names; NULL for one that has none */
    bool has_targets;  /* then there is one run of each, and budgets[0] means nothing */
    double targets[RECORDING_MAX_QUANTITIES];
    double scales[RECORDING_MAX_QUANTITIES]; /* of the joint error; 1 for a single quantity */

    int budget_count, budgets[MAX_BUDGETS], reference; /* the last indexes the budgets */
    int contender_count;
    struct contender contenders[MAX_CONTENDERS]; /* auto first, hold_last last */
};

/* How many times its own messages hold_last needs for a contender's error. */
static inline double saving_of(const struct contender *contender)
{
    return contender->in_turn.messages / contender->score.messages;
}

static inline const char *need_bound(struct need need)
{
    return (const char *[]){"under ", "", "over "}[need.side + 1];
}

/* contest.c. The lists are as their options give them, or NULL. */
bool savings_enter(struct savings *savings, const char *ways, const char *strategies,
                   GError **error);
bool savings_measure(struct savings *savings, const struct replay *replay, uint32_t seed,
                     GError **error);

/* advice.c: sentences, with the verdict first. The caller frees them. */
char **savings_advise(const struct savings *savings);
const struct contender *savings_best(const struct savings *savings);
char *savings_describe(const struct savings *savings); /* the recording */

/* savings.c */
GString *savings_as_text(const struct savings *savings);
GString *savings_as_json(const struct savings *savings);
GString *savings_as_html(const struct savings *savings);
