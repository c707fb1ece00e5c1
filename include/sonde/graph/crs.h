/* Coordinate reference systems, by their EPSG codes. Only PROJ's own database is read: no name
 * reaches PROJ as text, and it never uses the network. One thread at a time may use a system. */
#pragma once

#include "sonde/base/error.h"

/* The code in "EPSG:32611", "urn:ogc:def:crs:EPSG::32611" or the like; 0 if there is none. */
int crs_code(const char *name);

struct crs;

/* Takes some milliseconds. NULL unless the name is that of a projected or geographic system. */
struct crs *crs_new(const char *name, GError **error);
void crs_free(struct crs *crs); /* accepts NULL */
typedef struct crs Crs;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crs, crs_free)

bool crs_is_projected(const struct crs *crs);

/* To and from WGS 84, in place. Whatever order the system's definition has, x is the easting or the
 * longitude. A place that cannot be converted becomes NAN. */
void crs_to_lonlat(struct crs *crs, double *x, double *y);
void crs_from_lonlat(struct crs *crs, double *x, double *y);
