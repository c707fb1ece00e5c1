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

double warp_back(const struct warp *warp, double z)
{
    if (warp->bend == 0)
        return z;
    double v = warp->bend * z / warp->span;
    if (v <= 0)
        return warp->edge + z;
    double growth = exp(v);
    if (growth > 1 + warp->bend)
        growth = (1 + warp->bend) * (1 + v - log1p(warp->bend));
    return warp->edge + warp->span * (growth - 1) / warp->bend;
}
