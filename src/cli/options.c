#include "sonde/cli/cli.h"

bool cli_parse(const struct usage *usage, const GOptionEntry *options, int *argc, char ***argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->arguments);
    g_autoptr(GError) error = NULL;
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);

    const char *name = g_get_prgname();
    if (!g_option_context_parse(context, argc, argv, &error)) {
        g_printerr("%s: %s\nTry '%s --help'.\n", name, error->message, name);
        return false;
    }
    if (*argc - 1 < usage->least || *argc - 1 > usage->most) {
        g_printerr("usage: %s [OPTION...] %s\nTry '%s --help'.\n", name,
                   usage->arguments ? usage->arguments : "", name);
        return false;
    }
    return true;
}

int cli_report(const GError *error)
{
    g_printerr("%s: %s\n", g_get_prgname(), error->message);
    return g_error_matches(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE) ? EXIT_UNREACHABLE
                                                                        : EXIT_FAILED;
}
