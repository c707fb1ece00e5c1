#include "sonde/base/random.h"
#include "sonde/study/study.h"

struct replay {
    struct recording recording;

    int first, scored_from;
    GArray *history;         /* of struct reading */
    GBytes *state, *normals; /* the model after the history; NULL without one */
    double *last;            /* each node's last value in the history, or NAN */
};

#define DEFAULTS ((struct model_options){PRESET_AUTO, FILTER_DEFAULT})

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    g_array_unref(replay->history);
    g_bytes_unref(replay->state);
    g_bytes_unref(replay->normals);
    g_free(replay->last);
    g_free(replay);
}

static const double *row_of(const struct replay *replay, size_t row)
{
    return replay->recording.values + row * replay->recording.graph->node_count;
}

static void refit_if_due(struct tracker *model, const GArray *readings)
{
    if (!tracker_refit_due(model))
        return;
    struct refit *refit = refit_begin(model);
    size_t count = refit_wants_history(refit) ? MIN(readings->len, MODEL_MAX_HISTORY) : 0;
    refit_run(refit, &g_array_index(readings, struct reading, readings->len - count), count);
    tracker_adopt(model, refit);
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

/* As the daemon does with an import. */
static void drop_glitches(GArray *history)
{
    struct reading *readings = (struct reading *)history->data;
    g_autofree bool *held = g_new0(bool, history->len);
    tracker_screen(readings, history->len, held);
    unsigned kept = 0;
    for (unsigned k = 0; k < history->len; k++) {
        readings[kept] = readings[k];
        readings[kept].key = kept + 1;
        kept += !held[k];
    }
    g_array_set_size(history, kept);
}

struct replay *replay_new(const struct recording *recording, int first, bool history,
                          GError **error)
{
    int n = recording->graph->node_count;
    g_autoptr(Replay) replay = g_new(struct replay, 1);
    *replay = (struct replay){
        *recording,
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
    if (replay->history->len > MODEL_IMPORT_FROM)
        drop_glitches(replay->history);

    g_autoptr(Tracker) model = tracker_new(recording->graph, &DEFAULTS, error);
    if (!model)
        return NULL;
    tracker_import(model, (struct reading *)replay->history->data, replay->history->len);
    refit_if_due(model, replay->history);
    replay->state = tracker_checkpoint(model, &replay->normals);
    return g_steal_pointer(&replay);
}

/* One run's accounts. */
typedef struct books {
    int n;
    double *mean, *spread; /* this round's estimate */
    bool *unread;          /* has a value that this round did not take */
    int *turns;
    double squares, values, inside, intervals;
} Books;

static struct books books_open(int n)
{
    return (struct books){n, g_new0(double, n), g_new0(double, n), g_new0(bool, n), g_new0(int, n)};
}

static void books_clear(struct books *books)
{
    g_free(books->mean);
    g_free(books->spread);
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
        books->squares += pow(books->mean[i] - row[i], 2);
        books->inside += fabs(books->mean[i] - row[i]) <= 1.96 * books->spread[i];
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

/* Keeps `in_map` as the store would: the readings that are not held. `all` is in order of key. */
static void take(struct tracker *model, struct reading reading, GArray *all, GArray *in_map,
                 int64_t first_key)
{
    struct arrival arrival;
    reading.key = first_key + all->len;
    g_array_append_val(all, reading);
    tracker_add(model, &reading, &arrival);
    for (int v = 0; v < arrival.verdict_count; v++) {
        const struct verdict *verdict = &arrival.verdicts[v];
        if (!verdict->held && verdict->key >= first_key)
            g_array_append_val(in_map,
                               g_array_index(all, struct reading, verdict->key - first_key));
        for (unsigned k = in_map->len; verdict->held && k-- > 0;) {
            if (g_array_index(in_map, struct reading, k).key == verdict->key) {
                g_array_remove_index(in_map, k);
                break;
            }
        }
    }
    if (!arrival.held)
        g_array_append_val(in_map, reading);
}

bool replay_run(const struct replay *replay, enum strategy strategy, int budget, uint32_t seed,
                const struct monitor *monitor, struct replay_score *score, GError **error)
{
    const struct recording *recording = &replay->recording;
    g_autoptr(Tracker) model = tracker_new(recording->graph, &DEFAULTS, error);
    if (!model || (replay->state && !tracker_restore(model, replay->state, replay->normals, error)))
        return false;
    g_autoptr(GArray) in_map = g_array_copy(replay->history);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct reading));
    g_autofree struct pick *picks = g_new0(struct pick, budget);
    g_auto(Books) books = books_open(recording->graph->node_count);

    for (int t = replay->first; t < recording->rows; t++) {
        if (!monitor_report(monitor,
                            (double)(t - replay->first) / (recording->rows - replay->first), error))
            return false;
        const double *row = row_of(replay, t);
        double time = recording->times[t];
        begin_round(&books, row);
        struct pick_request request = {strategy, time, budget, books.unread,
                                       .seed = (seed << 20) + replay->history->len + all->len};
        for (int k = 0, count = tracker_pick(model, &request, picks); k < count; k++) {
            int node = picks[k].node;
            books.unread[node] = false;
            take(model, (struct reading){0, time, row[node], node}, all, in_map,
                 replay->history->len + 1);
        }
        refit_if_due(model, in_map);
        if (t >= replay->scored_from) {
            tracker_estimate(model, time, books.mean, NULL, books.spread);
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
