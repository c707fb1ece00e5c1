/* How a command is told where the daemon is. */
#pragma once

#include "sonde/cli/cli.h"
#include "sonde/client/client.h"

/* cli_parse with the options --url, --token-file and --ca-file added, then a client for them. They
 * fall back on SONDE_URL, SONDE_TOKEN or SONDE_TOKEN_FILE, and SONDE_CA_FILE. NULL after it has
 * printed what is wrong: return EXIT_USAGE. */
struct client *client_parse(const struct usage *usage, const GOptionEntry *options, int *argc,
                            char ***argv);
