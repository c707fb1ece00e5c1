#include "sonde/formats/causes.h"

/* An apostrophe within a word neither opens nor closes a quotation. */
static const char *pass_quotation(const char *at)
{
    const char *end = at;
    while ((end = strchr(end + 1, '\'')) && end[1] && !strchr(" :,)", end[1]))
        ;
    return end ? end + 1 : at + strlen(at);
}

static void blank_particulars(const char *reason, GString *cause)
{
    for (const char *at = reason; *at;) {
        bool starts_word = at == reason || at[-1] == ' ';
        if (starts_word && *at == '\'') {
            g_string_append(cause, "'…'");
            at = pass_quotation(at);
        } else if (starts_word && g_ascii_isdigit(at[*at == '-']) &&
                   !strstr(cause->str, "such as")) {
            g_string_append(cause, "…");
            at += strspn(at, "0123456789.+-e");
        } else {
            g_string_append_c(cause, *at++);
        }
    }
}

struct cause *causes_count(struct causes *causes, int64_t position, const char *reason)
{
    g_autoptr(GString) text = g_string_new(NULL);
    blank_particulars(reason, text);
    struct cause *cause = causes->list;
    while (cause < causes->list + MIN(causes->count, CAUSES_MOST - 1) &&
           !g_str_equal(cause->text, text->str))
        cause++;
    if (cause == causes->list + causes->count)
        causes->list[causes->count++] = (struct cause){
            g_utf8_make_valid(cause == &causes->list[CAUSES_MOST - 1] ? "other causes" : text->str,
                              -1),
            position};
    cause->count++;
    return cause;
}

void causes_clear(struct causes *causes)
{
    while (causes->count > 0)
        g_free(causes->list[--causes->count].text);
}
