/* Collects a request's body, inflating it as it arrives. A small body stays on the heap. A large
 * one, or any once the heap's share is used up, goes to an unnamed file that is then mapped, so
 * memory does not grow with what clients send. */
#include "internal.h"

#include "sonde/base/files.h"
#include "sonde/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define LARGEST_ON_HEAP MIB
#define SMALL (16 * KIB) /* as a reading is, which is not worth a look at the memory */

/* Bytes held by all bodies. A handler may keep a body for longer than its server lives. */
static atomic_size_t heap_in_use, spool_in_use;

struct upload {
    size_t size, deflated_size;
    GString *memory; /* NULL once the body is in a file */
    int file;
    void *mapping;
    z_stream *gzip;
    bool gzip_complete;
};

static void stop_inflating(struct upload *upload)
{
    if (upload->gzip)
        inflateEnd(upload->gzip);
    g_clear_pointer(&upload->gzip, g_free);
}

void upload_free(struct upload *upload)
{
    if (!upload)
        return;
    stop_inflating(upload);
    *(upload->memory ? &heap_in_use : &spool_in_use) -= upload->size;
    if (upload->memory)
        g_string_free(upload->memory, TRUE);
    if (upload->mapping)
        munmap(upload->mapping, upload->size + 1);
    if (upload->file >= 0)
        close(upload->file);
    g_free(upload);
}

static bool refuse_size(struct http_request *request)
{
    size_t limit = request->endpoint->route->body_limit;
    if (limit == 0)
        return refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, "this request takes no body");
    return refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
                  "the body is over this request's limit of %zu bytes", limit);
}

static bool refuse_spool(struct http_request *request)
{
    return refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the body cannot be kept on disk: %s",
                  g_strerror(errno));
}

bool upload_begin(struct http_request *request)
{
    if (request->declared_length == 0)
        return true;
    if (request->declared_length != UNKNOWN_LENGTH &&
        request->declared_length > request->endpoint->route->body_limit)
        return refuse_size(request);

    const char *encoding = http_header(request, "Content-Encoding") ?: "identity";
    bool gzip = g_ascii_strcasecmp(encoding, "gzip") == 0;
    if (!gzip && g_ascii_strcasecmp(encoding, "identity") != 0)
        return refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "Content-Encoding must be gzip or identity, not '%.40s'", encoding);

    struct upload *upload = request->upload = g_new0(struct upload, 1);
    upload->memory = g_string_new(NULL);
    upload->file = -1;
    upload->gzip = gzip ? g_new0(z_stream, 1) : NULL;
    return !gzip || inflateInit2(upload->gzip, 16 + MAX_WBITS) == Z_OK ||
           refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "there is no memory to inflate the body");
}

static bool write_all(int file, const char *data, size_t size)
{
    for (ssize_t written = 0; size > 0; data += written, size -= written)
        if ((written = write(file, data, size)) < 0)
            return false;
    return true;
}

static bool move_to_file(struct upload *upload, const char *directory)
{
    upload->file = file_open_unnamed(directory);
    if (upload->file < 0 || !write_all(upload->file, upload->memory->str, upload->size))
        return false;
    g_string_free(g_steal_pointer(&upload->memory), TRUE);
    heap_in_use -= upload->size;
    spool_in_use += upload->size;
    return true;
}

static bool fits_on_heap(const struct http_request *request, size_t more)
{
    size_t size = request->upload->size + more, all = heap_in_use + more;
    return size <= LARGEST_ON_HEAP && all <= request->server->options.body_heap &&
           (size <= SMALL || (double)all <= memory_spare() / 4);
}

static bool store(struct http_request *request, const char *data, size_t size)
{
    struct upload *upload = request->upload;
    if (upload->size + size > request->endpoint->route->body_limit)
        return refuse_size(request);
    if (upload->memory && fits_on_heap(request, size)) {
        g_string_append_len(upload->memory, data, (gssize)size);
        heap_in_use += size;
    } else {
        if (upload->memory && !move_to_file(upload, request->server->spool_directory))
            return refuse_spool(request);
        if (spool_in_use + size > request->server->options.body_spool)
            return refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                          "too many large bodies are being received at once");
        if (!write_all(upload->file, data, size))
            return refuse_spool(request);
        spool_in_use += size;
    }
    upload->size += size;
    return true;
}

bool upload_append(struct http_request *request, const char *data, size_t size)
{
    struct upload *upload = request->upload;
    z_stream *gzip = upload->gzip;
    if (!gzip)
        return store(request, data, size);
    upload->deflated_size += size;
    if (upload->deflated_size > request->endpoint->route->body_limit)
        return refuse_size(request);

    gzip->next_in = (const Bytef *)data;
    gzip->avail_in = (uInt)size;
    do {
        char inflated[64 * 1024];
        if (upload->gzip_complete) /* a gzip file may have several members */
            inflateReset(gzip);
        gzip->next_out = (Bytef *)inflated;
        gzip->avail_out = sizeof inflated;
        int status = inflate(gzip, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return refuse(request, MHD_HTTP_BAD_REQUEST, "the body is not valid gzip: %s",
                          gzip->msg ?: zError(status));
        upload->gzip_complete = status == Z_STREAM_END;
        if (!store(request, inflated, sizeof inflated - gzip->avail_out))
            return false;
    } while (gzip->avail_in > 0 || (gzip->avail_out == 0 && !upload->gzip_complete));
    return true;
}

static bool map_file(struct upload *upload)
{
    if (!write_all(upload->file, "", 1))
        return false;
    void *mapping = mmap(NULL, upload->size + 1, PROT_READ, MAP_PRIVATE, upload->file, 0);
    if (mapping == MAP_FAILED)
        return false;
    madvise(mapping, upload->size, MADV_SEQUENTIAL);
    upload->mapping = mapping;
    return true;
}

bool upload_finish(struct http_request *request)
{
    struct upload *upload = request->upload;
    if (!upload) {
        request->body = g_bytes_new_static("", 0);
        return true;
    }
    if (upload->gzip && !upload->gzip_complete)
        return refuse(request, MHD_HTTP_BAD_REQUEST, "the gzip body is cut short");
    stop_inflating(upload);
    if (!upload->memory && !map_file(upload))
        return refuse_spool(request);
    request->body =
        g_bytes_new_with_free_func(upload->memory ? upload->memory->str : upload->mapping,
                                   upload->size, (GDestroyNotify)upload_free, upload);
    request->upload = NULL;
    return true;
}
