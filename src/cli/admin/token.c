#include "commands.h"

#include "sonde/api/tokens.h"
#include "sonde/cli/config.h"
#include "sonde/session/fields.h"

static const struct usage usage = {
    "create NAME | list | revoke NAME-OR-ID",
    "Creates, lists and revokes access tokens. A running daemon follows at once.\n\n"
    "A gateway asks for nodes and posts readings, under the token's name. A viewer reads.\n"
    "A bridge does both, and an admin everything. Once a token exists, every client needs one.",
    "Examples:\n"
    "  sonde token create operator --role admin\n"
    "  sonde token create north-mast --role gateway --session orchard\n"
    "  sudo sonde token list --config /etc/sonde/sonde.conf\n"
    "  sonde token revoke north-mast\n",
    1, 2};

static bool create(const char *path, const char *name, const char *role, char **sessions,
                   GError **error)
{
    g_autofree char *secret = tokens_create(path, name, role, (const char *const *)sessions, error);
    if (!secret)
        return false;
    g_printerr("Added %s token '%s' to %s. It is not shown again.\n", role, name, path);
    g_print("%s\n", secret);
    return true;
}

static bool list(const char *path, GError **error)
{
    static const char row[] = "%-9s %-8s %-21s %-20s ";
    g_autoptr(json_t) tokens = tokens_read(path, error);
    if (!tokens)
        return false;
    g_print(row, "ID", "ROLE", "CREATED", "NAME");
    g_print("SESSIONS\n");
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const char *id = NULL, *role = NULL, *created = NULL, *name = NULL;
        json_t *sessions = NULL;
        json_unpack(json_array_get(tokens, i), "{ss ss ss ss so}", "id", &id, "role", &role,
                    "created", &created, "name", &name, "sessions", &sessions);
        g_print(row, id, role, created, name);
        for (size_t s = 0; s < json_array_size(sessions); s++)
            g_print("%s%s", s ? "," : "", json_string_value(json_array_get(sessions, s)));
        g_print("%s\n", json_is_null(sessions) ? "(all)" : "");
    }
    return true;
}

static bool revoke_tokens(const char *path, const char *which, GError **error)
{
    int count = 0;
    if (!tokens_revoke(path, which, &count, error))
        return false;
    g_printerr("Revoked %d token%s.\n", count, count == 1 ? "" : "s");
    return true;
}

int token_command(int argc, char **argv)
{
    g_autofree char *role = NULL;
    g_auto(GStrv) sessions = NULL;
    g_auto(Config) config = {0};
    const GOptionEntry options[] = {
        {"role", 0, 0, G_OPTION_ARG_STRING, &role, "gateway, viewer, bridge or admin", "ROLE"},
        {"session", 0, 0, G_OPTION_ARG_STRING_ARRAY, &sessions,
         "Limit the token to this session; may be repeated", "SESSION"},
        {NULL},
    };
    if (!config_parse(&config, CONFIG_FILE_FLAGS, &usage, options, &argc, &argv))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    bool done = false, plain = !role && !sessions;
    if (g_str_equal(argv[1], "create") && argc == 3 && role) {
        done = create(config.tokens, argv[2], role, sessions, &error);
    } else if (g_str_equal(argv[1], "list") && argc == 2 && plain) {
        done = list(config.tokens, &error);
    } else if (g_str_equal(argv[1], "revoke") && argc == 3 && plain) {
        done = revoke_tokens(config.tokens, argv[2], &error);
    } else {
        g_printerr("usage: sonde token create NAME --role ROLE [--session SESSION]...\n"
                   "       sonde token list\n"
                   "       sonde token revoke NAME-OR-ID\n");
        return EXIT_USAGE;
    }
    if (done && g_str_has_prefix(config.tokens, config.db) &&
        !g_file_test(config.db, G_FILE_TEST_EXISTS))
        g_printerr("There is no database %s yet. If the daemon uses another, give its --db or "
                   "--config.\n",
                   config.db);
    return done ? EXIT_OK : cli_report(error);
}
