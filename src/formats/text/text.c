#include "text.h"

#include "sonde/base/memory.h"

const char *text_excerpt(const char *text, char excerpt[EXCERPT_SIZE])
{
    const char *end = text;
    g_utf8_validate_len(text, strnlen(text, EXCERPT_SIZE - sizeof "..."), &end);
    char *out = excerpt;
    for (; text < end; text++)
        *out++ = (char)(g_ascii_iscntrl(*text) ? ' ' : *text);
    g_strlcpy(out, *end ? "..." : "", sizeof "...");
    return excerpt;
}

void text_skip_mark(const char **text, size_t *length)
{
    if (*length == 0)
        *text = "";
    if (*length >= 3 && memcmp(*text, "\xEF\xBB\xBF", 3) == 0) {
        *text += 3;
        *length -= 3;
    }
}

/* Files that are often taken for text, by their first bytes. */
static bool check_is_text(const char *text, size_t length, GError **error)
{
    if (length >= 4 && (!memcmp(text, "PK\3\4", 4) || !memcmp(text, "\xD0\xCF\x11\xE0", 4)))
        return fail(error, SONDE_ERROR_SYNTAX, "this is a workbook%s: save its sheet as CSV",
                    *text == 'P' ? ", or another ZIP archive" : "");
    if (length >= 3 && !memcmp(text, "\x1F\x8B\x08", 3))
        return fail(error, SONDE_ERROR_SYNTAX, "this is compressed: pass it through zcat");
    return true;
}

char *text_decode(const char *text, size_t *length, const char *encoding, GError **error)
{
    enum { MOST_GROWTH = 6 }; /* three bytes for one, in a buffer that doubles */
    if (!check_is_text(text, *length, error) || !memory_claim(MOST_GROWTH * *length, error))
        return NULL;
    g_autoptr(GError) fault = NULL;
    char *decoded =
        g_convert(*length ? text : "", (gssize)*length, "UTF-8", encoding, NULL, length, &fault);
    if (!decoded)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    fault->code == G_CONVERT_ERROR_NO_CONVERSION
                        ? "'%s' is not an encoding such as windows-1252, latin1 or utf-16"
                        : "the text is not in the encoding '%s'",
                    EXCERPT(encoding));
    return decoded;
}

bool text_check(const char **text, size_t *length, GError **error)
{
    text_skip_mark(text, length);
    const char *end = NULL;
    if (!check_is_text(*text, *length, error))
        return false;
    if (g_utf8_validate_len(*text, *length, &end))
        return true;
    size_t line = 1;
    for (const char *at = *text; at < end; at++)
        line += *at == '\n';
    return fail(error, SONDE_ERROR_SYNTAX,
                "line %zu is not UTF-8 text: save it as UTF-8, or set a file's option encoding "
                "to what it is, such as windows-1252 or utf-16",
                line);
}

json_t *text_parse_json(const char *text, size_t length, GError **error)
{
    if (!text_check(&text, &length, error))
        return NULL;
    json_error_t fault;
    json_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES, &fault);
    if (!json) {
        g_autofree char *reason = g_utf8_make_valid(fault.text, -1);
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_SYNTAX, "bad JSON at line %d, column %d: %s",
                    fault.line, fault.column, reason);
    }
    return json;
}

int text_find_heading(const char *heading, const char *const *names)
{
    char bare[32];
    size_t length = 0;
    if (!*heading || g_ascii_isdigit(*heading)) /* as most cells are */
        return -1;
    for (const char *at = heading; *at && *at != '(' && *at != '['; at++) {
        if (length == sizeof bare - 1)
            return -1;
        if (!g_ascii_ispunct(*at) && !g_ascii_isspace(*at))
            bare[length++] = g_ascii_tolower(*at);
    }
    bare[length] = 0;
    for (int i = 0; names[i]; i++)
        if (g_str_equal(bare, names[i]))
            return i;
    return -1;
}

const char *text_of_json(const json_t *value, char buffer[NUMBER_SIZE])
{
    if (json_is_integer(value))
        g_snprintf(buffer, NUMBER_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        number_format(json_real_value(value), buffer);
    else
        return json_string_value(value);
    return buffer;
}

char *text_fold(const char *name)
{
    if (g_str_is_ascii(name) || strlen(name) > 1024) /* normalising is quadratic at worst */
        return g_ascii_strdown(name, -1);
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
}
