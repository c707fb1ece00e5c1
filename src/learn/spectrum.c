#include "spectrum.h"
#include "pairs.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

struct spectrum *spectrum_new(int n)
{
    struct spectrum *spectrum = g_new(struct spectrum, 1);
    *spectrum = (struct spectrum){n, linalg_zeros(n, n), g_new0(double, n), g_new0(double, n)};
    return spectrum;
}

void spectrum_free(struct spectrum *spectrum)
{
    g_free(spectrum->vectors);
    g_free(spectrum->values);
    g_free(spectrum->gains);
    g_free(spectrum);
}

static bool decompose(struct spectrum *spectrum, GError **error)
{
    return linalg_eigen(spectrum->n, spectrum->vectors, spectrum->values) ||
           fail(error, SONDE_ERROR_INVALID,
                "the fit overflowed: check the size of the values and of the parameters");
}

bool spectrum_of_weights(struct spectrum *spectrum, const double *w, GError **error)
{
    pairs_laplacian(spectrum->n, w, spectrum->vectors);
    return decompose(spectrum, error);
}

bool spectrum_of_matrix(struct spectrum *spectrum, const double *matrix, GError **error)
{
    memcpy(spectrum->vectors, matrix, sizeof(double) * spectrum->n * spectrum->n);
    return decompose(spectrum, error);
}

/* Gains are floored far below rounding, as products of subnormal numbers are very slow. */
static const double *decay(struct spectrum *spectrum, double tau)
{
    for (int a = 0; a < spectrum->n; a++)
        spectrum->gains[a] = exp(fmax(-tau * spectrum->values[a], -100));
    return spectrum->gains;
}

void spectrum_kernel(struct spectrum *spectrum, double tau, double *kernel)
{
    linalg_compose(spectrum->n, spectrum->vectors, decay(spectrum, tau), kernel);
}

void spectrum_compose(const struct spectrum *spectrum, double *gains, double *out)
{
    size_t n = spectrum->n;
    double least = gains[0];
    for (size_t a = 0; a < n; a++)
        least = fmin(least, gains[a]);
    for (size_t a = 0; a < n; a++)
        gains[a] -= least;
    linalg_compose(spectrum->n, spectrum->vectors, gains, out);
    for (size_t i = 0; i < n; i++)
        out[i * n + i] += least;
}

void spectrum_differentiate(struct spectrum *spectrum, double tau, double *p)
{
    size_t n = spectrum->n;
    const double *e = decay(spectrum, tau), *lambda = spectrum->values;
    for (size_t b = 0; b < n; b++) {
        for (size_t a = 0; a < n; a++) {
            double gap = lambda[a] - lambda[b];
            /* The quotient is 0/0 at equal eigenvalues (stars, twin leaves, components). Near
             * them the mean slope is right to 1e-11. */
            p[b * n + a] *= fabs(tau * gap) > 1e-5 ? (e[a] - e[b]) / gap : -tau * (e[a] + e[b]) / 2;
        }
    }
}

void spectrum_pull_back(const struct spectrum *spectrum, double scale, double *p, double *scratch,
                        double *gradient)
{
    int n = spectrum->n;
    multiply(PLAIN_PLAIN, n, n, n, 1, spectrum->vectors, p, 0, scratch);
    multiply(PLAIN_TURNED, n, n, n, 1, scratch, spectrum->vectors, 0, p);
    pairs_adjoint(n, scale, p, gradient);
}
