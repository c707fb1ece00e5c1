#include "sonde/formats/raster.h"

#include <math.h>

/* The length of a step in x over that of a step in y, in the middle of the box. */
static double aspect(enum coordinates coordinates, const struct box *box)
{
    double latitude = (box->south + box->north) / 2 * G_PI / 180;
    return coordinates == COORDINATES_GLOBE ? fmax(cos(latitude), 0.01) : 1;
}

/* The longitudes are taken from -180 or from 0, whichever brings them closer together. */
static struct box bounds_of(const struct graph *graph)
{
    struct box boxes[2];
    for (int turn = 0; turn < 2; turn++) {
        struct box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
        for (int i = 0; i < graph->node_count; i++) {
            double x = graph->nodes[i].x, y = graph->nodes[i].y;
            if (graph->coordinates == COORDINATES_GLOBE)
                x = 180 * turn + remainder(x - 180 * turn, 360);
            box = (struct box){fmin(box.west, x), fmin(box.south, y), fmax(box.east, x),
                               fmax(box.north, y)};
        }
        boxes[turn] = box;
    }
    return boxes[boxes[1].east - boxes[1].west < fmin(boxes[0].east - boxes[0].west - 1, 180)];
}

struct box box_around(const struct graph *graph, double margin)
{
    bool globe = graph->coordinates == COORDINATES_GLOBE;
    struct box box = bounds_of(graph);
    double ratio = aspect(graph->coordinates, &box);
    double extent = fmax((box.east - box.west) * ratio, box.north - box.south);
    double room = extent > 0 ? margin * extent : globe ? 1e-3 : 1;
    room = fmax(room, 1e-9 * fmax(fabs(box.west), fabs(box.north))); /* beyond rounding */
    box = (struct box){box.west - room / ratio, box.south - room, box.east + room / ratio,
                       box.north + room};
    if (globe && box.east - box.west > 360)
        box = (struct box){-180, box.south, 180, box.north};
    if (globe)
        box = (struct box){box.west, fmax(box.south, -90), box.east, fmin(box.north, 90)};
    return box;
}

bool box_check(const struct box *box, enum coordinates coordinates, GError **error)
{
    if (!(box->west < box->east && box->south < box->north))
        return fail(error, SONDE_ERROR_INVALID,
                    "bbox is west, south, east, north, and each must be less than its opposite%s",
                    coordinates == COORDINATES_GLOBE ? "; east may pass 180" : "");
    if (coordinates == COORDINATES_GLOBE &&
        !(box->south >= -90 && box->north <= 90 && box->west >= -360 && box->east <= 360 &&
          box->east - box->west <= 360))
        return fail(error, SONDE_ERROR_INVALID,
                    "bbox is in the nodes' own coordinates, which are lon and lat in degrees");
    return fmax(fmax(-box->west, box->east), fmax(-box->south, box->north)) <= 1e100 ||
           fail(error, SONDE_ERROR_INVALID, "bbox must be within ±1e100");
}

struct grid grid_of_cells(enum coordinates coordinates, struct box box, int cells)
{
    double across = (box.east - box.west) * aspect(coordinates, &box), down = box.north - box.south;
    double longer = fmax(across, down);
    return (struct grid){coordinates, box, (int)fmax(round(across / longer * cells), 1),
                         (int)fmax(round(down / longer * cells), 1)};
}

bool grid_of_resolution(enum coordinates coordinates, struct box box, double size,
                        struct grid *grid, GError **error)
{
    const double rounding = 1e-6; /* of a cell */
    double width = fmax(ceil((box.east - box.west) / size - rounding), 1);
    double height = fmax(ceil((box.north - box.south) / size - rounding), 1);
    if (!(width * height <= RASTER_MAX_CELLS))
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "a raster has at most %d cells, not %.6g by %.6g: give a larger resolution, or "
                    "a smaller bbox",
                    RASTER_MAX_CELLS, width, height);
    box.east = box.west + width * size;
    box.south = box.north - height * size;
    *grid = (struct grid){coordinates, box, (int)width, (int)height};
    return coordinates != COORDINATES_GLOBE || size <= 90 ||
           fail(error, SONDE_ERROR_INVALID,
                "resolution is in degrees, as the nodes' coordinates are");
}

void grid_centre(const struct grid *grid, size_t cell, double *x, double *y)
{
    size_t row = cell / grid->width, column = cell % grid->width;
    *x = grid->box.west + (grid->box.east - grid->box.west) * ((double)column + 0.5) / grid->width;
    *y = grid->box.north - (grid->box.north - grid->box.south) * ((double)row + 0.5) / grid->height;
}

/* On the globe, the turn of the longitude that is nearest the box. */
static double x_beside(const struct box *box, const struct node *node)
{
    double middle = (box->west + box->east) / 2;
    return node->coordinates == COORDINATES_GLOBE && fabs(node->x - middle) > 180
               ? middle + remainder(node->x - middle, 360)
               : node->x;
}

double box_distance(const struct box *box, const struct node *node)
{
    double x = x_beside(box, node);
    return hypot((x - CLAMP(x, box->west, box->east)) * aspect(node->coordinates, box),
                 node->y - CLAMP(node->y, box->south, box->north));
}

/* The hull is taken as the polygon that supports the nodes in a number of directions. */
bool *grid_within_hull(const struct grid *grid, const struct graph *graph)
{
    enum { DIRECTIONS = 64 };
    size_t count = (size_t)grid->width * grid->height;
    bool *within = memset(g_new(bool, count), true, count);
    for (int d = 0; d < DIRECTIONS; d++) {
        double east = cos(2 * G_PI * d / DIRECTIONS) * aspect(grid->coordinates, &grid->box);
        double north = sin(2 * G_PI * d / DIRECTIONS), farthest = -INFINITY;
        for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count;
             node++)
            farthest = fmax(farthest, east * x_beside(&grid->box, node) + north * node->y);
        for (size_t k = 0; k < count; k++) {
            double x = 0, y = 0;
            grid_centre(grid, k, &x, &y);
            within[k] &= east * x + north * y <= farthest;
        }
    }
    return within;
}
