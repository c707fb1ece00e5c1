/* How well a sweep is explained without any source. */
#pragma once

#include "survey.h"

/* log p(signal) under each, on a scale on which white noise has 0. */
struct rivals {
    double smooth; /* a random field, Gaussian or long-tailed */
    double spiky;  /* scattered spikes above the noise */
    double centre; /* from which the spikes stand out */
};

struct rivals rivals_weigh(const struct survey *survey, double noise_sd);
