/* Tells the formats apart, and hands each file to its reader. */
#include "../text/text.h"
#include "draft.h"

#include "sonde/formats/graph_json.h"

bool graph_file_is_foreign_json(const json_t *json)
{
    return json_object_get(json, "links") || json_object_get(json, "directed") ||
           json_object_get(json, "multigraph") || json_object_get(json, "features") ||
           json_object_get(json, "geometry");
}

/* Python writes a missing attribute as NaN, which JSON lacks. Gives a copy with null in its place.
 */
static GString *without_nan(const char *text, size_t length)
{
    GString *copy = g_string_sized_new(length);
    bool quoted = false, escaped = false;
    for (size_t i = 0; i < length; i++) {
        if (!quoted && length - i >= 3 && memcmp(text + i, "NaN", 3) == 0) {
            g_string_append(copy, "null");
            i += 2;
            continue;
        }
        quoted ^= text[i] == '"' && !escaped;
        escaped = text[i] == '\\' && !escaped;
        g_string_append_c(copy, text[i]);
    }
    return copy;
}

static bool read_json(struct draft *draft, const char *text, size_t length, GError **error)
{
    g_autoptr(GString) mended = memmem(text, length, "NaN", 3) ? without_nan(text, length) : NULL;
    json_t *json =
        text_parse_json(mended ? mended->str : text, mended ? mended->len : length, error);
    bool geographic = json_object_get(json, "features") || json_object_get(json, "geometry");
    bool ok = json && (geographic ? read_geojson : read_node_link)(draft, json, error);
    json_decref(json);
    return ok;
}

static bool read_file(struct draft *draft, const char *text, size_t length, GError **error)
{
    if (!text_check(&text, &length, error))
        return false;
    size_t blank = 0;
    while (blank < length && g_ascii_isspace(text[blank]))
        blank++;
    g_autofree char *start = g_strndup(text + blank, MIN(length - blank, 512));
    if (!*start)
        return fail(error, SONDE_ERROR_SYNTAX, "the file is empty");
    if (g_strcmp0(draft->options->format, "readings") == 0)
        return read_nodes_of_readings(draft, text, length, error);
    if (*start == '<')
        return read_graphml(draft, text, length, error);
    if (*start == '{' || *start == '[')
        return read_json(draft, text, length, error);
    if (*start == '%' && !g_ascii_strncasecmp(start + strspn(start, "%"), "MatrixMarket", 12))
        return read_matrix_market(draft, text, length, error);
    if (g_regex_match_simple("^(graph\\s*\\[|\\*vertices|(strict )?(di)?graph\\b.*\\{)", start,
                             G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
        return fail(error, SONDE_ERROR_SYNTAX,
                    "GML, Pajek and DOT files are not read: save the graph as GraphML");
    return read_graph_table(draft, text, length, error);
}

static bool read_parts(struct draft *draft, const char *text, size_t length, GError **error)
{
    enum { RECORD_SEPARATOR = 0x1E, MAX_PARTS = 100 };
    for (int parts = 1; parts <= MAX_PARTS; parts++) {
        const char *cut = length ? memchr(text, RECORD_SEPARATOR, length) : NULL;
        size_t size = cut ? (size_t)(cut - text) : length;
        if (!read_file(draft, text, size, error))
            return false;
        if (!cut)
            return true;
        text = cut + 1;
        length -= size + 1;
    }
    return fail(error, SONDE_ERROR_TOO_LARGE, "one text holds at most %d files", MAX_PARTS);
}

bool graph_file_read(const struct graph_text *files, size_t count,
                     const struct graph_file_options *options, struct graph_file *result,
                     GError **error)
{
    *result = (struct graph_file){NULL, json_object(), json_array()};
    struct table_options spelling = {0};
    if (!table_options_parse(&spelling, &(struct table_words){.decimal = options->decimal}, error))
        return false;
    if (options->weight && options->distance)
        return fail(error, SONDE_ERROR_INVALID, "name a weight or a distance, but not both");
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    g_autoptr(GPtrArray) ends = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) end_index = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    struct draft draft = {options, spelling.decimal, result, builder, 0, ends, end_index, edges};
    for (const struct graph_text *file = files; file < files + count; file++) {
        size_t length = file->length;
        g_autofree char *decoded =
            options->encoding ? text_decode(file->text, &length, options->encoding, error) : NULL;
        if ((options->encoding && !decoded) ||
            !read_parts(&draft, decoded ? decoded : file->text, length, error)) {
            if (file->name)
                g_prefix_error(error, "%s: ", file->name);
            return false;
        }
    }
    return draft_finish(&draft, error);
}

void graph_file_clear(struct graph_file *file)
{
    graph_unref(file->graph);
    json_decref(file->settings);
    json_decref(file->notes);
    json_decref(file->table);
    json_decref(file->quantities);
    *file = (struct graph_file){0};
}

json_t *graph_file_nodes(const struct graph_file *file)
{
    json_t *nodes = json_array();
    for (int i = 0; i < file->graph->node_count; i++) {
        json_t *node = node_to_json(&file->graph->nodes[i]);
        json_object_update(node, json_object_get(file->settings, file->graph->nodes[i].id));
        json_array_append_new(nodes, node);
    }
    return nodes;
}

char *graph_file_list_quantities(const json_t *settings)
{
    g_auto(GStrv) names = table_quantity_names(json_object_get(settings, "quantities"));
    return *names ? g_strjoinv(",", names) : NULL;
}

void graph_file_add_settings(const struct graph_file *file, json_t *settings)
{
    json_t *found = json_object();
    if (file->quantities)
        json_object_set_new(found, "quantities", json_deep_copy(file->quantities));
    if (file->crs && file->graph->coordinates == COORDINATES_PLANE)
        json_object_set_new(found, "crs", json_sprintf("EPSG:%d", file->crs));
    json_object_update_recursive(found, settings);
    json_object_update_new(settings, found);
}
