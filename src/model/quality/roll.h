/* A short list of distinct nodes, newest first. */
#pragma once

#include "../stream.h"

enum { LONGEST_ROLL = 32 };

struct roll {
    int count, nodes[LONGEST_ROLL];
};

static inline void roll_remove(struct roll *roll, int node)
{
    int kept = 0;
    for (int k = 0; k < roll->count; k++)
        if (roll->nodes[k] != node)
            roll->nodes[kept++] = roll->nodes[k];
    roll->count = kept;
}

/* The oldest beyond `most` falls off. */
static inline void roll_put_first(struct roll *roll, int most, int node)
{
    roll_remove(roll, node);
    roll->count = MIN(roll->count + 1, most);
    for (int k = roll->count - 1; k > 0; k--)
        roll->nodes[k] = roll->nodes[k - 1];
    roll->nodes[0] = node;
}

static inline void roll_transfer(struct roll *roll, int most, int node_count, struct stream *stream)
{
    stream_index(stream, &roll->count, most + 1);
    for (int k = 0; k < roll->count; k++)
        stream_index(stream, &roll->nodes[k], node_count);
}
