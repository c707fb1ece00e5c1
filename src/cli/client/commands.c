#include "sonde/cli.h"

const struct command client_commands[] = {
    {NULL},
};
