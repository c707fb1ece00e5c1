#include "sonde/base/random.h"

#include <math.h>

double random_normal(GRand *generator)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(generator))); /* Box-Muller */
    return radius * cos(2 * G_PI * g_rand_double(generator));
}

void random_permutation(GRand *generator, int count, int *order)
{
    for (int i = 0; i < count; i++) {
        int j = g_rand_int_range(generator, 0, i + 1);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}

int random_weighted(GRand *generator, int count, const double *weights)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i];
    double left = total * g_rand_double(generator);
    int chosen = 0;
    for (int i = 0; i < count && left >= 0; i++) {
        if (weights[i] > 0)
            chosen = i;
        left -= weights[i];
    }
    return chosen;
}
