#include "sonde/session/rules.h"
#include "sonde/session/fields.h"

#include <math.h>

static const double huge = 1e100, two_days = 2 * 86400.0;

static bool is_rule_name(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    return length > 0 && length <= RULE_MAX_NAME && !name[length];
}

static bool is_list_of_ids(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_array_size(list) > 0;
}

static bool read_rule(const char *name, json_t *json, struct rule *rule, GError **error)
{
    if (!is_rule_name(name))
        return fail(error, SONDE_ERROR_INVALID,
                    "a rule's name has 1 to %d letters, digits, '.', '_' and '-'", RULE_MAX_NAME);
    g_autofree char *where = g_strdup_printf("rules.%s.", name);
    *rule = (struct rule){name, field_get(json, "below"), .probability = 0.8, .resolve_after = 600,
                          .nodes = field_get(json, "nodes")};
    if (!field_only(
            json, where,
            NAMES("below", "above", "probability", "within", "nodes", "resolve_after", "quantity"),
            error) ||
        !field_text(json, where, "quantity", RULE_MAX_NAME, &rule->quantity, error) ||
        !field_number(json, where, rule->below ? "below" : "above", -huge, huge, &rule->limit,
                      error) ||
        !field_number(json, where, "probability", 0.001, 0.999, &rule->probability, error) ||
        !field_number(json, where, "within", 0, two_days, &rule->within, error) ||
        !field_number(json, where, "resolve_after", 0, two_days, &rule->resolve_after, error))
        return false;
    if (rule->below == (field_get(json, "above") != NULL))
        return fail(error, SONDE_ERROR_INVALID, "rules.%s takes one of below and above", name);
    if (rule->nodes && !is_list_of_ids(rule->nodes))
        return fail(error, SONDE_ERROR_INVALID, "%snodes must be an array of one or more node ids",
                    where);
    return true;
}

bool rules_read(json_t *given, struct rules *rules, GError **error)
{
    rules->count = 0;
    if (given && !json_is_object(given))
        return fail(error, SONDE_ERROR_INVALID, "rules must be a JSON object, of rules by name");
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        if (json_is_null(json_object_iter_value(at))) /* removed by a patch */
            continue;
        if (rules->count == RULES_MOST)
            return fail(error, SONDE_ERROR_TOO_LARGE, "a session has at most %d rules", RULES_MOST);
        if (!read_rule(json_object_iter_key(at), json_object_iter_value(at),
                       &rules->each[rules->count], error))
            return false;
        rules->count++;
    }
    return true;
}

bool rules_suit_quantities(const struct rules *rules, json_t *quantities, int count, GError **error)
{
    for (const struct rule *rule = rules->each; rule < rules->each + rules->count; rule++) {
        if (!rule->quantity && count > 1)
            return fail(error, SONDE_ERROR_INVALID,
                        "rules.%s needs a quantity, as the session has several", rule->name);
        if (rule->quantity && !field_get(quantities, rule->quantity))
            return fail(error, SONDE_ERROR_INVALID, "rules.%s.quantity: there is no quantity '%s'",
                        rule->name, rule->quantity);
    }
    return true;
}

json_t *rules_to_json(json_t *given)
{
    struct rules rules;
    if (!rules_read(given, &rules, NULL) || rules.count == 0)
        return NULL;
    json_t *all = json_object();
    for (const struct rule *rule = rules.each; rule < rules.each + rules.count; rule++)
        json_object_set_new(
            all, rule->name,
            JSON_OBJECT_OF({rule->below ? "below" : "above", json_number_or_null(rule->limit)},
                           NUMBER_MEMBER(rule, probability), NUMBER_MEMBER(rule, within),
                           NUMBER_MEMBER(rule, resolve_after),
                           {"nodes", rule->nodes ? json_incref(rule->nodes) : json_null()},
                           {"quantity", json_string(rule->quantity)}));
    return all;
}

bool rules_suit_graph(json_t *given, const struct graph *graph, GError **error)
{
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        const json_t *nodes = field_get(json_object_iter_value(at), "nodes");
        for (size_t i = 0; i < json_array_size(nodes); i++) {
            const char *id = json_string_value(json_array_get(nodes, i));
            if (id && graph_find(graph, id) < 0)
                return fail(error, SONDE_ERROR_INVALID, "rules.%s.nodes: there is no node '%s'",
                            json_object_iter_key(at), id);
        }
    }
    return true;
}
