#include "sonde/graph/crs.h"

#include <math.h>
#include <proj.h>

enum { WGS_84 = 4326 };

struct crs {
    PJ_CONTEXT *context; /* its own, since PROJ's are not shared between threads */
    PJ *to_lonlat;
    bool projected;
};

int crs_code(const char *name)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:epsg:|urn:ogc:def:crs:epsg:[0-9.]*:|https?://www.opengis.net/def/crs/epsg/0/)"
        "([1-9][0-9]{3,4})\\z",
        name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return g_strv_length(parts) > 1 ? (int)g_ascii_strtoll(parts[1], NULL, 10) : 0;
}

static PJ *look_up(PJ_CONTEXT *context, int code)
{
    char text[16];
    g_snprintf(text, sizeof text, "%d", code);
    return proj_create_from_database(context, "EPSG", text, PJ_CATEGORY_CRS, false, NULL);
}

static bool open_system(struct crs *crs, int code, GError **error)
{
    PJ *globe = look_up(crs->context, WGS_84);
    if (!globe)
        return fail(error, SONDE_ERROR_INTERNAL,
                    "PROJ cannot read its database: install proj-data");
    PJ *system = look_up(crs->context, code), *operation = NULL;
    PJ_TYPE type = system ? proj_get_type(system) : PJ_TYPE_UNKNOWN;
    crs->projected = type == PJ_TYPE_PROJECTED_CRS;
    if (crs->projected || type == PJ_TYPE_GEOGRAPHIC_2D_CRS || type == PJ_TYPE_GEOGRAPHIC_3D_CRS)
        operation = proj_create_crs_to_crs_from_pj(crs->context, system, globe, NULL, NULL);
    crs->to_lonlat = operation ? proj_normalize_for_visualization(crs->context, operation) : NULL;
    bool known = system;
    proj_destroy(operation);
    proj_destroy(system);
    proj_destroy(globe);
    return crs->to_lonlat ||
           fail(error, SONDE_ERROR_INVALID, "EPSG:%d is %s", code,
                known ? "not a projected or geographic system on the Earth" : "unknown to PROJ");
}

struct crs *crs_new(const char *name, GError **error)
{
    int code = crs_code(name);
    if (!code) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "a coordinate system is given by its code, such as EPSG:32611");
        return NULL;
    }
    g_autoptr(Crs) crs = g_new0(struct crs, 1);
    crs->context = proj_context_create();
    proj_log_level(crs->context, PJ_LOG_NONE);
    proj_context_set_enable_network(crs->context, false); /* over PROJ_NETWORK and proj.ini */
    return open_system(crs, code, error) ? g_steal_pointer(&crs) : NULL;
}

void crs_free(struct crs *crs)
{
    if (!crs)
        return;
    proj_destroy(crs->to_lonlat);
    proj_context_destroy(crs->context);
    g_free(crs);
}

bool crs_is_projected(const struct crs *crs)
{
    return crs->projected;
}

static void convert(struct crs *crs, PJ_DIRECTION direction, double *x, double *y)
{
    PJ_COORD to = proj_trans(crs->to_lonlat, direction, proj_coord(*x, *y, 0, HUGE_VAL));
    bool done = isfinite(to.xy.x) && isfinite(to.xy.y);
    *x = done ? to.xy.x : NAN;
    *y = done ? to.xy.y : NAN;
}

void crs_to_lonlat(struct crs *crs, double *x, double *y)
{
    convert(crs, PJ_FWD, x, y);
}

void crs_from_lonlat(struct crs *crs, double *x, double *y)
{
    convert(crs, PJ_INV, x, y);
}
