#include "docket.h"

#include "../reading.h"

static void drop_episode(struct sensor *sensor)
{
    g_clear_pointer(&sensor->episode, g_array_unref);
}

static GArray *open_episode(struct sensor *sensor)
{
    if (!sensor->episode)
        sensor->episode = g_array_new(false, false, sizeof(struct entry));
    return sensor->episode;
}

void docket_init(struct docket *docket, const struct graph *graph)
{
    *docket = (struct docket){graph->node_count, buddies_new(graph),
                              g_new0(struct sensor, (unsigned)graph->node_count)};
}

void docket_clear(struct docket *docket)
{
    for (int i = 0; i < docket->node_count; i++)
        drop_episode(&docket->sensors[i]);
    buddies_free(docket->buddies);
    g_free(docket->sensors);
}

void docket_reset(struct docket *docket, const struct reading *readings, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        drop_episode(&docket->sensors[readings[k].node]);
        docket->sensors[readings[k].node] = (struct sensor){0};
    }
    buddies_reset(docket->buddies);
    *docket = (struct docket){docket->node_count, docket->buddies, docket->sensors};
}

static void transfer_sensor(struct sensor *sensor, int node_count, struct stream *stream)
{
    TRANSFER(stream, sensor->time);
    TRANSFER(stream, sensor->value);
    TRANSFER(stream, sensor->residual);
    TRANSFER(stream, sensor->lead_in);
    TRANSFER(stream, sensor->tails);
    TRANSFER(stream, sensor->turn);
    stream_index(stream, &sensor->held_run, LONGEST_EPISODE + 1);
    health_transfer(&sensor->health, stream);
    bool open = sensor->episode;
    stream_flag(stream, &open);
    if (open)
        stream_length(stream, open_episode(sensor), LONGEST_EPISODE);
    unsigned count = 0;
    for (struct entry *entry = episode_of(sensor, &count); count-- > 0; entry++) {
        reading_transfer(&entry->reading, node_count, stream);
        TRANSFER(stream, entry->departure);
    }
}

void docket_transfer(struct docket *docket, struct stream *stream)
{
    TRANSFER(stream, docket->turn);
    TRANSFER(stream, docket->glitches);
    TRANSFER(stream, docket->watched);
    roll_transfer(&docket->recent, RECENT_NODES, docket->node_count, stream);
    buddies_transfer(docket->buddies, stream);
    for (int i = 0; i < docket->node_count; i++) {
        bool known = docket->sensors[i].turn > 0;
        stream_flag(stream, &known);
        if (known)
            transfer_sensor(&docket->sensors[i], docket->node_count, stream);
    }
}

static void finalise(struct docket *docket, int node, unsigned kept)
{
    struct sensor *sensor = &docket->sensors[node];
    unsigned count = 0;
    const struct entry *entry = episode_of(sensor, &count);
    if (count <= kept)
        return;
    bool glitch = false;
    for (unsigned k = 0; k < count - kept; k++) {
        glitch |= entry[k].reading.held;
        if (!entry[k].reading.held)
            buddies_learn(docket->buddies, node, entry[k].reading.value, &entry[k].departure);
    }
    docket->glitches += glitch && !kept;
    if (kept)
        g_array_remove_range(sensor->episode, 0, count - kept);
    else
        drop_episode(sensor);
}

void docket_file(struct docket *docket, const struct entry *entry, enum standing standing)
{
    bool unusual = standing != USUAL;
    const struct reading *reading = &entry->reading;
    if (unusual)
        g_array_append_val(open_episode(&docket->sensors[reading->node]), *entry);
    finalise(docket, reading->node, unusual ? LONGEST_EPISODE : 0);
    if (reading->held || standing == ON_TRIAL)
        return;
    if (!unusual)
        buddies_learn(docket->buddies, reading->node, reading->value, &entry->departure);
    buddies_note(docket->buddies, reading->node, reading->value);
}

static void turn(struct reading *reading, bool held, GArray *changes)
{
    if (reading->held == held || reading->trust == TRUST_ACCEPTED)
        return;
    reading->held = held;
    g_array_append_val(changes, *reading);
}

static void admit(struct sensor *sensor, unsigned latest_count, GArray *changes)
{
    unsigned count = 0;
    struct entry *entry = episode_of(sensor, &count);
    for (unsigned k = count - MIN(latest_count, count); k < count; k++)
        turn(&entry[k].reading, false, changes);
    sensor->held_run = 0;
}

void docket_let_in_on_trial(struct docket *docket, int node, GArray *changes)
{
    admit(&docket->sensors[node], docket->sensors[node].held_run, changes);
}

void docket_let_in(struct docket *docket, int node, unsigned latest_count, GArray *changes)
{
    struct sensor *sensor = &docket->sensors[node];
    bool was_held = sensor->held_run > 0 && latest_count > 0;
    admit(sensor, latest_count, changes);
    health_acquit(&sensor->health);
    finalise(docket, node, 0);
    if (was_held)
        buddies_note(docket->buddies, node, sensor->value);
}

void docket_take_back(struct docket *docket, int node, bool only_equal, GArray *changes)
{
    struct sensor *sensor = &docket->sensors[node];
    unsigned count = 0;
    for (struct entry *entry = episode_of(sensor, &count); count-- > 0; entry++)
        if (!only_equal || entry->reading.value == sensor->value)
            turn(&entry->reading, true, changes);
    buddies_withdraw(docket->buddies, node);
}
