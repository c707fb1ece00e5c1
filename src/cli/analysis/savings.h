/* What `sonde replay` found, and its three forms. */
#pragma once

#include "sonde/study/study.h"

enum { MAX_BUDGETS = 12, MAX_CONTENDERS = STRATEGY_COUNT + 1 };

struct contender {
    const char *name;
    enum strategy strategy; /* STRATEGY_COUNT for holding the last value */
    struct replay_score scores[MAX_BUDGETS];
    double needed; /* readings a round to match the first contender at the reference budget */
    int side;      /* 1 if it needs more than that, -1 if fewer, where the budgets did not reach */
};

struct savings {
    const char *source; /* the recording's file name */
    int nodes, rounds, history_rounds;
    double from, to;                                   /* times of the rounds replayed */
    int budget_count, budgets[MAX_BUDGETS], reference; /* the last indexes the budgets */
    int contender_count;
    struct contender contenders[MAX_CONTENDERS]; /* auto first, holding last */
};

GString *savings_as_text(const struct savings *savings);
GString *savings_as_json(const struct savings *savings);
GString *savings_as_html(const struct savings *savings);
