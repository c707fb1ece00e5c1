#include "sonde/cli/client.h"

#include "sonde/cli/config.h"

#define DEFAULT_URL "http://" SONDE_DEFAULT_LISTEN

static const char *given(const char *option, const char *variable)
{
    const char *value = option ? option : g_getenv(variable);
    return value && *value ? value : NULL;
}

static struct client *connect_as_told(const char *url, const char *token_file, const char *ca_file,
                                      GError **error)
{
    g_autofree char *token = token_file ? NULL : g_strdup(given(NULL, "SONDE_TOKEN"));
    token_file = given(token_file, "SONDE_TOKEN_FILE");
    if (!token && token_file && !g_file_get_contents(token_file, &token, NULL, error))
        return NULL;
    url = given(url, "SONDE_URL");
    return client_new(url ? url : DEFAULT_URL, token ? g_strstrip(token) : NULL,
                      given(ca_file, "SONDE_CA_FILE"), error);
}

struct client *client_parse(const struct usage *usage, const GOptionEntry *options, int *argc,
                            char ***argv)
{
    g_autofree char *url = NULL, *token_file = NULL, *ca_file = NULL;
    const GOptionEntry shared[] = {
        {"url", 'u', 0, G_OPTION_ARG_FILENAME, &url, "The daemon (SONDE_URL, or " DEFAULT_URL ")",
         "URL"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &token_file,
         "Holds the token (SONDE_TOKEN, or SONDE_TOKEN_FILE)", "FILE"},
        {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &ca_file,
         "Certificates to trust for HTTPS (SONDE_CA_FILE)", "FILE"},
    };
    g_autoptr(GArray) all = g_array_new(true, true, sizeof(GOptionEntry));
    for (; options && options->long_name; options++)
        g_array_append_vals(all, options, 1);
    g_array_append_vals(all, shared, G_N_ELEMENTS(shared));
    if (!cli_parse(usage, (GOptionEntry *)all->data, argc, argv))
        return NULL;

    g_autoptr(GError) error = NULL;
    struct client *client = connect_as_told(url, token_file, ca_file, &error);
    if (!client)
        cli_report(error);
    return client;
}
