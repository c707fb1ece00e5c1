#pragma once

#include "sonde/cli/client.h"
#include "sonde/cli/inputs.h"

int graph_command(int argc, char **argv);
int create_command(int argc, char **argv);
int list_command(int argc, char **argv);
int status_command(int argc, char **argv);
int import_command(int argc, char **argv);
int imports_command(int argc, char **argv);
int export_command(int argc, char **argv);
int place_command(int argc, char **argv);
int delete_command(int argc, char **argv);
int gateway_command(int argc, char **argv);
int bridge_command(int argc, char **argv);

/* Posts a table of readings, reports what became of it, and returns an exit status. */
int import_table(struct client *client, const char *session, const char *path, GBytes *bytes,
                 const struct table_words *words, bool dry_run);

/* Prints a table's account. */
void preview_table(const char *path, const json_t *table);
