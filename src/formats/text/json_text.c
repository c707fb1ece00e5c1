#include "sonde/formats/json_text.h"

#include "text.h"

#include "sonde/formats/timestamp.h"

#include <math.h>

/* Makes room for `size` more bytes, and returns where they go. */
static char *reserve(GString *out, size_t size)
{
    size_t length = out->len;
    if (length + size >= out->allocated_len) {
        g_string_set_size(out, length + size);
        out->len = length;
    }
    return out->str + length;
}

static void end_at(GString *out, char *end)
{
    *end = '\0';
    out->len = end - out->str;
}

static char *begin_member(GString *out, const char *name, size_t value_size)
{
    size_t name_size = name ? strlen(name) : 0;
    char *end = reserve(out, name_size + value_size + sizeof ",\"\":");
    if (out->len && end[-1] != '{' && end[-1] != '[' && end[-1] != ':' && end[-1] != '\n')
        *end++ = ',';
    if (name) {
        *end++ = '"';
        end = mempcpy(end, name, name_size);
        *end++ = '"';
        *end++ = ':';
    }
    return end;
}

void text_open(GString *out, const char *name, char bracket)
{
    char *end = begin_member(out, name, 1);
    *end++ = bracket;
    end_at(out, end);
}

void text_string(GString *out, const char *name, const char *value)
{
    char *end = begin_member(out, name, strlen(value) * strlen("\\u001f") + 2);
    *end++ = '"';
    for (; *value; value++) {
        if ((unsigned char)*value < ' ') {
            end += g_snprintf(end, sizeof "\\u001f", "\\u%04x", *value);
            continue;
        }
        if (*value == '"' || *value == '\\')
            *end++ = '\\';
        *end++ = *value;
    }
    *end++ = '"';
    end_at(out, end);
}

void text_number(GString *out, const char *name, double value)
{
    char *end = begin_member(out, name, NUMBER_SIZE);
    end_at(out, isfinite(value) ? end + number_format(value, end) : stpcpy(end, "null"));
}

void text_rounded(GString *out, const char *name, double value)
{
    char *end = begin_member(out, name, NUMBER_SIZE);
    end_at(out, isfinite(value) ? end + number_format_rounded(value, end) : stpcpy(end, "null"));
}

void text_time(GString *out, const char *name, double time)
{
    char text[TIMESTAMP_SIZE];
    if (isfinite(time) && timestamp_format(time, text))
        text_string(out, name, text);
    else
        text_number(out, name, NAN);
}

void text_flag(GString *out, const char *name, bool value)
{
    end_at(out, stpcpy(begin_member(out, name, sizeof "false"), value ? "true" : "false"));
}

void text_line(GString *out)
{
    char *end = begin_member(out, NULL, 1);
    *end++ = '\n';
    end_at(out, end);
}

// NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth
void text_tree(GString *out, const char *name, const json_t *json, int lined_depth)
{
    const char *key = NULL;
    const json_t *member = NULL;
    char number[NUMBER_SIZE];
    if (json_is_object(json)) {
        text_open(out, name, '{');
        json_object_foreach((json_t *)json, key, member)
        {
            text_string(out, NULL, key);
            text_tree(g_string_append_c(out, ':'), NULL, member, lined_depth - 1);
        }
        g_string_append_c(out, '}');
    } else if (json_is_array(json)) {
        text_open(out, name, '[');
        for (size_t i = 0; i < json_array_size(json); i++) {
            if (lined_depth > 0)
                text_line(out);
            text_tree(out, NULL, json_array_get(json, i), lined_depth - 1);
        }
        g_string_append(out, lined_depth > 0 ? "\n]" : "]");
    } else if (json_is_string(json)) {
        text_string(out, name, json_string_value(json));
    } else if (json_is_boolean(json)) {
        text_flag(out, name, json_is_true(json));
    } else {
        const char *text = json_is_number(json) ? text_of_json(json, number) : "null";
        end_at(out, stpcpy(begin_member(out, name, NUMBER_SIZE), text));
    }
}

GString *text_of_tree(json_t *json, size_t expected_bytes)
{
    GString *out = g_string_sized_new(expected_bytes);
    text_tree(out, NULL, json, 0);
    json_decref(json);
    return out;
}

GString *text_begin(json_t *head, size_t expected_bytes)
{
    GString *out = text_of_tree(head, expected_bytes + 512);
    return g_string_truncate(out, out->len - 1);
}
