/* The quantities of a table, as the settings of a session that is to take it. */
#include "../text/text.h"
#include "reader.h"

#include "sonde/formats/json_text.h"

static bool pass_reading(void *context G_GNUC_UNUSED,
                         const struct raw_reading *reading G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    return true;
}

static void note_first_reject(void *account, size_t line, const char *reason)
{
    static const char lead[] = "the first reject would be line ";
    json_t *notes = json_object_get(account, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (g_str_has_prefix(json_string_value(json_array_get(notes, i)), lead))
            return;
    json_array_append_new(notes, json_sprintf("%s%zu: %s", lead, line, reason));
}

bool table_examine(const char *text, size_t length, const struct table_options *options,
                   json_t *account, struct table_nodes *nodes, GError **error)
{
    json_object_clear(account);
    return table_read_nodes(text, length, options,
                            &(struct table_sink){pass_reading, note_first_reject, account, account},
                            nodes, error);
}

static char *as_name(const char *heading)
{
    char *name = g_strstrip(g_str_to_ascii(heading, "C"));
    return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
}

static void take_units(json_t *settings, const json_t *account, bool add)
{
    const json_t *found = json_object_get(account, "quantities");
    for (size_t i = 0; i < json_array_size(found); i++) {
        const json_t *quantity = json_array_get(found, i);
        g_autofree char *name = as_name(json_string_value(json_object_get(quantity, "name")));
        if (add && !json_object_get(settings, name))
            json_object_set_new(settings, name, json_object());
        if (json_object_get(quantity, "unit"))
            json_object_set(json_object_get(settings, name), "unit",
                            json_object_get(quantity, "unit"));
    }
}

char **table_quantity_names(const json_t *quantities)
{
    char **names = g_new0(char *, json_object_size(quantities) + 1), **next = names;
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)quantities, name, value) *next++ = g_strdup(name);
    return names;
}

json_t *table_find_quantities(const char *text, size_t length, const struct table_options *options,
                              const char *wanted, json_t *account, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    g_auto(TableNodes) unsplit = {0}, nodes = {0};
    g_autoptr(GError) several = NULL;
    bool all = g_str_equal(wanted, "all");
    if (!table_examine(text, length, options, account, &unsplit, &several) && all &&
        json_array_size(json_object_get(account, "quantities")) == 0) {
        g_propagate_error(error, g_steal_pointer(&several));
        return NULL;
    }
    g_auto(GStrv) words = g_strsplit(all ? "" : wanted, ",", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *name = as_name(*word);
        json_object_set_new(settings, name, json_object());
    }
    take_units(settings, account, all);
    if (json_object_size(settings) == 0) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "the table does not show several quantities: list them in the option "
                    "quantities, or leave it out");
        return NULL;
    }
    g_auto(GStrv) names = table_quantity_names(settings);
    struct table_options named = *options;
    named.quantities = (const char *const *)names;
    if (!table_examine(text, length, &named, account, &nodes, error))
        return NULL;
    take_units(settings, account, false);
    return g_steal_pointer(&settings);
}
