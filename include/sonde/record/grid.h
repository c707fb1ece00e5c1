/* Which cells a record has: evenly spaced times, by nodes. */
#pragma once

#include "sonde/model/record.h"

/* As a user asks for them. A number that is left out is NAN. */
struct grid_request {
    double from, to; /* `to` is exclusive */
    double step;
    const char *nodes; /* an id, or several with commas between; NULL for all */
    int64_t most_cells;
    const char *larger_form; /* what else takes more cells, for a refusal; or NULL */
};

struct grid {
    struct graph *graph;
    double first, step;
    int64_t rows;
    int node_count;
    int *nodes; /* distinct, in the order asked */
};
void grid_clear(struct grid *grid);
typedef struct grid Grid;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

/* Reads from, to and step, of which any may be NULL. Times without a zone are in `zone`. */
bool grid_request_parse(struct grid_request *request, const char *from, const char *to,
                        const char *step, GTimeZone *zone, GError **error);

bool grid_choose_nodes(struct grid *grid, struct graph *graph, const struct grid_request *request,
                       GError **error);

/* Once the nodes are chosen: whether so many rows are within the limits. */
bool grid_check_size(const struct grid *grid, const struct grid_request *request, double rows,
                     GError **error);

/* Then the times. What is left out is the span of the readings in pasts[count], at the shortest of
 * their cadences. Without any reading it fails with SONDE_ERROR_CONFLICT. */
bool grid_choose_times(struct grid *grid, const struct grid_request *request,
                       const struct past *pasts, int count, GError **error);

double grid_time(const struct grid *grid, int64_t row);
