/* The history that all runs start from, and the loop over the rounds. */
#include "books.h"
#include "ways.h"

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    for (struct start *start = replay->starts; start < replay->starts + replay->quantities;
         start++) {
        g_clear_pointer(&start->history, g_array_unref);
        g_bytes_unref(start->state);
        g_bytes_unref(start->climatology);
    }
    g_free(replay->last);
    g_free(replay);
}

static const double *row_of(const struct replay *replay, size_t row, int quantity)
{
    return replay->recording.values + (row * replay->quantities + quantity) * replay->nodes;
}

static GArray *collect_history(const struct replay *replay, int quantity, int rows)
{
    GArray *history = g_array_new(false, false, sizeof(struct reading));
    int from = rows;
    for (size_t count = 0; from > 0 && count < MODEL_MAX_HISTORY; from--)
        for (int i = 0; i < replay->nodes; i++)
            count += !isnan(row_of(replay, from - 1, quantity)[i]);
    for (int row = from; row < rows; row++) {
        for (int i = 0; i < replay->nodes; i++) {
            struct reading reading = {history->len + 1, replay->recording.times[row],
                                      row_of(replay, row, quantity)[i], i};
            if (!isnan(reading.value))
                g_array_append_val(history, reading);
        }
    }
    return history;
}

static bool learn_history(struct replay *replay, int quantity, int rows, GError **error)
{
    struct start *start = &replay->starts[quantity];
    start->history = collect_history(replay, quantity, rows);
    if (start->history->len == 0)
        return true;
    g_auto(Logbook) logbook =
        logbook_open(tracker_new(replay->recording.graph, &replay->options, error));
    if (!logbook.tracker)
        return false;
    logbook_post(&logbook, (struct reading *)start->history->data, start->history->len, POST_TABLE);
    g_array_unref(start->history);
    start->history = g_array_ref(logbook.readings);
    start->state = tracker_checkpoint(logbook.tracker, &start->climatology);
    start->period = tracker_period(logbook.tracker);
    for (unsigned k = 0; k < start->history->len; k++) {
        const struct reading *reading = &g_array_index(start->history, struct reading, k);
        if (!reading->held) /* an error code, held, would flatter all the other ways */
            replay->last[(size_t)quantity * replay->nodes + reading->node] = reading->value;
    }
    return true;
}

struct replay *replay_new(const struct recording *recording, int first, bool history,
                          GError **error)
{
    size_t sensors = (size_t)recording->graph->node_count * recording->quantity_count;
    g_autoptr(Replay) replay = g_new(struct replay, 1);
    *replay = (struct replay){
        *recording,
        recording->options ? *recording->options : MODEL_DEFAULTS,
        recording->graph->node_count,
        recording->quantity_count,
        first,
        first + (recording->rows - first) / 5,
        recording_step(recording, first),
        .last = g_new0(double, sensors),
    };
    for (size_t s = 0; s < sensors; s++)
        replay->last[s] = NAN;
    for (int q = 0; q < replay->quantities; q++)
        if (!learn_history(replay, q, history ? first : 0, error))
            return NULL;
    return g_steal_pointer(&replay);
}

static struct run run_open(const struct replay *replay, const struct regime *regime)
{
    size_t sensors = (size_t)replay->nodes * replay->quantities;
    return (struct run){replay, regime, .waiting = g_new0(bool, replay->nodes),
                        .senders = g_array_new(false, false, sizeof(int)),
                        .last = g_memdup2(replay->last, sensors * sizeof(double))};
}

static void run_close(struct run *run)
{
    for (int q = 0; q < run->replay->quantities; q++)
        logbook_close(&run->logbooks[q]);
    g_free(run->waiting);
    g_array_unref(run->senders);
    g_free(run->last);
}
typedef struct run Run;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_close)

static bool start_trackers(struct run *run, GError **error)
{
    const struct replay *replay = run->replay;
    for (int q = 0; q < replay->quantities; q++) {
        const struct start *start = &replay->starts[q];
        struct tracker *tracker = tracker_new(replay->recording.graph, &replay->options, error);
        run->logbooks[q] = logbook_open(run->trackers[q] = tracker);
        if (!tracker ||
            (start->state && !tracker_restore(tracker, start->state, start->climatology, error)))
            return false;
        g_array_append_vals(run->logbooks[q].readings, start->history->data, start->history->len);
    }
    run->modelled = true;
    return true;
}

static void begin_round(struct run *run, int round)
{
    run->round = round;
    run->time = run->replay->recording.times[round];
    run->row = row_of(run->replay, round, 0);
    g_array_set_size(run->senders, 0);
    for (int i = 0; i < run->replay->nodes; i++) {
        run->waiting[i] = false;
        for (int q = 0; q < run->replay->quantities; q++)
            run->waiting[i] |= !isnan(run_value(run, q, i));
    }
}

static bool play(struct run *run, const struct monitor *monitor, struct replay_score *score,
                 GError **error)
{
    const struct replay *replay = run->replay;
    g_autoptr(Books) books = books_new(replay);
    g_auto(Network) network = network_open(run);
    double rounds = replay->recording.rows - replay->first;
    for (int t = replay->first; t < replay->recording.rows; t++) {
        if (!monitor_report(monitor, (t - replay->first) / rounds, error))
            return false;
        begin_round(run, t);
        network_play_round(&network, run);
        if (t >= replay->scored_from)
            books_enter(books, run);
    }
    *score = books_score(books, run);
    score->deadbands = network.deadbands;
    return true;
}

bool replay_run(const struct replay *replay, const struct regime *regime,
                const struct monitor *monitor, struct replay_score *score, GError **error)
{
    g_auto(Run) run = run_open(replay, regime);
    return start_trackers(&run, error) && play(&run, monitor, score, error);
}

struct replay_score replay_hold(const struct replay *replay, const struct regime *regime)
{
    g_assert(!regime->targets && (regime->way == WAY_IN_TURN || regime->way == WAY_ON_CHANGE));
    g_auto(Run) run = run_open(replay, regime);
    struct replay_score score = {0};
    play(&run, NULL, &score, NULL);
    return score;
}
