#include "sonde/cli.h"

const struct command analysis_commands[] = {
    {NULL},
};
