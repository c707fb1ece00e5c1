#include "measure.h"

#include "sonde/formats/number.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_BYTES = 8192, POLL_MILLISECONDS = 20 };

static GStrv arguments_for(char *const *command, const char *node)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    bool placed = false;
    g_strv_builder_add(arguments, command[0]);
    for (command++; *command; command++) {
        bool is_place = g_str_equal(*command, "{}"); /* within a script it would become code */
        g_strv_builder_add(arguments, is_place ? node : *command);
        placed |= is_place;
    }
    if (!placed)
        g_strv_builder_add(arguments, node);
    return g_strv_builder_end(arguments);
}

/* So that a timeout ends its children too, and Ctrl-C lets it finish. */
static void lead_own_group(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

/* Keeps the end of the output. False once there is no more to come. */
static bool read_some(int pipe, GString *output, int milliseconds)
{
    char bytes[KEPT_BYTES];
    if (poll(&(struct pollfd){pipe, POLLIN}, 1, milliseconds) <= 0)
        return milliseconds > 0;
    ssize_t count = read(pipe, bytes, sizeof bytes);
    g_string_append_len(output, bytes, MAX(count, 0));
    if (output->len > KEPT_BYTES)
        g_string_erase(output, 0, (gssize)(output->len - KEPT_BYTES));
    return count > 0;
}

/* False if the time ran out. */
static bool await(GPid child, int pipe, double seconds, GString *output, int *status)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    bool open = true;
    while (waitpid(child, status, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline) {
            kill(-child, SIGKILL);
            waitpid(child, status, 0);
            return false;
        }
        if (open)
            open = read_some(pipe, output, POLL_MILLISECONDS);
        else
            g_usleep(500);
    }
    for (int part = 0; part < 64 && read_some(pipe, output, 0); part++) /* what a pipe can hold */
        ;
    return true;
}

static bool is_usable(const json_t *value)
{
    return json_is_number(value) && fabs(json_number_value(value)) <= 1e100;
}

/* Separated by spaces or commas. NULL if the line is not such pairs. */
static json_t *read_pairs(const char *line)
{
    g_auto(GStrv) pairs = g_strsplit_set(line, " \t,", -1);
    json_t *values = json_object();
    for (char **pair = pairs; *pair; pair++) {
        char *sign = strchr(*pair, '=');
        double value = NAN;
        if (!**pair)
            continue;
        if (!sign || sign == *pair || json_object_getn(values, *pair, sign - *pair)) {
            json_decref(values);
            return NULL;
        }
        json_object_setn_new(values, *pair, sign - *pair,
                             number_parse(sign + 1, &value) && isfinite(value) ? json_real(value)
                                                                               : json_null());
    }
    return values;
}

/* A value that is no usable number is that sensor's failure. NULL if none is usable. */
static json_t *read_values(const char *line)
{
    json_t *values =
        *line == '{' ? json_loads(line, JSON_REJECT_DUPLICATES, NULL) : read_pairs(line);
    bool any = false;
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        if (is_usable(json_object_iter_value(at)))
            any = true;
        else
            json_object_iter_set_new(values, at, json_null());
    if (!any)
        json_decref(values);
    return any ? values : NULL;
}

static char *read_value(GString *output, json_t **value)
{
    g_autofree char *text = g_strchomp(g_utf8_make_valid(output->str, (gssize)output->len));
    char *newline = strrchr(text, '\n'), *line = g_strchug(newline ? newline + 1 : text);
    double number = NAN;
    *value = number_parse(line, &number) && fabs(number) <= 1e100 ? json_real(number)
                                                                  : read_values(line);
    if (*value)
        return NULL;
    if (!*line)
        return g_strdup("the command printed nothing");
    g_autofree char *start = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), 60));
    return g_strdup_printf("the command printed '%s', which is not a usable number", start);
}

bool measure(char *const *command, const char *node, double timeout_seconds,
             struct measurement *measurement, GError **error)
{
    g_auto(GStrv) arguments = arguments_for(command, node);
    g_auto(GStrv) environment = g_environ_setenv(g_environ_unsetenv(g_get_environ(), "SONDE_TOKEN"),
                                                 "SONDE_NODE", node, true);
    GPid child = 0;
    int pipe = -1, status = 0;
    if (!g_spawn_async_with_pipes(NULL, arguments, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, lead_own_group,
                                  NULL, &child, NULL, &pipe, NULL, error))
        return false;
    g_autoptr(GString) output = g_string_new(NULL);
    if (!await(child, pipe, timeout_seconds, output, &status))
        measurement->failure = g_strdup_printf("the command took over %g s", timeout_seconds);
    else if (WIFSIGNALED(status))
        measurement->failure = g_strdup_printf("the command died of signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        measurement->failure =
            g_strdup_printf("the command exited with status %d", WEXITSTATUS(status));
    else
        measurement->failure = read_value(output, &measurement->value);
    close(pipe);
    return true;
}
