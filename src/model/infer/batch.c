#include "batch.h"

#include "conditioning.h"
#include "field.h"
#include "foresight.h"
#include "sonde/graph/moves.h"

enum { SHORTEST_BLOCK = 8 };

static void end_batch(struct tracker *tracker)
{
    const struct working_limits *limits = &tracker->limits;
    if (tracker->batch.in_parts)
        tracker_condition_fully(tracker);
    else if (tracker->batch.unused > limits->crowded - limits->kept) /* older readings fill them */
        tracker_install(tracker, tracker->prior, NULL);
    if (tracker->posterior)
        foresight_begin(tracker->posterior, NULL, 0);
    if (tracker->batch.room_until > 0)
        schedule_discount(&tracker->schedule, tracker->batch.used);
    g_clear_pointer(&tracker->batch.coming, g_array_unref);
    tracker->batch = (struct batch){.block = MOST_EXPECTED};
}

void tracker_expect(struct tracker *tracker, const struct reading *readings, size_t count)
{
    struct batch *batch = &tracker->batch;
    if (count == 0 || tracker->options.preset == PRESET_PAPER)
        return;
    if (!batch->coming || batch->next > 0) {
        end_batch(tracker);
        batch->coming = g_array_new(false, false, sizeof(struct sample));
    }
    for (const struct reading *r = readings; r < readings + count; r++) {
        struct sample place = {r->time, NAN, graph_site_at(tracker->graph, r->node, r->time)};
        g_array_append_val(batch->coming, place);
    }
    batch->count = (int)batch->coming->len;
}

static const struct sample *next_of(const struct batch *batch)
{
    return batch->coming ? &g_array_index(batch->coming, struct sample, batch->next) : NULL;
}

/* A row costs the square of the rows before it, so many readings that would crowd the working set
 * are cheaper after shedding it than before. Too many to fit go in equal parts, each of which has
 * the set to itself. */
static void shed_ahead(struct tracker *tracker)
{
    struct batch *batch = &tracker->batch;
    const struct working_limits *limits = &tracker->limits;
    int left = batch->count - batch->next;
    bool fits = tracker->posterior && (batch->next < batch->room_until ||
                                       tracker->posterior->count + left < limits->crowded);
    if (fits || batch->count <= limits->crowded - limits->kept || !tracker->prior)
        return;
    int parts = (left + limits->kept - 1) / limits->kept, part = (left + parts - 1) / parts;
    batch->in_parts |= parts > 1;
    tracker_make_room(tracker, next_of(batch), part, batch->in_parts);
    batch->room_until = batch->next + MIN(part, limits->full - tracker->posterior->count);
    batch->room_from = batch->next;
    batch->unused = 0;
    if (!batch->in_parts) /* or else these rows are never taken to the nodes */
        foresight_begin(tracker->posterior, next_of(batch), batch->room_until - batch->next);
}

void batch_prepare(struct tracker *tracker, const struct reading *reading)
{
    struct batch *batch = &tracker->batch;
    const struct sample *next = next_of(batch);
    if (!next || next->node != reading->node || next->time != reading->time) {
        end_batch(tracker);
        tracker_condition(tracker);
        return;
    }
    shed_ahead(tracker);
    tracker_condition(tracker);
    if (posterior_expects(tracker->posterior, next->node, next->time))
        return;
    /* A turned verdict wastes the rest of a block, so blocks are short while that goes on. */
    batch->block = batch->next < batch->block_until ? MAX(batch->block / 2, SHORTEST_BLOCK)
                                                    : MIN(batch->block * 2, MOST_EXPECTED);
    int end = batch->next < batch->room_until ? batch->room_until : batch->count;
    batch->block_until = MIN(batch->next + batch->block, end);
    int first = batch->next - batch->room_from, count = batch->block_until - batch->next;
    double *half = NULL;
    if (foresight_covers(tracker->posterior, first, count)) {
        field_catch_up(tracker->posterior);
        half = foresight_columns(tracker->posterior, first, count);
    }
    posterior_expect(tracker->posterior, next, count, half);
}

void batch_advance(struct tracker *tracker, bool held)
{
    struct batch *batch = &tracker->batch;
    if (!batch->coming)
        return;
    batch->used += !held;
    batch->unused += held && batch->next < batch->room_until;
    if (++batch->next == batch->count)
        end_batch(tracker);
}
