#include "commands.h"

const struct command analysis_commands[] = {
    {"replay", "Show what sonde would save on a recording", replay_command},
    {"fill", "Fill the gaps of a recording", fill_command},
    {"learn", "Learn a graph from a table of readings", learn_command},
    {"locate", "Rank the likely sources of a diffused signal", locate_command},
    {"simulate", "Rerun the published sampling experiment", simulate_command},
    {NULL},
};
