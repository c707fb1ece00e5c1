/* The map at a past time, which is smoothed away from the session so that no gateway waits. */
#include "past_map.h"

#include "../changes.h"
#include "sonde/session/hindsight.h"

struct past_map {
    struct hindsight *hindsight;
    int number; /* of its quantity */
    struct estimate estimate;
    GError *error;
};

static void smooth(void *data)
{
    struct past_map *past = data;
    struct estimate *estimate = &past->estimate;
    int count = hindsight_graph(past->hindsight)->node_count;
    hindsight_fill(past->hindsight,
                   &(struct rows){estimate->time, 1, 1, count, NULL, estimate->map}, &past->error);
}

static void past_map_free(void *data)
{
    struct past_map *past = data;
    hindsight_free(past->hindsight);
    g_free(past->estimate.map.mean);
    g_clear_error(&past->error);
    g_free(past);
}

bool past_map(struct session *session, int quantity, struct estimate *estimate, GError **error)
{
    if (!session_require_stored(session, error))
        return false;
    int number = session->quantities[quantity].record.number;
    struct past_map *done = session->errand;
    if (done && done->number == number &&
        hindsight_stands(done->hindsight, done->estimate.time, NULL)) {
        if (done->error) {
            g_propagate_error(error, g_error_copy(done->error));
            return false;
        }
        struct estimate empty = *estimate;
        *estimate = done->estimate;
        done->estimate = empty;
        done->number = -1; /* it is spent, should the task run yet again */
        return true;
    }
    struct past_map wanted = {session_hindsight(session, quantity, error), number, *estimate};
    if (!wanted.hindsight)
        return false;
    estimate->map.mean = NULL;
    session->outcome.errand =
        (struct errand){smooth, past_map_free, g_memdup2(&wanted, sizeof wanted)};
    session->outcome.waits = true;
    return fail(error, SONDE_ERROR_UNAVAILABLE, "a past map is being made");
}
