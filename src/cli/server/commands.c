#include "sonde/cli.h"

const struct command server_commands[] = {
    {NULL},
};
