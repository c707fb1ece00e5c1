/* Coordinates as GIS programs, portals and people head and spell them. */
#pragma once

#include "sonde/formats/table.h"

enum axis { AXIS_LONGITUDE, AXIS_LATITUDE, AXIS_X, AXIS_Y, AXIS_ELEVATION, AXIS_COUNT };

struct axis_heading {
    int axis;      /* or -1 */
    int rank;      /* of two columns for one axis, the lower is the better */
    bool reversed; /* it counts westwards or southwards */
};

/* Knows "lat", "dec_lat_va", "POINT_X", "UTM_E", "Elevation (m)" and the like. */
struct axis_heading heading_axis(const char *heading);

/* Decimal degrees, or degrees, minutes and seconds, with a sign or a hemisphere. */
bool cell_degrees(const char *cell, enum axis axis, enum decimal_mark mark, double *degrees,
                  GError **error);

/* A length, which may be followed by its unit, m or ft. Gives metres. */
bool cell_metres(const char *cell, enum decimal_mark mark, double *metres, GError **error);

/* Well-known text, such as POINT (3.25 44.5) or SRID=4326;POINT Z(3.25 44.5 120). */
struct point {
    double x, y, z; /* z is NAN if there is none */
    int srid;       /* or 0 */
};
bool cell_point(const char *cell, struct point *point);
