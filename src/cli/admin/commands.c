#include "commands.h"

#include "sonde/cli.h"

const struct command admin_commands[] = {
    {"token", "Create, list and revoke access tokens", token_command},
    {NULL},
};
