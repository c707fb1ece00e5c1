/* A fit is judged on readings that come soon after others, and so says little of what a field does
 * in an outage. This is how much more variance its forecasts have needed, by their lead. */
#pragma once

enum { LEADS = 16 };

struct outage {
    double usual;         /* seconds between readings, where there is no excess; 0 if unknown */
    double excess[LEADS]; /* at usual 2^k, as a multiple of the variance under the prior */
};

struct staleness {
    struct outage whole; /* of the network */
    struct outage local; /* of some neighbours, while the rest are read */
};

/* Seconds to the nearest reading of any node, and of the node itself; INFINITY if there is none. */
struct remoteness {
    double any, own;
};

/* The factor on the field's variance, where that is `scale` times the prior's and was calibrated on
 * nodes that had waited so many seconds. What it adds is of the long run, and so is no less after a
 * calm. */
double staleness_widening(const struct staleness *staleness, struct remoteness remoteness,
                          double scale, double calibrated_wait);
