#include "node_names.h"

#include "text.h"

void node_names_clear(struct node_names *names)
{
    g_clear_pointer(&names->folded, g_hash_table_unref);
    g_clear_pointer(&names->unpadded, g_hash_table_unref);
}

static void index_names(struct node_names *names)
{
    names->folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->unpadded = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < names->graph->node_count; i++) {
        char *id = names->graph->nodes[i].id, *folded = text_fold(id);
        bool shared = g_hash_table_contains(names->folded, folded);
        g_hash_table_insert(names->folded, folded, GINT_TO_POINTER(shared ? 0 : i + 1));
        if (*id == '0')
            g_hash_table_insert(names->unpadded, id + strspn(id, "0"), id);
    }
}

int node_names_find(struct node_names *names, const char *name, GError **error)
{
    int index = graph_find(names->graph, name);
    if (index >= 0)
        return index;
    if (!names->folded)
        index_names(names);
    g_autofree char *folded = text_fold(name);
    index = GPOINTER_TO_INT(g_hash_table_lookup(names->folded, folded)) - 1;
    const char *padded = g_hash_table_lookup(names->unpadded, name);
    if (index < 0 && padded)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "there is no node '%s', but there is '%s': were leading zeros dropped?",
                    EXCERPT(name), EXCERPT(padded));
    else if (index < 0)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "there is no node '%s'",
                    EXCERPT(name));
    return index;
}
