/* The heat kernel as a polynomial in the Laplacian. */
#pragma once

#include <glib.h>

/* Sets coefficients (of double) so that exp(-z (1 + x)) = sum c_k T_k(x) for x from -1 to 1, with
 * no last term under the tolerance. */
void chebyshev_decay(double z, double tolerance, GArray *coefficients);
