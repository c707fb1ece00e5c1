/* The options of `sonde bridge`, from its command line and from a file. */
#include "commands.h"

#include "sonde/base/switch.h"
#include "sonde/bridge/bridge.h"

#include <math.h>

static const struct usage usage = {
    "SESSION",
    "Feeds a session from an MQTT broker, sends its plan down to the nodes, publishes its\n"
    "estimates, and delivers its alerts. It never gives up on the broker or the daemon.",
    "Examples:\n"
    "  sonde bridge orchard --broker mqtt://localhost --topic 'orchard/{node}/state'\n"
    "  sonde bridge orchard --broker mqtts://eu1.cloud.thethings.network --user orchard@ttn \\\n"
    "      --password-file key --source ttn --downlink dragino\n"
    "  sonde bridge house --broker mqtt://hub --source zigbee2mqtt \\\n"
    "      --publish 'sonde/house/{node}' --discovery homeassistant\n"
    "  sonde bridge orchard --alertmanager http://localhost:9093\n",
    1, 1};

static const char password_variable[] = "SONDE_BROKER_PASSWORD";

#define LIST_OPTION(name, place, help, argument)                                                   \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, place, help, argument                             \
    }
#define SECONDS_OPTION(name, place, help)                                                          \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_DOUBLE, place, help, "SECONDS"                                    \
    }

struct files {
    char *config, *password;
};

static GOptionEntry *list_options(struct bridge_options *o, struct files *files)
{
    const GOptionEntry options[] = {
        TEXT_OPTION("config", &files->config, "Options as lines of NAME = VALUE", "FILE"),
        TEXT_OPTION("broker", &o->broker.url, "mqtt://HOST:PORT, or mqtts:// for TLS", "URL"),
        TEXT_OPTION("user", &o->broker.user, "At the broker", "NAME"),
        TEXT_OPTION("password-file", &files->password, "Holds its password (SONDE_BROKER_PASSWORD)",
                    "FILE"),
        TEXT_OPTION("broker-ca-file", &o->broker.ca_file, "Certificates to trust (the system's)",
                    "FILE"),
        TEXT_OPTION("certificate", &o->broker.certificate,
                    "The bridge's own, if the broker wants one", "FILE"),
        TEXT_OPTION("key", &o->broker.key, "Its private key", "FILE"),
        TEXT_OPTION("client-id", &o->broker.client_id,
                    "At the broker (from the session and the name)", "ID"),
        TEXT_OPTION("name", &o->name, "As a gateway (its token's, or bridge)", "NAME"),
        TEXT_OPTION("source", &o->in.source, "ttn, chirpstack, zigbee2mqtt, tasmota or esphome",
                    "NAME"),
        LIST_OPTION("topic", &o->in.topics, "Of readings, with {node} and {quantity}; repeat it",
                    "PATTERN"),
        {"uncached", 0, 0, G_OPTION_ARG_NONE, &o->in.uncached,
         "Zigbee2MQTT repeats no cached values"},
        TEXT_OPTION("state", &o->state, "Where it keeps its files (~/.local/state/sonde)",
                    "FOLDER"),
        {"spool", 0, 0, G_OPTION_ARG_DOUBLE, &o->in.spool_mib,
         "Disk for messages while the daemon is away (256)", "MIB"},
        TEXT_OPTION("downlink", &o->down.device,
                    "Send the plan down: dragino, milesight, a template, ...", "DEVICE"),
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &o->down.dry_run, "Print downlinks, and send none"},
        {"daily-limit", 0, 0, G_OPTION_ARG_INT, &o->down.daily_limit,
         "Downlinks to one node in any 24 hours (8)", "N"},
        SECONDS_OPTION("min-interval", &o->down.least_interval,
                       "The shortest to ask for (300 for LoRaWAN)"),
        SECONDS_OPTION("max-interval", &o->down.most_interval, "The longest to ask for (86400)"),
        TEXT_OPTION("quantity", &o->down.quantity, "Whose delta goes down, among several", "NAME"),
        TEXT_OPTION("assign", &o->assign.topic, "Where nodes that listen are asked to measure",
                    "PATTERN"),
        {"count", 0, 0, G_OPTION_ARG_INT, &o->assign.count, "Nodes asked at once (1)", "N"},
        SECONDS_OPTION("interval", &o->assign.interval, "Least time between such rounds (1)"),
        SECONDS_OPTION("timeout", &o->assign.timeout, "For a node's answer (30)"),
        TEXT_OPTION("publish", &o->publish.topic, "Where each node's estimate goes", "PATTERN"),
        SECONDS_OPTION("publish-interval", &o->publish.interval, "Between maps (60)"),
        TEXT_OPTION("discovery", &o->publish.discovery,
                    "Announce them to Home Assistant: homeassistant", "PREFIX"),
        LIST_OPTION("alertmanager", &o->alerts.alertmanagers, "Deliver alerts to it; repeat it",
                    "URL"),
        LIST_OPTION("ntfy", &o->alerts.ntfys, "Deliver alerts to this topic; repeat it", "URL"),
        LIST_OPTION("webhook", &o->alerts.webhooks, "Post alerts to it as JSON; repeat it", "URL"),
        SECONDS_OPTION("resend", &o->alerts.resend, "Between reviews of the open alerts (60)"),
        {NULL},
    };
    return g_memdup2(options, sizeof options);
}

static const char *find_config(char **argv)
{
    const char *path = NULL;
    for (; *argv; argv++) {
        if (g_str_equal(*argv, "--config"))
            path = argv[1];
        else if (g_str_has_prefix(*argv, "--config="))
            path = strchr(*argv, '=') + 1;
    }
    return path;
}

/* Secrets have no option, which others could read, but a file may hold them. No message shows a
 * value, for the same reason. */
static bool read_setting(char *line, const GOptionEntry *options, GPtrArray *arguments,
                         GError **error)
{
    char *value = strchr(line, '=');
    if (!value)
        return fail(error, SONDE_ERROR_INVALID, "a line is NAME = VALUE");
    *value++ = '\0';
    const char *name = g_strstrip(line);
    g_strstrip(value);
    if (g_str_equal(name, "token") || g_str_equal(name, "password"))
        return g_setenv(*name == 't' ? "SONDE_TOKEN" : password_variable, value, true);
    while (options->long_name && !g_str_equal(options->long_name, name))
        options++;
    bool is_switch = options->long_name && options->arg == G_OPTION_ARG_NONE, on = true;
    if (!options->long_name &&
        !g_strv_contains((const char *[]){"url", "token-file", "ca-file", NULL}, name))
        return fail(error, SONDE_ERROR_INVALID, "there is no such setting; --help lists them");
    if (is_switch && !switch_parse(value, &on))
        return fail(error, SONDE_ERROR_INVALID, "%s must be true or false", name);
    if (on)
        g_ptr_array_add(arguments, g_strconcat("--", name, is_switch ? NULL : "=", value, NULL));
    return true;
}

/* The file's settings go first, so that the command line's win. */
static bool gather_arguments(char **argv, const GOptionEntry *options, GPtrArray *arguments,
                             GError **error)
{
    const char *path = find_config(argv);
    g_autofree char *text = NULL;
    if (path && !g_file_get_contents(path, &text, NULL, error))
        return false;
    g_ptr_array_add(arguments, g_strdup(*argv));
    const char *start = !text ? "" : text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
    g_auto(GStrv) lines = g_strsplit(start, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !read_setting(line, options, arguments, error)) {
            g_prefix_error(error, "%s, line %d: ", path, i + 1);
            return false;
        }
    }
    while (*++argv)
        g_ptr_array_add(arguments, g_strdup(*argv));
    return true;
}

static bool read_password(const char *path, char **password, GError **error)
{
    if (!path)
        *password = g_strdup(g_getenv(password_variable));
    else if (g_file_get_contents(path, password, NULL, error))
        (*password)[strcspn(*password, "\r\n")] = '\0';
    return !path || *password;
}

static int run(struct bridge_options *options, const struct files *files, struct client *client)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Bridge) bridge = read_password(files->password, &options->broker.password, &error)
                                   ? bridge_new(options, client, &error)
                                   : NULL;
    if (bridge)
        return bridge_run(bridge, &error) ? EXIT_OK : cli_report(error);
    g_printerr("%s: %s\nTry '%s --help'.\n", g_get_prgname(), error->message, g_get_prgname());
    return EXIT_USAGE;
}

int bridge_command(int argc G_GNUC_UNUSED, char **argv)
{
    struct bridge_options options = {
        .in = {.spool_mib = 256},
        .down = {.daily_limit = -1, .least_interval = NAN, .most_interval = NAN},
        .assign = {.count = 1, .interval = 1, .timeout = 30},
        .publish = {.interval = 60},
        .alerts = {.resend = 60}};
    struct files files = {0};
    g_autofree GOptionEntry *entries = list_options(&options, &files);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_null_terminated(0, g_free, true);
    g_autoptr(GError) error = NULL;
    if (!gather_arguments(argv, entries, arguments, &error)) {
        cli_report(error);
        return EXIT_USAGE;
    }
    int count = (int)arguments->len, status = EXIT_USAGE;
    g_autofree char **left = g_memdup2(arguments->pdata, (count + 1) * sizeof *left);
    g_autoptr(Client) client = client_parse(&usage, entries, &count, &left);
    if (client) {
        options.session = left[1];
        status = run(&options, &files, client);
    }
    g_free(options.broker.password);
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
            g_strfreev(*(char ***)entry->arg_data);
    options_clear(entries);
    return status;
}
