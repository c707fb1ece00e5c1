/* Readings that come in bulk cannot each be predicted, so they are judged against one another. */
#pragma once

#include "../prior/series.h"

/* As samples, without the extremes that would dominate what history teaches. */
GArray *screen_ordinary(const struct reading *readings, size_t count);
