#include "topic.h"

#include <mosquitto.h>

static bool skip(const char **at, const char *word)
{
    bool there = g_str_has_prefix(*at, word);
    *at += there ? strlen(word) : 0;
    return there;
}

static bool read_level(struct pattern *pattern, const char *level, GString *filter, GString *regex,
                       GError **error)
{
    bool deep = g_str_equal(level, "{node...}");
    if (deep || g_str_equal(level, "#") || g_str_equal(level, "+")) {
        g_string_append(filter, deep ? "#" : level);
        g_string_append(regex, deep ? "(?<node>.+)" : *level == '#' ? ".*" : "[^/]*");
        pattern->has_node |= deep;
        return true;
    }
    g_string_append(filter, strchr(level, '{') ? "+" : level);
    for (const char *at = level; *at;) {
        if (skip(&at, "{node}")) {
            g_string_append(regex, "(?<node>[^/]+)");
            pattern->has_node = true;
        } else if (skip(&at, "{quantity}")) {
            g_string_append(regex, "(?<quantity>[^/]+)");
            pattern->has_quantity = true;
        } else if (strchr("{}+#", *at)) {
            return fail(error, SONDE_ERROR_INVALID,
                        "topic '%s': a level is + or #, or text with {node} and {quantity}",
                        pattern->text);
        } else {
            g_string_append_printf(regex, "\\x%02x", (guchar)*at++);
        }
    }
    return true;
}

static bool compile(struct pattern *pattern, bool to_publish, GError **error)
{
    const char *text = pattern->text;
    if (to_publish && (strpbrk(text, "+#") || strstr(text, "{node...}") || !strstr(text, "{node}")))
        return fail(error, SONDE_ERROR_INVALID,
                    "topic '%s': one to publish on needs {node}, and has no wildcard", text);
    g_auto(GStrv) levels = g_strsplit(text, "/", -1);
    g_autoptr(GString) filter = g_string_new(NULL), regex = g_string_new("\\A");
    for (char **level = levels; *level; level++) {
        if (!read_level(pattern, *level, filter, regex, error))
            return false;
        g_string_append(filter, level[1] ? "/" : "");
        g_string_append(regex, !level[1] ? "\\z" : g_str_equal(level[1], "#") ? "(?:/|\\z)" : "/");
    }
    if (!*text || mosquitto_sub_topic_check(filter->str) != MOSQ_ERR_SUCCESS ||
        mosquitto_validate_utf8(text, (int)strlen(text)) != MOSQ_ERR_SUCCESS)
        return fail(error, SONDE_ERROR_INVALID,
                    "topic '%s': it must be plain text, with # or {node...} only at its end", text);
    pattern->filter = g_strdup(filter->str);
    pattern->regex = g_regex_new(regex->str, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return pattern->regex || fail(error, SONDE_ERROR_INVALID,
                                  "topic '%s': {node} and {quantity} may each come once", text);
}

struct pattern *pattern_new(const char *text, bool to_publish, GError **error)
{
    g_autoptr(Pattern) pattern = g_new0(struct pattern, 1);
    pattern->text = g_strdup(text);
    return compile(pattern, to_publish, error) ? g_steal_pointer(&pattern) : NULL;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    g_clear_pointer(&pattern->regex, g_regex_unref);
    g_free(pattern->text);
    g_free(pattern->filter);
    g_free(pattern);
}

/* What is not well encoded is taken as it stands, as a device may be called "50% shade". */
static char *decode(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    g_autofree char *decoded = g_uri_unescape_string(text, NULL);
    return g_utf8_make_valid(decoded && g_utf8_validate(decoded, -1, NULL) ? decoded : text, -1);
}

bool pattern_match(const struct pattern *pattern, const char *topic, char **node, char **quantity)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern->regex, topic, 0, &match))
        return false;
    *node = pattern->has_node ? decode(match, "node") : NULL;
    *quantity = pattern->has_quantity ? decode(match, "quantity") : NULL;
    return true;
}

static void append_encoded(GString *topic, const char *name)
{
    for (const char *at = name; *at;) {
        bool plain = g_unichar_isprint(g_utf8_get_char(at)) && !strchr("/+#$%", *at);
        for (const char *end = g_utf8_next_char(at); at < end; at++)
            g_string_append_printf(topic, plain ? "%c" : "%%%02X", (guchar)*at);
    }
}

char *pattern_fill(const struct pattern *pattern, const char *node, const char *quantity)
{
    GString *topic = g_string_new(NULL);
    for (const char *at = pattern->text; *at;) {
        if (skip(&at, "{node}"))
            append_encoded(topic, node);
        else if (skip(&at, "{quantity}"))
            append_encoded(topic, quantity ? quantity : "value");
        else
            g_string_append_c(topic, *at++);
    }
    if (quantity && !pattern->has_quantity)
        append_encoded(g_string_append_c(topic, '/'), quantity);
    return g_string_free(topic, false);
}

bool patterns_overlap(const struct pattern *a, const struct pattern *b)
{
    g_auto(GStrv) left = g_strsplit(a->filter, "/", -1), right = g_strsplit(b->filter, "/", -1);
    for (char **x = left, **y = right;; x++, y++) {
        if (g_strcmp0(*x, "#") == 0 || g_strcmp0(*y, "#") == 0)
            return true;
        if (!*x || !*y)
            return !*x && !*y;
        if (**x != '+' && **y != '+' && !g_str_equal(*x, *y))
            return false;
    }
}
