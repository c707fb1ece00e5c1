/* What the analysis commands share: checking their options, and saving their reports. */
#include "commands.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/number.h"

int refuse_usage(const GError *error)
{
    cli_report(error);
    return EXIT_USAGE;
}

int exit_status_for(const struct table *table)
{
    return table->reject_count > 0 ? EXIT_PARTIAL : EXIT_OK;
}

bool check_range(const char *option, double value, double least, double most, GError **error)
{
    return (value >= least && value <= most) ||
           fail(error, SONDE_ERROR_INVALID, "%s must be from %g to %g", option, least, most);
}

bool parse_choice(const char *option, const char *word, const char *const *choices, int *index,
                  GError **error)
{
    for (int k = 0; word && choices[k]; k++) {
        if (g_str_equal(choices[k], word)) {
            *index = k;
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return !word ||
           fail(error, SONDE_ERROR_INVALID, "%s must be one of %s, not '%s'", option, list, word);
}

bool parse_numbers(const char *option, const char *text, int most, double *values, int *count,
                   GError **error)
{
    if (!text)
        return true;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *count = (int)g_strv_length(words);
    bool ok = *count >= 1 && *count <= most;
    for (int k = 0; ok && k < *count; k++)
        ok = number_parse(g_strstrip(words[k]), &values[k]);
    return ok || fail(error, SONDE_ERROR_INVALID, "%s takes 1 to %d numbers with commas between",
                      option, most);
}

bool save_text(const char *path, GString *text, GError **error)
{
    g_autoptr(GString) owned = text;
    if (!path)
        return true;
    return g_str_equal(path, "-") ? output_write(owned, error)
                                  : g_file_set_contents(path, owned->str, -1, error);
}

const char *table_path(const char *first, const char *second)
{
    return g_strcmp0(first, "-") == 0 || g_strcmp0(second, "-") == 0 ? NULL : "-";
}
