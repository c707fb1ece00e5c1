/* What these routes share. Each runs on a helper thread, and holds the session's mailbox only while
 * it copies what it needs of the model, so no gateway waits for the work. */
#pragma once

#include "sonde/api/space.h"
#include "sonde/formats/raster.h"
#include "sonde/graph/crs.h"

struct inquiry {
    struct http_request *request;
    struct runtime *runtime;
    struct session_status *status;
    int quantity;
    struct crs *crs; /* the session's, once it was needed */

    /* After inquiry_take_surface(). A time or threshold that was NAN is then filled in. */
    double time, threshold;
    struct graph *graph;
    struct surface *surface;
    size_t footprint; /* of its body, in the budget for those */
    json_t *head;     /* the members that every reply begins with */
};

/* Replies, unless it returns false. */
typedef bool inquiry_handler(struct inquiry *inquiry, GError **error);
inquiry_handler post_estimate, get_raster_geotiff, get_raster_json, post_placement;

struct inquiry_route {
    inquiry_handler *handler;
    const char *const *known; /* query parameters */
};
http_handler inquire; /* for a blocking route whose detail is one of those */

/* The body as a JSON object with only those members, once its memory has been claimed. */
json_t *inquiry_body(struct inquiry *inquiry, const char *const *known, GError **error);

bool inquiry_take_surface(struct inquiry *inquiry, GError **error);

/* Runs a task of the session, and waits. It ends this thread's claims on memory. */
bool inquiry_visit(struct inquiry *inquiry, task_function *take, void *data, GError **error);

/* Inside a task: the quantity's index, which may have changed since the status; then the graph and
 * the head. */
bool inquiry_quantity(const struct inquiry *inquiry, const struct session *session, int *quantity,
                      GError **error);
void inquiry_take_head(struct inquiry *inquiry, const struct session *session, int quantity);

/* Is it still worth going on? */
bool inquiry_is_wanted(const struct inquiry *inquiry, GError **error);

/* The member `name` of the body, an array of up to `most` places, in the nodes' own coordinates; or
 * NULL with an error. Needs inquiry->graph. */
GArray *inquiry_points(struct inquiry *inquiry, json_t *body, const char *name, size_t most,
                       GError **error);
