/* A record as text, made a part at a time in memory that does not grow with its rows. */
#pragma once

#include "sonde/record/grid.h"

/* What is known of a cell. VALUE is the reading nearest its time, if no other row is nearer to
 * that, and FILLED is that or else the mean. */
enum cell_column {
    CELL_MEAN,
    CELL_SD,
    CELL_LOWER,
    CELL_UPPER,
    CELL_MEASURED,
    CELL_VALUE,
    CELL_FILLED,
    CELL_COLUMNS,
};
bool cell_column_parse(const char *name, enum cell_column *column, GError **error);

/* One quantity. */
struct record_source {
    const char *quantity, *unit; /* either may be NULL */
    struct past past;
    bool (*fill)(void *data, const struct rows *rows, GError **error);
    void *data;
    int rows_at_once;
    bool warming_up; /* too few or all-equal readings, so the intervals are a guess */
};

struct record_form {
    enum { RECORD_LONG, RECORD_WIDE, RECORD_JSON } layout;
    enum cell_column wide;       /* what the cells of a wide table are */
    const char *spill_directory; /* where JSON keeps the members that must wait their turn */
};

struct record_writer;

/* Borrows the grid, the sources and their strings. JSON has one source. */
struct record_writer *record_writer_new(const struct grid *grid,
                                        const struct record_source *sources, int count,
                                        const struct record_form *form, GError **error);
void record_writer_free(struct record_writer *writer); /* accepts NULL */
typedef struct record_writer RecordWriter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordWriter, record_writer_free)

/* Fills the next part unless one is at hand, so that a failure shows before any text. */
bool record_writer_prepare(struct record_writer *writer, GError **error);

/* Appends the next few hundred kilobytes; nothing at the end. */
bool record_writer_next(struct record_writer *writer, GString *out, GError **error);

double record_writer_progress(const struct record_writer *writer); /* the share that is filled */
