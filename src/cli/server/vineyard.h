/* The demo's world: a frosty night in a vineyard, and the probes that measure it. */
#pragma once

#include "sonde/graph/graph.h"

enum vineyard_quantity { TEMPERATURE, HUMIDITY, VINEYARD_QUANTITIES };
enum { VINEYARD_WAVES = 24, VINEYARD_WIDTH = 3000, VINEYARD_HEIGHT = 2000 /* metres */ };

/* A quantity is a sum of these: long, slow waves over shorter ones that stand still. */
struct wave {
    double amplitude, x, y, speed, phase;
};

struct vineyard {
    struct graph *graph;
    GRand *generator;
    struct wave waves[VINEYARD_QUANTITIES][VINEYARD_WAVES];
    double level;                /* °C, about which the waves swing */
    int drifter, drifter_visits; /* the probe whose thermometer goes bad */
    int visits;
};

bool vineyard_invent(struct vineyard *vineyard, int probes, unsigned seed, GError **error);
void vineyard_clear(struct vineyard *vineyard);

/* `time` is in seconds from the start. */
double vineyard_truth(const struct vineyard *vineyard, enum vineyard_quantity quantity, int probe,
                      double time);
/* What the probe says. A few are dead, and then it is false; now and then one glitches. */
bool vineyard_measure(struct vineyard *vineyard, int probe, double time,
                      double values[VINEYARD_QUANTITIES]);
