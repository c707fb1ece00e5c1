/* The file of access tokens. It holds only their SHA-256 digests; a token is 256 random bits, so a
 * digest needs no salt and cannot be searched. The daemon notices a change at the next request. */
#pragma once

#include "sonde/http/http.h"

/* Adds a token and returns its secret, which is shown this once. `sessions` is NULL for all.
 * Several tokens may share a name, so that a gateway's can be replaced without a gap. */
char *tokens_create(const char *path, const char *name, const char *role,
                    const char *const *sessions, GError **error);
/* Removes every token with this name or id. */
bool tokens_revoke(const char *path, const char *name_or_id, int *revoked, GError **error);
/* An array of {id, name, role, sessions, created, sha256}; empty if there is no file. */
json_t *tokens_read(const char *path, GError **error);

const char *role_name(enum http_access role);

/* The daemon's view of the file. For the HTTP thread alone. */
struct keyring;

/* Local clients need no token while the file does not exist, unless keyring_require() is called. */
struct keyring *keyring_open(const char *path, GError **error);
void keyring_require(struct keyring *keyring);
bool keyring_is_empty(const struct keyring *keyring);
http_authenticator keyring_authenticate; /* its context is the keyring */
void keyring_free(struct keyring *keyring);
typedef struct keyring Keyring;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, keyring_free)
