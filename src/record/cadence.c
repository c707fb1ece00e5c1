#include "cadence.h"

#include "sonde/linalg/linalg.h"
#include "sonde/study/study.h"

/* The round number of seconds that a timer was probably set to, or else two digits of it. */
static double round_span(double seconds)
{
    static const double usual[] = {1,    2,     5,     10,    15,    20,    30,    60,
                                   120,  180,   300,   600,   900,   1200,  1800,  3600,
                                   7200, 10800, 14400, 21600, 28800, 43200, 86400, 604800};
    static const double months[] = {1, 2, 3, 6, 12}, mean_month = 365.2425 * 86400 / 12;
    for (size_t k = 0; k < G_N_ELEMENTS(usual); k++)
        if (fabs(seconds / usual[k] - 1) < 0.08)
            return usual[k];
    /* The calendar's spans are uneven, and only their means keep in step with it. */
    for (size_t k = 0; k < G_N_ELEMENTS(months); k++)
        if (fabs(seconds / (months[k] * mean_month) - 1) < 0.03)
            return months[k] * mean_month;
    double unit = seconds > 86400 ? 86400 : seconds > 600 ? 60 : 1;
    double scale = pow(10, 1 - floor(log10(seconds / unit)));
    return unit * (round(seconds / unit * scale) / scale);
}

/* Where nodes are read together at even times, each round is a row, even if it reads few of them.
 * Otherwise the step is NAN. */
static struct cadence of_rounds(const struct reading *readings, size_t count, double sweep)
{
    g_autofree double *gaps = g_new(double, count);
    size_t found = 0, even = 0;
    for (size_t k = 1; k < count; k++)
        if (readings[k].time > readings[k - 1].time)
            gaps[found++] = readings[k].time - readings[k - 1].time;
    if (found == 0)
        return (struct cadence){NAN};
    double step = round(linalg_quantile(found, gaps, 0.5) * 1e3) / 1e3, phase = NAN;
    for (size_t k = 0; k < found; k++)
        even += gaps[k] > step / 2 && fabs(remainder(gaps[k], step)) < 1e-4 * step;
    for (size_t k = 1; k < count; k++)
        if (fabs(readings[k].time - readings[k - 1].time - step) < 1e-4 * step)
            phase = readings[k].time;
    bool together = count >= 2 * (found + 1) || sweep < 1.5 * step;
    return (struct cadence){together && 10 * even >= 9 * found && !isnan(phase) ? step : NAN,
                            phase};
}

/* The circular mean of the times, to a twelfth of the step; 0 if they are scattered. */
static double usual_phase(const struct reading *readings, size_t count, double step)
{
    double x = 0, y = 0;
    for (size_t k = 0; k < count; k++) {
        double angle = 2 * G_PI * remainder(readings[k].time, step) / step;
        x += cos(angle);
        y += sin(angle);
    }
    return hypot(x, y) > 0.7 * (double)count ? round(atan2(y, x) * 6 / G_PI) * step / 12 : 0;
}

struct cadence cadence_of(int node_count, const struct reading *readings, size_t count)
{
    double sweep = sweep_seconds(node_count, readings, count);
    if (isinf(sweep))
        return (struct cadence){INFINITY};
    struct cadence rounds = of_rounds(readings, count, sweep);
    if (!isnan(rounds.step))
        return rounds;
    double step = round_span(fmax(sweep, 1e-3));
    return (struct cadence){step, usual_phase(readings, count, step)};
}
