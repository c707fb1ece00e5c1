#pragma once

int token_command(int argc, char **argv);
