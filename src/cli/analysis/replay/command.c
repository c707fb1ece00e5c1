/* `sonde replay`: its options, and the rounds and budgets that they come to on a recording. */
#include "../commands.h"
#include "../fitting.h"
#include "savings.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/json_text.h"
#include "sonde/formats/number.h"

static const struct usage usage = {
    "NODES [EDGES] READINGS",
    "Answers \"which way should I run this network, and what would that save?\". It replays the\n"
    "end of READINGS with the nodes polled, following a plan and reporting on change, and "
    "compares\n"
    "each map with the recording. The earlier readings are history.",
    "Examples:\n"
    "  sonde replay nodes.csv readings.csv\n"
    "  sonde replay --target-sd 0.3 --html report.html nodes.csv edges.csv readings.csv\n"
    "  sonde replay --quantities pm25,no2 --target-sd pm25=15,no2=10 nodes.csv portal.csv\n"
    "  sonde replay --no-history --budgets 4,8,16 --json - nodes.csv readings.csv\n",
    2, INT_MAX};

enum {
    LEAST_ROUNDS = 5,
    USUAL_ROUNDS = 100,
    MOST_DEFAULT_ROUNDS = 720, /* beyond that, rounds are made longer */
    MOST_CELLS = 100000000,
};

struct request {
    int budget, rounds, no_history, seed;
    double step;
    char *budget_list, *targets, *ways, *strategies, *json, *html;
    int budget_count;
    double budgets[MAX_BUDGETS];
};

static void request_clear(struct request *request)
{
    char *texts[] = {request->budget_list, request->targets, request->ways,
                     request->strategies,  request->json,    request->html};
    for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
        g_free(texts[k]);
}
typedef struct request Request;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* A table's readings, each at its own time. */
typedef struct logfile {
    struct fitting table;
    char **quantities; /* their names; NULL for one that has none */
    int quantity_count;
    GArray *readings; /* of struct reading, in order of time; their `node` is a sensor */
} Logfile;
G_STATIC_ASSERT((int)SESSION_MAX_QUANTITIES <= (int)RECORDING_MAX_QUANTITIES);

static void logfile_clear(struct logfile *log)
{
    fitting_clear(&log->table);
    g_strfreev(log->quantities);
    g_clear_pointer(&log->readings, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Logfile, logfile_clear)

static bool logfile_read(const char *path, const struct table_words *words, const char *wanted,
                         const struct graph *graph, struct logfile *log, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    g_autoptr(GPtrArray) each =
        fitting_read(&log->table, path, graph, words, wanted, settings, error);
    if (!each)
        return false;
    if (log->table.settings.quantities)
        log->quantities = table_quantity_names(log->table.settings.quantities);
    log->quantity_count = (int)each->len;
    log->readings = g_array_new(false, false, sizeof(struct reading));
    for (int q = 0; q < log->quantity_count; q++) {
        const GArray *own = each->pdata[q];
        for (unsigned k = 0; k < own->len; k++) {
            struct reading reading = g_array_index(own, struct reading, k);
            reading.key = k;
            reading.node += q * graph->node_count;
            g_array_append_val(log->readings, reading);
        }
    }
    g_array_sort(log->readings, reading_order);
    return true;
}

static bool check_request(struct request *request, GError **error)
{
    if (request->targets && (request->budget || request->budget_list))
        return fail(error, SONDE_ERROR_INVALID, "give --target-sd or a budget, not both");
    return (request->step == 0 || check_range("--step", request->step, 1e-3, 1e10, error)) &&
           parse_numbers("--budgets", request->budget_list, MAX_BUDGETS - 1, request->budgets,
                         &request->budget_count, error);
}

static bool choose_targets(struct savings *savings, const char *list, GError **error)
{
    savings->has_targets = list != NULL;
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
    for (char **word = words; *word; word++) {
        char *sign = strchr(*word, '=');
        int q = 0;
        if (sign)
            *sign = '\0';
        if (sign ? !savings->quantities : savings->quantity_count > 1 || words[1])
            return fail(error, SONDE_ERROR_INVALID,
                        "--target-sd takes one number, or NAME=X for each of --quantities");
        if (sign && !parse_choice("each name in --target-sd", g_strstrip(*word),
                                  (const char *const *)savings->quantities, &q, error))
            return false;
        if (!number_parse(g_strstrip(sign ? sign + 1 : *word), &savings->targets[q]))
            savings->targets[q] = NAN;
    }
    for (int q = 0; list && q < savings->quantity_count; q++)
        if (!(savings->targets[q] >= 1e-100 && savings->targets[q] <= 1e100))
            return fail(error, SONDE_ERROR_INVALID, "--target-sd needs a number above zero%s%s",
                        savings->quantities ? " for " : "",
                        savings->quantities ? savings->quantities[q] : "");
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
    int most = MIN(usual - 1, MODEL_MAX_PICKS), listed = request->budget_count;
    if (most < 1)
        return fail(error, SONDE_ERROR_INVALID,
                    "most rounds have a reading of one node only, so nothing is left to estimate: "
                    "a longer --step may gather more");
    for (int k = 0; k < listed; k++) {
        if (!check_range("for this recording, each of --budgets", request->budgets[k], 1, most,
                         error))
            return false;
        add_budget(savings, (int)request->budgets[k]);
    }
    int reference = listed ? (int)request->budgets[(listed - 1) / 2]
                           : MIN(CLAMP((usual + 5) / 10, 2, 100), most);
    reference = request->budget ? request->budget : reference;
    if (!check_range("for this recording, --budget", reference, 1, most, error))
        return false;
    add_budget(savings, reference);
    while (savings->budgets[savings->reference] != reference)
        savings->reference++;
    return true;
}

/* Enough that the four fifths which are scored cover a day, if that leaves some history. */
static int default_rounds(const struct request *request, const struct recording *recording)
{
    int rows = recording->rows, spare = request->no_history ? rows : rows - rows / 5;
    int usual = MIN(request->no_history ? rows : rows / 2, USUAL_ROUNDS);
    int daily = (int)fmin(ceil(1.25 * DAY / recording_step(recording, 0) - 1e-6), spare);
    return MAX(MAX(usual, daily), LEAST_ROUNDS);
}

static struct recording gather(struct graph *graph, const struct logfile *log,
                               const struct request *request)
{
    const struct reading *readings = (const struct reading *)log->readings->data;
    int sensors = graph->node_count * log->quantity_count;
    double sweep = sweep_seconds(sensors, readings, log->readings->len);
    struct gathering gathering = {request->step ? request->step : sweep,
                                  MOST_CELLS / MAX(sensors, 1)};
    struct recording recording =
        recording_gather(graph, log->quantity_count, readings, log->readings->len, gathering);
    double excess = (double)default_rounds(request, &recording) / MOST_DEFAULT_ROUNDS;
    if (request->step || request->rounds || excess <= 1)
        return recording;
    recording_clear(&recording);
    gathering.width *= ceil(excess);
    return recording_gather(graph, log->quantity_count, readings, log->readings->len, gathering);
}

static bool shares_times(const struct logfile *log, const struct recording *recording, int first)
{
    const struct reading *readings = (const struct reading *)log->readings->data;
    int row = recording->rows - 1;
    for (unsigned k = log->readings->len; k-- > 0 && readings[k].time >= recording->times[first];) {
        row -= readings[k].time < recording->times[row];
        if (readings[k].time != recording->times[row])
            return false;
    }
    return true;
}

static bool measure(struct graph *graph, const struct logfile *log, const struct request *request,
                    struct savings *savings, GError **error)
{
    g_auto(Recording) recording = gather(graph, log, request);
    int rows = recording.rows;
    if (rows < LEAST_ROUNDS)
        return fail(error, SONDE_ERROR_INVALID,
                    "a replay needs %d rounds or more, and the readings make %d", LEAST_ROUNDS,
                    rows);
    savings->rounds = request->rounds ? request->rounds : default_rounds(request, &recording);
    if (!check_range("for this recording, --rounds", savings->rounds, LEAST_ROUNDS, rows, error))
        return false;
    int first = rows - savings->rounds;
    savings->nodes = graph->node_count;
    savings->history_rounds = request->no_history ? 0 : first;
    savings->from = recording.times[first];
    savings->to = recording.times[rows - 1];
    savings->step = recording_step(&recording, first);
    savings->shared_times = shares_times(log, &recording, first);
    savings->codes = recording_drop_codes(&recording, first);
    savings->quantity_count = log->quantity_count;
    savings->quantities = log->quantities;
    if (!choose_targets(savings, request->targets, error) ||
        !choose_budgets(savings, request, recording_usual_readings(&recording, first), error))
        return false;
    g_autoptr(Replay) replay = replay_new(&recording, first, !request->no_history, error);
    return replay && savings_measure(savings, replay, request->seed, error);
}

int replay_command(int argc, char **argv)
{
    g_auto(TableWords) words = {0};
    g_auto(GraphFileOptions) reading = {0};
    g_auto(Request) request = {0};
    g_autofree char *quantities = NULL;
    const GOptionEntry options[] = {
        TEXT_OPTION("target-sd", &request.targets, "Let sonde decide what to read, for this error",
                    "X|NAME=X,..."),
        NUMBER_OPTION("budget", request.budget, "Or else messages a round (a tenth of the nodes)"),
        TEXT_OPTION("budgets", &request.budget_list, "Several of those, to compare", "N,..."),
        TEXT_OPTION("quantities", &quantities, "To replay several that come together",
                    "all|NAME,..."),
        NUMBER_OPTION("rounds", request.rounds,
                      "To replay, from the end (100, or 30 hours' worth)"),
        NUMBER_OPTION("step", request.step, "Seconds in a round (the nodes' usual interval)"),
        FLAG_OPTION("no-history", request.no_history, "Start knowing nothing of earlier rounds"),
        TEXT_OPTION("ways", &request.ways, "To try (all three); polled always is",
                    "polled,plan,on_change"),
        TEXT_OPTION("strategies", &request.strategies, "To poll by, beside auto (round_robin)",
                    "NAME,..."),
        NUMBER_OPTION("seed", request.seed, "For the random draws (0)"),
        TEXT_OPTION("json", &request.json,
                    "Also write the figures; - prints them instead of the table", "FILE"),
        TEXT_OPTION("html", &request.html, "Also write a report with a plot", "FILE"),
        TABLE_OPTIONS(words),
        GRAPH_OPTIONS(reading),
        {NULL},
    };
    if (!cli_parse(&usage, options, &argc, &argv))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *source = g_filename_display_basename(argv[argc - 1]);
    g_autofree struct savings *savings = g_new0(struct savings, 1);
    savings->source = source;
    if (!check_request(&request, &error) ||
        !savings_enter(savings, request.ways, request.strategies, &error))
        return refuse_usage(error);

    reading.decimal = g_strdup(words.decimal);
    reading.encoding = g_strdup(words.encoding);
    g_auto(GraphFile) file = {0};
    g_auto(Logfile) log = {0};
    bool ok = input_graph(argv + 1, argc - 2, &reading, &file, &error) &&
              logfile_read(argv[argc - 1], &words, quantities, file.graph, &log, &error) &&
              measure(file.graph, &log, &request, savings, &error) &&
              save_text(table_path(request.json, request.html), savings_as_text(savings), &error) &&
              save_text(request.json, savings_as_json(savings), &error) &&
              save_text(request.html, savings_as_html(savings), &error);
    return !ok ? cli_report(error) : log.table.reject_count ? EXIT_PARTIAL : EXIT_OK;
}
