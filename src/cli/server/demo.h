#pragma once

int demo_command(int argc, char **argv);
