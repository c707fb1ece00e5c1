#include "stream.h"

#include <stdint.h>
#include <zlib.h>

struct stream stream_for_saving(void)
{
    return (struct stream){g_byte_array_new()};
}

GBytes *stream_seal(struct stream *stream)
{
    uint32_t sum = crc32_z(0, stream->out->data, stream->out->len);
    TRANSFER(stream, sum);
    return g_byte_array_free_to_bytes(stream->out);
}

struct stream stream_for_loading(GBytes *bytes)
{
    uint32_t sum = 0;
    size_t size = 0;
    const guint8 *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (size <= sizeof sum)
        return (struct stream){.damaged = true};
    size -= sizeof sum;
    memcpy(&sum, data + size, sizeof sum);
    return (struct stream){NULL, data, size, crc32_z(0, data, size) != sum};
}

void stream_bytes(struct stream *stream, void *data, size_t size)
{
    stream->damaged |= !stream->out && size > stream->left;
    if (size == 0 || stream->damaged)
        return;
    if (stream->out) {
        g_byte_array_append(stream->out, data, size);
        return;
    }
    memcpy(data, stream->in, size);
    stream->in += size;
    stream->left -= size;
}

void stream_index(struct stream *stream, int *index, int bound)
{
    TRANSFER(stream, *index);
    if (*index < 0 || *index >= bound) {
        stream->damaged = true;
        *index = 0;
    }
}

void stream_flag(struct stream *stream, bool *flag)
{
    guint8 byte = *flag;
    TRANSFER(stream, byte);
    if (!stream->out)
        *flag = byte;
}

void stream_length(struct stream *stream, GArray *array, int most)
{
    int length = (int)array->len;
    stream_index(stream, &length, most + 1);
    if (stream->out)
        return;
    g_array_set_size(array, length);
    if (length > 0)
        memset(array->data, 0, (size_t)length * g_array_get_element_size(array));
}
