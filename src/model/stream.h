/* Saving and loading by one description: each part of the model lists its fields once, in a
 * `transfer` function that serves both directions. Numbers are in this machine's byte order. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct stream {
    GByteArray *out; /* NULL when loading */
    const guint8 *in;
    size_t left;
    bool damaged; /* sticks; nothing more is loaded */
};

struct stream stream_for_saving(void);
GBytes *stream_seal(struct stream *stream);      /* ends it with a checksum */
struct stream stream_for_loading(GBytes *bytes); /* accepts NULL, as damaged */

void stream_bytes(struct stream *stream, void *data, size_t size);
#define TRANSFER(stream, field) stream_bytes(stream, &(field), sizeof(field))
#define TRANSFER_ARRAY(stream, values, count)                                                      \
    stream_bytes(stream, values, (size_t)(count) * sizeof *(values))

/* A checkpoint may come from an imported file, so no index or count in it is trusted: one outside
 * 0 .. bound - 1 damages the stream and loads as 0. */
void stream_index(struct stream *stream, int *index, int bound);
void stream_flag(struct stream *stream, bool *flag);

/* Transfers the array's length, at most `most`, and on loading gives it that many zeroed items. */
void stream_length(struct stream *stream, GArray *array, int most);
