/* Serves the dashboard from its fixed table, so that no request's path ever reaches the disk. */
#include "files.h"

#include "sonde/api/page.h"

/* Only the daemon's own files run, only the daemon is called, and no text can become markup. */
static const char content_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types layout-worker";

static void reply_file(struct http_request *request, const struct page_file *file,
                       const char *caching)
{
    const char *encodings = http_header(request, "Accept-Encoding");
    bool gzip = encodings && g_regex_match_simple("\\bgzip\\b(?! *; *q=0[.0]* *(,|$))", encodings,
                                                  G_REGEX_CASELESS | G_REGEX_RAW, 0);
    const struct page_bytes *bytes = gzip ? &file->gzipped : &file->plain;
    if (gzip)
        http_add_header(request, "Content-Encoding", "gzip");
    http_add_header(request, "Vary", "Accept-Encoding");
    http_add_header(request, "Cache-Control", caching);
    http_add_header(request, "Content-Security-Policy", content_policy);
    http_add_header(request, "Referrer-Policy", "no-referrer");
    http_reply_bytes(request, 200, file->type, g_bytes_new_static(bytes->data, bytes->size));
}

static void get_index(struct http_request *request, G_GNUC_UNUSED void *context)
{
    reply_file(request, &page_index, "no-cache");
}

static void get_asset(struct http_request *request, G_GNUC_UNUSED void *context)
{
    const struct page_file *file = page_assets;
    while (file->name && !g_str_equal(file->name, http_param(request, "file")))
        file++;
    if (file->name)
        reply_file(request, file, "max-age=31536000, immutable");
    else
        http_reply_problem(request, 404, "the dashboard has no such file; reload the page", NULL);
}

const struct http_route page_routes[] = {
    {"GET", "/", HTTP_PUBLIC, 0, get_index},
    {"GET", "/assets/{file...}", HTTP_PUBLIC, 0, get_asset},
    {NULL},
};
