#include "warp.h"

#include <glib.h>
#include <math.h>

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

void warp_moments(const struct warp *warp, double *mean, double *sd)
{
    enum { POINTS = 5 }; /* Gauss-Hermite */
    static const double at[POINTS] = {-2.856970013872806, -1.355626179974266, 0, 1.355626179974266,
                                      2.856970013872806};
    static const double weight[POINTS] = {0.011257411327720691, 0.22207592200561265, 8.0 / 15,
                                          0.22207592200561265, 0.011257411327720691};
    if (warp->bend == 0)
        return;
    double top = log1p(warp->bend), u[POINTS], first = 0, second = 0;
    for (int k = 0; k < POINTS; k++) {
        double v = warp->bend * (*mean + at[k] * *sd) / warp->span, inside = CLAMP(v, 0, top);
        u[k] = (exp(inside) * (1 + v - inside) - 1) / warp->bend;
        first += weight[k] * u[k];
    }
    for (int k = 0; k < POINTS; k++)
        second += weight[k] * (u[k] - first) * (u[k] - first);
    *mean = warp->edge + warp->span * first;
    *sd = fabs(warp->span) * sqrt(second);
}
