#include "heading.h"

static bool is_letter(char c)
{
    return g_ascii_isalnum(c) || (unsigned char)c >= 0x80;
}

static bool is_word_edge(const char *heading, const char *at)
{
    if (at == heading || !is_letter(at[-1]) || !is_letter(*at))
        return true;
    return g_ascii_isdigit(at[-1]) != g_ascii_isdigit(*at) ||
           (g_ascii_isupper(*at) &&
            (g_ascii_islower(at[-1]) || (g_ascii_isupper(at[-1]) && g_ascii_islower(at[1]))));
}

void heading_split(const char *heading, struct heading_words *words)
{
    bool bracketed = false;
    words->count = 0;
    for (const char *at = heading; *at && words->count < HEADING_MAX_WORDS;) {
        if (!is_letter(*at)) {
            bracketed |= *at == '(' || *at == '[';
            at++;
            continue;
        }
        struct heading_word *word = &words->word[words->count++];
        *word = (struct heading_word){.start = at, .bracketed = bracketed};
        do {
            if (at - word->start < HEADING_WORD_SIZE - 1)
                word->text[at - word->start] = g_ascii_tolower(*at);
        } while (!is_word_edge(heading, ++at));
        word->end = at;
    }
}

char *heading_trim(char *text)
{
    static const char padding[] = " _-.:,;/|@";
    size_t start = strspn(text, padding), end = strlen(text);
    while (end > start && strchr(padding, text[end - 1]))
        end--;
    memmove(text, text + start, end - start);
    text[end - start] = 0;
    return text;
}

static size_t name_length(const char *heading)
{
    size_t length = strcspn(heading, "([");
    const char *comma = g_strstr_len(heading, (gssize)length, ", ");
    return comma ? (size_t)(comma - heading) : length;
}

void heading_name_and_unit(const char *heading, GStringChunk *strings, const char **name,
                           const char **unit)
{
    size_t length = name_length(heading);
    *name = heading;
    *unit = "";
    if (length == 0 || !heading[length])
        return;
    const char *rest = heading + length + 1;
    *name = g_strstrip(g_string_chunk_insert_len(strings, heading, (gssize)length));
    *unit = g_strstrip(g_string_chunk_insert_len(strings, rest, (gssize)strcspn(rest, "()[]")));
}

bool heading_is_like(const char *one, const char *other)
{
    for (bool any = false;; one++, other++, any = true) {
        while (*one && !is_letter(*one))
            one++;
        while (*other && !is_letter(*other))
            other++;
        if (!*one || g_ascii_tolower(*one) != g_ascii_tolower(*other))
            return any && !*one && !*other;
    }
}

static char *without(const char *heading, const char *start, const char *end)
{
    while (!is_word_edge(heading, start))
        start--;
    while (!is_word_edge(heading, end))
        end++;
    return heading_trim(g_strdup_printf("%.*s%s", (int)(start - heading), heading, end));
}

enum heading_fit heading_fit(const char *heading, const char *wanted, char **rest)
{
    enum { LONGEST = 1024 }; /* the search is quadratic at worst */
    g_autofree char *name = g_strndup(heading, MIN(name_length(heading), LONGEST));
    size_t length = strlen(wanted), total = strlen(heading);
    enum heading_fit fit = g_ascii_strcasecmp(heading, wanted) == 0 ? FIT_EXACT
                           : heading_is_like(name, wanted)          ? FIT_NAME
                                                                    : FIT_NONE;
    const char *start = heading, *end = heading + (fit == FIT_NAME ? strlen(name) : total);
    for (size_t i = 0; fit < FIT_WORDS && length && i + length <= total && i < LONGEST; i++) {
        if (g_ascii_strncasecmp(heading + i, wanted, length) != 0)
            continue;
        bool whole =
            is_word_edge(heading, heading + i) && is_word_edge(heading, heading + i + length);
        if (whole || fit == FIT_NONE) {
            fit = whole ? FIT_WORDS : FIT_LETTERS;
            start = heading + i;
            end = start + length;
        }
    }
    if (rest)
        *rest = fit ? without(heading, start, end) : NULL;
    return fit;
}
