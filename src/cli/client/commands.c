#include "commands.h"

const struct command client_commands[] = {
    {"graph", "Print a graph file as the JSON that creates a session", graph_command},
    {NULL},
};
