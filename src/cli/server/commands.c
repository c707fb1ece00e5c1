#include "serve.h"
#include "sonde/cli.h"

const struct command server_commands[] = {
    {"serve", "Run the daemon", serve_command},
    {NULL},
};
