#include "warp.h"

#include "sonde/base/vector_math.h"
#include "sonde/base/vectorised.h"

#include <glib.h>

double warp_slope(const struct warp *warp, double y)
{
    if (warp->bend == 0)
        return 1;
    return 1 / (1 + warp->bend * CLAMP((y - warp->edge) / warp->span, 0, 1));
}

double warp_forward(const struct warp *warp, double y)
{
    if (warp->bend == 0)
        return y;
    double u = (y - warp->edge) / warp->span, inside = CLAMP(u, 0, 1);
    return warp->span *
           (log1p(warp->bend * inside) / warp->bend + (u - inside) * warp_slope(warp, y));
}

/* With v = bend z / span, 1 + bend u is exp(v) from 0 to `top`, and its tangents beyond. */
static inline double unbend(const struct warp *warp, double z, double inside, double growth)
{
    return warp->edge + (growth - 1) * (warp->span / warp->bend) +
           growth * (z - inside * (warp->span / warp->bend));
}

double warp_back(const struct warp *warp, double z)
{
    if (warp->bend == 0)
        return z;
    double v = MAX(z * (warp->bend / warp->span), 0), growth = exp(v);
    return growth > 1 + warp->bend ? unbend(warp, z, log1p(warp->bend), 1 + warp->bend)
                                   : unbend(warp, z, v, growth);
}

VECTORISED void warp_back_all(const struct warp *warp, int count, double *values)
{
    if (warp->bend == 0)
        return;
    const struct warp own = *warp;
    double top = log1p(own.bend);
#pragma omp simd
    for (int k = 0; k < count; k++) {
        double v = values[k] * (own.bend / own.span);
        v = v > 0 ? v : 0;
        v = v < top ? v : top;
        values[k] = unbend(&own, values[k], v, exp(v));
    }
}
