/* Finding a column by a name or by a list of names, and asking the user where that fails. */
#pragma once

#include "layout.h"

/* The usual ones, best first, as text_find_heading takes them. */
extern const char *const node_headings[], *const value_headings[], *const id_headings[];

bool context_has_node(struct reading_context *context, const char *name);

/* The session's quantity that a heading or a cell names, or NULL. */
const char *context_find_quantity(const struct reading_context *context, const char *name);

/* Whether the column has no role yet. One that bears a node's id is that node's, even if the id is
 * "sensor" or "day". */
bool column_is_free(const struct layout *layout, struct reading_context *context, int column);

/* The free column that bears the earliest of the names, or -1. */
int column_by_names(const struct layout *layout, struct reading_context *context,
                    const char *const *names);

/* The one column whose heading best fits what an option says, preferring those with numbers if
 * `numeric`; -1 after an error. */
int column_by_option(const struct layout *layout, struct reading_context *context,
                     const char *option, const char *wanted, bool numeric, GError **error);

static inline bool column_is_text(const struct column *column)
{
    return column->texts + column->dates > 0 && column->numbers == 0;
}

/* Starts the question afresh. */
void question_ask(struct question *question, const char *option);
void question_offer(struct question *question, const char *choice);
void question_offer_quantity(struct question *question, const char *name, const char *unit);
/* The first few choices as "'a', 'b' or 'c'". The caller frees it. */
char *question_list(const struct question *question);
void question_clear(struct question *question);
