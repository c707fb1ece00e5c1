/* The settings that each quantity has of its own. */
#pragma once

#include "sonde/session/settings.h"

#define QUANTITY_SETTING_NAMES "unit", "model", "stop", "threshold", "valid_range"

struct quantity_settings quantity_settings_default(void);
/* Changes the members that `given` has, and passes over those that are not a quantity's. */
bool quantity_settings_read(json_t *given, struct quantity_settings *settings, GError **error);
json_t *quantity_settings_to_json(const struct quantity_settings *settings); /* without feed */
/* Whether two have the same member of that. */
bool quantity_settings_agree(const struct quantity_settings *a, const struct quantity_settings *b,
                             const char *member);

/* Checks the setting `quantities`, and counts them. The shared settings are read already. */
bool quantities_read(json_t *given, struct settings *settings, GError **error);
json_t *quantities_to_json(const struct settings *settings); /* NULL if it names none */
