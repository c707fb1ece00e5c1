#include "sonde/session/fields.h"

#include <math.h>

json_t *field_get(json_t *object, const char *name)
{
    json_t *member = json_object_get(object, name);
    return json_is_null(member) ? NULL : member;
}

bool field_only(json_t *object, const char *where, const char *const *known, GError **error)
{
    if (object && !json_is_object(object))
        return fail(error, SONDE_ERROR_INVALID, "%.*s must be a JSON object",
                    *where ? (int)strlen(where) - 1 : INT_MAX, *where ? where : "the body");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        if (!g_strv_contains(known, name)) {
            g_autofree char *list = g_strjoinv(", ", (char **)known);
            g_autofree char *shown = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 60));
            return fail(error, SONDE_ERROR_INVALID, "unknown field '%s%s' (known: %s)", where,
                        shown, list);
        }
    }
    return true;
}

bool field_number(json_t *object, const char *where, const char *name, double least, double most,
                  double *value, GError **error)
{
    json_t *member = field_get(object, name);
    if (!member)
        return true;
    if (!json_is_number(member))
        return fail(error, SONDE_ERROR_INVALID, "%s%s must be a number", where, name);
    double number = json_number_value(member);
    if (number < least || number > most)
        return fail(error, SONDE_ERROR_INVALID, "%s%s must be from %.10g to %.10g, not %.10g",
                    where, name, least, most, number);
    *value = number;
    return true;
}

bool field_whole(json_t *object, const char *where, const char *name, double least, double most,
                 double *value, GError **error)
{
    double number = json_number_value(field_get(object, name));
    if (number != floor(number))
        return fail(error, SONDE_ERROR_INVALID, "%s%s must be a whole number", where, name);
    return field_number(object, where, name, least, most, value, error);
}

bool field_flag(json_t *object, const char *where, const char *name, bool *value, GError **error)
{
    json_t *member = field_get(object, name);
    if (member && !json_is_boolean(member))
        return fail(error, SONDE_ERROR_INVALID, "%s%s must be true or false", where, name);
    if (member)
        *value = json_is_true(member);
    return true;
}

bool field_text(json_t *object, const char *where, const char *name, size_t most_bytes,
                const char **value, GError **error)
{
    json_t *member = field_get(object, name);
    if (!member)
        return true;
    if (!json_is_string(member))
        return fail(error, SONDE_ERROR_INVALID, "%s%s must be a string", where, name);
    if (json_string_length(member) > most_bytes)
        return fail(error, SONDE_ERROR_INVALID, "%s%s is longer than %zu bytes", where, name,
                    most_bytes);
    *value = json_string_value(member);
    return true;
}

bool field_choice(json_t *object, const char *where, const char *name, const char *const *choices,
                  int count, int *value, GError **error)
{
    const char *text = NULL;
    if (!field_text(object, where, name, 100, &text, error))
        return false;
    if (!text)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (g_str_equal(text, choices[i])) {
            *value = i;
            return true;
        }
        g_string_append_printf(list, "%s%s", i ? ", " : "", choices[i]);
    }
    return fail(error, SONDE_ERROR_INVALID, "%s%s cannot be '%s' (known: %s)", where, name, text,
                list->str);
}

json_t *json_number_or_null(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

json_t *json_string_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

json_t *json_object_of(const struct json_member *members)
{
    json_t *object = json_object();
    for (; members->name; members++)
        if (members->value)
            json_object_set_new_nocheck(object, members->name, members->value);
    return object;
}
