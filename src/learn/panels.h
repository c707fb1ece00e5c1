/* Polynomials in a sparse matrix, applied to many vectors at once in single precision. A panel has
 * LANES columns, stored row by row, and is small enough to stay in the cache for a whole
 * recurrence.
 */
#pragma once

#include <glib.h>

enum { LANES = 64 };

typedef float Row[LANES];

/* By rows. */
struct sparse {
    int n;
    int *starts;     /* n + 1 */
    GArray *entries; /* of struct entry */
};
struct entry {
    int column;
    float value;
};

struct sparse sparse_make(int n);
void sparse_clear(struct sparse *sparse);
void sparse_take(struct sparse *sparse, const double *matrix); /* a symmetric one's non-zeros */

/* Zeroed and aligned. The caller frees them with g_aligned_free. */
Row *rows_new(size_t count);

/* out = in - s x. */
void panel_subtract_product(const struct sparse *s, const Row *x, const Row *in, Row *out);

/* `count` polynomials p_f = sum c[f * terms + k] T_k in a matrix M, and the room to apply them. */
struct filters {
    const struct sparse *doubled; /* 2 M */
    int count, terms;
    const float *c;
    Row *scratch[2]; /* two panels */
};

/* out[f] = p_f(M) x, for each f. */
void filters_spread(const struct filters *filters, const Row *x, Row *const *out);

/* Returns sum p_f(M) x[f], in the scratch. */
const Row *filters_gather(const struct filters *filters, Row *const *x);

/* A square matrix is its panels, one after another, each with a row for every column of them all.
 * out = panel p of the transpose. */
void panels_turn(size_t padded, const Row *matrix, size_t p, Row *out);

/* Row i of the panel is matrix[i * row_step + lane * lane_step], and 0 from `lanes` on. */
struct window {
    size_t rows, lanes, row_step, lane_step;
};
void panel_load(struct window window, const double *matrix, Row *panel);
void panel_store(struct window window, const Row *panel, double *matrix);
