#include "sonde/base/random.h"
#include "sonde/model/logbook.h"
#include "sonde/study/study.h"

struct replay {
    struct recording recording;

    struct model_options options;
    int first, scored_from;
    GArray *history;             /* of struct reading */
    GBytes *state, *climatology; /* the tracker after the history; NULL without one */
    double period;               /* at which the history wraps, or 0 */
    double *last;                /* each node's last value in the history, or NAN */
};

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    g_array_unref(replay->history);
    g_bytes_unref(replay->state);
    g_bytes_unref(replay->climatology);
    g_free(replay->last);
    g_free(replay);
}

static const double *row_of(const struct replay *replay, size_t row)
{
    return replay->recording.values + row * replay->recording.graph->node_count;
}

static void collect_history(struct replay *replay)
{
    int n = replay->recording.graph->node_count, from = replay->first;
    for (size_t count = 0; from > 0 && count < MODEL_MAX_HISTORY; from--)
        for (int i = 0; i < n; i++)
            count += !isnan(row_of(replay, from - 1)[i]);
    for (int row = from; row < replay->first; row++) {
        for (int i = 0; i < n; i++) {
            struct reading reading = {replay->history->len + 1, replay->recording.times[row],
                                      row_of(replay, row)[i], i};
            if (isnan(reading.value))
                continue;
            g_array_append_val(replay->history, reading);
            replay->last[i] = reading.value;
        }
    }
}

struct replay *replay_new(const struct recording *recording, int first, bool history,
                          GError **error)
{
    int n = recording->graph->node_count;
    g_autoptr(Replay) replay = g_new(struct replay, 1);
    *replay = (struct replay){
        *recording,
        recording->options ? *recording->options : MODEL_DEFAULTS,
        first,
        first + (recording->rows - first) / 5,
        g_array_new(false, false, sizeof(struct reading)),
        .last = g_new0(double, n),
    };
    for (int i = 0; i < n; i++)
        replay->last[i] = NAN;
    if (history)
        collect_history(replay);
    if (replay->history->len == 0)
        return g_steal_pointer(&replay);

    g_auto(Logbook) logbook = logbook_open(tracker_new(recording->graph, &replay->options, error));
    if (!logbook.tracker)
        return NULL;
    logbook_post(&logbook, (struct reading *)replay->history->data, replay->history->len,
                 POST_TABLE);
    g_array_unref(replay->history);
    replay->history = g_array_ref(logbook.readings);
    replay->state = tracker_checkpoint(logbook.tracker, &replay->climatology);
    replay->period = tracker_period(logbook.tracker);
    return g_steal_pointer(&replay);
}

/* One run's accounts. */
typedef struct books {
    int n;
    double *mean, *lower, *upper; /* this round's estimate */
    double period;
    bool *unread; /* has a value that this round did not take */
    int *turns;
    double squares, values, inside, intervals;
} Books;

static struct books books_open(int n)
{
    return (struct books){n, g_new0(double, n), g_new0(double, n), g_new0(double, n),
                          0, g_new0(bool, n),   g_new0(int, n)};
}

static void books_clear(struct books *books)
{
    g_free(books->mean);
    g_free(books->lower);
    g_free(books->upper);
    g_free(books->unread);
    g_free(books->turns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Books, books_clear)

static void begin_round(struct books *books, const double *row)
{
    for (int i = 0; i < books->n; i++)
        books->unread[i] = !isnan(row[i]);
}

static void score_round(struct books *books, const double *row)
{
    for (int i = 0; i < books->n; i++) {
        books->values += !isnan(row[i]);
        books->turns[i] += !isnan(row[i]) && !books->unread[i];
        if (!books->unread[i])
            continue;
        double miss = books->mean[i] - row[i];
        bool above = row[i] >= books->lower[i], below = row[i] <= books->upper[i];
        books->squares += pow(books->period > 0 ? remainder(miss, books->period) : miss, 2);
        books->inside += books->lower[i] <= books->upper[i] ? above && below : above || below;
        books->intervals++;
    }
}

static struct replay_score books_score(const struct books *books, const struct replay *replay)
{
    int most = 0;
    for (int i = 0; i < books->n; i++)
        most = MAX(most, books->turns[i]);
    return (struct replay_score){
        sqrt(books->squares / fmax(books->values, 1)),
        books->intervals > 0 ? books->inside / books->intervals : NAN,
        (double)most / (replay->recording.rows - replay->scored_from),
    };
}

bool replay_run(const struct replay *replay, enum strategy strategy, int budget, uint32_t seed,
                const struct monitor *monitor, struct replay_score *score, GError **error)
{
    const struct recording *recording = &replay->recording;
    g_auto(Logbook) logbook = logbook_open(tracker_new(recording->graph, &replay->options, error));
    struct tracker *tracker = logbook.tracker;
    if (!tracker ||
        (replay->state && !tracker_restore(tracker, replay->state, replay->climatology, error)))
        return false;
    g_array_append_vals(logbook.readings, replay->history->data, replay->history->len);
    g_autofree struct pick *picks = g_new0(struct pick, budget);
    g_autofree struct reading *taken = g_new0(struct reading, budget);
    g_auto(Books) books = books_open(recording->graph->node_count);

    for (int t = replay->first; t < recording->rows; t++) {
        if (!monitor_report(monitor,
                            (double)(t - replay->first) / (recording->rows - replay->first), error))
            return false;
        const double *row = row_of(replay, t);
        double time = recording->times[t];
        begin_round(&books, row);
        struct pick_request request = {strategy, time, budget, books.unread,
                                       .seed = (seed << 20) + logbook.readings->len};
        int count = tracker_pick(tracker, &request, picks);
        for (int k = 0; k < count; k++) {
            books.unread[picks[k].node] = false;
            taken[k] = (struct reading){0, time, row[picks[k].node], picks[k].node};
        }
        logbook_post(&logbook, taken, count, POST_LIVE);
        if (t >= replay->scored_from) {
            tracker_estimate(tracker, time,
                             &(struct map){books.mean, .lower = books.lower, .upper = books.upper});
            books.period = tracker_period(tracker);
            score_round(&books, row);
        }
    }
    *score = books_score(&books, replay);
    return true;
}

/* Reads the nodes nearest the front of the queue that have a value, and sends them to its back. */
static void read_in_turn(struct books *books, const double *row, int budget, int *queue,
                         double *last)
{
    g_autofree int *read = g_new0(int, budget);
    int waiting = 0, taken = 0;
    for (int k = 0; k < books->n; k++) {
        int node = queue[k];
        if (taken < budget && books->unread[node]) {
            read[taken++] = node;
            last[node] = row[node];
            books->unread[node] = false;
        } else {
            queue[waiting++] = node;
        }
    }
    memcpy(queue + waiting, read, taken * sizeof(int));
}

struct replay_score replay_hold(const struct replay *replay, int budget, uint32_t seed)
{
    int n = replay->recording.graph->node_count;
    g_auto(Books) books = books_open(n);
    books.period = replay->period;
    g_autofree double *last = g_memdup2(replay->last, n * sizeof(double));
    g_autofree int *queue = g_new0(int, n);
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    random_permutation(generator, n, queue);
    for (int t = replay->first; t < replay->recording.rows; t++) {
        begin_round(&books, row_of(replay, t));
        read_in_turn(&books, row_of(replay, t), budget, queue, last);
        double sum = 0, known = 0;
        for (int i = 0; i < n; i++) {
            sum += isnan(last[i]) ? 0 : last[i];
            known += !isnan(last[i]);
        }
        for (int i = 0; i < n; i++) /* a node never read gets the others' mean */
            books.mean[i] = isnan(last[i]) ? sum / fmax(known, 1) : last[i];
        if (t >= replay->scored_from)
            score_round(&books, row_of(replay, t));
    }
    struct replay_score score = books_score(&books, replay);
    score.coverage = NAN;
    return score;
}

double replay_budget_needed(int count, const int *budgets, const double *errors, double wanted,
                            int *side)
{
    int k = 0;
    while (k < count && errors[k] > wanted)
        k++;
    *side = k == count ? 1 : -(k == 0 && errors[0] < wanted);
    if (k == 0 || k == count)
        return budgets[MIN(k, count - 1)];
    double part = (errors[k - 1] - wanted) / (errors[k - 1] - errors[k]);
    return budgets[k - 1] * pow((double)budgets[k] / budgets[k - 1], part); /* straight in log */
}
