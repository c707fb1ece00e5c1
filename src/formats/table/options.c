#include "sonde/formats/table.h"

#include "../text/text.h"

#include "sonde/formats/timestamp.h"

const char *const table_word_names[] = {TABLE_PARAMETERS};

char **table_word(struct table_words *words, int index)
{
    char **members[] = {&words->zone,         &words->dates,       &words->decimal,
                        &words->encoding,     &words->time_column, &words->node_column,
                        &words->value_column, &words->node,        &words->quantity,
                        &words->where};
    G_STATIC_ASSERT(G_N_ELEMENTS(members) == TABLE_WORD_COUNT);
    return members[index];
}

static bool choose(const char *option, const char *word, const char *const *names, int *choice,
                   GError **error)
{
    if (!word || (*choice = text_find_heading(word, names)) >= 0)
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return fail(error, SONDE_ERROR_INVALID, "%s must be one of %s, not '%s'", option, list,
                EXCERPT(word));
}

bool table_options_parse(struct table_options *options, const struct table_words *words,
                         GError **error)
{
    enum { LONGEST_WORD = 2000 };
    static const char *const orders[] = {"auto", "dmy", "mdy", "ymd", "unix", "serial", NULL};
    static const char *const marks[] = {"auto", "point", "comma", NULL};
    options->words = *words;
    for (int i = 0; i < TABLE_WORD_COUNT; i++) {
        const char *word = *table_word(&options->words, i);
        if (word && (!*word || strlen(word) > LONGEST_WORD || !g_utf8_validate(word, -1, NULL)))
            return fail(error, SONDE_ERROR_INVALID, "the option %s takes 1 to %d bytes of text",
                        table_word_names[i], LONGEST_WORD);
    }
    if (words->node && words->node_column)
        return fail(error, SONDE_ERROR_INVALID, "give the option node or node_column, not both");
    if (words->where && !strchr(words->where, '='))
        return fail(error, SONDE_ERROR_INVALID, "the option where takes COLUMN=VALUE, not '%s'",
                    EXCERPT(words->where));
    int dates = options->dates, decimal = options->decimal;
    if (!choose("dates", words->dates, orders, &dates, error) ||
        !choose("decimal", words->decimal, marks, &decimal, error))
        return false;
    options->dates = dates;
    options->decimal = decimal;
    return !words->zone || (options->zone = timestamp_zone(words->zone, error));
}
