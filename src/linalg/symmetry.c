/* Work across a square matrix's diagonal, on tiles that are transposed in registers. */
#include "sonde/base/vectorised.h"
#include "sonde/linalg/linalg.h"

#include <glib.h>

enum { TILE = 4, PANEL = 32 }; /* a panel's strided side stays in the cache */

typedef double lanes __attribute__((vector_size(TILE * sizeof(double)), aligned(8), may_alias));

static inline void transpose(lanes tile[TILE])
{
    lanes a = __builtin_shufflevector(tile[0], tile[1], 0, 4, 2, 6);
    lanes b = __builtin_shufflevector(tile[0], tile[1], 1, 5, 3, 7);
    lanes c = __builtin_shufflevector(tile[2], tile[3], 0, 4, 2, 6);
    lanes d = __builtin_shufflevector(tile[2], tile[3], 1, 5, 3, 7);
    tile[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
    tile[1] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
    tile[2] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
    tile[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

__attribute__((always_inline)) static inline void reflect_tile(size_t n, double *below,
                                                               double *above, bool average)
{
    lanes tile[TILE];
    for (size_t k = 0; k < TILE; k++)
        tile[k] = *(lanes *)(below + k * n);
    transpose(tile);
    for (size_t k = 0; k < TILE; k++) {
        if (average)
            tile[k] = (tile[k] + *(lanes *)(above + k * n)) / 2;
        *(lanes *)(above + k * n) = tile[k];
    }
    if (!average)
        return;
    transpose(tile);
    for (size_t k = 0; k < TILE; k++)
        *(lanes *)(below + k * n) = tile[k];
}

__attribute__((always_inline)) static inline void reflect(size_t n, double *a, bool average)
{
    size_t tiled = n - n % TILE;
    for (size_t panel = 0; panel < tiled; panel += PANEL)
        for (size_t i = panel; i < tiled; i += TILE)
            for (size_t j = panel; j < MIN(panel + PANEL, i); j += TILE)
                reflect_tile(n, a + j * n + i, a + i * n + j, average);
    for (size_t i = 0; i < n; i++)
        for (size_t j = i < tiled ? i - i % TILE : 0; j < i; j++)
            a[i * n + j] = a[j * n + i] =
                average ? (a[i * n + j] + a[j * n + i]) / 2 : a[j * n + i];
}

VECTORISED void linalg_mirror(int n, double *a)
{
    reflect(n, a, false);
}

VECTORISED void linalg_symmetrise(int n, double *a)
{
    reflect(n, a, true);
}
