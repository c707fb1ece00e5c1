/* The yardsticks: what holding the last value achieves at any number of messages. */
#include "run.h"

enum {
    HEARTBEAT_GAPS = 8, /* a heartbeat, in a node's mean gaps between messages */
    HALVINGS = 16,
    SPARSEST = 400, /* a curve's greatest budget or delta, over its least */
};

double replay_joint_error(const struct replay *replay, const double *errors, const double *scales)
{
    double squares = 0;
    for (int q = 0; q < replay->quantities; q++)
        squares += scales[q] > 0 ? pow(errors[q] / scales[q], 2) : 0;
    return sqrt(squares / replay->quantities);
}

/* The most that any sensor's values differ, over its quantity's scale. */
static double widest_range(const struct replay *replay, const double *scales)
{
    size_t sensors = (size_t)replay->nodes * replay->quantities;
    double widest = DBL_MIN;
    for (size_t s = 0; s < sensors; s++) {
        double low = INFINITY, high = -INFINITY, scale = scales[s / replay->nodes];
        for (size_t t = replay->first; t < (size_t)replay->recording.rows; t++) {
            low = fmin(low, replay->recording.values[t * sensors + s]);
            high = fmax(high, replay->recording.values[t * sensors + s]);
        }
        widest = scale > 0 ? fmax(widest, (high - low) / scale) : widest;
    }
    return widest;
}

static double to_three_digits(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.3g", value), NULL);
}

struct deadbands replay_tune_deadbands(const struct replay *replay, const double *scales,
                                       double budget)
{
    double gap = recording_usual_readings(&replay->recording, replay->first) / budget;
    struct regime regime = {WAY_ON_CHANGE,
                            .deadbands.heartbeat = replay->step * ceil(HEARTBEAT_GAPS * gap)};
    struct deadbands best = regime.deadbands;
    double high = 2 * widest_range(replay, scales), low = 1e-6 * high, nearest = INFINITY;
    for (int k = 0; k < HALVINGS; k++) {
        double middle = sqrt(low) * sqrt(high);
        for (int q = 0; q < replay->quantities; q++) /* a scale of 0 is one that never changes */
            regime.deadbands.delta[q] = scales[q] > 0 ? to_three_digits(middle * scales[q]) : 1;
        double excess = replay_hold(replay, &regime).messages - budget;
        *(excess > 0 ? &low : &high) = middle;
        if (fabs(excess) < nearest) {
            nearest = fabs(excess);
            best = regime.deadbands;
        }
    }
    return best;
}

struct curve replay_holding_curve(const struct replay *replay, const struct regime *about,
                                  const double *scales)
{
    struct curve curve = {0};
    struct regime regime = *about;
    for (int k = 0; k < CURVE_MAX_POINTS; k++) {
        double left = 1 - k / (CURVE_MAX_POINTS - 1.0);
        regime.budget = replay->nodes * pow(SPARSEST, -left);
        for (int q = 0; q < replay->quantities; q++)
            regime.deadbands.delta[q] = about->deadbands.delta[q] * pow(SPARSEST, left - 0.75);
        struct replay_score score = replay_hold(replay, &regime);
        if (score.messages <= (curve.count ? curve.messages[curve.count - 1] : 0))
            continue;
        curve.messages[curve.count] = score.messages;
        curve.errors[curve.count++] = replay_joint_error(replay, score.errors, scales);
    }
    return curve;
}

struct need curve_need(const struct curve *curve, double error)
{
    const double *messages = curve->messages, *errors = curve->errors;
    int k = 0;
    while (k < curve->count && errors[k] > error)
        k++;
    if (k == curve->count)
        return (struct need){k ? messages[k - 1] : 0, 1};
    if (k == 0)
        return (struct need){messages[0], -(errors[0] < error)};
    double part = (errors[k - 1] - error) / (errors[k - 1] - errors[k]); /* straight in the log */
    return (struct need){messages[k - 1] * pow(messages[k] / messages[k - 1], part)};
}
