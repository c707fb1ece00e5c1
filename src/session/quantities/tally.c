#include "tally.h"
#include "../leases.h"
#include "../silence/policy.h"

static bool is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static void add_sensor(struct node_record *node, const struct sensor_record *sensor)
{
    node->readings = MAX(node->readings, sensor->readings);
    node->last_time = fmax(node->last_time, sensor->last_time);
    if (!isnan(sensor->day) && !(sensor->day <= node->day)) {
        node->day = sensor->day;
        node->day_readings = 0;
    }
    if (sensor->day == node->day)
        node->day_readings = MAX(node->day_readings, sensor->day_readings);
}

void tally_node(struct session *session, int node)
{
    const struct node_record *old = &session->nodes[node].record;
    struct node_record now = *old;
    now.readings = now.day_readings = 0;
    now.last_time = now.day = NAN;
    for (int q = 0; q < quantity_count(session); q++)
        add_sensor(&now, &session->nodes[node].sensors[q]);
    if (now.readings != old->readings || now.day_readings != old->day_readings ||
        !is_same(now.day, old->day) || !is_same(now.last_time, old->last_time))
        *node_edit(session, node) = now;
}

void tally_session(struct session *session)
{
    struct progress *progress = &session->progress;
    progress->readings = progress->held = progress->expired = progress->outdated = 0;
    progress->first_time = progress->last_time = NAN;
    for (int q = 0; q < quantity_count(session); q++) {
        const struct quantity_record *record = &session->quantities[q].record;
        progress->readings += record->readings;
        progress->held += record->held;
        progress->expired += record->expired;
        progress->outdated |= record->outdated;
        progress->first_time = fmin(progress->first_time, record->first_time);
        progress->last_time = fmax(progress->last_time, record->last_time);
    }
}

/* Even an unusable reading has cost its node the energy. */
static double day_of(const struct reading_record *reading)
{
    return floor((reading->status == READING_WRONG_CLOCK ? reading->received : reading->time) /
                 DAY_SECONDS);
}

void tally_reading(struct session *session, int node, int quantity,
                   const struct reading_record *reading)
{
    struct progress *progress = &session->progress;
    struct quantity_record *record = quantity_edit(session, quantity);
    struct sensor_record *sensor = sensor_edit(session, node, quantity);
    progress->readings++;
    progress->held += reading->status != READING_IN_MAP;
    record->readings++;
    record->held += reading->status != READING_IN_MAP;
    sensor->readings++;

    double day = day_of(reading);
    if (!(day <= sensor->day)) {
        sensor->day = day;
        sensor->day_readings = 0;
    }
    sensor->day_readings += day == sensor->day;

    if (reading->status <= READING_HELD) {
        progress->first_time = fmin(progress->first_time, reading->time);
        progress->last_time = fmax(progress->last_time, reading->time);
        record->first_time = fmin(record->first_time, reading->time);
        record->last_time = fmax(record->last_time, reading->time);
        if (!(reading->time < sensor->last_time)) {
            sensor->last_time = reading->time;
            sensor->last_value = reading->value;
            sensor->last_held = reading->status == READING_HELD;
        }
    }
    add_sensor(&session->nodes[node].record, sensor);
}

void tally_withdrawal(struct session *session, int node, int quantity,
                      const struct reading_record *reading)
{
    struct quantity_record *record = quantity_edit(session, quantity);
    struct sensor_record *sensor = sensor_edit(session, node, quantity);
    record->readings--;
    record->held -= reading->status != READING_IN_MAP;
    sensor->readings--;
    sensor->day_readings -= sensor->day_readings > 0 && day_of(reading) == sensor->day;
    tally_node(session, node);
    tally_session(session);
}

bool sensor_is_lacking(const struct sensor_record *sensor)
{
    return sensor->missed >= SENSOR_LACKING_VISITS;
}

/* A sensor that reports on change is not found lacking before it has missed a heartbeat. */
static int most_missed(const struct session *session, int node, int quantity, double time)
{
    struct on_change policy;
    double silence = time - session->nodes[node].sensors[quantity].last_time;
    bool excused =
        session_on_change(session, node, quantity, &policy) && silence <= longest_silence(&policy);
    return SENSOR_LACKING_VISITS - excused;
}

/* A visit's values may come in separate messages, at slightly different times. So the next visit
 * begins when a quantity that the last one brought comes again. */
void tally_visit(struct session *session, int node, int quantity, double time)
{
    const struct sensor_record *sensors = session->nodes[node].sensors;
    if (sensors[quantity].missed > 0 || time < sensors[quantity].last_time)
        return;
    for (int q = 0; q < quantity_count(session); q++)
        if (q != quantity && sensors[q].missed < most_missed(session, node, q, time) &&
            !(time < sensors[q].last_time)) {
            sensor_edit(session, node, q)->missed++;
            session->health_changed |= sensor_is_lacking(&sensors[q]);
        }
}

void tally_reset(struct session *session, int quantity)
{
    struct quantity_record *record = &session->quantities[quantity].record;
    record->readings = record->expired;
    record->held = 0;
    record->first_time = record->expired ? record->first_time : NAN;
    record->last_time = NAN;
    for (int i = 0; i < session->known_nodes; i++) {
        struct sensor_record *sensor = &session->nodes[i].sensors[quantity];
        sensor->readings = sensor->expired;
        sensor->last_held = sensor->day_readings = 0;
        sensor->last_time = sensor->last_value = sensor->day = NAN;
    }
}

void tally_adopt(struct session *session, int quantity, const struct session *twin)
{
    struct quantity_record *record = quantity_edit(session, quantity);
    record->readings = twin->quantities->record.readings;
    record->held = twin->quantities->record.held;
    record->first_time = twin->quantities->record.first_time;
    record->last_time = twin->quantities->record.last_time;
    tally_session(session);
    for (int i = 0; i < session->known_nodes; i++) {
        const struct node_record *node = &session->nodes[i].record;
        const struct sensor_record *now = twin->nodes[i].sensors,
                                   *old = &session->nodes[i].sensors[quantity];
        if (now->readings == old->readings && now->last_held == old->last_held &&
            now->day_readings == old->day_readings && is_same(now->day, old->day) &&
            is_same(now->last_time, old->last_time) && is_same(now->last_value, old->last_value))
            continue; /* a large graph need not be written whole */
        /* A reading that it was lately struck for counts after all. */
        if (node->failures > 0 &&
            now->last_time > fmax(node->last_time, node->retry_time - DAY_SECONDS))
            node_answered(session, i);
        struct sensor_record *sensor = sensor_edit(session, i, quantity);
        sensor->readings = now->readings;
        sensor->last_time = now->last_time;
        sensor->last_value = now->last_value;
        sensor->last_held = now->last_held;
        sensor->day = now->day;
        sensor->day_readings = now->day_readings;
        tally_node(session, i);
    }
    session->health_changed = true;
}

const char *sensor_suspect(const struct sensor_record *sensor)
{
    static const char *const names[SUSPICION_COUNT] = {NULL,     "stuck", "error_code",
                                                       "offset", "drift", "erratic"};
    return sensor->verdict == VERDICT_BROKEN ? "operator" : names[sensor->suspicion];
}

static void tally_sensors(struct session *session, int quantity)
{
    struct quantity_record *record = quantity_edit(session, quantity);
    record->stuck_nodes = record->suspect_nodes = record->lacking_nodes = 0;
    bool supplied = false;
    for (int i = 0; i < session->graph->node_count; i++) {
        const struct node_record *node = &session->nodes[i].record;
        const struct sensor_record *sensor = &session->nodes[i].sensors[quantity];
        if (node->disabled)
            continue;
        bool stuck = sensor->suspicion == SUSPECT_STUCK;
        record->stuck_nodes += stuck;
        record->suspect_nodes += !stuck && sensor_suspect(sensor);
        record->lacking_nodes += sensor_is_lacking(sensor);
        supplied |= !sensor_is_lacking(sensor) && !node_is_dead(node);
    }
    record->missing = record->lacking_nodes > 0 && !supplied;
}

void tally_health(struct session *session)
{
    session->progress.dead_nodes = 0;
    for (int i = 0; i < session->graph->node_count; i++) {
        const struct node_record *node = &session->nodes[i].record;
        session->progress.dead_nodes += !node->disabled && node_is_dead(node);
    }
    for (int q = 0; q < quantity_count(session); q++)
        tally_sensors(session, q);
    session->health_changed = false;
}
