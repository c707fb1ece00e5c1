#include "commands.h"
#include "savings.h"
#include "work.h"

#include "sonde/cli/inputs.h"

static const struct usage usage = {
    "NODES [EDGES] READINGS",
    "Answers \"what would this save me?\". Each of the last rows of READINGS is one round: a "
    "strategy\n"
    "reads a few nodes, and its estimates of the others are compared with the recording. The "
    "earlier\n"
    "rows are its history.",
    "Examples:\n"
    "  sonde replay nodes.csv readings.csv\n"
    "  sonde replay --budget 8 --html report.html nodes.csv edges.csv readings.csv\n"
    "  sonde replay --no-history --strategies round_robin --json - nodes.csv readings.csv\n",
    2, INT_MAX};

enum { LEAST_ROUNDS = 5, USUAL_ROUNDS = 100 };

struct request {
    int budget, rounds, no_history, seed;
    int budget_count;
    double budgets[MAX_BUDGETS];
};

struct contest {
    struct replay *replay;
    struct savings *savings;
    uint32_t seed;
};

static void add_contender(struct savings *savings, int strategy)
{
    for (int c = 0; c < savings->contender_count; c++)
        if ((int)savings->contenders[c].strategy == strategy)
            return;
    savings->contenders[savings->contender_count++] = (struct contender){
        strategy == STRATEGY_COUNT ? "hold_last" : strategy_names[strategy], strategy};
}

static bool choose_contenders(struct savings *savings, const char *list, GError **error)
{
    const char *names[STRATEGY_COUNT + 1] = {NULL};
    memcpy(names, strategy_names, sizeof strategy_names);
    g_auto(GStrv) words = g_strsplit(list ? list : "variance,round_robin,random", ",", -1);
    add_contender(savings, STRATEGY_AUTO);
    for (char **word = words; *word; word++) {
        int strategy = 0;
        if (!parse_choice("each of --strategies", g_strstrip(*word), names, &strategy, error))
            return false;
        if (strategy == STRATEGY_THRESHOLD)
            return fail(error, SONDE_ERROR_INVALID,
                        "the threshold strategy does not aim at the error that replay measures");
        add_contender(savings, strategy);
    }
    add_contender(savings, STRATEGY_COUNT);
    return true;
}

static void add_budget(struct savings *savings, int budget)
{
    int *budgets = savings->budgets, at = 0;
    while (at < savings->budget_count && budgets[at] < budget)
        at++;
    if (at < savings->budget_count && budgets[at] == budget)
        return;
    memmove(budgets + at + 1, budgets + at, (savings->budget_count++ - at) * sizeof(int));
    budgets[at] = budget;
}

static bool choose_budgets(struct savings *savings, const struct request *request, int usual,
                           GError **error)
{
    static const double multiples[] = {0.5, 1.5, 2.5};
    int most = MIN(usual - 1, MODEL_MAX_PICKS), listed = request->budget_count;
    if (most < 1)
        return fail(error, SONDE_ERROR_INVALID,
                    "most times in the recording have one reading, so nothing is left to estimate: "
                    "round the times so that the nodes share them");
    int reference = listed ? (int)request->budgets[(listed - 1) / 2]
                           : MIN(CLAMP((usual + 5) / 10, 2, 100), most);
    reference = request->budget ? request->budget : reference;
    if (!check_range("for this recording, --budget", reference, 1, most, error))
        return false;
    add_budget(savings, reference);
    for (int k = 0; k < listed; k++) {
        if (!check_range("for this recording, each of --budgets", request->budgets[k], 1, most,
                         error))
            return false;
        add_budget(savings, (int)request->budgets[k]);
    }
    for (size_t k = 0; !listed && k < G_N_ELEMENTS(multiples); k++)
        add_budget(savings, MIN((int)ceil(multiples[k] * reference), most));
    while (savings->budgets[savings->reference] != reference)
        savings->reference++;
    return true;
}

/* The largest budgets go first, as they take longest. */
static bool run_one(void *data, int index, const struct monitor *monitor, GError **error)
{
    struct contest *contest = data;
    struct savings *savings = contest->savings;
    int modelled = savings->contender_count - 1, b = savings->budget_count - 1 - index / modelled;
    struct contender *contender = &savings->contenders[index % modelled];
    return replay_run(contest->replay, contender->strategy, savings->budgets[b], contest->seed,
                      monitor, &contender->scores[b], error);
}

/* Holding costs next to nothing to replay, so its budgets go on up to every node. */
static void score_holding(const struct contest *contest, double wanted)
{
    struct savings *savings = contest->savings;
    struct contender *hold = &savings->contenders[savings->contender_count - 1];
    for (int b = 0; b < savings->budget_count; b++)
        hold->scores[b] = replay_hold(contest->replay, savings->budgets[b], contest->seed);
    int budgets[2] = {1, 1};
    double errors[2] = {0, replay_hold(contest->replay, 1, contest->seed).error};
    do {
        budgets[0] = budgets[1];
        errors[0] = errors[1];
        budgets[1] += 1 + budgets[1] / 10;
        errors[1] = replay_hold(contest->replay, budgets[1], contest->seed).error;
    } while (errors[0] > wanted && errors[1] > wanted);
    hold->needed = replay_budget_needed(2, budgets, errors, wanted, &hold->side);
}

static void compare(const struct contest *contest)
{
    struct savings *savings = contest->savings;
    double wanted = savings->contenders[0].scores[savings->reference].error, errors[MAX_BUDGETS];
    savings->contenders[0].needed = savings->budgets[savings->reference];
    for (int c = 1; c < savings->contender_count - 1; c++) {
        struct contender *contender = &savings->contenders[c];
        for (int b = 0; b < savings->budget_count; b++)
            errors[b] = contender->scores[b].error;
        contender->needed = replay_budget_needed(savings->budget_count, savings->budgets, errors,
                                                 wanted, &contender->side);
    }
    score_holding(contest, wanted);
}

static bool measure(struct graph *graph, const struct table *table, const struct request *request,
                    struct savings *savings, GError **error)
{
    int rows = (int)table->row_count;
    if (rows < LEAST_ROUNDS)
        return fail(error, SONDE_ERROR_INVALID,
                    "a replay needs readings at %d times or more, not %d", LEAST_ROUNDS, rows);
    int spare = request->no_history ? rows : MAX(rows / 2, LEAST_ROUNDS);
    savings->rounds = request->rounds ? request->rounds : MIN(spare, USUAL_ROUNDS);
    int first = rows - savings->rounds;
    struct recording recording = {graph, rows, table->times, table->values};
    if (!check_range("for this recording, --rounds", savings->rounds, LEAST_ROUNDS, rows, error) ||
        !choose_budgets(savings, request, recording_usual_readings(&recording, first), error))
        return false;
    savings->nodes = graph->node_count;
    savings->history_rounds = request->no_history ? 0 : first;
    savings->from = table->times[first];
    savings->to = table->times[rows - 1];

    g_autoptr(Replay) replay = replay_new(&recording, first, !request->no_history, error);
    struct contest contest = {replay, savings, request->seed};
    int runs = (savings->contender_count - 1) * savings->budget_count;
    if (!replay || !work_run("replaying", runs, run_one, &contest, error))
        return false;
    compare(&contest);
    return true;
}

int replay_command(int argc, char **argv)
{
    g_auto(TableWords) words = {0};
    g_auto(GraphFileOptions) reading = {0};
    g_autofree char *budgets = NULL, *strategies = NULL, *json = NULL, *html = NULL;
    struct request request = {0};
    const GOptionEntry options[] = {
        NUMBER_OPTION("budget", request.budget,
                      "Readings a round at which to state the saving (a tenth of the nodes)"),
        TEXT_OPTION("budgets", &budgets, "Readings a round to try (0.5 to 2.5 times that)",
                    "N,..."),
        NUMBER_OPTION("rounds", request.rounds, "Rows to replay, from the end (100)"),
        FLAG_OPTION("no-history", request.no_history, "Start knowing nothing of the earlier rows"),
        TEXT_OPTION("strategies", &strategies, "To set against auto (variance,round_robin,random)",
                    "NAME,..."),
        NUMBER_OPTION("seed", request.seed, "For the random draws (0)"),
        TEXT_OPTION("json", &json, "Also write the figures; - prints them instead of the table",
                    "FILE"),
        TEXT_OPTION("html", &html, "Also write a report with plots", "FILE"),
        TABLE_OPTIONS(words),
        GRAPH_OPTIONS(reading),
        {NULL},
    };
    if (!cli_parse(&usage, options, &argc, &argv))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *source = g_filename_display_basename(argv[argc - 1]);
    struct savings savings = {source};
    if (!choose_contenders(&savings, strategies, &error) ||
        !parse_numbers("--budgets", budgets, MAX_BUDGETS - 1, request.budgets,
                       &request.budget_count, &error))
        return refuse_usage(error);

    reading.decimal = g_strdup(words.decimal);
    reading.encoding = g_strdup(words.encoding);
    g_auto(GraphFile) file = {0};
    if (!input_graph(argv + 1, argc - 2, &reading, &file, &error))
        return cli_report(error);
    g_autoptr(Table) table = input_table(argv[argc - 1], &words, file.graph, false, &error);
    bool ok = table && measure(file.graph, table, &request, &savings, &error) &&
              save_text(table_path(json, html), savings_as_text(&savings), &error) &&
              save_text(json, savings_as_json(&savings), &error) &&
              save_text(html, savings_as_html(&savings), &error);
    return ok ? exit_status_for(table) : cli_report(error);
}
