#include "blocks.h"

#include "sonde/base/random.h"

#include <math.h>

enum { BLOCK_SIZE = 420 };
static const double all_patches = 3;   /* of neighbouring nodes, with all their readings */
static const double all_scattered = 2; /* over all nodes, as sparse as sampling is */

struct ordering {
    const struct sample *samples;
    const int *locality;
};

static int by_locality(const void *a, const void *b, void *data)
{
    const struct ordering *ordering = data;
    return ordering->locality[ordering->samples[*(const int *)a].node] -
           ordering->locality[ordering->samples[*(const int *)b].node];
}

static void add_block(GPtrArray *blocks, struct series readings, const int *chosen, int count,
                      const struct fit_request *request)
{
    g_autofree struct sample *samples = g_new(struct sample, (unsigned)count);
    for (int k = 0; k < count; k++)
        samples[k] = readings.samples[chosen[k]];
    series_sort(samples, count);
    g_ptr_array_add(blocks, block_new(samples, count, request->kernels, request->climatology));
}

/* offset, from 0 to 1, moves the patches along the order of the nodes. */
static void add_window(GPtrArray *blocks, struct series readings, const struct fit_request *request,
                       int patches, int scattered, double offset)
{
    int count = (int)readings.count, size = BLOCK_SIZE, parts = (count + size - 1) / size;
    g_autofree int *order = g_new(int, readings.count);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    random_permutation(generator, count, order);
    if (parts > patches + scattered) {
        for (int k = 0; k < scattered; k++)
            add_block(blocks, readings, order + (size_t)k * size, size, request);
        parts = patches;
    }
    g_qsort_with_data(order, count, sizeof(int), by_locality,
                      &(struct ordering){readings.samples, request->kernels->locality});
    for (int64_t k = 0; k < parts; k++) {
        int first = (int)(k * count / parts), share = (int)((k + 1) * count / parts) - first;
        add_block(blocks, readings, order + first + (int)(offset * MAX(share - size, 0)),
                  MIN(share, size), request);
    }
}

GPtrArray *blocks_choose(const struct fit_request *request)
{
    int window_count = request->window_count;
    GPtrArray *blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_free);
    for (int w = 0; w < window_count; w++)
        add_window(blocks, request->windows[w], request, (int)ceil(all_patches / window_count),
                   (int)ceil(all_scattered / window_count), (w + 0.5) / window_count);
    return blocks;
}
