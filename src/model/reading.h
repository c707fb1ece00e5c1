/* A reading as part of a checkpoint. */
#pragma once

#include "sonde/model/tracker.h"
#include "stream.h"

static inline void reading_transfer(struct reading *reading, int node_count, struct stream *stream)
{
    TRANSFER(stream, reading->key);
    TRANSFER(stream, reading->time);
    TRANSFER(stream, reading->value);
    stream_index(stream, &reading->node, node_count);
    TRANSFER(stream, reading->trust);
    stream_flag(stream, &reading->held);
}
