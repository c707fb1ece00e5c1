/* The rows of a table in order, each under the header that governs it. */
#pragma once

#include "layout.h"

struct walk {
    struct sheet sheet;
    struct reading_context context;
    struct layout *layout; /* also after a refusal, if a header was read */
    size_t filtered;       /* rows that the options where and quantity left out */
    int preamble_rows;     /* above the first header */
    int probe;             /* a column in which a reading's row never has a heading */
    const char *looked_until;
};

enum step { STEP_ROW, STEP_HEADER, STEP_END, STEP_FAILED };

/* Borrows the text. Clear the walk in either case. */
bool walk_open(struct walk *walk, const char *text, size_t length,
               const struct table_options *options, GError **error);
void walk_clear(struct walk *walk);

/* Goes to the first header, and gives STEP_HEADER or STEP_FAILED. */
enum step walk_start(struct walk *walk, GError **error);

/* STEP_HEADER means that the layout has changed. A row may be a bad one. */
enum step walk_next(struct walk *walk, GError **error);
