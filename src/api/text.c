/* Replies are written by write_json(). These append rows to what it began: a tree of them would
 * take ten times as long, which shows at 100,000 nodes. */
#include "handlers.h"
#include "sonde/formats/writers.h"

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
    if (end[-1] != '{' && end[-1] != '[')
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
    size_t plain = 0;
    while ((unsigned char)value[plain] >= ' ' && value[plain] != '"' && value[plain] != '\\')
        plain++;
    char *end = begin_member(out, name, plain + 2);
    if (value[plain]) {
        g_autoptr(json_t) string = json_string_nocheck(value);
        end_at(out, end);
        write_json(out, string, 0);
        return;
    }
    *end++ = '"';
    end = mempcpy(end, value, plain);
    *end++ = '"';
    end_at(out, end);
}

void text_number(GString *out, const char *name, double value)
{
    char *end = begin_member(out, name, NUMBER_SIZE);
    end_at(out, isfinite(value) ? end + number_format(value, end) : stpcpy(end, "null"));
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

GString *api_json_text(json_t *json, size_t expected_bytes)
{
    GString *out = g_string_sized_new(expected_bytes);
    write_json(out, json, 0);
    json_decref(json);
    return out;
}

GString *text_begin(json_t *head, size_t expected_bytes)
{
    GString *out = api_json_text(head, expected_bytes + 512);
    return g_string_truncate(out, out->len - 1);
}
