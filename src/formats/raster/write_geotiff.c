#include "sonde/formats/raster.h"

#include <geotiff/geotiffio.h>
#include <geotiff/xtiffio.h>
#include <math.h>

/* ---- A file in memory ---- */

struct file {
    GString *bytes;
    size_t position;
};

static tmsize_t read_file(thandle_t handle, void *data, tmsize_t size)
{
    struct file *file = handle;
    size_t count = MIN((size_t)size, file->bytes->len - MIN(file->position, file->bytes->len));
    memcpy(data, file->bytes->str + MIN(file->position, file->bytes->len), count);
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_file(thandle_t handle, void *data, tmsize_t size)
{
    struct file *file = handle;
    while (file->bytes->len < file->position)
        g_string_append_c(file->bytes, 0);
    g_string_overwrite_len(file->bytes, file->position, data, size);
    file->position += size;
    return size;
}

static toff_t seek_file(thandle_t handle, toff_t offset, int whence)
{
    struct file *file = handle;
    size_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file->bytes->len;
    return file->position = from + offset;
}

static int close_file(thandle_t handle G_GNUC_UNUSED)
{
    return 0;
}

static toff_t size_of_file(thandle_t handle)
{
    return ((struct file *)handle)->bytes->len;
}

/* ---- Its contents ---- */

/* GDAL takes the entities out of an item's text twice, as it puts them in. */
static void add_item(GString *xml, const char *attributes, const char *text)
{
    if (!text)
        return;
    g_autofree char *once = g_markup_escape_text(text, -1), *twice = g_markup_escape_text(once, -1);
    g_string_append_printf(xml, "<Item %s>%s</Item>", attributes, twice);
}

static bool describe(TIFF *tiff, const struct raster *raster)
{
    static const TIFFFieldInfo tag = {TIFFTAG_GDAL_METADATA, -1,   -1,    TIFF_ASCII,
                                      FIELD_CUSTOM,          true, false, "GDALMetadata"};
    g_autoptr(GString) xml = g_string_new("<GDALMetadata>");
    char attributes[96];
    for (const char *const *label = raster->labels; label && *label; label += 2) {
        g_snprintf(attributes, sizeof attributes, "name=\"%s\"", label[0]);
        add_item(xml, attributes, label[1]);
    }
    for (int b = 0; raster->bands[b].name; b++) {
        g_snprintf(attributes, sizeof attributes,
                   "name=\"DESCRIPTION\" sample=\"%d\" role=\"description\"", b);
        add_item(xml, attributes, raster->bands[b].name);
        g_snprintf(attributes, sizeof attributes,
                   "name=\"UNITTYPE\" sample=\"%d\" role=\"unittype\"", b);
        add_item(xml, attributes, raster->bands[b].unit);
    }
    g_string_append(xml, "</GDALMetadata>");
    return TIFFMergeFieldInfo(tiff, &tag, 1) == 0 &&
           TIFFSetField(tiff, TIFFTAG_GDAL_METADATA, xml->str);
}

/* Without a system there are no keys, and a reader takes x and y as they are. */
static bool georeference(TIFF *tiff, const struct raster *raster)
{
    enum { WGS_84 = 4326 };
    const struct grid *grid = &raster->grid;
    double corner[] = {0, 0, 0, grid->box.west, grid->box.north, 0};
    double scale[] = {(grid->box.east - grid->box.west) / grid->width,
                      (grid->box.north - grid->box.south) / grid->height, 0};
    if (!TIFFSetField(tiff, TIFFTAG_GEOTIEPOINTS, 6, corner) ||
        !TIFFSetField(tiff, TIFFTAG_GEOPIXELSCALE, 3, scale))
        return false;
    bool globe = grid->coordinates == COORDINATES_GLOBE;
    if (!globe && !raster->epsg)
        return true;
    GTIF *keys = GTIFNew(tiff);
    bool done = keys &&
                GTIFKeySet(keys, GTModelTypeGeoKey, TYPE_SHORT, 1,
                           globe ? ModelTypeGeographic : ModelTypeProjected) &&
                GTIFKeySet(keys, GTRasterTypeGeoKey, TYPE_SHORT, 1, RasterPixelIsArea) &&
                GTIFKeySet(keys, globe ? GeographicTypeGeoKey : ProjectedCSTypeGeoKey, TYPE_SHORT,
                           1, globe ? WGS_84 : raster->epsg) &&
                GTIFWriteKeys(keys);
    GTIFFree(keys);
    return done;
}

static bool write_bands(TIFF *tiff, const struct raster *raster)
{
    size_t width = raster->grid.width;
    int bands = 0;
    while (raster->bands[bands].name)
        bands++;
    g_autofree uint16_t *unspecified = g_new0(uint16_t, (unsigned)bands);
    const struct {
        uint32_t tag, value;
    } fields[] = {
        {TIFFTAG_IMAGEWIDTH, raster->grid.width},
        {TIFFTAG_IMAGELENGTH, raster->grid.height},
        {TIFFTAG_SAMPLESPERPIXEL, bands},
        {TIFFTAG_BITSPERSAMPLE, 32},
        {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE},
        {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
        {TIFFTAG_PREDICTOR, PREDICTOR_FLOATINGPOINT},
        {TIFFTAG_ROWSPERSTRIP, 16384 / width + 1},
    };
    bool done = true;
    for (size_t k = 0; k < G_N_ELEMENTS(fields); k++)
        done = done && TIFFSetField(tiff, fields[k].tag, fields[k].value);
    done = done && TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, bands - 1, unspecified);
    g_autofree float *line = g_new(float, width);
    for (int b = 0; b < bands; b++)
        for (int row = 0; row < raster->grid.height && done; row++) {
            for (size_t x = 0; x < width; x++)
                line[x] = (float)CLAMP(raster->bands[b].values[row * width + x], -FLT_MAX, FLT_MAX);
            done = TIFFWriteScanline(tiff, line, row, b) == 1;
        }
    return done;
}

GBytes *write_geotiff(const struct raster *raster, GError **error)
{
    static gsize registered;
    if (g_once_init_enter(&registered)) { /* libgeotiff's own guard is not for threads */
        XTIFFInitialize();
        g_once_init_leave(&registered, 1);
    }
    struct file file = {g_string_new(NULL)};
    TIFF *tiff = XTIFFClientOpen("raster", "w", &file, read_file, write_file, seek_file, close_file,
                                 size_of_file, NULL, NULL);
    bool done = tiff && describe(tiff, raster) && georeference(tiff, raster) &&
                write_bands(tiff, raster) && TIFFFlush(tiff);
    if (tiff)
        XTIFFClose(tiff);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(file.bytes);
    if (!done)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INTERNAL, "libtiff could not write the raster");
    return done ? g_steal_pointer(&bytes) : NULL;
}
