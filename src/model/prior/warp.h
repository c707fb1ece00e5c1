/* A monotone transform that evens out the variance of skewed readings. With u = (y - edge) / span,
 *     z = span log(1 + bend u) / bend   for 0 <= u <= 1,   and linear beyond.
 * A negative span bends the other way. It depends on no unit or offset. */
#pragma once

struct warp {
    double edge, span;
    double bend; /* 0 leaves values as they are */
};

double warp_forward(const struct warp *warp, double y);
double warp_slope(const struct warp *warp, double y); /* dz / dy */
double warp_back(const struct warp *warp, double z);
void warp_back_all(const struct warp *warp, int count, double *values); /* in place */
