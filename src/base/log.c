#include "sonde/base/log.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_VALUE = 1000 }; /* characters */

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static enum log_level threshold = LOG_LEVEL_INFO;

bool log_set_level(const char *name)
{
    for (size_t level = 0; level < G_N_ELEMENTS(level_names); level++)
        if (g_ascii_strcasecmp(name, level_names[level]) == 0) {
            threshold = level;
            return true;
        }
    return false;
}

bool log_enabled(enum log_level level)
{
    return level >= threshold;
}

static void append_value(GString *line, const char *value)
{
    g_autofree char *text = g_utf8_make_valid(value, -1);
    size_t start = line->len;
    bool quoted = !*text;
    const char *p = text;
    for (int n = 0; *p && n < LONGEST_VALUE; p = g_utf8_next_char(p), n++) {
        gunichar c = g_utf8_get_char(p);
        bool hidden = c != ' ' && (!g_unichar_isprint(c) || g_unichar_isspace(c));
        if (hidden)
            g_string_append_printf(line, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
        else if (c == '"' || c == '\\')
            g_string_append_printf(line, "\\%c", c);
        else
            g_string_append_unichar(line, c);
        quoted |= hidden || c == ' ' || c == '"' || c == '\\' || c == '=';
    }
    if (*p)
        g_string_append(line, "...");
    if (quoted)
        g_string_append_c(g_string_insert_c(line, (gssize)start, '"'), '"');
}

void log_event(enum log_level level, const char *event, ...)
{
    if (!log_enabled(level))
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%f");
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "time=%.23sZ level=%s event=%s", stamp, level_names[level], event);

    va_list pairs;
    va_start(pairs, event);
    for (const char *key; (key = va_arg(pairs, const char *));) {
        const char *value = va_arg(pairs, const char *);
        if (value) {
            g_string_append_printf(line, " %s=", key);
            append_value(line, value);
        }
    }
    va_end(pairs);
    g_string_append_c(line, '\n');
    (void)fwrite(line->str, 1, line->len, stderr); /* one write, so lines never interleave */
}
