#include "commands.h"

#include "sonde/cli/cli.h"

const struct command admin_commands[] = {
    {"token", "Create, list and revoke access tokens", token_command},
    {"backup", "Copy the database while the daemon runs", backup_command},
    {"restore", "Make a backup the database", restore_command},
    {"dump", "Save one whole session to a file", dump_command},
    {"load", "Create a session from a dump or a backup", load_command},
    {"rebalance", "Share the sessions among the shards behind HAProxy", rebalance_command},
    {NULL},
};
