#include "clashes.h"

#include "../text/text.h"
#include "choosing.h"
#include "roles.h"

enum { MOST_TRAITS = 32, MOST_VALUES = 256, MOST_KEYS = 1 << 13 };

/* A column that is otherwise unused, followed from header to header by its heading. */
struct trait {
    char *heading;
    int column; /* under this header, or -1 */
    bool text;
    GPtrArray *values; /* distinct, in order; more than MOST_VALUES means too many */
    GHashTable *units; /* each of those to the unit in its first row */
};

/* The first row of each key, for the keys whose hash ends in so many zero bits. All the rows of a
 * key are thus seen together wherever they lie, in bounded memory. */
struct sample {
    GHashTable *firsts;
    int zero_bits;
    size_t rows, clashes, largest_group;
    size_t differing[MOST_TRAITS]; /* clashes in which each trait differs too */
};

struct first_row {
    gint64 key;
    uint64_t values;
    size_t group;
    uint32_t traits[MOST_TRAITS];
};

struct clashes {
    int count, unit_column;
    bool named; /* a column names the quantities, as it should */
    bool wide, filtered;
    size_t rows;
    struct trait traits[MOST_TRAITS];
    struct sample by_moment, by_node;
};

struct clashes *clashes_new(void)
{
    struct clashes *clashes = g_new0(struct clashes, 1);
    clashes->by_moment.firsts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    clashes->by_node.firsts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return clashes;
}

void clashes_free(struct clashes *clashes)
{
    for (int i = 0; i < clashes->count; i++) {
        g_free(clashes->traits[i].heading);
        g_ptr_array_unref(clashes->traits[i].values);
        g_hash_table_unref(clashes->traits[i].units);
    }
    g_hash_table_unref(clashes->by_moment.firsts);
    g_hash_table_unref(clashes->by_node.firsts);
    g_free(clashes);
}

static bool is_of_units(const char *heading)
{
    return text_find_heading(heading, WORDS("unit", "units", "unitofmeasure", "unitsofmeasure",
                                            "unitofmeasurement", "uom")) >= 0;
}

static void follow(struct clashes *clashes, const struct column *column, int index)
{
    struct trait *trait = clashes->traits;
    while (trait < clashes->traits + clashes->count &&
           !g_str_equal(trait->heading, column->heading))
        trait++;
    if (trait == clashes->traits + MOST_TRAITS)
        return;
    if (trait == clashes->traits + clashes->count)
        clashes->traits[clashes->count++] =
            (struct trait){g_strdup(column->heading), .values = g_ptr_array_new(),
                           .units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    trait->column = index;
    trait->text |= column->texts > 0;
}

/* Columns of text come first, should there be too many. */
void clashes_begin_header(struct clashes *clashes, const struct layout *layout)
{
    clashes->unit_column = -1;
    clashes->named = layout->column_of[ROLE_QUANTITY] >= 0;
    clashes->wide = layout->shape == SHAPE_WIDE;
    clashes->filtered = layout->condition_count > 1;
    for (int i = 0; i < clashes->count; i++)
        clashes->traits[i].column = -1;
    for (int text = 1; text >= 0; text--) {
        for (int i = 0; i < layout->width; i++) {
            const struct column *column = &layout->columns[i];
            bool spare = column->role == ROLE_IGNORED || i == layout->axis[AXIS_ELEVATION];
            if (spare && *column->heading && (column->texts > 0) == text)
                follow(clashes, column, i);
            if (spare && is_of_units(column->heading))
                clashes->unit_column = i;
        }
    }
}

/* FNV-1a, going on from `hash`, and mixed so that any of its bits will serve. */
static uint64_t hash_cell(uint64_t hash, const char *cell)
{
    for (; *cell; cell++)
        hash = (hash ^ (unsigned char)g_ascii_tolower(*cell)) * 0x100000001b3U;
    hash = (hash ^ hash >> 29 ^ 0xff) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static gboolean is_unsampled(void *first, void *value G_GNUC_UNUSED, void *sample)
{
    uint64_t mask = (UINT64_C(1) << ((struct sample *)sample)->zero_bits) - 1;
    return ((uint64_t)((struct first_row *)first)->key >> 32 & mask) != 0;
}

static void sample_row(struct sample *sample, const struct clashes *clashes,
                       const struct sheet *sheet, uint64_t key, uint64_t values)
{
    struct first_row row = {(gint64)key, values, 1};
    if (is_unsampled(&row, NULL, sample))
        return;
    for (int i = 0; i < clashes->count; i++) {
        const char *cell = sheet_cell(sheet, clashes->traits[i].column);
        row.traits[i] = clashes->traits[i].column < 0 ? 0 : (uint32_t)hash_cell(0, cell) | 1;
    }
    struct first_row *first = g_hash_table_lookup(sample->firsts, &row);
    sample->rows++;
    if (!first) {
        g_hash_table_add(sample->firsts, g_memdup2(&row, sizeof row));
    } else if (first->values != values) {
        sample->clashes++;
        first->group++;
        sample->largest_group = MAX(sample->largest_group, first->group);
        for (int i = 0; i < clashes->count; i++)
            sample->differing[i] +=
                row.traits[i] && first->traits[i] && row.traits[i] != first->traits[i];
    }
    if (g_hash_table_size(sample->firsts) > MOST_KEYS && sample->zero_bits < 32) {
        sample->zero_bits++;
        sample->rows -= g_hash_table_foreach_remove(sample->firsts, is_unsampled, sample);
    }
}

void clashes_add_row(struct clashes *clashes, const struct layout *layout,
                     const struct sheet *sheet)
{
    if (clashes->count == 0)
        return;
    uint64_t values = 0, key = 0xcbf29ce484222325U;
    for (unsigned i = 0; i < layout_values_in_row(layout, sheet); i++) {
        const char *cell = sheet_cell(sheet, g_array_index(layout->values, int, i));
        values = cell_is_missing(cell) ? values : hash_cell(values + i + 1, cell);
    }
    if (!values)
        return;
    clashes->rows++;
    for (struct trait *trait = clashes->traits; trait < clashes->traits + clashes->count; trait++) {
        const char *cell = sheet_text(sheet, trait->column);
        if (!*cell || trait->values->len > MOST_VALUES || g_hash_table_contains(trait->units, cell))
            continue;
        char *value = g_strdup(strlen(cell) > GRAPH_MAX_ID_BYTES ? EXCERPT(cell) : cell);
        g_ptr_array_add(trait->values, g_hash_table_contains(trait->units, value) ? "" : value);
        g_hash_table_insert(trait->units, value,
                            g_strdup(EXCERPT(sheet_cell(sheet, clashes->unit_column))));
    }
    key = hash_cell(hash_cell(key, layout_cell(layout, sheet, ROLE_NODE)),
                    layout_cell(layout, sheet, ROLE_QUANTITY));
    for (int i = 0; i < layout->condition_count; i++) /* the user has seen to these */
        key = hash_cell(key, sheet_cell(sheet, layout->conditions[i].column));
    sample_row(&clashes->by_node, clashes, sheet, key, values);
    for (enum role role = ROLE_TIME; role <= ROLE_ZONE; role++)
        key = hash_cell(key, layout_cell(layout, sheet, role));
    if (layout_is_timed(layout) || !clashes->wide)
        sample_row(&clashes->by_moment, clashes, sheet, key, values);
}

/* A quantity's name recurs. Numbers that are measured, such as a signal's strength, differ between
 * repeats too, so numbers must also be few, or part every clash in a table that is full of them. */
static bool tells_apart(const struct clashes *clashes, int index)
{
    const struct sample *sample = &clashes->by_moment;
    const struct trait *trait = &clashes->traits[index];
    size_t distinct = trait->values->len, differing = sample->differing[index];
    if (differing == 0 || 2 * differing < sample->clashes ||
        distinct > MAX(sample->largest_group, clashes->rows / 2))
        return false;
    return trait->text || (8 * sample->clashes >= sample->rows &&
                           (differing == sample->clashes || distinct <= sample->largest_group));
}

/* Quantities that are never read at one moment give no clash, and only a heading can show them. A
 * vague heading counts if its column varies within a node. */
static int rank_by_heading(const struct clashes *clashes, int index)
{
    static const char *const vague[] = {"valuetype",
                                        "element",
                                        "key",
                                        "type",
                                        "datatype",
                                        "kind",
                                        "channel",
                                        "parametercode",
                                        "parametername",
                                        "param",
                                        "variablecode",
                                        "variablename",
                                        "property",
                                        "sensortype",
                                        "measure",
                                        "species",
                                        NULL};
    const char *heading = clashes->traits[index].heading;
    bool within_node = clashes->by_node.differing[index] > 0;
    if (heading_names_quantities(heading))
        return within_node || !(clashes->named || clashes->filtered) ? 3 : 0;
    if (is_of_units(heading))
        return within_node || !(clashes->named || clashes->filtered) ? 1 : 0;
    return within_node && !clashes->wide && text_find_heading(heading, vague) >= 0 ? 3 : 0;
}

static const struct trait *find_culprit(const struct clashes *clashes)
{
    const struct trait *found = NULL;
    int best = 0;
    for (int i = 0; i < clashes->count; i++) {
        const struct trait *trait = &clashes->traits[i];
        int named = rank_by_heading(clashes, i), count = (int)trait->values->len;
        bool apart = tells_apart(clashes, i);
        if (count < 2 || (!named && (!apart || count > MOST_VALUES)))
            continue;
        /* The most telling heading, then text, then the fewest values. */
        int score = (4 * apart + (named ? named : 2)) * 1024 + 512 * trait->text + 300 - count;
        if (score > best) {
            best = score;
            found = trait;
        }
    }
    return found;
}

bool clashes_check(const struct clashes *clashes, struct question *question, GError **error)
{
    const struct trait *trait = find_culprit(clashes);
    if (!trait)
        return true;
    question_ask(question, "where");
    for (unsigned i = 0; i < trait->values->len; i++) {
        const char *value = trait->values->pdata[i];
        g_autofree char *choice = g_strdup_printf("%s=%s", trait->heading, value);
        if (!*value)
            continue;
        question_offer(question, choice);
        question_offer_quantity(question, value, g_hash_table_lookup(trait->units, value));
    }
    g_autofree char *list = question_list(question);
    return fail(error, SONDE_ERROR_INVALID,
                "the column '%s' tells apart rows of several quantities: set the option where to "
                "%s. If it holds %s instead, name it with the option %s",
                EXCERPT(trait->heading), list, trait->text ? "nodes" : "a time of day",
                trait->text ? "node_column" : "time_column, as in date+hour");
}
