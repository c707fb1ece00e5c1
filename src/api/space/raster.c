/* The estimate on a grid: as a GeoTIFF, or as JSON for drawing. */
#include "inquiry.h"

#include "sonde/api/exchange.h"
#include "sonde/base/memory.h"
#include "sonde/formats/number.h"
#include "sonde/linalg/linalg.h"

enum { USUAL_CELLS = 256, MOST_A_SIDE = 1024, CELLS_AT_ONCE = 1 << 16, BANDS = 3 };
enum { BYTES_A_CELL = 200 };       /* the bands, and their text as it grows */
static const double margin = 0.05; /* of the nodes' extent */

static bool read_box(const char *text, struct box *box, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 5);
    return (g_strv_length(parts) == 4 && number_parse(parts[0], &box->west) &&
            number_parse(parts[1], &box->south) && number_parse(parts[2], &box->east) &&
            number_parse(parts[3], &box->north)) ||
           fail(error, SONDE_ERROR_INVALID, "bbox must be four numbers: west,south,east,north");
}

/* Also takes the surface, since the grid depends on the nodes. */
static bool read_grid(struct inquiry *inquiry, struct grid *grid, GError **error)
{
    const struct http_request *request = inquiry->request;
    const char *bbox = http_query(request, "bbox");
    struct box box = {0};
    gint64 cells = USUAL_CELLS;
    double resolution = NAN;
    if (http_query(request, "cells") && http_query(request, "resolution"))
        return fail(error, SONDE_ERROR_INVALID, "give cells or resolution, but not both");
    if (!api_query_time(request, &inquiry->status->settings, "time", &inquiry->time, error) ||
        !api_query_number(request, "threshold", -1e100, 1e100, &inquiry->threshold, error) ||
        !http_query_integer(request, "cells", 1, MOST_A_SIDE, &cells, error) ||
        !api_query_number(request, "resolution", 1e-100, 1e100, &resolution, error) ||
        (bbox && !read_box(bbox, &box, error)) || !inquiry_take_surface(inquiry, error))
        return false;
    enum coordinates coordinates = inquiry->graph->coordinates;
    if (!bbox)
        box = box_around(inquiry->graph, margin);
    else if (!box_check(&box, coordinates, error))
        return false;
    *grid = grid_of_cells(coordinates, box, (int)cells);
    return isnan(resolution) || grid_of_resolution(coordinates, box, resolution, grid, error);
}

/* Returns the bands' values, which the caller frees. */
static double *compute(struct inquiry *inquiry, struct grid *grid,
                       struct raster_band bands[BANDS + 1], GError **error)
{
    if (!read_grid(inquiry, grid, error))
        return NULL;
    size_t count = (size_t)grid->width * grid->height;
    if (!memory_claim(count * BYTES_A_CELL, error))
        return NULL;
    bool chance = !isnan(inquiry->threshold);
    g_autofree double *values = linalg_zeros(count, BANDS);
    g_autofree struct point *points = g_new(struct point, MIN(count, CELLS_AT_ONCE));
    for (size_t first = 0; first < count; first += CELLS_AT_ONCE) {
        size_t size = MIN(count - first, CELLS_AT_ONCE);
        for (size_t k = 0; k < size; k++) {
            grid_centre(grid, first + k, &points[k].x, &points[k].y);
            points[k].elevation = NAN;
        }
        if (!inquiry_is_wanted(inquiry, error))
            return NULL;
        surface_estimate(inquiry->surface, size, points,
                         &(struct map){values + first, values + count + first,
                                       .above = chance ? values + 2 * count + first : NULL,
                                       inquiry->threshold});
    }
    const char *unit = inquiry->status->quantities[inquiry->quantity].settings.unit;
    bands[0] = (struct raster_band){"mean", unit, values};
    bands[1] = (struct raster_band){"sd", unit, values + count};
    bands[2] = (struct raster_band){chance ? "above" : NULL, NULL, values + 2 * count};
    return g_steal_pointer(&values);
}

/* The session's system, if the grid is in it. */
static const char *crs_of(const struct inquiry *inquiry)
{
    return inquiry->graph->coordinates == COORDINATES_GLOBE ? "EPSG:4326"
                                                            : inquiry->status->settings.crs;
}

bool get_raster_geotiff(struct inquiry *inquiry, GError **error)
{
    struct raster_band bands[BANDS + 1] = {0};
    struct raster raster = {.bands = bands};
    const struct quantity_record *record = &inquiry->status->quantities[inquiry->quantity].record;
    if (record->readings == record->held) /* a file has no way to say that it is only the prior */
        return fail(error, SONDE_ERROR_CONFLICT, "there is no reading in the map yet");
    g_autofree double *values = compute(inquiry, &raster.grid, bands, error);
    if (!values)
        return false;
    g_autoptr(GString) threshold = g_string_new(NULL);
    text_number(threshold, NULL, inquiry->threshold);
    raster.epsg = crs_of(inquiry) ? crs_code(crs_of(inquiry)) : 0;
    raster.labels = NAMES("session", inquiry->status->name, "time",
                          json_string_value(json_object_get(inquiry->head, "time")), "quantity",
                          json_string_value(json_object_get(inquiry->head, "quantity")),
                          "threshold", isnan(inquiry->threshold) ? NULL : threshold->str);
    GBytes *file = write_geotiff(&raster, error);
    if (!file)
        return false;
    name_download(inquiry->request, "raster.tif");
    http_reply_bytes(inquiry->request, 200, "image/tiff", file);
    return true;
}

/* To a power of ten below a hundredth of the doubt, which takes a third of the room. */
static double rounded(double value, double doubt)
{
    double power = ceil(2 - log10(doubt)), unit = pow(10, fabs(power));
    if (!(fabs(power) <= 22)) /* beyond which a power of ten is not exact */
        return value;
    return power < 0 ? round(value / unit) * unit : round(value * unit) / unit;
}

bool get_raster_json(struct inquiry *inquiry, GError **error)
{
    enum { BYTES_A_NUMBER = 8 };
    struct raster_band bands[BANDS + 1] = {0};
    struct grid grid = {0};
    g_autofree double *values = compute(inquiry, &grid, bands, error);
    if (!values)
        return false;
    size_t count = (size_t)grid.width * grid.height;
    json_object_update_new(
        inquiry->head, JSON_OBJECT_OF({"crs", json_string_or_null(crs_of(inquiry))},
                                      {"bbox", json_pack("[ffff]", grid.box.west, grid.box.south,
                                                         grid.box.east, grid.box.north)},
                                      NUMBER_MEMBER(&grid, width), NUMBER_MEMBER(&grid, height)));
    GString *out = text_begin(g_steal_pointer(&inquiry->head), count * BANDS * BYTES_A_NUMBER);
    for (int b = 0; bands[b].name; b++) {
        text_open(out, bands[b].name, '[');
        for (size_t k = 0; k < count; k++)
            text_number(out, NULL, rounded(bands[b].values[k], b < 2 ? values[count + k] : 0.1));
        g_string_append_c(out, ']');
    }
    http_reply_text(inquiry->request, 200, "application/json", g_string_append_c(out, '}'));
    return true;
}
