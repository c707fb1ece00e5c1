#pragma once

#include "changes.h"

/* It also takes the quantities that were laid out for them. */
void session_take_settings(struct session *session, json_t *given, const struct settings *settings,
                           struct quantity *quantities, int known);
/* Whether a tracker can be made of the two; claims the memory for it. */
bool settings_suit_graph(const struct settings *settings, const struct graph *graph,
                         GError **error);
void session_add_graph_version(struct session *session, const char *note);
bool session_load_network(struct session *session, GError **error); /* all but the tracker */
bool session_reread(struct session *session, GError **error);       /* forgetting all it knew */
