#include "policy.h"

static const double longest = 1e11; /* seconds: as good as never */

static bool check_delta(json_t *given, const char *where, GError **error)
{
    double delta = 0;
    json_t *named = field_get(given, "delta");
    if (!json_is_object(named))
        return field_number(given, where, "delta", 1e-100, 1e100, &delta, error);
    if (json_object_size(named) > SESSION_KNOWN_QUANTITIES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "%sdelta names too many quantities", where);
    g_autofree char *within = g_strconcat(where, "delta.", NULL);
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at))
        if (!field_number(named, within, json_object_iter_key(at), 1e-100, 1e100, &delta, error))
            return false;
    return true;
}

bool on_change_check(json_t *given, const char *where, GError **error)
{
    g_autofree char *within = g_strconcat(where, ON_CHANGE ".", NULL);
    double seconds = 0;
    return json_is_false(given) ||
           (field_only(given, within, NAMES("delta", "sample_interval", "heartbeat"), error) &&
            check_delta(given, within, error) &&
            field_number(given, within, "sample_interval", 1e-3, longest, &seconds, error) &&
            field_number(given, within, "heartbeat", 1e-3, longest, &seconds, error));
}

static json_t *member_of(json_t *own, json_t *defaults, const char *name)
{
    json_t *member = field_get(own, name);
    return member || json_is_false(own) ? member : field_get(defaults, name);
}

static bool names_quantity(const struct quantity *quantities, int count, const char *name)
{
    while (count > 0 && g_strcmp0(quantities[count - 1].settings.name, name) != 0)
        count--;
    return count > 0;
}

bool on_change_suits(json_t *given, json_t *defaults, const struct quantity *quantities, int count,
                     const char *where, GError **error)
{
    if (!on_change_check(given, where, error))
        return false;
    if (!json_is_object(given))
        return true;
    for (const char *const *name = NAMES("delta", "sample_interval", "heartbeat"); *name; name++)
        if (!member_of(given, defaults, *name))
            return fail(error, SONDE_ERROR_INVALID, "%s" ON_CHANGE ".%s is missing", where, *name);
    if (json_number_value(member_of(given, defaults, "heartbeat")) <
        json_number_value(member_of(given, defaults, "sample_interval")))
        return fail(error, SONDE_ERROR_INVALID,
                    "%s" ON_CHANGE ".heartbeat is below sample_interval", where);
    json_t *delta = field_get(given, "delta");
    if (json_is_number(delta) && count > 1)
        return fail(error, SONDE_ERROR_INVALID,
                    "%s" ON_CHANGE
                    ".delta must be an object by quantity, as the session has several",
                    where);
    for (void *at = json_object_iter(delta); at; at = json_object_iter_next(delta, at))
        if (!json_is_null(json_object_iter_value(at)) &&
            !names_quantity(quantities, count, json_object_iter_key(at)))
            return fail(error, SONDE_ERROR_INVALID,
                        "%s" ON_CHANGE ".delta: there is no quantity '%s'", where,
                        json_object_iter_key(at));
    return true;
}

json_t *on_change_renamed(json_t *given, const char *from, const char *to)
{
    json_t *renamed = json_deep_copy(given), *delta = field_get(renamed, "delta");
    if (json_is_number(delta))
        json_object_set_new(renamed, "delta", json_pack("{sO}", to, delta));
    else if (!g_str_equal(from, to) &&
             json_object_set(delta, to, json_object_get(delta, from)) == 0)
        json_object_del(delta, from);
    return renamed;
}

json_t *on_change_without(json_t *given, const char *name)
{
    json_t *rest = on_change_renamed(given, name, name);
    json_object_del(field_get(rest, "delta"), name);
    return rest;
}

static double delta_in(json_t *policy, const struct session *session, int quantity)
{
    json_t *delta = field_get(policy, "delta");
    if (json_is_number(delta))
        return quantity_count(session) == 1 ? json_number_value(delta) : 0;
    return json_number_value(json_object_get(delta, session->quantities[quantity].record.name));
}

bool session_on_change(const struct session *session, int node, int quantity,
                       struct on_change *policy)
{
    json_t *own = session->nodes[node].on_change, *defaults = session->settings.on_change;
    if (!own && !defaults)
        return false;
    double delta = delta_in(own, session, quantity);
    *policy = (struct on_change){delta > 0 ? delta : delta_in(defaults, session, quantity),
                                 json_number_value(member_of(own, defaults, "sample_interval")),
                                 json_number_value(member_of(own, defaults, "heartbeat"))};
    return policy->delta > 0 && policy->sample_interval > 0 &&
           policy->heartbeat >= policy->sample_interval;
}

json_t *session_on_change_to_json(const struct session *session, int node)
{
    json_t *delta = NULL;
    struct on_change policy = {0}, own;
    for (int q = 0; q < quantity_count(session); q++) {
        if (!session_on_change(session, node, q, &own))
            continue;
        policy = own;
        const char *name = session->quantities[q].settings.name;
        if (name)
            json_object_set_new(delta = delta ? delta : json_object(), name,
                                json_number_or_null(own.delta));
        else
            delta = json_number_or_null(own.delta);
    }
    return delta ? JSON_OBJECT_OF({"delta", delta}, NUMBER_MEMBER(&policy, sample_interval),
                                  NUMBER_MEMBER(&policy, heartbeat))
                 : NULL;
}

double longest_silence(const struct on_change *policy)
{
    const double late_share = 0.05, late_seconds = 2; /* a slow timer, and the way here */
    return (1 + late_share) * policy->heartbeat + policy->sample_interval + late_seconds;
}

double promised_gap(const struct session *session, int node)
{
    struct on_change policy;
    for (int q = 0; q < quantity_count(session); q++)
        if (session_on_change(session, node, q, &policy))
            return longest_silence(&policy);
    return NAN;
}
