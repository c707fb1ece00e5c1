#include "sonde/cli/config.h"

#include "sonde/base/log.h"
#include "sonde/base/switch.h"

#include <stddef.h>

struct setting {
    const char *name, *argument, *help, *fallback;
    enum { TEXT, SWITCH, NUMBER, WHOLE } kind;
    size_t offset;
    double least, most;
};

#define AT(field) offsetof(struct config, field)
enum { FILE_SETTINGS = 2 }; /* the first of the table */

static const struct setting settings[] = {
    {"db", "FILE", "The SQLite file (sonde.db)", "sonde.db", TEXT, AT(db)},
    {"tokens", "FILE", "The file of tokens (the database's name, plus .tokens)", NULL, TEXT,
     AT(tokens)},
    {"listen", "HOST:PORT", "Where to listen (" SONDE_DEFAULT_LISTEN ")", SONDE_DEFAULT_LISTEN,
     TEXT, AT(listen)},
    {"require-tokens", NULL, "Ask local clients for a token even before any exists", "false",
     SWITCH, AT(require_tokens)},
    {"tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain", NULL, TEXT, AT(tls_cert)},
    {"tls-key", "FILE", "The certificate's private key", NULL, TEXT, AT(tls_key)},
    {"rate-limit", "N", "Requests a second for each token; 0 for no limit (10000)", "10000", NUMBER,
     AT(rate_limit), 0, 1e9},
    {"max-connections", "N", "Open connections (4096)", "4096", WHOLE, AT(max_connections), 1, 1e6},
    {"idle-timeout", "SECONDS", "Close a connection that is silent for so long (60)", "60", WHOLE,
     AT(idle_timeout), 1, 86400},
    {"memory", "MIB", "Unload idle sessions beyond this much memory (0: a quarter of RAM)", "0",
     WHOLE, AT(memory), 0, 1e8},
    {"spool", "MIB", "Disk for large bodies on their way in (4096)", "4096", WHOLE, AT(spool), 1,
     1e8},
    {"max-sessions", "N", "Sessions (10000)", "10000", WHOLE, AT(max_sessions), 1, 1e8},
    {"keep-snapshots", NULL, "Never thin old snapshots", "false", SWITCH, AT(keep_snapshots)},
    {"map-tiles", "URL", "Tiles that the dashboard may show: https://HOST/{z}/{x}/{y}.png", NULL,
     TEXT, AT(map_tiles)},
    {"map-credit", "TEXT", "The credit to show with them", NULL, TEXT, AT(map_credit)},
    {"log-level", "LEVEL", "debug, info, warning or error (info)", "info", TEXT, AT(log_level)},
};
enum { SETTING_COUNT = G_N_ELEMENTS(settings) };

static const char group[] = "sonde"; /* GKeyFile wants one, and the file need not name it */

void config_clear(struct config *config)
{
    for (int i = 0; i < SETTING_COUNT; i++)
        if (settings[i].kind == TEXT)
            g_clear_pointer(&G_STRUCT_MEMBER(char *, config, settings[i].offset), g_free);
}

static bool is_setting(const char *name)
{
    for (int i = 0; i < SETTING_COUNT; i++)
        if (g_str_equal(name, settings[i].name))
            return true;
    return false;
}

static bool read_file(GKeyFile *file, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    g_autofree char *grouped = g_strdup_printf("[%s]\n%s", group, text);
    if (!g_key_file_load_from_data(file, grouped, -1, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    if (groups[1])
        return fail(error, SONDE_ERROR_INVALID, "%s: there are no sections, so remove [%s]", path,
                    groups[1]);
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
    for (char **key = keys; *key; key++)
        if (!is_setting(*key))
            return fail(error, SONDE_ERROR_INVALID,
                        "%s: there is no setting '%s'; 'sonde serve --help' lists them", path,
                        *key);
    return true;
}

static bool assign(struct config *config, const struct setting *setting, const char *text,
                   GError **error)
{
    void *field = G_STRUCT_MEMBER_P(config, setting->offset);
    if (setting->kind == TEXT) {
        g_free(*(char **)field);
        *(char **)field = g_strdup(text);
        return *text || fail(error, SONDE_ERROR_INVALID, "%s is empty", setting->name);
    }
    if (setting->kind == SWITCH)
        return switch_parse(text, field) ||
               fail(error, SONDE_ERROR_INVALID, "%s must be true or false, not '%s'", setting->name,
                    text);
    char *end = NULL;
    double value = *(double *)field = g_ascii_strtod(text, &end);
    if (end > text && !*end && value >= setting->least && value <= setting->most &&
        (setting->kind == NUMBER || value == (double)(gint64)value))
        return true;
    return fail(error, SONDE_ERROR_INVALID, "%s must be a %snumber from %.0f to %.0f, not '%s'",
                setting->name, setting->kind == WHOLE ? "whole " : "", setting->least,
                setting->most, text);
}

static bool settle(struct config *config, const struct setting *setting, const char *flag,
                   GKeyFile *file, GError **error)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(setting->name, -1), "-", '_');
    g_autofree char *variable = g_strconcat("SONDE_", upper, NULL);
    g_autofree char *filed = g_key_file_get_value(file, group, setting->name, NULL);
    const char *text = flag ?: g_getenv(variable) ?: filed ? g_strstrip(filed) : NULL;
    bool preset = setting->kind == TEXT && G_STRUCT_MEMBER(char *, config, setting->offset);
    if (!text && !preset)
        text = setting->fallback;
    return !text || assign(config, setting, text, error);
}

/* What the command line gave. */
struct flags {
    char *file, *values[SETTING_COUNT];
    gboolean switches[SETTING_COUNT];
};

static bool settle_all(struct config *config, const struct flags *given, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    const char *path = given->file ?: g_getenv("SONDE_CONFIG");
    if (path && !read_file(file, path, error))
        return false;
    for (int i = 0; i < SETTING_COUNT; i++)
        if (!settle(config, &settings[i], given->switches[i] ? "true" : given->values[i], file,
                    error))
            return false;
    if (!config->tokens)
        config->tokens = g_strconcat(config->db, ".tokens", NULL);
    return log_set_level(config->log_level) ||
           fail(error, SONDE_ERROR_INVALID,
                "log-level must be debug, info, warning or error, not '%s'", config->log_level);
}

bool config_parse(struct config *config, enum config_flags flags, const struct usage *usage,
                  const GOptionEntry *options, int *argc, char ***argv)
{
    struct flags given = {0};
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; options && options->long_name; options++)
        g_array_append_vals(entries, options, 1);
    GOptionEntry entry = {
        "config", 0, 0, G_OPTION_ARG_FILENAME, &given.file, "Read settings from this file", "FILE"};
    g_array_append_val(entries, entry);
    for (int i = 0; i < (flags == CONFIG_FILE_FLAGS ? FILE_SETTINGS : SETTING_COUNT); i++) {
        bool is_switch = settings[i].kind == SWITCH;
        entry = (GOptionEntry){
            .long_name = settings[i].name,
            .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
            .arg_data = is_switch ? (void *)&given.switches[i] : (void *)&given.values[i],
            .description = settings[i].help,
            .arg_description = settings[i].argument,
        };
        g_array_append_val(entries, entry);
    }

    g_autoptr(GError) error = NULL;
    bool parsed = cli_parse(usage, &g_array_index(entries, GOptionEntry, 0), argc, argv) &&
                  settle_all(config, &given, &error);
    if (error)
        cli_report(error);
    g_free(given.file);
    for (int i = 0; i < SETTING_COUNT; i++)
        g_free(given.values[i]);
    return parsed;
}
