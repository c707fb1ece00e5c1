/* The few sources behind one signal x = D h + noise. Each source's amplitude is Gaussian and is
 * integrated out, so all that matters is G = D'D, c = D'x and the ratio of the two variances. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_SLOTS = 16, EMPTY_SLOT = -1 };

struct dictionary {
    int atoms;
    const double *gram; /* G */
    double ridge;       /* noise variance over source variance; above zero */
    double *scratch;    /* dictionary_scratch(atoms) */
    bool positive;      /* amplitudes are half-normal: no atom is offered a negative one */
};

double *dictionary_scratch(int atoms);

/* The posterior of the amplitudes, given which atoms are sources. With A = G_SS + ridge I: */
struct support {
    int size, atom[MAX_SLOTS];
    double amplitude[MAX_SLOTS];           /* A^-1 c_S */
    double inverse[MAX_SLOTS * MAX_SLOTS]; /* A^-1, size x size */
    double explained;                      /* c_S' A^-1 c_S */
    double log_volume;                     /* log det (A / ridge) */
};

void sources_fit(const struct dictionary *dictionary, const double *c, int slot_count,
                 const int *slots, struct support *support);

/* Puts in the slot the atom that explains most beside the other slots'. Returns how much. */
double sources_choose(const struct dictionary *dictionary, const double *c, int slot_count,
                      int *slots, int slot);

/* One collapsed Gibbs pass: each slot is redrawn given the others. log_odds is the prior of an atom
 * against an empty slot; INFINITY keeps every slot filled. If tally is not NULL, each draw adds its
 * probabilities to tally[atoms], and the same times the amplitude to tally[atoms + atoms]. */
void sources_sweep(const struct dictionary *dictionary, const double *c, double noise_variance,
                   double log_odds, int slot_count, int *slots, GRand *generator, double *tally);
