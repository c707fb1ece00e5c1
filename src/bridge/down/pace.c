#include "pace.h"

#include "../context.h"

enum { DAY = 86400, MOST_LOST_FRAMES = 16 };

/* A command that is queued after one uplink goes down after the next, and shows in the gap before
 * the one after that. */
enum { CHANCES_TO_SHOW = 2 };

static const double clock_tolerance = 0.05, jitter_seconds = 3;
/* Losses are averaged over so many uplinks, and at most double what is asked of a battery. */
static const double loss_memory = 24, most_frames_each = 2;
static const double floor_doubling = 3 * 3600; /* seconds: a calm hour says little of the next */

/* The ratio to what is kept that is worth a command, with none and with all of the day's spent. */
static const double least_ratio = 1.25, most_ratio = 2;
/* Waking too often costs only battery, so it must be by this much more, and leaves this share of
 * the day's commands for when the field turns lively. */
static const double thrift_ratio = 1.15, reserve_share = 1.0 / 3;

void pace_init(struct pace *pace)
{
    *pace = (struct pace){.heard = NAN,
                          .counter = NAN,
                          .odd_gap = NAN,
                          .frames_each = 1,
                          .kept = REPORTING_UNKNOWN,
                          .floor = REPORTING_UNKNOWN,
                          .floor_time = NAN,
                          .asked = REPORTING_UNKNOWN,
                          .chances = -1};
    for (int i = 0; i < PACE_MOST_DAILY; i++)
        pace->sent[i] = -INFINITY;
}

static json_t *reporting_to_json(const struct reporting *reporting)
{
    return json_pack("{so* so* so*}", "interval", json_real(reporting->interval), "delta",
                     json_real(reporting->delta), "sample_interval",
                     json_real(reporting->sample_interval));
}

static struct reporting reporting_from_json(const json_t *json)
{
    return (struct reporting){member_number(json, "interval"), member_number(json, "delta"),
                              member_number(json, "sample_interval")};
}

/* The last uplink is left out: those that came since it was saved are unknown. */
json_t *pace_to_json(const struct pace *pace)
{
    json_t *sent = json_array();
    for (int i = 0; i < PACE_MOST_DAILY && pace->sent[i] > pace->sent[0] - DAY; i++)
        json_array_append_new(sent, json_real(pace->sent[i]));
    return json_pack("{so so si so}", "kept", reporting_to_json(&pace->kept), "asked",
                     reporting_to_json(&pace->asked), "chances", pace->chances, "sent", sent);
}

void pace_from_json(struct pace *pace, const json_t *json)
{
    pace_init(pace);
    pace->kept = reporting_from_json(json_object_get(json, "kept"));
    pace->asked = reporting_from_json(json_object_get(json, "asked"));
    pace->chances = member_number(json, "chances") >= 0 ? 0 : -1;
    const json_t *sent = json_object_get(json, "sent");
    for (size_t i = 0; i < MIN(json_array_size(sent), PACE_MOST_DAILY); i++)
        pace->sent[i] = json_number_value(json_array_get(sent, i));
}

/* ---- What the node keeps ---- */

static bool agree(double gap, double interval)
{
    return fabs(gap - interval) <= clock_tolerance * interval + jitter_seconds;
}

/* The counter also counts frames that are no periodic report, so a gap of n frames is at most n
 * intervals. A gap that neither interval explains, as after a button was pressed, must come twice.
 */
static void explain(struct pace *pace, double gap, int frames)
{
    double odd = pace->odd_gap;
    pace->odd_gap = NAN;
    for (int periods = frames; periods > 0; periods--) {
        if (agree(gap / periods, pace->asked.interval)) {
            pace_acknowledge(pace);
            return;
        }
        if (agree(gap / periods, pace->kept.interval))
            return;
    }
    if (agree(gap / frames, odd) || (isnan(pace->kept.interval) && frames == 1))
        pace->kept = (struct reporting){gap / frames, NAN, NAN};
    else
        pace->odd_gap = gap / frames;
}

bool pace_hear(struct pace *pace, double time, double counter, bool acknowledges)
{
    if (time <= pace->heard)
        return false;
    double frames = isnan(counter) ? 1 : counter - pace->counter; /* below 1 after a join */
    bool follows = !isnan(pace->heard) && frames >= 1 && frames <= MOST_LOST_FRAMES;
    if (follows)
        pace->frames_each += (frames - pace->frames_each) / loss_memory;
    if (follows && !acknowledges)
        explain(pace, time - pace->heard, (int)frames);
    pace->heard = time;
    pace->counter = counter;
    if (pace->chances < 0 || time <= pace->sent[0])
        return true;
    /* An acknowledgement comes beside the uplink that bears it, perhaps just after. */
    bool undecided = acknowledges || !isnan(pace->odd_gap);
    if (++pace->chances >= CHANCES_TO_SHOW + undecided)
        pace->chances = -1;
    return true;
}

void pace_acknowledge(struct pace *pace)
{
    pace->kept = pace->asked;
    pace->chances = -1;
}

/* ---- What it should ---- */

struct reporting pace_smooth(struct pace *pace, double now, struct reporting planned)
{
    double growth = exp2(fmax(now - pace->floor_time, 0) / floor_doubling);
    if (isnan(planned.delta))
        planned.interval /= fmin(pace->frames_each, most_frames_each);
    planned.interval = fmin(planned.interval, pace->floor.interval * growth);
    if (!isnan(planned.delta))
        planned.delta = fmin(planned.delta, pace->floor.delta * growth);
    pace->floor_time = now;
    return pace->floor = planned;
}

/* How many times keener `a` is than `b`, in whichever respect it is most so. */
static double keenness(const struct reporting *a, const struct reporting *b)
{
    return fmax(b->interval / a->interval, b->delta / a->delta);
}

bool pace_is_worth(const struct pace *pace, double now, const struct reporting *wanted,
                   int daily_limit)
{
    int spent = 0;
    while (spent < daily_limit && pace->sent[spent] > now - DAY)
        spent++;
    if (spent == daily_limit)
        return false;
    if (pace->chances >= 0)
        return keenness(wanted, &pace->asked) > most_ratio;
    double share = (double)spent / daily_limit,
           ratio = least_ratio + share * (most_ratio - least_ratio);
    if (isnan(pace->kept.interval) || isnan(pace->kept.delta) != isnan(wanted->delta) ||
        keenness(wanted, &pace->kept) > ratio)
        return true;
    return share < 1 - reserve_share && keenness(&pace->kept, wanted) > ratio * thrift_ratio;
}

void pace_send(struct pace *pace, double now, const struct reporting *wanted)
{
    memmove(pace->sent + 1, pace->sent, sizeof pace->sent - sizeof *pace->sent);
    pace->sent[0] = now;
    pace->asked = *wanted;
    pace->chances = 0;
}
