#pragma once

#include "sonde/client.h"

int graph_command(int argc, char **argv);
