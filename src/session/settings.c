#include "sonde/session/settings.h"
#include "quantities/settings.h"
#include "sonde/formats/feed.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/fields.h"
#include "sonde/session/on_change.h"
#include "sonde/session/rules.h"

#include <math.h>

static const double decade = 10 * 366 * 86400.0;

static const char *const clock_names[] = {"wall", "data"};
static const char *const date_orders[] = {"dmy", "mdy", "ymd"};
const char *const node_policy_names[] = {NODE_POLICY_NAMES, NULL};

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
    if (!field_only(json, "node_defaults.", NAMES(NODE_POLICY_NAMES, ON_CHANGE), error) ||
        !on_change_check(field_get(json, ON_CHANGE), "node_defaults.", error) ||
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

static const struct settings defaults = {
    .quantity_count = 1,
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
    settings->shared = quantity_settings_default();
    int clock = SESSION_CLOCK_WALL, strategy = STRATEGY_AUTO, date_order = -1;
    if (!field_only(given, "",
                    NAMES("clock", "model", "stop", "strategy", "threshold", "valid_range",
                          "node_defaults", "paused", "lease_seconds", "backoff_seconds",
                          "snapshot_seconds", "retention_seconds", "seed", "title", "unit",
                          "time_zone", "date_order", "feed", "rules", "quantities", "crs"),
                    error) ||
        !field_choice(given, "", "clock", clock_names, 2, &clock, error) ||
        !quantity_settings_read(given, &settings->shared, error) ||
        !field_choice(given, "", "strategy", strategy_names, STRATEGY_COUNT, &strategy, error) ||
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
        !field_text(given, "", "crs", 64, &settings->crs, error) ||
        !field_text(given, "", "time_zone", 64, &settings->time_zone, error) ||
        !field_choice(given, "", "date_order", date_orders, 3, &date_order, error) ||
        !find_zone(settings, error))
        return false;
    settings->clock = clock;
    settings->strategy = strategy;
    settings->date_order = date_order < 0 ? NULL : date_orders[date_order];
    settings->feed = field_get(given, "feed");
    json_t *on_change = field_get(field_get(given, "node_defaults"), ON_CHANGE);
    settings->on_change = json_is_object(on_change) ? on_change : NULL;
    struct rules rules;
    if (!feed_check(settings->feed, error) ||
        !quantities_read(field_get(given, "quantities"), settings, error) ||
        !rules_read(field_get(given, "rules"), &rules, error))
        return false;
    settings->rules = rules.count ? field_get(given, "rules") : NULL;
    return rules_suit_quantities(&rules, settings->quantities, settings->quantity_count, error);
}

json_t *settings_to_json(const struct settings *settings)
{
    const struct node_policy *policy = &settings->node_defaults;
    json_t *json = JSON_OBJECT_OF(
        {"title", json_string_or_null(settings->title)},
        {"clock", json_string(clock_names[settings->clock])},
        {"paused", json_boolean(settings->paused)},
        {"strategy", json_string(strategy_names[settings->strategy])},
        {"node_defaults",
         JSON_OBJECT_OF(NUMBER_MEMBER(policy, cost), NUMBER_MEMBER(policy, importance),
                        NUMBER_MEMBER(policy, min_interval), NUMBER_MEMBER(policy, max_silence),
                        NUMBER_MEMBER(policy, daily_budget),
                        {ON_CHANGE, json_incref(settings->on_change)})},
        NUMBER_MEMBER(settings, lease_seconds), NUMBER_MEMBER(settings, backoff_seconds),
        NUMBER_MEMBER(settings, snapshot_seconds), NUMBER_MEMBER(settings, seed),
        {"retention_seconds", isnan(settings->retention_seconds)
                                  ? NULL
                                  : json_number_or_null(settings->retention_seconds)},
        {"time_zone", json_string(settings->time_zone)}, {"crs", json_string(settings->crs)},
        {"date_order", json_string_or_null(settings->date_order)},
        {"rules", rules_to_json(settings->rules)},
        {"feed", settings->feed ? json_incref(settings->feed) : json_null()},
        {"quantities", quantities_to_json(settings)});
    json_object_update_new(json, quantity_settings_to_json(&settings->shared));
    return json;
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
