/* Files that must be private and must survive a power cut. */
#pragma once

#include "sonde/error.h"

/* Makes an empty private file beside `path`, to be filled and then published, and returns its
 * name. When root makes it, it belongs to the directory's owner, so that the daemon can read it. */
char *file_begin(const char *path, GError **error);
/* Syncs the draft and renames it to `path`. If that fails the draft is removed. */
bool file_publish(const char *draft, const char *path, GError **error);
/* Both steps, for contents that are at hand. */
bool file_replace(const char *path, const char *text, GError **error);

/* Sets *error from errno, as "cannot VERB PATH: reason", and is false. */
bool fail_with_errno(GError **error, const char *verb, const char *path);
