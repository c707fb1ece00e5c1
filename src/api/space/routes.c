#include "inquiry.h"

#define SESSION "/v1/sessions/{id}"
#define INQUIRY(run, ...)                                                                          \
    inquire, HTTP_BLOCKING, &(struct inquiry_route)                                                \
    {                                                                                              \
        run, NAMES(__VA_ARGS__)                                                                    \
    }
#define RASTER_PARAMETERS "quantity", "time", "threshold", "bbox", "cells", "resolution"

// clang-format off
const struct http_route space_routes[] = {
    {"POST", SESSION "/estimate", HTTP_VIEWER, 8 * MIB, INQUIRY(post_estimate, "quantity")},
    {"GET", SESSION "/raster", HTTP_VIEWER, 0, INQUIRY(get_raster_geotiff, RASTER_PARAMETERS)},
    {"GET", SESSION "/raster.json", HTTP_VIEWER, 0, INQUIRY(get_raster_json, RASTER_PARAMETERS)},
    {"POST", SESSION "/placement", HTTP_VIEWER, MIB, INQUIRY(post_placement, "quantity")},
    {NULL},
};
// clang-format on
