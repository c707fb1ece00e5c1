#include "chebyshev.h"

#include <math.h>

/* c_k is in proportion to (-1)^k I_k(z), halved for k = 0. The Bessel functions' ratios come from
 * the backward recurrence, and the sum at x = -1 is 1. */
void chebyshev_decay(double z, double tolerance, GArray *coefficients)
{
    double sum = 1;
    int count = 30 + (int)(10 * sqrt(z));
    double *c = (double *)g_array_set_size(coefficients, count + 1)->data;
    c[count] = 0;
    for (int k = count - 1; k > 0; k--)
        c[k] = z / (2 * k + z * c[k + 1]);
    c[0] = 2;
    for (int k = 1; k < count; k++) {
        c[k] *= -c[k - 1];
        sum += fabs(c[k]);
    }
    c[0] = 1;
    for (int k = 0; k < count; k++)
        c[k] /= sum;
    while (count > 1 && fabs(c[count - 1]) < tolerance)
        count--;
    g_array_set_size(coefficients, count);
}
