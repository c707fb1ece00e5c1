#include "books.h"

#include "sonde/linalg/linalg.h"

struct books {
    struct map map; /* room for one estimate */
    int *turns;     /* for each node */
    double rounds, messages, inside, intervals;
    struct account {
        double values, squares, held_squares;
    } accounts[RECORDING_MAX_QUANTITIES];
};

struct books *books_new(const struct replay *replay)
{
    size_t n = replay->nodes;
    struct books *books = g_new0(struct books, 1);
    double *room = linalg_zeros(n, 3);
    books->map = (struct map){room, .lower = room + n, .upper = room + 2 * n};
    books->turns = g_new0(int, n);
    return books;
}

void books_free(struct books *books)
{
    g_free(books->map.mean);
    g_free(books->turns);
    g_free(books);
}

static double squared_miss(double guess, double value, double period)
{
    double miss = period > 0 ? remainder(guess - value, period) : guess - value;
    return miss * miss;
}

static void enter_held(struct account *account, const struct run *run, int quantity, double period)
{
    int n = run->replay->nodes;
    const double *last = run->last + (size_t)quantity * n;
    double sum = 0, known = 0;
    for (int i = 0; i < n; i++) {
        sum += isnan(last[i]) ? 0 : last[i];
        known += !isnan(last[i]);
    }
    for (int i = 0; i < n; i++) {
        double value = run_value(run, quantity, i);
        if (isnan(value))
            continue;
        account->values++;
        account->held_squares += /* a node never read gets the others' mean */
            squared_miss(isnan(last[i]) ? sum / fmax(known, 1) : last[i], value, period);
    }
}

static void enter_map(struct books *books, const struct run *run, int quantity, double period)
{
    const struct map *map = &books->map;
    tracker_estimate(run->trackers[quantity], run->time, map);
    for (int i = 0; i < run->replay->nodes; i++) {
        double value = run_value(run, quantity, i);
        if (!run->waiting[i] || isnan(value))
            continue;
        bool above = value >= map->lower[i], below = value <= map->upper[i];
        books->accounts[quantity].squares += squared_miss(map->mean[i], value, period);
        books->inside += map->lower[i] <= map->upper[i] ? above && below : above || below;
        books->intervals++;
    }
}

void books_enter(struct books *books, const struct run *run)
{
    books->rounds++;
    books->messages += run->senders->len;
    for (unsigned k = 0; k < run->senders->len; k++)
        books->turns[g_array_index(run->senders, int, k)]++;
    for (int q = 0; q < run->replay->quantities; q++) {
        enter_held(&books->accounts[q], run, q, run->replay->starts[q].period);
        if (run->modelled)
            enter_map(books, run, q, tracker_period(run->trackers[q]));
    }
}

struct replay_score books_score(const struct books *books, const struct run *run)
{
    struct replay_score score = {
        fmax(books->messages, 1) / books->rounds,
        .coverage = books->intervals > 0 ? books->inside / books->intervals : NAN,
    };
    for (int i = 0; i < run->replay->nodes; i++)
        score.busiest = fmax(score.busiest, books->turns[i] / books->rounds);
    for (int q = 0; q < run->replay->quantities; q++) {
        const struct account *account = &books->accounts[q];
        double values = account->values > 0 ? account->values : NAN;
        score.held_errors[q] = sqrt(account->held_squares / values);
        score.errors[q] = run->modelled ? sqrt(account->squares / values) : score.held_errors[q];
    }
    return score;
}
