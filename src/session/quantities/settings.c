#include "settings.h"
#include "sonde/formats/feed.h"
#include "sonde/session/fields.h"

static const double tiny = 1e-100, huge = 1e100;

static const char *const preset_names[] = {"auto", "paper"};
static const char *const laplacian_names[] = {"combinatorial", "normalised"};

static bool read_terms(json_t *filter, const char *name, double *terms, int *count, GError **error)
{
    json_t *list = field_get(filter, name);
    if (!list)
        return true;
    bool ok = json_array_size(list) >= 1 && json_array_size(list) <= MODEL_MAX_FILTER_TERMS;
    for (*count = 0; ok && *count < (int)json_array_size(list); ++*count) {
        json_t *term = json_array_get(list, *count);
        terms[*count] = json_number_value(term);
        ok = json_is_number(term) && fabs(terms[*count]) <= huge;
    }
    return ok || fail(error, SONDE_ERROR_INVALID,
                      "model.filter.%s must be an array of 1 to %d numbers within ±1e100", name,
                      MODEL_MAX_FILTER_TERMS);
}

static bool read_filter(json_t *json, struct filter *filter, GError **error)
{
    const char *where = "model.filter.";
    int laplacian = 0;
    if (!field_only(json, where,
                    NAMES("polynomial", "numerator", "denominator", "cutoff", "order", "floor",
                          "laplacian"),
                    error) ||
        !read_terms(json, "polynomial", filter->numerator, &filter->numerator_terms, error) ||
        !read_terms(json, "numerator", filter->numerator, &filter->numerator_terms, error) ||
        !read_terms(json, "denominator", filter->denominator, &filter->denominator_terms, error) ||
        !field_number(json, where, "cutoff", 1e-6, 1, &filter->cutoff, error) ||
        !field_number(json, where, "order", 0.1, 64, &filter->order, error) ||
        !field_number(json, where, "floor", 0, 1, &filter->floor, error) ||
        !field_choice(json, where, "laplacian", laplacian_names, 2, &laplacian, error))
        return false;
    bool polynomial = field_get(json, "polynomial"), numerator = field_get(json, "numerator");
    bool high_pass =
        field_get(json, "cutoff") || field_get(json, "order") || field_get(json, "floor");
    if (polynomial + numerator + high_pass > 1 || numerator != (filter->denominator_terms > 0))
        return fail(error, SONDE_ERROR_INVALID,
                    "model.filter takes one of: polynomial; numerator and denominator; cutoff, "
                    "order and floor");
    filter->kind = polynomial || numerator ? FILTER_RATIONAL : FILTER_HIGH_PASS;
    filter->normalised_laplacian = laplacian;
    return true;
}

static bool read_model(json_t *json, struct model_options *model, GError **error)
{
    int preset = model->preset;
    json_t *filter = field_get(json, "filter");
    if (filter)
        model->filter = FILTER_DEFAULT;
    if (!field_only(json, "model.", NAMES("preset", "filter", "resolution", "period"), error) ||
        !field_choice(json, "model.", "preset", preset_names, 2, &preset, error) ||
        !field_number(json, "model.", "resolution", 0, huge, &model->resolution, error) ||
        !field_number(json, "model.", "period", 0, huge, &model->period, error) ||
        (filter && !read_filter(filter, &model->filter, error)))
        return false;
    model->preset = preset;
    if (preset != PRESET_PAPER && filter)
        return fail(error, SONDE_ERROR_INVALID, "model.filter needs model.preset 'paper'");
    if (preset == PRESET_PAPER && model->period > 0)
        return fail(error, SONDE_ERROR_INVALID, "model.period needs model.preset 'auto'");
    return true;
}

static bool read_limits(json_t *given, struct quantity_settings *settings, GError **error)
{
    json_t *stop = field_get(given, "stop"), *range = field_get(given, "valid_range");
    if (!field_only(stop, "stop.", NAMES("target_sd", "max_readings", "variance_ratio"), error) ||
        !field_number(stop, "stop.", "target_sd", tiny, huge, &settings->stop.target_sd, error) ||
        !field_whole(stop, "stop.", "max_readings", 1, 1e15, &settings->stop.max_readings, error) ||
        !field_number(stop, "stop.", "variance_ratio", tiny, huge, &settings->stop.variance_ratio,
                      error) ||
        !field_only(range, "valid_range.", NAMES("min", "max"), error) ||
        !field_number(range, "valid_range.", "min", -huge, huge, &settings->model.valid_range.min,
                      error) ||
        !field_number(range, "valid_range.", "max", -huge, huge, &settings->model.valid_range.max,
                      error))
        return false;
    if (settings->model.valid_range.min > settings->model.valid_range.max)
        return fail(error, SONDE_ERROR_INVALID, "valid_range.min is above valid_range.max");
    return true;
}

/* Zero on these scales is no floor, however long the readings have stayed above it. */
static bool is_signed_unit(const char *unit)
{
    g_autofree char *folded = g_utf8_casefold(unit ? unit : "", -1);
    return g_strv_contains(NAMES("°c", "ºc", "℃", "c", "degc", "cel", "celsius", "°f", "ºf", "℉",
                                 "f", "degf", "fahrenheit"),
                           folded);
}

struct quantity_settings quantity_settings_default(void)
{
    return (struct quantity_settings){
        .model = MODEL_DEFAULTS, .threshold = NAN, .stop = {NAN, NAN, NAN}};
}

bool quantity_settings_read(json_t *given, struct quantity_settings *settings, GError **error)
{
    if (!read_model(field_get(given, "model"), &settings->model, error) ||
        !read_limits(given, settings, error) ||
        !field_number(given, "", "threshold", -huge, huge, &settings->threshold, error) ||
        !field_text(given, "", "unit", 40, &settings->unit, error))
        return false;
    settings->model.signed_values = is_signed_unit(settings->unit);
    return true;
}

static json_t *terms_to_json(const double *terms, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_number_or_null(terms[i]));
    return list;
}

static json_t *filter_to_json(const struct filter *filter)
{
    const char *laplacian = laplacian_names[filter->normalised_laplacian];
    if (filter->kind == FILTER_HIGH_PASS)
        return json_pack("{sfsfsfss}", "cutoff", filter->cutoff, "order", filter->order, "floor",
                         filter->floor, "laplacian", laplacian);
    int below = filter->denominator_terms;
    return json_pack("{soso*ss}", below ? "numerator" : "polynomial",
                     terms_to_json(filter->numerator, filter->numerator_terms), "denominator",
                     below ? terms_to_json(filter->denominator, below) : NULL, "laplacian",
                     laplacian);
}

json_t *quantity_settings_to_json(const struct quantity_settings *settings)
{
    const struct model_options *model = &settings->model;
    return JSON_OBJECT_OF(
        {"unit", json_string_or_null(settings->unit)},
        {"model",
         JSON_OBJECT_OF(
             {"preset", json_string(preset_names[model->preset])},
             {"filter", model->preset == PRESET_PAPER ? filter_to_json(&model->filter) : NULL},
             NUMBER_MEMBER(model, resolution),
             {"period", isnan(model->period) ? NULL : json_number_or_null(model->period)})},
        NUMBER_MEMBER(settings, threshold),
        {"stop", JSON_OBJECT_OF(NUMBER_MEMBER(&settings->stop, target_sd),
                                NUMBER_MEMBER(&settings->stop, max_readings),
                                NUMBER_MEMBER(&settings->stop, variance_ratio))},
        {"valid_range", JSON_OBJECT_OF(NUMBER_MEMBER(&settings->model.valid_range, min),
                                       NUMBER_MEMBER(&settings->model.valid_range, max))});
}

bool quantity_settings_agree(const struct quantity_settings *a, const struct quantity_settings *b,
                             const char *member)
{
    g_autoptr(json_t) first = quantity_settings_to_json(a);
    g_autoptr(json_t) second = quantity_settings_to_json(b);
    return json_equal(json_object_get(first, member), json_object_get(second, member));
}

/* ---- Named quantities ---- */

static bool read_named(const char *name, json_t *given, struct quantity_settings *settings,
                       GError **error)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (length == 0 || length > QUANTITY_MAX_NAME || name[length])
        return fail(error, SONDE_ERROR_INVALID,
                    "a quantity's name has 1 to %d letters, digits, '.', '_' and '-'",
                    QUANTITY_MAX_NAME);
    g_autofree char *where = g_strdup_printf("quantities.%s.", name);
    if (!field_only(given, where, NAMES(QUANTITY_SETTING_NAMES, "feed"), error))
        return false;
    settings->name = name;
    settings->feed = field_get(given, "feed");
    if (quantity_settings_read(given, settings, error) &&
        feed_check_quantity(settings->feed, error))
        return true;
    g_prefix_error(error, "quantity '%s': ", name);
    return false;
}

/* Tables and feeds find a name in any letter case. */
static bool check_distinct(json_t *given, const char *name, GError **error)
{
    for (void *at = json_object_iter(given); json_object_iter_key(at) != name;
         at = json_object_iter_next(given, at))
        if (!json_is_null(json_object_iter_value(at)) &&
            g_ascii_strcasecmp(json_object_iter_key(at), name) == 0)
            return fail(error, SONDE_ERROR_INVALID,
                        "the quantities '%s' and '%s' differ only in letter case",
                        json_object_iter_key(at), name);
    return true;
}

bool quantities_read(json_t *given, struct settings *settings, GError **error)
{
    settings->quantities = given;
    settings->quantity_count = !given;
    if (given && !json_is_object(given))
        return fail(error, SONDE_ERROR_INVALID,
                    "quantities must be a JSON object, of their settings by name");
    bool has_threshold = !given && !isnan(settings->shared.threshold);
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        if (json_is_null(json_object_iter_value(at))) /* dropped by a patch */
            continue;
        if (settings->quantity_count++ == SESSION_MAX_QUANTITIES)
            return fail(error, SONDE_ERROR_TOO_LARGE, "a session has at most %d quantities",
                        SESSION_MAX_QUANTITIES);
        struct quantity_settings own = settings->shared;
        if (!read_named(json_object_iter_key(at), json_object_iter_value(at), &own, error) ||
            !check_distinct(given, own.name, error))
            return false;
        has_threshold |= !isnan(own.threshold);
    }
    if (settings->quantity_count == 0)
        return fail(error, SONDE_ERROR_INVALID, "quantities must name at least one");
    if (settings->strategy == STRATEGY_THRESHOLD && !has_threshold)
        return fail(error, SONDE_ERROR_INVALID, "strategy 'threshold' needs a threshold");
    return true;
}

void settings_list_quantities(const struct settings *settings, struct quantity_settings *each)
{
    json_t *given = settings->quantities;
    *each = settings->shared;
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
        if (!json_is_null(json_object_iter_value(at))) {
            *each = settings->shared;
            read_named(json_object_iter_key(at), json_object_iter_value(at), each++, NULL);
        }
}

json_t *quantities_to_json(const struct settings *settings)
{
    if (!settings->quantities)
        return NULL;
    struct quantity_settings each[SESSION_MAX_QUANTITIES];
    settings_list_quantities(settings, each);
    json_t *all = json_object();
    for (const struct quantity_settings *own = each; own < each + settings->quantity_count; own++) {
        json_t *json = quantity_settings_to_json(own);
        json_object_set(json, "feed", own->feed ? own->feed : json_null());
        json_object_set_new(all, own->name, json);
    }
    return all;
}
