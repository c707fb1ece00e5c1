/* Serves the dashboard from its fixed table, so that no request's path ever reaches the disk. */
#include "files.h"

#include "sonde/api/page.h"
#include "sonde/base/error.h"

/* Only the daemon's own files run, only the daemon is called, and no text can become markup.
 * Images may also come from the one server of tiles. */
#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'%s%s; "                \
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                   \
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types layout-worker"

/* NULL unless the address is one of tiles. */
static char *origin_of_tiles(const char *address)
{
    g_autoptr(GRegex) form = g_regex_new("^(?=.*\\{z})(?=.*\\{x})(?=.*\\{y})"
                                         "(https?://[A-Za-z0-9.-]+(:\\d{1,5})?)/[!-~]+\\z",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(form, address, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool dashboard_init(struct dashboard *dashboard, const char *tiles, const char *tile_credit,
                    GError **error)
{
    g_autofree char *origin = tiles ? origin_of_tiles(tiles) : NULL;
    if (tiles && !origin)
        return fail(error, SONDE_ERROR_INVALID,
                    "map-tiles must be like https://HOST/{z}/{x}/{y}.png, not '%s'", tiles);
    if (tile_credit && !g_utf8_validate(tile_credit, -1, NULL))
        return fail(error, SONDE_ERROR_INVALID, "map-credit is not UTF-8");
    *dashboard = (struct dashboard){
        tiles, tile_credit, g_strdup_printf(CONTENT_POLICY, origin ? " " : "", origin ?: "")};
    return true;
}

void dashboard_clear(struct dashboard *dashboard)
{
    g_clear_pointer(&dashboard->content_policy, g_free);
}

static void reply_file(struct http_request *request, const struct dashboard *dashboard,
                       const struct page_file *file, const char *caching)
{
    const char *encodings = http_header(request, "Accept-Encoding");
    bool gzip = encodings && g_regex_match_simple("\\bgzip\\b(?! *; *q=0[.0]* *(,|$))", encodings,
                                                  G_REGEX_CASELESS | G_REGEX_RAW, 0);
    const struct page_bytes *bytes = gzip ? &file->gzipped : &file->plain;
    if (gzip)
        http_add_header(request, "Content-Encoding", "gzip");
    http_add_header(request, "Vary", "Accept-Encoding");
    http_add_header(request, "Cache-Control", caching);
    http_add_header(request, "Content-Security-Policy", dashboard->content_policy);
    http_add_header(request, "Referrer-Policy", "no-referrer");
    http_reply_bytes(request, 200, file->type, g_bytes_new_static(bytes->data, bytes->size));
}

static void get_index(struct http_request *request, void *dashboard)
{
    reply_file(request, dashboard, &page_index, "no-cache");
}

static void get_asset(struct http_request *request, void *dashboard)
{
    const struct page_file *file = page_assets;
    while (file->name && !g_str_equal(file->name, http_param(request, "file")))
        file++;
    if (file->name)
        reply_file(request, dashboard, file, "max-age=31536000, immutable");
    else
        http_reply_problem(request, 404, "the dashboard has no such file; reload the page", NULL);
}

static void get_tiles(struct http_request *request, void *context)
{
    const struct dashboard *dashboard = context;
    http_reply_json(
        request, 200,
        json_pack("{ss? ss?}", "address", dashboard->tiles, "credit", dashboard->tile_credit));
}

const struct http_route page_routes[] = {
    {"GET", "/", HTTP_PUBLIC, 0, get_index},
    {"GET", "/assets/{file...}", HTTP_PUBLIC, 0, get_asset},
    {"GET", "/v1/map-tiles", HTTP_VIEWER, 0, get_tiles, HTTP_CHECKS_SESSIONS},
    {NULL},
};
