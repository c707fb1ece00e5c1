#include "demo.h"
#include "serve.h"
#include "sonde/cli/cli.h"

const struct command server_commands[] = {
    {"serve", "Run the daemon", serve_command},
    {"demo", "Run the daemon on a simulated network, with its dashboard", demo_command},
    {NULL},
};
