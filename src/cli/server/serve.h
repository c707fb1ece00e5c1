#pragma once

#include "sonde/cli/config.h"
#include "sonde/runtime/runtime.h"

/* For a command that runs something beside the daemon. */
struct companion {
    /* Called once requests are being served. It must return. */
    void (*start)(struct runtime *runtime, const char *url, void *data);
    void (*stop)(void *data); /* at SIGTERM or SIGINT, while the daemon still serves */
    void *data;
};

/* Runs the daemon until SIGTERM or SIGINT, and returns the exit status. `companion` may be NULL. */
int serve(const struct config *config, const struct companion *companion);

int serve_command(int argc, char **argv);
