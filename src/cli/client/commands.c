#include "commands.h"

const struct command client_commands[] = {
    {"create", "Create a session from files", create_command},
    {"list", "List the sessions", list_command},
    {"status", "Show how a session is doing", status_command},
    {"import", "Add readings from a table", import_command},
    {"imports", "List a session's imports, or undo one", imports_command},
    {"export", "Save the estimate, the readings or the graph", export_command},
    {"place", "Say where to add sensors, and which can go", place_command},
    {"delete", "Delete a session and its readings", delete_command},
    {"gateway", "Measure what a session asks for, with a command of yours", gateway_command},
    {"bridge", "Join a session to an MQTT broker, and deliver its alerts", bridge_command},
    {"graph", "Print a graph file as the JSON that creates a session", graph_command},
    {NULL},
};
