#include "screen.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

/* Distances from the middle 96% of the values, in its own width. */
static const double extreme = 6;
static const double absurd = 15;

struct range {
    double low, high;
};

static struct range bulk(const struct reading *readings, size_t count, double widths)
{
    enum { FEWEST = 200, MOST_SORTED = 4096 };
    struct range all = {-INFINITY, INFINITY};
    if (count < FEWEST)
        return all;
    size_t sorted = MIN(count, MOST_SORTED);
    g_autofree double *values = linalg_zeros(sorted, 1);
    for (size_t k = 0; k < sorted; k++) /* a prime stride, which no table's width shares */
        values[k] = readings[k * 1000003 % count].value;
    double low = linalg_quantile(sorted, values, 0.02),
           high = linalg_quantile(sorted, values, 0.98);
    double margin = widths * (high - low);
    return margin > 0 ? (struct range){low - margin, high + margin} : all;
}

static bool within(struct range range, double value)
{
    return value >= range.low && value <= range.high;
}

GArray *screen_ordinary(const struct reading *readings, size_t count)
{
    struct range range = bulk(readings, count, extreme);
    GArray *samples = g_array_sized_new(false, false, sizeof(struct sample), count);
    for (size_t k = 0; k < count; k++) {
        struct sample sample = sample_of(&readings[k]);
        if (within(range, sample.value))
            g_array_append_val(samples, sample);
    }
    return samples;
}

void tracker_screen(const struct reading *readings, size_t count, bool *held)
{
    struct range range = bulk(readings, count, absurd);
    g_autoptr(GHashTable) suspect = g_hash_table_new(NULL, NULL); /* node to its last reading */
    for (size_t k = 0; k < count; k++) {
        const struct reading *reading = &readings[k];
        void *node = GINT_TO_POINTER(reading->node);
        held[k] = !within(range, reading->value) && !reading->trusted;
        if (!held[k]) {
            g_hash_table_remove(suspect, node);
            continue;
        }
        const struct reading *before = g_hash_table_lookup(suspect, node);
        double outside = fmax(reading->value - range.high, range.low - reading->value);
        if (before && before->value != reading->value &&
            fabs(before->value - reading->value) < outside)
            held[k] = held[before - readings] = false;
        g_hash_table_insert(suspect, node, (void *)reading);
    }
}
