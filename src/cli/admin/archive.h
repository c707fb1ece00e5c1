/* Whole sessions between a daemon and a file. */
#pragma once

#include "sonde/cli/client.h"

/* Writes the session's archive over the file at `path`. */
bool download_session(struct client *client, const char *session, const char *path, GError **error);
/* Creates the session from the one called `from` in the file; `from` and `readings` may be NULL. */
bool upload_session(struct client *client, const char *session, const char *path, const char *from,
                    json_int_t *readings, GError **error);
