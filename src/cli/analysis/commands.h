#pragma once

#include "sonde/cli/cli.h"
#include "sonde/formats/table.h"

int fill_command(int argc, char **argv);
int learn_command(int argc, char **argv);
int locate_command(int argc, char **argv);
int replay_command(int argc, char **argv);
int simulate_command(int argc, char **argv);

/* Prints what is wrong with the command line, and is EXIT_USAGE. */
int refuse_usage(const GError *error);

/* Success, or EXIT_PARTIAL if some of the table was rejected. */
int exit_status_for(const struct table *table);

/* Fails unless the option's value is from least to most. */
bool check_range(const char *option, double value, double least, double most, GError **error);

/* *index becomes the place of the option's word among choices, which end with NULL. A NULL word
 * leaves it alone. */
bool parse_choice(const char *option, const char *word, const char *const *choices, int *index,
                  GError **error);

/* Reads numbers separated by commas into values[most]. NULL text leaves *count alone. */
bool parse_numbers(const char *option, const char *text, int most, double *values, int *count,
                   GError **error);

/* Writes text to the path, or to standard output for "-". A NULL path does nothing. Frees text. */
bool save_text(const char *path, GString *text, GError **error);

/* Standard output, unless one of the two other reports goes there. */
const char *table_path(const char *first, const char *second);

#define NUMBER_OPTION(name, place, help)                                                           \
    {                                                                                              \
        name, 0, 0,                                                                                \
            _Generic(place, int                                                                    \
                     : G_OPTION_ARG_INT, double                                                    \
                     : G_OPTION_ARG_DOUBLE),                                                       \
            &(place), help,                                                                        \
            _Generic(place, int                                                                    \
                     : "N", double                                                                 \
                     : "X")                                                                        \
    }
#define FLAG_OPTION(name, place, help)                                                             \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_NONE, &(place), help, NULL                                        \
    }
