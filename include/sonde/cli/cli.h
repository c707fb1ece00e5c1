/* Subcommands, in the groups that `sonde --help` shows. */
#pragma once

#include "sonde/base/error.h"

enum exit_status {
    EXIT_OK = 0,
    EXIT_FAILED = 1,      /* bad input, or a refusal by the daemon */
    EXIT_USAGE = 2,       /* a wrong command line */
    EXIT_UNREACHABLE = 3, /* no answer from the daemon; worth retrying */
    EXIT_PARTIAL = 4,     /* some rows were kept and some rejected */
};

struct command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

/* Each ends with a NULL name. */
extern const struct command server_commands[], client_commands[], analysis_commands[],
    admin_commands[];

struct usage {
    const char *arguments; /* such as "NODES READINGS" */
    const char *summary;
    const char *examples;
    int least, most; /* positional arguments */
};

/* Parses options and leaves the positional arguments in argv[1 .. *argc - 1]. False after it has
 * printed what is wrong; `--help` prints and exits. */
bool cli_parse(const struct usage *usage, const GOptionEntry *options, int *argc, char ***argv);

/* Prints the error to standard error and returns its exit status. */
int cli_report(const GError *error);
