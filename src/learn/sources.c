#include "sources.h"

#include "sonde/base/vectorised.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

/* The scratch's rows. */
enum { RESIDUAL, NORM, GAIN, CHANCE, DIAGONAL, FACTOR };

double *dictionary_scratch(int atoms)
{
    return linalg_zeros(atoms, FACTOR + MAX_SLOTS);
}

static double *scratch_row(const struct dictionary *dictionary, size_t row)
{
    return dictionary->scratch + row * dictionary->atoms;
}

/* It is spread over all of G, so it is fetched once for all the offers of a pass. */
static void fetch_diagonal(const struct dictionary *dictionary)
{
    double *diagonal = scratch_row(dictionary, DIAGONAL);
    for (size_t a = 0, n = dictionary->atoms; a < n; a++)
        diagonal[a] = dictionary->gram[a * n + a] + dictionary->ridge;
}

/* What each atom would add to the sources in the slots: it would explain residual^2 / norm more,
 * at the amplitude residual / norm. */
struct offers {
    double *residual, *norm, *gain;
};

/* One step of a Cholesky factorisation of G + ridge I for each filled slot, carried along all the
 * atoms at once. An atom already in a slot gains -INFINITY. */
VECTORISED static struct offers make_offers(const struct dictionary *dictionary, const double *c,
                                            int slot_count, const int *slots)
{
    size_t n = dictionary->atoms, rank = 0;
    double *restrict residual = scratch_row(dictionary, RESIDUAL);
    double *restrict norm = scratch_row(dictionary, NORM), ridge = dictionary->ridge;
    double *restrict gain = scratch_row(dictionary, GAIN),
                     *factor = scratch_row(dictionary, FACTOR);
    memcpy(residual, c, n * sizeof(double));
    memcpy(norm, scratch_row(dictionary, DIAGONAL), n * sizeof(double));
    for (int k = 0; k < slot_count; k++) {
        if (slots[k] == EMPTY_SLOT)
            continue;
        size_t s = slots[k];
        double *restrict row = factor + rank * n;
        memcpy(row, dictionary->gram + s * n, n * sizeof(double));
        for (size_t j = 0; j < rank; j++) {
            const double *earlier = factor + j * n, weight = earlier[s];
            for (size_t a = 0; a < n; a++)
                row[a] -= weight * earlier[a];
        }
        double scale = 1 / sqrt(MAX(norm[s], ridge)), share = residual[s] * scale;
        for (size_t a = 0; a < n; a++) {
            row[a] *= scale;
            residual[a] -= share * row[a];
            norm[a] -= row[a] * row[a];
        }
        rank++;
    }
    for (size_t a = 0; a < n; a++) {
        norm[a] = MAX(norm[a], ridge);
        gain[a] = residual[a] * residual[a] / norm[a];
    }
    for (size_t a = 0; dictionary->positive && a < n; a++)
        gain[a] = residual[a] > 0 ? gain[a] : -INFINITY;
    for (int k = 0; k < slot_count; k++)
        if (slots[k] != EMPTY_SLOT)
            gain[slots[k]] = -INFINITY;
    return (struct offers){residual, norm, gain};
}

static int best_offer(int atoms, const double *gain)
{
    int best = 0;
    for (int a = 1; a < atoms; a++)
        best = gain[a] > gain[best] ? a : best;
    return best;
}

double sources_choose(const struct dictionary *dictionary, const double *c, int slot_count,
                      int *slots, int slot)
{
    slots[slot] = EMPTY_SLOT;
    fetch_diagonal(dictionary);
    const double *gain = make_offers(dictionary, c, slot_count, slots).gain;
    int best = best_offer(dictionary->atoms, gain);
    if (gain[best] < 0) /* no atom is on offer */
        return 0;
    slots[slot] = best;
    return gain[best];
}

/* exp(z) to six digits for z from -25 to 0, as exp(z / 64)^64. Unlike the library's, it vectorises.
 */
static inline double small_exp(double z)
{
    double y = z / 64, e = 1;
    for (int k = 7; k > 0; k--)
        e = 1 + y * (1.0 / k) * e;
    for (int k = 0; k < 6; k++)
        e *= e;
    return e;
}

/* Fills chance[] in proportion to exp(gain / (2 noise) + log_odds) sqrt(ridge / norm), where the
 * empty slot has 1. Returns the total with the empty slot's. */
VECTORISED static double weigh(const struct dictionary *dictionary, const struct offers *offers,
                               double noise_variance, double log_odds, double *chance)
{
    const double *gain = offers->gain, *norm = offers->norm;
    double precision = 0.5 / noise_variance, ridge = dictionary->ridge, top = 0;
#pragma omp simd reduction(max : top)
    for (int a = 0; a < dictionary->atoms; a++)
        top = MAX(top, gain[a]);
    top *= precision;
    double empty = -log_odds - top, shift = top + fmax(empty, 0), total = exp(fmin(empty, 0));
    const double least = -25, nothing = 1.001 * exp(least); /* no chance is left at the least */
    for (int a = 0; a < dictionary->atoms; a++) {
        double z = precision * gain[a] - shift;
        chance[a] = MAX(z, least);
    }
#pragma omp simd reduction(+ : total)
    for (int a = 0; a < dictionary->atoms; a++) {
        double odds = (small_exp(chance[a]) - nothing) * sqrt(ridge / norm[a]);
        chance[a] = (odds + fabs(odds)) / 2;
        total += chance[a];
    }
    return total;
}

/* The atom in whose chance the running total passes `left`, or else the empty slot. */
VECTORISED static int atom_at(int atoms, const double *chance, double left)
{
    enum { STRIDE = 32 };
    int a = 0;
    for (; a + STRIDE < atoms; a += STRIDE) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int k = 0; k < STRIDE; k++)
            sum += chance[a + k];
        if (sum > left)
            break;
        left -= sum;
    }
    for (; a < atoms; a++) {
        left -= chance[a];
        if (left < 0)
            return a;
    }
    return EMPTY_SLOT;
}

void sources_sweep(const struct dictionary *dictionary, const double *c, double noise_variance,
                   double log_odds, int slot_count, int *slots, GRand *generator, double *tally)
{
    int n = dictionary->atoms;
    double *chance = scratch_row(dictionary, CHANCE), total = 0;
    fetch_diagonal(dictionary);
    struct offers offers = {0};
    for (int k = 0; k < slot_count; k++) {
        /* Two empty slots in a row face the same odds. */
        if (k == 0 || slots[k - 1] != EMPTY_SLOT || slots[k] != EMPTY_SLOT) {
            slots[k] = EMPTY_SLOT;
            offers = make_offers(dictionary, c, slot_count, slots);
            total = weigh(dictionary, &offers, noise_variance, log_odds, chance);
        }
        slots[k] = atom_at(n, chance, total * g_rand_double(generator));
        for (int a = 0; tally && total > 0 && a < n; a++) {
            tally[a] += chance[a] / total;
            tally[n + a] += chance[a] / total * offers.residual[a] / offers.norm[a];
        }
    }
}

/* Gauss-Jordan elimination in place: at this size a call to LAPACK costs more than the work. */
void sources_fit(const struct dictionary *dictionary, const double *c, int slot_count,
                 const int *slots, struct support *support)
{
    int size = 0, *atom = support->atom;
    for (int k = 0; k < slot_count; k++)
        if (slots[k] != EMPTY_SLOT)
            atom[size++] = slots[k];
    double *a = support->inverse, ridge = dictionary->ridge, volume = 1;
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            a[i * size + j] =
                dictionary->gram[(size_t)atom[i] * dictionary->atoms + atom[j]] + ridge * (i == j);

    for (int k = 0; k < size; k++) {
        double pivot = MAX(a[k * size + k], ridge), reciprocal = 1 / pivot;
        volume *= pivot / ridge;
        a[k * size + k] = 1;
        for (int j = 0; j < size; j++)
            a[k * size + j] *= reciprocal;
        for (int i = 0; i < size; i++) {
            if (i == k)
                continue;
            double factor = a[i * size + k];
            a[i * size + k] = 0;
            for (int j = 0; j < size; j++)
                a[i * size + j] -= factor * a[k * size + j];
        }
    }

    support->size = size;
    support->log_volume = log(volume);
    support->explained = 0;
    for (int i = 0; i < size; i++) {
        support->amplitude[i] = 0;
        for (int j = 0; j < size; j++)
            support->amplitude[i] += a[i * size + j] * c[atom[j]];
        support->explained += support->amplitude[i] * c[atom[i]];
    }
}
