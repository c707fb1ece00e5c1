/* The range of a few values without their gross outliers, where there is nothing else to go by. */
#pragma once

#include "sonde/model/tracker.h"

struct bulk {
    double low, high;
};

struct bulk bulk_of(const struct reading *readings, int count);
