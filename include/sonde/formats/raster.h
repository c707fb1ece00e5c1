/* A field on a regular grid, and the files that hold one. */
#pragma once

#include "sonde/graph/graph.h"

enum { RASTER_MAX_CELLS = 1 << 20 };

/* In the nodes' own coordinates. On the globe, east may pass 180. */
struct box {
    double west, south, east, north;
};

/* Around the nodes, which need coordinates, with a margin of that share of their extent. */
struct box box_around(const struct graph *graph, double margin);

/* From its four numbers in order. */
bool box_check(const struct box *box, enum coordinates coordinates, GError **error);

/* In the nodes' own units; 0 inside. */
double box_distance(const struct box *box, const struct node *node);

/* Rows run from north to south, and cells are areas that tile the box. */
struct grid {
    enum coordinates coordinates;
    struct box box;
    int width, height;
};

/* With so many cells on the longer side, about square on the ground. */
struct grid grid_of_cells(enum coordinates coordinates, struct box box, int cells);

/* With cells of that size: the box grows east and south to hold whole ones. */
bool grid_of_resolution(enum coordinates coordinates, struct box box, double size,
                        struct grid *grid, GError **error);

/* The middle of a cell, counted along the rows. */
void grid_centre(const struct grid *grid, size_t cell, double *x, double *y);

/* For each cell, whether its middle lies in the nodes' convex hull, or very near it. The caller
 * frees them. */
bool *grid_within_hull(const struct grid *grid, const struct graph *graph);

struct raster_band {
    const char *name, *unit; /* a NULL name ends a list; the unit may be NULL */
    const double *values;
};

struct raster {
    struct grid grid;
    int epsg; /* of x and y; 0 if they are local. Lon and lat are WGS 84 */
    const struct raster_band *bands;
    const char *const *labels; /* names and values in turn, then NULL; a NULL value is left out */
};

/* Single precision, deflated. */
GBytes *write_geotiff(const struct raster *raster, GError **error);
