#include "vineyard.h"
#include "sonde/base/random.h"

#include <math.h>

enum { DEAD_EVERY = 80, GLITCH_EVERY = 400, SOUND_VISITS = 12 };
static const double coldest = -1.5, drift_a_visit = 0.35, most_drift = 7; /* °C */
static const double noise_sd[VINEYARD_QUANTITIES] = {0.1, 0.4};           /* °C, % */

static void invent_waves(struct wave *waves, GRand *generator)
{
    for (int i = 0; i < VINEYARD_WAVES; i++) {
        bool drifts = i % 2;
        double length = drifts ? 900 : 550, seconds = 150;
        waves[i].amplitude = drifts ? 0.5 : 0.7;
        waves[i].x = random_normal(generator) / length;
        waves[i].y = random_normal(generator) / length;
        waves[i].speed = drifts ? random_normal(generator) / seconds : 0;
        waves[i].phase = g_rand_double_range(generator, 0, 2 * G_PI);
    }
}

/* Points of the R2 sequence, shaken a little: irregular, but without clumps. */
static struct graph *invent_network(int probes, GRand *generator, GError **error)
{
    const double plastic = 1.324717957244746, shake = 0.25 / sqrt(probes);
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < probes; i++) {
        g_autofree char *id = g_strdup_printf("probe-%03d", i + 1);
        double x = fmod(0.5 + i / plastic, 1), y = fmod(0.5 + i / (plastic * plastic), 1);
        x += shake * g_rand_double_range(generator, -1, 1);
        y += shake * g_rand_double_range(generator, -1, 1);
        struct node node = {id, COORDINATES_PLANE, round(x * VINEYARD_WIDTH),
                            round(y * VINEYARD_HEIGHT)};
        if (graph_builder_add_node(builder, &node, error) < 0)
            return NULL;
    }
    return graph_builder_finish(builder, true, error);
}

bool vineyard_invent(struct vineyard *vineyard, int probes, unsigned seed, GError **error)
{
    *vineyard = (struct vineyard){.generator = g_rand_new_with_seed(seed), .drifter = 1};
    invent_waves(vineyard->waves[TEMPERATURE], vineyard->generator);
    vineyard->graph = invent_network(probes, vineyard->generator, error);
    invent_waves(vineyard->waves[HUMIDITY], vineyard->generator);
    double least = INFINITY;
    for (int i = 0; vineyard->graph && i < probes; i++)
        least = fmin(least, vineyard_truth(vineyard, TEMPERATURE, i, 0));
    vineyard->level = coldest - least;
    return vineyard->graph;
}

void vineyard_clear(struct vineyard *vineyard)
{
    g_clear_pointer(&vineyard->graph, graph_unref);
    g_clear_pointer(&vineyard->generator, g_rand_free);
}

static double swing(const struct wave *waves, const struct node *place, double time)
{
    double sum = 0;
    for (const struct wave *w = waves; w < waves + VINEYARD_WAVES; w++)
        sum += w->amplitude * sin(w->x * place->x + w->y * place->y + w->speed * time + w->phase);
    return sum;
}

double vineyard_truth(const struct vineyard *vineyard, enum vineyard_quantity quantity, int probe,
                      double time)
{
    const struct node *place = &vineyard->graph->nodes[probe];
    double warmth = swing(vineyard->waves[TEMPERATURE], place, time);
    if (quantity == TEMPERATURE)
        return vineyard->level + warmth;
    return fmin(72 - 1.5 * warmth + 2 * swing(vineyard->waves[HUMIDITY], place, time), 100);
}

bool vineyard_measure(struct vineyard *vineyard, int probe, double time,
                      double values[VINEYARD_QUANTITIES])
{
    if (probe % DEAD_EVERY == DEAD_EVERY - 1)
        return false;
    double faults[VINEYARD_QUANTITIES] = {0};
    if (probe == vineyard->drifter) {
        int bad_visits = ++vineyard->drifter_visits - SOUND_VISITS;
        faults[TEMPERATURE] = CLAMP(drift_a_visit * bad_visits, 0, most_drift);
    }
    for (enum vineyard_quantity q = 0; q < VINEYARD_QUANTITIES; q++) {
        double noise = noise_sd[q] * random_normal(vineyard->generator);
        values[q] =
            round(100 * (vineyard_truth(vineyard, q, probe, time) + noise + faults[q])) / 100;
    }
    if (++vineyard->visits % GLITCH_EVERY == 0)
        values[TEMPERATURE] = 85;
    return true;
}
