#pragma once

int token_command(int argc, char **argv);
int backup_command(int argc, char **argv);
int restore_command(int argc, char **argv);
int dump_command(int argc, char **argv);
int load_command(int argc, char **argv);
int rebalance_command(int argc, char **argv);
