#include "sonde/cli.h"

const struct command admin_commands[] = {
    {NULL},
};
