/* Files that must be private and must survive a power cut. */
#pragma once

#include "sonde/base/error.h"

#define FILE_DRAFT_MARK ".draft-"

/* Makes an empty private file beside `path`, to be filled and then published, and returns its
 * name. When root makes it, it belongs to the directory's owner, so that the daemon can read it. */
char *file_begin(const char *path, GError **error);
/* Syncs the draft and renames it to `path`. If that fails the draft is removed. */
bool file_publish(const char *draft, const char *path, GError **error);
/* Both steps, for contents that are at hand. */
bool file_replace(const char *path, const char *text, GError **error);

/* A descriptor of an empty file in the directory, which is gone once that is closed; or -1 with
 * errno. */
int file_open_unnamed(const char *directory);

/* Waits its turn to replace `path`, and returns a descriptor to close afterwards, or -1. The lock
 * is on the directory, since the file itself does not last. */
int file_lock(const char *path, GError **error);

/* Sets *error from errno, as "cannot VERB PATH: reason", and is false. */
bool fail_with_errno(GError **error, const char *verb, const char *path);
