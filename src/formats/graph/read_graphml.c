/* GraphML, on GLib's XML parser, which expands no entities and opens nothing. */
#include "../text/text.h"
#include "node_list.h"

enum { MAX_DEPTH = 64, MAX_KEYS = 10000 };

struct key {
    const char *name, *fallback;
    int slot; /* as a node's attribute */
    bool of_nodes, of_edges;
};

struct link {
    const char *source, *target, *value;
    size_t line;
};

struct graphml {
    struct draft *draft;
    struct node_list nodes;
    GArray *links;
    GHashTable *keys;     /* id to struct key */
    GPtrArray *key_order; /* owns them */
    const struct key *value_key;
    bool value_chosen;

    int depth;
    struct open {
        enum { IN_OTHER, IN_KEY, IN_DEFAULT, IN_GRAPH, IN_NODE, IN_EDGE, IN_DATA } kind;
        int row;
        struct key *key;
    } open[MAX_DEPTH + 1];
    GString *text;
};

static const char *attribute(const char **names, const char **values, const char *name)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, name))
            return *values;
    return NULL;
}

static const char *keep(struct graphml *file, const char *text)
{
    return g_string_chunk_insert(file->nodes.strings, text ? text : "");
}

static size_t line_of(GMarkupParseContext *context)
{
    int line = 0;
    g_markup_parse_context_get_position(context, &line, NULL);
    return line;
}

static struct key *add_key(struct graphml *file, const char *id, const char *name,
                           const char *scope)
{
    struct key *key = g_new0(struct key, 1);
    bool all = !scope || g_str_equal(scope, "all");
    key->name = keep(file, name ? name : id);
    key->slot = node_list_slot(file->draft, key->name);
    key->of_nodes = all || g_str_equal(scope, "node");
    key->of_edges = all || g_str_equal(scope, "edge");
    g_ptr_array_add(file->key_order, key);
    g_hash_table_insert(file->keys, (char *)keep(file, id), key);
    return key;
}

static bool choose_value(struct graphml *file, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new(), names = g_ptr_array_new();
    for (unsigned i = 0; i < file->key_order->len; i++) {
        struct key *key = file->key_order->pdata[i];
        if (key->of_edges) {
            g_ptr_array_add(keys, key);
            g_ptr_array_add(names, (char *)key->name);
        }
    }
    int chosen = -1;
    file->value_chosen = true;
    if (!draft_choose_value(file->draft, (const char **)names->pdata, (int)names->len, &chosen,
                            error))
        return false;
    file->value_key = chosen < 0 ? NULL : keys->pdata[chosen];
    for (unsigned i = 0; chosen >= 0 && i < keys->len && !file->value_key->fallback; i++)
        if (g_str_equal(names->pdata[i], file->value_key->name))
            file->value_key = keys->pdata[i];
    return true;
}

static bool add_link(struct graphml *file, const char *source, const char *target, size_t line,
                     GError **error)
{
    if (!file->value_chosen && !choose_value(file, error))
        return false;
    if (file->links->len == GRAPH_MAX_EDGES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "a graph has at most %d edges", GRAPH_MAX_EDGES);
    struct link link = {keep(file, source), keep(file, target),
                        file->value_key ? file->value_key->fallback : NULL, line};
    g_array_append_val(file->links, link);
    return true;
}

static bool open_element(struct graphml *file, const char *element, const char **names,
                         const char **values, size_t line, GError **error)
{
    struct open *parent = &file->open[file->depth], *open = parent + 1;
    *open = (struct open){IN_OTHER, parent->row, parent->key};
    if (file->depth++ == 0 && !g_str_equal(element, "graphml"))
        return fail(error, SONDE_ERROR_SYNTAX, "the XML is <%s>, not <graphml>", EXCERPT(element));
    if (g_str_equal(element, "data")) {
        const char *id = attribute(names, values, "key");
        *open =
            (struct open){IN_DATA, parent->row, id ? g_hash_table_lookup(file->keys, id) : NULL};
    } else if (parent->kind == IN_GRAPH && g_str_equal(element, "edge")) {
        *open = (struct open){IN_EDGE, (int)file->links->len};
        return add_link(file, attribute(names, values, "source"),
                        attribute(names, values, "target"), line, error);
    } else if (parent->kind == IN_GRAPH && g_str_equal(element, "node")) {
        *open = (struct open){IN_NODE, node_list_add(&file->nodes, line, error)};
        if (open->row < 0)
            return false;
        node_list_set(&file->nodes, open->row, SLOT_KEY, attribute(names, values, "id"));
    } else if (g_str_equal(element, "graph")) {
        open->kind = IN_GRAPH;
    } else if (file->depth == 2 && g_str_equal(element, "key")) {
        if (file->key_order->len == MAX_KEYS)
            return fail(error, SONDE_ERROR_TOO_LARGE, "there are over %d keys", MAX_KEYS);
        open->kind = IN_KEY;
        open->key = add_key(file, attribute(names, values, "id"),
                            attribute(names, values, "attr.name"), attribute(names, values, "for"));
    } else if (parent->kind == IN_KEY && g_str_equal(element, "default")) {
        open->kind = IN_DEFAULT;
    } else if (g_str_equal(element, "hyperedge")) {
        return fail(error, SONDE_ERROR_INVALID, "hyperedges are not read");
    }
    return true;
}

static void start(GMarkupParseContext *context, const char *element, const char **names,
                  const char **values, void *data, GError **error)
{
    struct graphml *file = data;
    const char *colon = strchr(element, ':');
    g_string_truncate(file->text, 0);
    if (file->depth == MAX_DEPTH)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE, "elements nest over %d deep",
                    MAX_DEPTH);
    else if (!open_element(file, colon ? colon + 1 : element, names, values, line_of(context),
                           error))
        g_prefix_error(error, "line %zu: ", line_of(context));
}

/* networkx writes a key for each type that an attribute takes. */
static bool is_value_key(const struct graphml *file, const struct key *key)
{
    return file->value_key && key->of_edges && g_str_equal(key->name, file->value_key->name);
}

static void end(GMarkupParseContext *context G_GNUC_UNUSED, const char *element G_GNUC_UNUSED,
                void *data, GError **error G_GNUC_UNUSED)
{
    struct graphml *file = data;
    const struct open *open = &file->open[file->depth--], *parent = open - 1;
    if (!open->key || (open->kind != IN_DATA && open->kind != IN_DEFAULT))
        return;
    const char *text = g_strstrip(file->text->str);
    if (open->kind == IN_DEFAULT)
        open->key->fallback = strlen(text) <= GRAPH_MAX_ID_BYTES ? keep(file, text) : NULL;
    else if (parent->kind == IN_NODE)
        node_list_set(&file->nodes, open->row, open->key->slot, text);
    else if (parent->kind == IN_EDGE && is_value_key(file, open->key))
        g_array_index(file->links, struct link, open->row).value = keep(file, text);
    else if (parent->kind == IN_GRAPH && g_str_equal(open->key->name, "crs"))
        node_list_set_crs(&file->nodes, text); /* OSMnx */
    g_string_truncate(file->text, 0);
}

static void take_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, gsize length,
                      void *data, GError **error G_GNUC_UNUSED)
{
    g_string_append_len(((struct graphml *)data)->text, text, (gssize)length);
}

/* Applies the keys' defaults. Gephi's x and y, which come with r, g and b, are of its drawing. */
static void review_keys(struct graphml *file)
{
    const char *fallback[SLOT_COUNT] = {NULL};
    int colours = 0;
    for (unsigned i = 0; i < file->key_order->len; i++) {
        const struct key *key = file->key_order->pdata[i];
        colours += key->of_nodes && strlen(key->name) == 1 && strchr("rgb", *key->name);
        if (key->of_nodes && key->slot >= 0 && key->fallback)
            fallback[key->slot] = key->fallback;
    }
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        for (int row = 0; fallback[slot] && row < (int)file->nodes.places->len; row++)
            if (!node_list_get(&file->nodes, row, slot))
                node_list_set(&file->nodes, row, slot, fallback[slot]);
    if (colours == 3 && file->links->len > 0 && file->nodes.slots[SLOT_X]) {
        file->nodes.xy = XY_DRAWING;
        draft_note(file->draft, "x and y are left out: they place the nodes in a drawing");
    }
}

/* igraph calls its nodes n0, n1, ... and keeps their names in an attribute. */
static int find_ids(const struct node_list *nodes)
{
    for (int row = 0; row < (int)nodes->places->len; row++) {
        char made_up[16];
        g_snprintf(made_up, sizeof made_up, "n%d", row);
        if (g_strcmp0(node_list_get(nodes, row, SLOT_KEY), made_up) != 0)
            return SLOT_KEY;
    }
    int slot = node_list_find_ids(nodes, true);
    return slot < 0 ? SLOT_KEY : slot;
}

static bool commit(struct graphml *file, GError **error)
{
    review_keys(file);
    if (!node_list_commit(&file->nodes, find_ids(&file->nodes), error))
        return false;
    g_autoptr(GHashTable) ids = node_list_ids_by_key(&file->nodes);
    for (unsigned i = 0; i < file->links->len; i++) {
        const struct link *link = &g_array_index(file->links, struct link, i);
        const char *source = g_hash_table_lookup(ids, link->source);
        const char *target = g_hash_table_lookup(ids, link->target);
        if (!draft_add_edge(file->draft, source ? source : link->source,
                            target ? target : link->target, link->value, DECIMAL_POINT, error)) {
            g_prefix_error(error, "line %zu: ", link->line);
            return false;
        }
    }
    return true;
}

bool read_graphml(struct draft *draft, const char *text, size_t length, GError **error)
{
    static const GMarkupParser parser = {start, end, take_text};
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct link));
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) key_order = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) content = g_string_new(NULL);
    struct graphml file = {draft, .links = links, .keys = keys, .key_order = key_order,
                           .text = content};
    node_list_init(&file.nodes, draft, "line");
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &file, NULL);
    g_autoptr(GError) fault = NULL;
    bool ok = g_markup_parse_context_parse(context, text, (gssize)length, &fault) &&
              g_markup_parse_context_end_parse(context, &fault) && commit(&file, &fault);
    node_list_clear(&file.nodes);
    if (ok)
        return true;
    bool ours = fault->domain == SONDE_ERROR;
    g_autofree char *message =
        g_utf8_make_valid(fault->message, MIN((gssize)strlen(fault->message), 400));
    return fail(error, ours ? fault->code : SONDE_ERROR_SYNTAX, "%s%s",
                ours ? "" : "bad XML: ", message);
}
