/* L(w) = U diag(lambda) U', which gives the heat kernel at every scale and its derivative in w. */
#pragma once

#include "sonde/base/error.h"

struct spectrum {
    int n;
    double *vectors, *values; /* U, and lambda ascending */
    double *gains;            /* scratch, n */
};

struct spectrum *spectrum_new(int n);
void spectrum_free(struct spectrum *spectrum);
typedef struct spectrum Spectrum;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spectrum, spectrum_free)

/* Decomposes L(w), or a copy of any symmetric matrix. Fails only on overflow. */
bool spectrum_of_weights(struct spectrum *spectrum, const double *w, GError **error);
bool spectrum_of_matrix(struct spectrum *spectrum, const double *matrix, GError **error);

/* kernel = exp(-tau L). */
void spectrum_kernel(struct spectrum *spectrum, double tau, double *kernel);

/* out = U diag(gains) U', for gains of any sign; they are changed. */
void spectrum_compose(const struct spectrum *spectrum, double *gains, double *out);

/* Multiplies p, entry by entry, by the divided differences of exp(-tau lambda). If p was U' G U for
 * a gradient G in exp(-tau L), it becomes U' G U for the gradient in L. */
void spectrum_differentiate(struct spectrum *spectrum, double tau, double *p);

/* gradient = scale adjoint(U p U'). Overwrites p and scratch (n x n). */
void spectrum_pull_back(const struct spectrum *spectrum, double scale, double *p, double *scratch,
                        double *gradient);
