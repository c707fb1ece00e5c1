/* Rows that share a node and a time but differ in their value. A column that tells them apart,
 * such as a parameter's code or a depth, means that the table stacks several quantities. */
#pragma once

#include "layout.h"

struct clashes;
struct clashes *clashes_new(void);
void clashes_free(struct clashes *clashes);
typedef struct clashes Clashes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Clashes, clashes_free)

void clashes_begin_header(struct clashes *clashes, const struct layout *layout);
void clashes_add_row(struct clashes *clashes, const struct layout *layout,
                     const struct sheet *sheet);

/* Refuses a table of several quantities, and asks which is meant. */
bool clashes_check(const struct clashes *clashes, struct question *question, GError **error);
