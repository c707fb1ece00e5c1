#include "sonde/session/settings.h"
#include "sonde/formats/feed.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/fields.h"
#include "sonde/session/rules.h"

#include <math.h>

static const double tiny = 1e-100, huge = 1e100;
static const double decade = 10 * 366 * 86400.0;

static const char *const clock_names[] = {"wall", "data"};
static const char *const preset_names[] = {"auto", "paper"};
static const char *const laplacian_names[] = {"combinatorial", "normalised"};
static const char *const date_orders[] = {"dmy", "mdy", "ymd"};
const char *const node_policy_names[] = {NODE_POLICY_NAMES, NULL};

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
    int preset = PRESET_AUTO;
    if (!field_only(json, "model.", NAMES("preset", "filter", "resolution", "period"), error) ||
        !field_choice(json, "model.", "preset", preset_names, 2, &preset, error) ||
        !field_number(json, "model.", "resolution", 0, huge, &model->resolution, error) ||
        !field_number(json, "model.", "period", 0, huge, &model->period, error) ||
        !read_filter(field_get(json, "filter"), &model->filter, error))
        return false;
    model->preset = preset;
    if (preset != PRESET_PAPER && field_get(json, "filter"))
        return fail(error, SONDE_ERROR_INVALID, "model.filter needs model.preset 'paper'");
    if (preset == PRESET_PAPER && model->period > 0)
        return fail(error, SONDE_ERROR_INVALID, "model.period needs model.preset 'auto'");
    return true;
}

static bool read_limits(json_t *given, struct settings *settings, GError **error)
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

bool node_policy_read(json_t *object, const char *where, struct node_policy *policy, GError **error)
{
    const struct {
        double *value, least, most;
    } members[] = {
        {&policy->cost, 1e-9, 1e9},         {&policy->importance, 0, 1e9},
        {&policy->min_interval, 0, decade}, {&policy->max_silence, 1e-3, decade},
        {&policy->daily_budget, 1, 1e9},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (json_is_null(json_object_get(object, node_policy_names[i])))
            *members[i].value = NAN;
        if (!field_number(object, where, node_policy_names[i], members[i].least, members[i].most,
                          members[i].value, error))
            return false;
    }
    if (policy->min_interval > policy->max_silence)
        return fail(error, SONDE_ERROR_INVALID, "%smin_interval is above max_silence", where);
    return true;
}

static bool read_node_defaults(json_t *json, struct node_policy *policy, GError **error)
{
    if (!field_only(json, "node_defaults.", node_policy_names, error) ||
        !node_policy_read(json, "node_defaults.", policy, error))
        return false;
    policy->cost = isnan(policy->cost) ? 1 : policy->cost;
    policy->importance = isnan(policy->importance) ? 1 : policy->importance;
    return true;
}

/* Zones are few, and slow to read, so each is kept once it has been named. */
static bool find_zone(struct settings *settings, GError **error)
{
    static GMutex lock;
    static GHashTable *zones;
    g_mutex_lock(&lock);
    if (!zones)
        zones = g_hash_table_new(g_str_hash, g_str_equal);
    settings->zone = g_hash_table_lookup(zones, settings->time_zone);
    if (!settings->zone && (settings->zone = timestamp_zone(settings->time_zone, error)))
        g_hash_table_insert(zones, g_strdup(settings->time_zone), settings->zone);
    g_mutex_unlock(&lock);
    if (!settings->zone)
        g_prefix_error(error, "time_zone: ");
    return settings->zone;
}

/* Zero on these scales is no floor, however long the readings have stayed above it. */
static bool is_signed_unit(const char *unit)
{
    g_autofree char *folded = g_utf8_casefold(unit ? unit : "", -1);
    return g_strv_contains(NAMES("°c", "ºc", "℃", "c", "degc", "cel", "celsius", "°f", "ºf", "℉",
                                 "f", "degf", "fahrenheit"),
                           folded);
}

static const struct settings defaults = {
    .threshold = NAN,
    .stop = {NAN, NAN, NAN},
    .node_defaults = NODE_POLICY_UNSET,
    .lease_seconds = 300,
    .backoff_seconds = 60,
    .snapshot_seconds = 60,
    .retention_seconds = NAN,
    .time_zone = "UTC",
};

bool settings_read(json_t *given, struct settings *settings, GError **error)
{
    *settings = defaults;
    settings->model = MODEL_DEFAULTS;
    int clock = SESSION_CLOCK_WALL, strategy = STRATEGY_AUTO, date_order = -1;
    if (!field_only(given, "",
                    NAMES("clock", "model", "stop", "strategy", "threshold", "valid_range",
                          "node_defaults", "paused", "lease_seconds", "backoff_seconds",
                          "snapshot_seconds", "retention_seconds", "seed", "title", "unit",
                          "time_zone", "date_order", "feed", "rules"),
                    error) ||
        !field_choice(given, "", "clock", clock_names, 2, &clock, error) ||
        !read_model(field_get(given, "model"), &settings->model, error) ||
        !read_limits(given, settings, error) ||
        !field_choice(given, "", "strategy", strategy_names, STRATEGY_COUNT, &strategy, error) ||
        !field_number(given, "", "threshold", -huge, huge, &settings->threshold, error) ||
        !read_node_defaults(field_get(given, "node_defaults"), &settings->node_defaults, error) ||
        !field_flag(given, "", "paused", &settings->paused, error) ||
        !field_number(given, "", "lease_seconds", 0.01, decade, &settings->lease_seconds, error) ||
        !field_number(given, "", "backoff_seconds", 0.01, decade, &settings->backoff_seconds,
                      error) ||
        !field_number(given, "", "snapshot_seconds", 1, decade, &settings->snapshot_seconds,
                      error) ||
        !field_number(given, "", "retention_seconds", 86400, 10 * decade,
                      &settings->retention_seconds, error) ||
        !field_whole(given, "", "seed", 0, UINT32_MAX, &settings->seed, error) ||
        !field_text(given, "", "title", 200, &settings->title, error) ||
        !field_text(given, "", "unit", 40, &settings->unit, error) ||
        !field_text(given, "", "time_zone", 64, &settings->time_zone, error) ||
        !field_choice(given, "", "date_order", date_orders, 3, &date_order, error) ||
        !find_zone(settings, error))
        return false;
    settings->model.signed_values = is_signed_unit(settings->unit);
    settings->clock = clock;
    settings->strategy = strategy;
    settings->date_order = date_order < 0 ? NULL : date_orders[date_order];
    settings->feed = field_get(given, "feed");
    struct rules rules;
    if (!feed_check(settings->feed, error) || !rules_read(field_get(given, "rules"), &rules, error))
        return false;
    settings->rules = rules.count ? field_get(given, "rules") : NULL;
    if (strategy == STRATEGY_THRESHOLD && isnan(settings->threshold))
        return fail(error, SONDE_ERROR_INVALID, "strategy 'threshold' needs a threshold");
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

json_t *settings_to_json(const struct settings *settings)
{
    const struct model_options *model = &settings->model;
    const struct node_policy *policy = &settings->node_defaults;
    return JSON_OBJECT_OF(
        {"title", json_string_or_null(settings->title)},
        {"unit", json_string_or_null(settings->unit)},
        {"clock", json_string(clock_names[settings->clock])},
        {"paused", json_boolean(settings->paused)},
        {"model",
         JSON_OBJECT_OF(
             {"preset", json_string(preset_names[model->preset])},
             {"filter", model->preset == PRESET_PAPER ? filter_to_json(&model->filter) : NULL},
             NUMBER_MEMBER(model, resolution),
             {"period", isnan(model->period) ? NULL : json_number_or_null(model->period)})},
        {"strategy", json_string(strategy_names[settings->strategy])},
        NUMBER_MEMBER(settings, threshold),
        {"stop", JSON_OBJECT_OF(NUMBER_MEMBER(&settings->stop, target_sd),
                                NUMBER_MEMBER(&settings->stop, max_readings),
                                NUMBER_MEMBER(&settings->stop, variance_ratio))},
        {"valid_range", JSON_OBJECT_OF(NUMBER_MEMBER(&settings->model.valid_range, min),
                                       NUMBER_MEMBER(&settings->model.valid_range, max))},
        {"node_defaults",
         JSON_OBJECT_OF(NUMBER_MEMBER(policy, cost), NUMBER_MEMBER(policy, importance),
                        NUMBER_MEMBER(policy, min_interval), NUMBER_MEMBER(policy, max_silence),
                        NUMBER_MEMBER(policy, daily_budget))},
        NUMBER_MEMBER(settings, lease_seconds), NUMBER_MEMBER(settings, backoff_seconds),
        NUMBER_MEMBER(settings, snapshot_seconds), NUMBER_MEMBER(settings, seed),
        {"retention_seconds", isnan(settings->retention_seconds)
                                  ? NULL
                                  : json_number_or_null(settings->retention_seconds)},
        {"time_zone", json_string(settings->time_zone)},
        {"date_order", json_string_or_null(settings->date_order)},
        {"rules", rules_to_json(settings->rules)},
        {"feed", settings->feed ? json_incref(settings->feed) : json_null()});
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the patch, which the JSON parser limits
json_t *settings_patched(json_t *given, json_t *patch)
{
    if (!json_is_object(patch))
        return json_incref(patch);
    json_t *result = json_is_object(given) ? json_copy(given) : json_object();
    for (void *at = json_object_iter(patch); at; at = json_object_iter_next(patch, at)) {
        const char *name = json_object_iter_key(at);
        /* A null stays in the result, where it reads as absent and a misspelt name is caught. */
        json_object_set_new(
            result, name,
            settings_patched(json_object_get(given, name), json_object_iter_value(at)));
    }
    return result;
}
