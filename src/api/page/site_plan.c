/* A picture of a session's site, which the dashboard lays under the map. */
#include "sonde/api/api.h"
#include "sonde/api/page.h"
#include "sonde/base/memory.h"
#include "sonde/formats/timestamp.h"
#include "sonde/store/browse.h"

#include <math.h>

#define LARGEST_IMAGE (8 * MIB)

/* NULL for any other file. SVG is left out, as it can hold scripts. */
static const char *image_type(GBytes *image)
{
    static const struct {
        size_t offset;
        const char *signature, *type;
    } kinds[] = {
        {0, "\x89PNG\r\n\x1a\n", "image/png"},
        {0, "\xff\xd8\xff", "image/jpeg"},
        {8, "WEBP", "image/webp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        size_t length = strlen(kinds[i].signature);
        const void *found = g_bytes_get_region(image, 1, kinds[i].offset, length);
        if (found && memcmp(found, kinds[i].signature, length) == 0)
            return kinds[i].type;
    }
    return NULL;
}

struct change {
    struct site_plan plan;
    GBytes *image; /* NULL to remove it */
};

static void write_change(struct db *db, void *data)
{
    const struct change *change = data;
    db_save_site_plan(db, &change->plan, change->image);
}

static void free_change(void *change)
{
    g_bytes_unref(((struct change *)change)->image);
    g_free(change);
}

static bool store_change(struct call *call, struct change change)
{
    change.plan.session = session_row(call->session);
    change.plan.changed = runtime_wall_time(call->runtime);
    session_write(call->session, write_change, g_memdup2(&change, sizeof change), free_change);
    session_note(call->session, "site_plan_changed", "the site plan was %s",
                 change.image ? "set" : "removed");
    call->status = 204;
    return true;
}

static bool put_plan(struct call *call, GError **error)
{
    const double far = 1e12;
    struct site_plan plan = {.west = NAN, .south = NAN, .east = NAN, .north = NAN};
    if (!api_query_number(call->request, "west", -far, far, &plan.west, error) ||
        !api_query_number(call->request, "south", -far, far, &plan.south, error) ||
        !api_query_number(call->request, "east", -far, far, &plan.east, error) ||
        !api_query_number(call->request, "north", -far, far, &plan.north, error))
        return false;
    if (!(plan.west < plan.east && plan.south < plan.north))
        return fail(error, SONDE_ERROR_INVALID,
                    "give all four edges, with west less than east and south less than north");
    if (!image_type(http_body(call->request)))
        return fail(error, SONDE_ERROR_INVALID, "a site plan is a PNG, JPEG or WebP image");
    return store_change(call, (struct change){plan, g_bytes_ref(http_body(call->request))});
}

static bool delete_plan(struct call *call, G_GNUC_UNUSED GError **error)
{
    return store_change(call, (struct change){0});
}

static GString *get_plan(const struct lookup *lookup, G_GNUC_UNUSED GError **error)
{
    struct site_plan plan = {lookup->session->session};
    json_t *json = db_read_site_plan(lookup->db, &plan)
                       ? JSON_OBJECT_OF({"changed", timestamp_to_json(plan.changed)},
                                        NUMBER_MEMBER(&plan, west), NUMBER_MEMBER(&plan, south),
                                        NUMBER_MEMBER(&plan, east), NUMBER_MEMBER(&plan, north))
                       : json_null();
    return text_of_tree(JSON_OBJECT_OF({"site_plan", json}), KIB);
}

static GBytes *read_image(struct runtime *runtime, const char *name, GError **error)
{
    g_autoptr(SessionStatus) session = runtime_status(runtime, name, error);
    if (!session || !memory_claim(2 * LARGEST_IMAGE, error))
        return NULL;
    struct db *db = store_begin_read(runtime_store(runtime));
    g_autoptr(GBytes) image = db_read_site_image(db, session->session);
    if (!store_end_read(db, error))
        return NULL;
    if (image && image_type(image))
        return g_steal_pointer(&image);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "session '%s' has no site plan", name);
    return NULL;
}

static void get_image(struct http_request *request, void *runtime)
{
    GError *error = NULL;
    GBytes *image = read_image(runtime, http_param(request, "id"), &error);
    if (image)
        http_reply_bytes(request, 200, image_type(image), image);
    else
        http_reply_error(request, error);
}

#define PLAN "/v1/sessions/{id}/site-plan"
const struct http_route site_plan_routes[] = {
    {"GET", PLAN, HTTP_VIEWER, 0, API_READ(get_plan, NULL)},
    {"GET", PLAN "/image", HTTP_VIEWER, 0, get_image, HTTP_BLOCKING},
    {"PUT", PLAN, HTTP_ADMIN, LARGEST_IMAGE,
     API_TASK(TASK_LOADED, put_plan, "west", "south", "east", "north")},
    {"DELETE", PLAN, HTTP_ADMIN, 0, API_TASK(TASK_LOADED, delete_plan, NULL)},
    {NULL},
};
