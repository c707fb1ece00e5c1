/* The daemon's settings. Each comes from its flag (--max-sessions), or else the environment
 * (SONDE_MAX_SESSIONS), or else the file named by --config (max-sessions = 50). */
#pragma once

#include "sonde/cli/cli.h"

#define SONDE_DEFAULT_LISTEN "127.0.0.1:7663"

struct config {
    char *listen, *db, *tokens, *tls_cert, *tls_key, *log_level, *map_tiles, *map_credit;
    bool require_tokens, keep_snapshots;
    double rate_limit, max_connections, idle_timeout, memory, spool, max_sessions;
};
void config_clear(struct config *config);
typedef struct config Config;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Config, config_clear)

enum config_flags {
    CONFIG_ALL_FLAGS,
    CONFIG_FILE_FLAGS, /* for a command that only needs to find the daemon's files */
};

/* cli_parse() with the settings' flags added to `options`, which may be NULL. *config starts as
 * zero; a string set beforehand replaces that setting's default. */
bool config_parse(struct config *config, enum config_flags flags, const struct usage *usage,
                  const GOptionEntry *options, int *argc, char ***argv);
