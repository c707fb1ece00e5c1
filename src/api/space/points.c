/* The estimate at any points. */
#include "inquiry.h"

#include "sonde/base/memory.h"
#include "sonde/linalg/linalg.h"

enum { MOST_POINTS = 50000, BYTES_A_POINT = 200, COLUMNS = 6 };

static void append_points(GString *out, json_t *asked, const struct map *map)
{
    text_open(out, "points", '[');
    for (size_t k = 0; k < json_array_size(asked); k++) {
        const char *id = json_string_value(json_object_get(json_array_get(asked, k), "id"));
        text_open(out, NULL, '{');
        if (id)
            text_string(out, "id", id);
        text_rounded(out, "mean", map->mean[k]);
        text_rounded(out, "sd", map->sd[k]);
        text_rounded(out, "predictive_sd", map->predictive_sd[k]);
        text_rounded(out, "lower", map->lower[k]);
        text_rounded(out, "upper", map->upper[k]);
        if (map->above) {
            text_rounded(out, "above", map->above[k]);
            text_rounded(out, "below", 1 - map->above[k]);
        }
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

bool post_estimate(struct inquiry *inquiry, GError **error)
{
    g_autoptr(json_t) body = inquiry_body(inquiry, NAMES("points", "time", "threshold"), error);
    if (!body || !api_field_time(body, &inquiry->status->settings, "time", &inquiry->time, error) ||
        !field_number(body, "", "threshold", -1e100, 1e100, &inquiry->threshold, error) ||
        !inquiry_take_surface(inquiry, error))
        return false;
    g_autoptr(GArray) points = inquiry_points(inquiry, body, "points", MOST_POINTS, error);
    if (!points || !memory_claim((size_t)points->len * 3 * BYTES_A_POINT, error))
        return false;
    size_t count = points->len;
    g_autofree double *numbers = linalg_zeros(count, COLUMNS);
    struct map map = {numbers,
                      numbers + count,
                      numbers + 2 * count,
                      numbers + 3 * count,
                      numbers + 4 * count,
                      isnan(inquiry->threshold) ? NULL : numbers + 5 * count,
                      inquiry->threshold};
    surface_estimate(inquiry->surface, count, (struct point *)points->data, &map);
    GString *out = text_begin(g_steal_pointer(&inquiry->head), count * BYTES_A_POINT);
    append_points(out, field_get(body, "points"), &map);
    http_reply_text(inquiry->request, 200, "application/json", out);
    return true;
}
