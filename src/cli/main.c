#include "sonde/cli/cli.h"

#include <cblas.h>
#include <jansson.h>
#include <locale.h>
#include <stdio.h>

static const struct {
    const char *title;
    const struct command *commands;
} groups[] = {
    {"Run the daemon", server_commands},
    {"Work with files and sessions", client_commands},
    {"Analyse", analysis_commands},
    {"Administer", admin_commands},
};

static void print_help(FILE *out)
{
    fputs("usage: sonde COMMAND [OPTION...]\n\n"
          "Tells a sensor network which node to measure next, and maps the whole field.\n",
          out);
    for (size_t g = 0; g < G_N_ELEMENTS(groups); g++) {
        fprintf(out, "\n%s:\n", groups[g].title);
        for (const struct command *c = groups[g].commands; c->name; c++)
            fprintf(out, "  %-10s %s\n", c->name, c->summary);
    }
    fputs("\n'sonde COMMAND --help' gives the options and examples.\n", out);
}

static const struct command *find_command(const char *name)
{
    for (size_t g = 0; g < G_N_ELEMENTS(groups); g++)
        for (const struct command *c = groups[g].commands; c->name; c++)
            if (g_str_equal(c->name, name))
                return c;
    return NULL;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* text only: numbers keep their decimal point */
    openblas_set_num_threads(1);    /* sessions are the unit of parallel work */
    json_object_seed(0);

    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_help(stdout);
        return EXIT_OK;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("sonde " SONDE_VERSION);
        return EXIT_OK;
    }
    const struct command *command = find_command(argv[1]);
    if (!command) {
        g_printerr("sonde: there is no command '%s'\nTry 'sonde --help'.\n", argv[1]);
        return EXIT_USAGE;
    }
    g_autofree char *name = g_strconcat("sonde ", command->name, NULL);
    g_set_prgname(name);
    return command->run(argc - 1, argv + 1);
}
