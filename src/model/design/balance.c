#include "sonde/model/balance.h"

#include <glib.h>
#include <math.h>

void balance_weights(int count, const double *ratios, const bool *missing, double *weights)
{
    const double least_say = 1.0 / 16; /* of the greatest: no hopeless target starves the rest */
    double most = 0;
    for (int q = 0; q < count; q++) {
        weights[q] = isnan(ratios[q]) ? NAN : pow(CLAMP(ratios[q], 1e-6, 1e6), 2);
        most = missing && missing[q] ? most : fmax(most, weights[q]);
    }
    /* One whose ratio is unknown counts as if it had only just missed its target. */
    for (int q = 0; q < count; q++)
        if (!(weights[q] <= 1))
            weights[q] = fmax(fmax(weights[q], 1), least_say * most);
}
