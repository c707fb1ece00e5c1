#include "sonde/cli/inputs.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void table_words_clear(struct table_words *words)
{
    for (int i = 0; i < TABLE_WORD_COUNT; i++)
        g_free(*table_word(words, i));
}

void graph_file_options_clear(struct graph_file_options *options)
{
    g_free(options->format);
    g_free(options->id);
    g_free(options->weight);
    g_free(options->distance);
    g_free(options->decimal);
    g_free(options->quantities);
    g_free(options->encoding);
    g_free(options->columns);
}

static char **gathering; /* GLib passes no data to the callbacks of a command's main options */

static gboolean gather(const char *name G_GNUC_UNUSED, const char *value, void *data G_GNUC_UNUSED,
                       GError **error)
{
    g_autofree char *before = *gathering;
    *gathering = before ? g_strconcat(before, ";", value, NULL) : g_strdup(value);
    if (!strchr(value, '='))
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--where takes COLUMN=VALUE");
    return strchr(value, '=') != NULL;
}

void *input_gather_into(char **place)
{
    gathering = place;
    return (void *)gather;
}

GBytes *input_read(const char *path, GError **error)
{
    path = g_str_equal(path, "-") ? "/dev/stdin" : path;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
        return file ? g_mapped_file_get_bytes(file) : NULL;
    }
    char *text = NULL;
    gsize length = 0;
    return g_file_get_contents(path, &text, &length, error) ? g_bytes_new_take(text, length) : NULL;
}

struct table *input_table(const char *path, const struct table_words *words,
                          const struct graph *graph, bool allow_untimed, GError **error)
{
    const char *const only[] = {words->quantity, NULL};
    struct table_options options = {graph, *only ? only : NULL, .allow_untimed = allow_untimed};
    if (!table_options_parse(&options, words, error))
        return NULL;
    g_autoptr(GTimeZone) zone = options.zone;
    g_autoptr(GBytes) bytes = input_read(path, error);
    if (!bytes)
        return NULL;
    struct table *table =
        table_load(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &options, error);
    if (!table) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    for (unsigned i = 0; i < table->rejects->len; i++)
        g_printerr("%s: %s\n", path, (char *)table->rejects->pdata[i]);
    for (int i = 0; table->reject_count > table->rejects->len && i < table->causes.count; i++)
        g_printerr("%s: %" PRId64 " in all: %s\n", path, table->causes.list[i].count,
                   table->causes.list[i].text);
    return table;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

bool input_graph(char *const *paths, int count, const struct graph_file_options *options,
                 struct graph_file *result, GError **error)
{
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree struct graph_text *files = g_new(struct graph_text, count);
    *result = (struct graph_file){0};
    for (int i = 0; i < count; i++) {
        GBytes *bytes = input_read(paths[i], error);
        if (!bytes)
            return false;
        g_ptr_array_add(contents, bytes);
        files[i] =
            (struct graph_text){paths[i], g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
    }
    if (!graph_file_read(files, count, options ? options : &(struct graph_file_options){0}, result,
                         error))
        return false;
    const struct graph *graph = result->graph;
    g_printerr("%d node%s, %d edge%s, %d component%s\n", graph->node_count,
               plural(graph->node_count), graph->edge_count, plural(graph->edge_count),
               graph->component_count, plural(graph->component_count));
    for (size_t i = 0; i < json_array_size(result->notes); i++)
        g_printerr("  %s\n", json_string_value(json_array_get(result->notes, i)));
    return true;
}

bool output_write(const GString *text, GError **error)
{
    return (fwrite(text->str, 1, text->len, stdout) == text->len && fflush(stdout) == 0) ||
           fail(error, SONDE_ERROR_INTERNAL, "the output cannot be written: %s", g_strerror(errno));
}

char *output_printable(const json_t *value)
{
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return g_strdup_printf(fabs(json_real_value(value)) < 1000 ? "%.4g" : "%.7g",
                               json_real_value(value));
    GString *text = g_string_new(NULL);
    const char *at = json_is_string(value) ? json_string_value(value) : "-";
    for (; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text,
                                g_unichar_iscntrl(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    return g_string_free(text, false);
}

void options_clear(const GOptionEntry *options)
{
    for (; options->long_name; options++)
        if (options->arg == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)options->arg_data, g_free);
}
