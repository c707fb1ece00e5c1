#include "wide.h"

#include "../sheet/heading.h"
#include "../text/text.h"
#include "choosing.h"

/* A column's heading is label 0, and the rows above and below follow. */
static int label_count(const struct layout *layout)
{
    return 1 + (int)layout->labels->len;
}

static const char *label(const struct layout *layout, int row, int column)
{
    return row ? ((const char **)layout->labels->pdata[row - 1])[column]
               : layout->columns[column].heading;
}

static const char *keep(struct layout *layout, const char *text)
{
    return g_string_chunk_insert(layout->strings, text);
}

static bool is_candidate(const struct column *column)
{
    return column->role == ROLE_IGNORED && !column->filters;
}

/* The text, or the text without its unit, if that is a node. */
static const char *as_node(struct layout *layout, struct reading_context *context, const char *text)
{
    if (context_has_node(context, text))
        return keep(layout, text);
    const char *name = NULL, *unit = NULL;
    heading_name_and_unit(text, layout->strings, &name, &unit);
    if (name != text && context_has_node(context, name))
        return name;
    g_autofree char *unbracketed = g_strchomp(g_strndup(text, strcspn(text, "([")));
    return context_has_node(context, unbracketed) ? keep(layout, unbracketed) : NULL;
}

/* The longest run of words that is a node, as in `temperature{room="barn"}`. "barn 2" is not barn.
 */
static const char *node_within(struct layout *layout, struct reading_context *context,
                               const char *text)
{
    struct heading_words words;
    heading_split(text, &words);
    const struct heading_word *word = words.word;
    for (int length = MIN(words.count, 8); length > 0; length--) {
        for (int first = 0, last = length - 1; last < words.count; first++, last++) {
            bool numbered = last + 1 < words.count && g_ascii_isdigit(*word[last + 1].text) &&
                            !word[last + 1].bracketed;
            g_autofree char *run = g_strndup(word[first].start, word[last].end - word[first].start);
            if (!numbered && context_has_node(context, run))
                return keep(layout, run);
        }
    }
    return NULL;
}

/* What is left of a column's labels once the quantity's words are taken out. */
struct remainder {
    enum heading_fit fit;
    int row;
    const char *rest;
};

static struct remainder fit_labels(struct layout *layout, int column, const char *wanted)
{
    struct remainder best = {FIT_NONE};
    for (int row = 0; row < label_count(layout); row++) {
        g_autofree char *rest = NULL;
        enum heading_fit fit = heading_fit(label(layout, row, column), wanted, &rest);
        fit = MIN(fit, FIT_WORDS); /* other columns have the node's name beside it */
        if (fit > best.fit)
            best = (struct remainder){fit, row, keep(layout, rest)};
    }
    return best;
}

static const char *find_node(struct layout *layout, struct reading_context *context, int column,
                             const struct remainder *remainder, bool loosely)
{
    for (int row = 0; row < label_count(layout); row++) {
        const char *whole = label(layout, row, column);
        const char *text = remainder->fit && row == remainder->row ? remainder->rest : whole;
        const char *node = (loosely ? node_within : as_node)(layout, context, text);
        if (!node && !loosely && text != whole)
            node = as_node(layout, context, whole);
        if (node)
            return node;
    }
    return NULL;
}

/* Without a graph, the nodes are in the first row of labels that tells the chosen columns apart. */
static void name_nodes(struct layout *layout, const struct remainder *remainders)
{
    for (int row = 0; row < label_count(layout); row++) {
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        bool distinct = true;
        for (int i = 0; i < layout->width && distinct; i++) {
            struct column *column = &layout->columns[i];
            const char *unit = NULL;
            if (!remainders[i].fit)
                continue;
            column->node = label(layout, row, i);
            if (row == remainders[i].row)
                heading_name_and_unit(remainders[i].rest, layout->strings, &column->node, &unit);
            distinct =
                g_ascii_isalnum(*column->node) || (*column->node && !strchr("([%", *column->node) &&
                                                   !g_str_has_prefix(column->node, "°"));
            distinct =
                distinct &&
                g_hash_table_add(seen, g_strdup_printf("%s\n%s", column->node,
                                                       column->quantity ? column->quantity : ""));
        }
        if (distinct)
            return;
    }
    for (int i = 0; i < layout->width; i++)
        layout->columns[i].node = NULL;
}

/* Of the session's quantities, the longest that the column's labels name in whole words. */
static struct remainder fit_quantities(struct layout *layout, const struct reading_context *context,
                                       int index)
{
    struct column *column = &layout->columns[index];
    struct remainder best = {FIT_NONE};
    for (const char *const *name = context->options->quantities; *name; name++) {
        struct remainder one = fit_labels(layout, index, *name);
        if (one.fit == FIT_WORDS && (!best.fit || strlen(*name) > strlen(column->quantity))) {
            best = one;
            column->quantity = *name;
        }
    }
    return best;
}

/* Keeps the columns that fit the option value_column best, or that name a quantity. False if the
 * columns are not told apart in that way. */
static bool choose_columns(struct layout *layout, struct reading_context *context,
                           struct remainder *remainders)
{
    const struct table_options *options = context->options;
    const char *wanted = options->words.value_column, *only = options->words.quantity;
    enum heading_fit best = FIT_NONE;
    if (!wanted && (!options->quantities || layout->column_of[ROLE_QUANTITY] >= 0))
        return false;
    for (int i = 0; i < layout->width; i++) {
        struct column *column = &layout->columns[i];
        if (!is_candidate(column) || column_is_text(column))
            continue;
        if (wanted) {
            remainders[i] = fit_labels(layout, i, wanted);
            column->quantity = context_find_quantity(context, wanted);
        } else if (!only || !as_node(layout, context, column->heading) || layout->labels->len) {
            remainders[i] = fit_quantities(layout, context, i);
        }
        best = MAX(best, remainders[i].fit);
    }
    for (int i = 0; i < layout->width; i++) {
        const char *quantity = layout->columns[i].quantity;
        if (remainders[i].fit < best || (!wanted && only && g_strcmp0(quantity, only) != 0))
            remainders[i].fit = FIT_NONE;
    }
    return wanted || best;
}

static void excuse(struct layout *layout, struct reading_context *context, int index)
{
    struct column *column = &layout->columns[index];
    g_autoptr(GError) fault = NULL;
    if (!*column->heading)
        g_set_error(&fault, SONDE_ERROR, SONDE_ERROR_INVALID, "column %d has no heading",
                    index + 1);
    else if (!context->options->graph)
        g_set_error(&fault, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "'%s' is taken for text, or names no node", EXCERPT(column->heading));
    else if (node_names_find(&context->known, column->name, &fault) >= 0)
        return;
    column->excuse = keep(layout, fault->message);
}

static bool refuse_columns(const struct layout *layout, struct reading_context *context,
                           GError **error)
{
    const char *wanted = context->options->words.value_column, *reason = NULL;
    for (int i = layout->width - 1; i >= 0; i--)
        reason = layout->columns[i].excuse ? layout->columns[i].excuse : reason;
    if (!reason && wanted &&
        column_by_option(layout, context, "value_column", wanted, true, error) < 0)
        return false;
    question_ask(&context->question, "node");
    return fail(error, SONDE_ERROR_INVALID,
                "the columns are not nodes: %s. For a file from one logger, set the option node; "
                "node_column names a column of nodes, and value_column the quantity in headings "
                "such as 'barn temp'",
                reason ? reason : "there is only a time");
}

static bool refuse_twice(const struct layout *layout, struct reading_context *context,
                         const char *node, GError **error)
{
    question_ask(&context->question, "value_column");
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        if (!column->node || g_ascii_strcasecmp(column->node, node) != 0)
            continue;
        bool below = heading_is_like(column->heading, node) && *column->unit;
        question_offer(&context->question, below ? column->unit : column->heading);
        question_offer_quantity(&context->question, below ? column->unit : column->name, "");
    }
    return fail(error, SONDE_ERROR_INVALID,
                "node '%s' heads two columns: if they are different quantities, choose one with "
                "the option value_column",
                EXCERPT(node));
}

static bool assign_values(struct layout *layout, struct reading_context *context, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < layout->width; i++) {
        struct column *column = &layout->columns[i];
        if (!column->node)
            continue;
        const struct graph *graph = context->options->graph;
        const char *id = graph
                             ? graph->nodes[node_names_find(&context->known, column->node, NULL)].id
                             : column->node;
        if (!g_hash_table_add(
                seen, g_strdup_printf("%s\n%s", id, column->quantity ? column->quantity : "")))
            return refuse_twice(layout, context, column->node, error);
        layout_assign(layout, i, ROLE_VALUE);
    }
    return layout->values->len > 0 || refuse_columns(layout, context, error);
}

bool wide_find_nodes(struct layout *layout, struct reading_context *context, GError **error)
{
    g_autofree struct remainder *remainders = g_new0(struct remainder, layout->width);
    bool chosen = choose_columns(layout, context, remainders), found = false;
    if (chosen && !context->options->graph)
        name_nodes(layout, remainders);
    for (int loosely = 0; loosely <= chosen && !found; loosely++) {
        for (int i = 0; i < layout->width; i++) {
            struct column *column = &layout->columns[i];
            if (!is_candidate(column) || (chosen && !remainders[i].fit))
                continue;
            if (context->options->graph &&
                (!column_is_text(column) || as_node(layout, context, column->heading)))
                column->node = find_node(layout, context, i, &remainders[i], loosely);
            else if (!chosen && *column->heading && !column_is_text(column))
                column->node = column->heading;
            found |= column->node != NULL;
        }
    }
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        if (is_candidate(column) && !column->node && (!chosen || remainders[i].fit))
            excuse(layout, context, i);
    }
    return assign_values(layout, context, error);
}
