#include "layout.h"
#include "settings.h"
#include "sonde/formats/feed.h"
#include "sonde/session/on_change.h"

static int find_record(const struct quantity_record *records, int count, const char *name)
{
    while (count-- > 0 && g_ascii_strcasecmp(records[count].name, name) != 0)
        ;
    return count;
}

struct quantity *quantities_lay_out(const struct settings *settings,
                                    const struct quantity_record *records, int record_count,
                                    int *known)
{
    struct quantity_settings each[SESSION_MAX_QUANTITIES];
    settings_list_quantities(settings, each);
    struct quantity *all = g_new0(struct quantity, settings->quantity_count + record_count);
    g_autofree bool *placed = g_new0(bool, record_count + 1);
    int last_number = QUANTITY_ORIGINAL;
    for (int k = 0; k < record_count; k++)
        last_number = MAX(last_number, records[k].number);

    for (*known = 0; *known < settings->quantity_count; ++*known) {
        struct quantity *quantity = &all[*known];
        quantity->settings = each[*known];
        const char *name = each[*known].name ? each[*known].name : QUANTITY_ORIGINAL_NAME;
        int found = find_record(records, record_count, name);
        if (found >= 0) {
            placed[found] = true;
            quantity->record = records[found];
        } else {
            quantity->record = (struct quantity_record){
                .number = settings->quantities || record_count ? ++last_number : QUANTITY_ORIGINAL,
                .first_time = NAN,
                .last_time = NAN,
                .snapshot_time = NAN,
                .expected_error = NAN,
                .coverage = NAN,
                .rests_until = NAN,
                .above_since = NAN,
                .delta_seen = NAN,
                .forecast.time = NAN};
        }
        g_strlcpy(quantity->record.name, name, sizeof quantity->record.name);
    }
    for (int k = 0; k < record_count; k++)
        if (!placed[k])
            all[(*known)++] = (struct quantity){quantity_settings_default(), records[k]};
    return g_renew(struct quantity, all, *known);
}

/* ---- Patches. These change copies, which nothing else has seen. ---- */

/* Wherever the settings speak of a quantity: by that name, or by none. */
static void rename_mentions(json_t *settings, const char *from, const char *to)
{
    json_t *defaults = field_get(settings, "node_defaults");
    if (field_get(defaults, ON_CHANGE))
        json_object_set_new(defaults, ON_CHANGE,
                            on_change_renamed(field_get(defaults, ON_CHANGE), from, to));
    json_t *rules = field_get(settings, "rules");
    for (void *at = json_object_iter(rules); at; at = json_object_iter_next(rules, at)) {
        json_t *rule = json_object_iter_value(at);
        const char *name = json_string_value(json_object_get(rule, "quantity"));
        if (json_is_object(rule) && (!name || g_str_equal(name, from)))
            json_object_set_new(rule, "quantity", json_string(to));
    }
}

static void drop_delta(json_t *settings, const char *name)
{
    json_t *defaults = field_get(settings, "node_defaults");
    if (field_get(defaults, ON_CHANGE) && field_get(field_get(settings, "quantities"), name))
        json_object_set_new(defaults, ON_CHANGE,
                            on_change_without(field_get(defaults, ON_CHANGE), name));
}

/* Or its unit, target and range would become the defaults of the others. */
static void name_original(json_t *settings)
{
    json_t *own = json_object();
    for (const char *const *member = NAMES(QUANTITY_SETTING_NAMES); *member; member++) {
        json_object_set(own, *member, field_get(settings, *member));
        json_object_del(settings, *member);
    }
    json_object_set_new(own, "feed", feed_take_choice(field_get(settings, "feed")));
    json_object_set_new(settings, "quantities", JSON_OBJECT_OF({QUANTITY_ORIGINAL_NAME, own}));
}

static bool rename_quantity(json_t *settings, const char *from, const char *to,
                            struct quantity_record *records, int count, GError **error)
{
    json_t *old = field_get(settings, "quantities");
    int record = find_record(records, count, from), namesake = find_record(records, count, to);
    if (!field_get(old, from) && field_get(old, to)) /* the same patch again */
        return true;
    if (!field_get(old, from) || record < 0)
        return fail(error, SONDE_ERROR_INVALID, "was: there is no quantity '%s'", from);
    if (namesake >= 0 && namesake != record)
        return fail(error, SONDE_ERROR_CONFLICT,
                    "the name '%s' is taken by another quantity, or by a dropped one's readings",
                    records[namesake].name);
    g_strlcpy(records[record].name, to, sizeof records[record].name);
    json_t *renamed = json_object(); /* in the same order */
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at)) {
        const char *name = json_object_iter_key(at);
        json_object_set(renamed, g_str_equal(name, from) ? to : name, json_object_iter_value(at));
    }
    json_object_set_new(settings, "quantities", renamed);
    rename_mentions(settings, from, to);
    return true;
}

static bool claims_original(json_t *named)
{
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at))
        if (field_get(json_object_iter_value(at), "was"))
            return true;
    return field_get(named, QUANTITY_ORIGINAL_NAME);
}

json_t *quantities_patched(json_t *given, json_t *patch, struct quantity_record *records,
                           int record_count, GError **error)
{
    if (json_is_null(json_object_get(patch, "quantities")) && field_get(given, "quantities")) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "quantities are dropped one by one, each by a null");
        return NULL;
    }
    if (!json_is_object(field_get(patch, "quantities")))
        return settings_patched(given, patch);
    g_autoptr(json_t) settings = json_deep_copy(given);
    g_autoptr(json_t) change = json_deep_copy(patch);
    json_t *named = field_get(change, "quantities");
    if (!field_get(given, "quantities") && (records[0].stored || claims_original(named)))
        name_original(settings);
    if (field_get(settings, "quantities")) /* what names none is about the only one so far */
        rename_mentions(settings, records[0].name, records[0].name);
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at)) {
        const char *was = NULL;
        if (!field_text(json_object_iter_value(at), "", "was", QUANTITY_MAX_NAME, &was, error) ||
            (was && !rename_quantity(settings, was, json_object_iter_key(at), records, record_count,
                                     error)))
            return NULL;
        json_object_del(json_object_iter_value(at), "was");
        if (json_is_null(json_object_iter_value(at)))
            drop_delta(settings, json_object_iter_key(at));
    }
    json_t *patched = settings_patched(settings, change);
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at))
        if (json_is_null(json_object_iter_value(at)))
            json_object_del(field_get(patched, "quantities"), json_object_iter_key(at));
    return patched;
}
