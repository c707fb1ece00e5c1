#include "sonde/api/tokens.h"

#include "sonde/base/files.h"
#include "sonde/base/log.h"
#include "sonde/session/fields.h"
#include "sonde/session/session.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECRET_BYTES = 32, ID_DIGITS = 8 };

static const char *const role_names[] = {[HTTP_ADMIN] = "admin",
                                         [HTTP_VIEWER] = "viewer",
                                         [HTTP_GATEWAY] = "gateway",
                                         [HTTP_BRIDGE] = "bridge"};

const char *role_name(enum http_access role)
{
    return role_names[role];
}

static int find_role(const char *name)
{
    for (int role = 0; role < (int)G_N_ELEMENTS(role_names); role++)
        if (g_strcmp0(name, role_names[role]) == 0)
            return role;
    return -1;
}

static const char *text_of(json_t *token, const char *name)
{
    return json_string_value(json_object_get(token, name));
}

static char *digest_of(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

static bool is_token(json_t *token)
{
    json_t *sessions = json_object_get(token, "sessions");
    for (size_t i = 0; i < json_array_size(sessions); i++)
        if (!json_is_string(json_array_get(sessions, i)))
            return false;
    return (json_is_null(sessions) || json_is_array(sessions)) && text_of(token, "id") &&
           text_of(token, "name") && text_of(token, "sha256") && text_of(token, "created") &&
           find_role(text_of(token, "role")) >= 0;
}

json_t *tokens_read(const char *path, GError **error)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return json_array();
    json_error_t syntax;
    g_autoptr(json_t) tokens = json_load_file(path, 0, &syntax);
    bool valid = json_is_array(tokens);
    for (size_t i = 0; valid && i < json_array_size(tokens); i++)
        valid = is_token(json_array_get(tokens, i));
    if (valid)
        return g_steal_pointer(&tokens);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "cannot read the tokens in %s: %s", path,
                tokens ? "it is not a list of tokens" : syntax.text);
    return NULL;
}

/* ---- Changing the file ---- */

typedef bool token_edit(json_t *tokens, void *data, GError **error);

static bool edit_locked(const char *path, token_edit *edit, void *data, GError **error)
{
    g_autoptr(json_t) tokens = tokens_read(path, error);
    if (!tokens || !edit(tokens, data, error))
        return false;
    g_autofree char *text = json_dumps(tokens, JSON_INDENT(1));
    return file_replace(path, text, error);
}

static bool edit_file(const char *path, token_edit *edit, void *data, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0700);
    int lock = file_lock(path, error);
    if (lock < 0)
        return false;
    bool edited = edit_locked(path, edit, data, error);
    close(lock);
    return edited;
}

static bool append_token(json_t *tokens, void *token, G_GNUC_UNUSED GError **error)
{
    json_array_append(tokens, token);
    return true;
}

static bool check_name(const char *kind, const char *name, GError **error)
{
    if (strlen(name) <= GATEWAY_MAX_NAME && g_utf8_validate(name, -1, NULL) &&
        g_regex_match_simple("\\A[^\\p{C}]+\\z", name, 0, 0))
        return true;
    return fail(error, SONDE_ERROR_INVALID, "a %s's name must be 1 to %d bytes of printable UTF-8",
                kind, GATEWAY_MAX_NAME);
}

static char *new_secret(void)
{
    unsigned char bits[SECRET_BYTES];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        g_error("the system gives no random numbers");
    GString *secret = g_string_new("sonde_");
    for (size_t i = 0; i < sizeof bits; i++)
        g_string_append_printf(secret, "%02x", bits[i]);
    return g_string_free(secret, FALSE);
}

char *tokens_create(const char *path, const char *name, const char *role,
                    const char *const *sessions, GError **error)
{
    if (find_role(role) < 0) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "the role must be gateway, viewer, bridge or admin, not '%s'", role);
        return NULL;
    }
    if (!check_name("token", name, error))
        return NULL;
    g_autoptr(json_t) scope = sessions ? json_array() : json_null();
    for (; sessions && *sessions; sessions++) {
        if (!check_name("session", *sessions, error))
            return NULL;
        json_array_append_new(scope, json_string(*sessions));
    }
    g_autofree char *secret = new_secret();
    g_autofree char *digest = digest_of(secret);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *created = g_date_time_format(now, "%FT%TZ");
    g_autoptr(json_t) token =
        json_pack("{ss# ss ss sO ss ss}", "id", digest, ID_DIGITS, "name", name, "role", role,
                  "sessions", scope, "created", created, "sha256", digest);
    return edit_file(path, append_token, token, error) ? g_steal_pointer(&secret) : NULL;
}

struct revocation {
    const char *which;
    int count;
};

static bool remove_tokens(json_t *tokens, void *data, GError **error)
{
    struct revocation *revocation = data;
    for (size_t i = json_array_size(tokens); i-- > 0;) {
        json_t *token = json_array_get(tokens, i);
        if (g_str_equal(text_of(token, "name"), revocation->which) ||
            g_str_equal(text_of(token, "id"), revocation->which))
            revocation->count += json_array_remove(tokens, i) == 0;
    }
    return revocation->count > 0 || fail(error, SONDE_ERROR_NOT_FOUND,
                                         "no token has the name or id '%s'", revocation->which);
}

bool tokens_revoke(const char *path, const char *name_or_id, int *revoked, GError **error)
{
    struct revocation revocation = {name_or_id, 0};
    bool edited = edit_file(path, remove_tokens, &revocation, error);
    *revoked = revocation.count;
    return edited;
}

/* ---- The daemon's view ---- */

struct keyring {
    char *path;
    bool required;
    struct stat version; /* of the file when it was read; zero when there was none */
    bool absent, unreadable;
    GHashTable *identities; /* by digest */
    struct http_identity *local;
};

static bool file_has_changed(struct keyring *keyring)
{
    struct stat now = {0}, *was = &keyring->version;
    keyring->absent = stat(keyring->path, &now) != 0 && errno == ENOENT;
    bool changed = now.st_ino != was->st_ino || now.st_size != was->st_size ||
                   memcmp(&now.st_ctim, &was->st_ctim, sizeof now.st_ctim) != 0;
    *was = now;
    return changed;
}

/* A file that cannot be read admits nobody. */
static bool load(struct keyring *keyring, GError **error)
{
    g_hash_table_remove_all(keyring->identities);
    g_autoptr(json_t) tokens = tokens_read(keyring->path, error);
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        json_t *token = json_array_get(tokens, i), *scope = json_object_get(token, "sessions");
        g_autofree const char **sessions = g_new0(const char *, json_array_size(scope) + 1);
        for (size_t s = 0; s < json_array_size(scope); s++)
            sessions[s] = json_string_value(json_array_get(scope, s));
        g_hash_table_insert(keyring->identities, g_strdup(text_of(token, "sha256")),
                            http_identity_new(text_of(token, "name"),
                                              find_role(text_of(token, "role")),
                                              json_is_null(scope) ? NULL : sessions));
    }
    return tokens != NULL;
}

struct keyring *keyring_open(const char *path, GError **error)
{
    g_autoptr(Keyring) keyring = g_new0(struct keyring, 1);
    keyring->path = g_strdup(path);
    keyring->local = http_identity_new(NULL, HTTP_ADMIN, NULL);
    keyring->identities =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)http_identity_unref);
    file_has_changed(keyring);
    return load(keyring, error) ? g_steal_pointer(&keyring) : NULL;
}

void keyring_require(struct keyring *keyring)
{
    keyring->required = true;
}

bool keyring_is_empty(const struct keyring *keyring)
{
    return g_hash_table_size(keyring->identities) == 0;
}

struct http_identity *keyring_authenticate(const char *secret, void *context)
{
    struct keyring *keyring = context;
    if (file_has_changed(keyring)) {
        g_autoptr(GError) error = NULL;
        keyring->unreadable = !load(keyring, &error);
        if (error)
            log_error("tokens_unreadable", "error", error->message);
        else
            log_info("tokens_loaded", "count", log_number(g_hash_table_size(keyring->identities)));
    } else if (keyring->unreadable) { /* perhaps only for want of a file descriptor */
        keyring->unreadable = !load(keyring, NULL);
    }
    if (keyring->absent && !keyring->required)
        return http_identity_ref(keyring->local);
    if (!secret)
        return NULL;
    /* The time that this lookup takes can tell only of the digest, which gives nothing away. */
    g_autofree char *digest = digest_of(secret);
    struct http_identity *identity = g_hash_table_lookup(keyring->identities, digest);
    return identity ? http_identity_ref(identity) : NULL;
}

void keyring_free(struct keyring *keyring)
{
    g_hash_table_unref(keyring->identities);
    http_identity_unref(keyring->local);
    g_free(keyring->path);
    g_free(keyring);
}
