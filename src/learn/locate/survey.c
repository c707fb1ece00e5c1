#include "survey.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { LEAST_READINGS = 3, SMALL_GRAPH = 256, CANDIDATES_PER_ROUND = 16 };

void survey_clear(struct survey *survey)
{
    g_clear_pointer(&survey->diffusion, diffusion_free);
    g_free(survey->signal);
    g_free(survey->candidates);
}

/* Keeps what the sensors see of v: its values where they are, less any fitted background. */
static void as_read(const struct survey *survey, double *v)
{
    int n = survey->diffusion->graph->node_count;
    double level = survey->fits_background ? cblas_ddot(n, v, 1, survey->read, 1) : 0;
    for (int i = 0; i < n; i++)
        v[i] = survey->read[i] * (v[i] - level / survey->observed);
}

bool survey_start(struct survey *survey, const struct graph *graph, const double *values,
                  double background, GError **error)
{
    size_t n = graph->node_count;
    *survey = (struct survey){
        .diffusion = diffusion_new(graph),
        .signal = linalg_zeros(n, 5),
        .fits_background = isnan(background),
        .candidates = g_new0(int, n),
    };
    survey->read = survey->signal + n;
    survey->scratch = survey->read + n;
    for (size_t i = 0; i < n; i++) {
        if (isnan(values[i]))
            continue;
        background = isnan(background) ? values[i] : background; /* equal values cancel exactly */
        survey->signal[i] = values[i] - background;
        survey->read[i] = 1;
        survey->observed++;
    }
    if (graph->edge_count == 0)
        return fail(error, SONDE_ERROR_INVALID, "the graph has no edges for heat to spread along");
    if (survey->observed < LEAST_READINGS)
        return fail(error, SONDE_ERROR_INVALID,
                    "locating sources needs readings at %d nodes or more, and there are %d",
                    LEAST_READINGS, survey->observed);
    as_read(survey, survey->signal);
    survey->unit = cblas_dnrm2((int)n, survey->signal, 1);
    if (!isnormal(survey->unit))
        return fail(
            error, SONDE_ERROR_INVALID,
            "the readings are all at the background level, so there is no source to locate");
    cblas_dscal((int)n, 1 / survey->unit, survey->signal, 1);
    return true;
}

static void spread(struct survey *survey, const double *from, double *to)
{
    cblas_dcopy(survey->diffusion->graph->node_count, from, 1, to, 1);
    diffusion_apply(survey->diffusion, to);
}

static void spread_from(struct survey *survey, int node, double *to)
{
    memset(to, 0, survey->diffusion->graph->node_count * sizeof(double));
    to[node] = 1;
    diffusion_apply(survey->diffusion, to);
}

double survey_pursue(struct survey *survey, double tau, int rounds)
{
    int n = survey->diffusion->graph->node_count;
    double *left = survey->scratch, *seen = left + n, *score = seen + n;
    g_autofree bool *listed = g_new0(bool, n);
    survey->candidate_count = 0;
    for (int i = 0; n <= SMALL_GRAPH && i < n; i++)
        survey->candidates[survey->candidate_count++] = i;

    diffusion_set_scale(survey->diffusion, tau);
    cblas_dcopy(n, survey->signal, 1, left, 1);
    spread(survey, survey->read, seen);
    for (int round = 0; round < rounds; round++) {
        spread(survey, left, score);
        for (int i = 0; i < n; i++)
            score[i] =
                (survey->positive ? fmax(score[i], 0) : score[i]) / sqrt(fmax(seen[i], 1e-6));
        int best = (int)cblas_idamax(n, score, 1);
        while (survey->candidate_count < (round + 1) * CANDIDATES_PER_ROUND && n > SMALL_GRAPH) {
            int next = (int)cblas_idamax(n, score, 1);
            if (score[next] == 0)
                break;
            if (!listed[next])
                survey->candidates[survey->candidate_count++] = next;
            listed[next] = true;
            score[next] = 0;
        }
        spread_from(survey, best, score);
        as_read(survey, score);
        double norm = cblas_ddot(n, score, 1, score, 1) + DBL_MIN;
        cblas_daxpy(n, -cblas_ddot(n, score, 1, left, 1) / norm, score, 1, left, 1);
    }
    return cblas_ddot(n, left, 1, left, 1);
}

/* A fitted background is taken out as a rank-one term, which keeps each column's work local. */
void survey_project(struct survey *survey, double tau, int count, const int *nodes, double *gram,
                    double *c)
{
    size_t n = survey->diffusion->graph->node_count;
    double *column = survey->scratch, *seen = column + n;
    diffusion_set_scale(survey->diffusion, tau);
    spread(survey, survey->read, seen);
    double weight = survey->fits_background ? 1.0 / survey->observed : 0;
    for (size_t a = 0; a < (size_t)count; a++) {
        spread_from(survey, nodes[a], column);
        for (size_t i = 0; i < n; i++)
            column[i] *= survey->read[i];
        c[a] = cblas_ddot((int)n, column, 1, survey->signal, 1);
        diffusion_apply(survey->diffusion, column);
        for (size_t b = 0; b < (size_t)count; b++)
            gram[a * count + b] = column[nodes[b]] - weight * seen[nodes[a]] * seen[nodes[b]];
    }
}

void survey_subtract(struct survey *survey, double tau, double *h)
{
    diffusion_set_scale(survey->diffusion, tau);
    diffusion_apply(survey->diffusion, h);
    as_read(survey, h);
    for (int i = 0; i < survey->diffusion->graph->node_count; i++)
        h[i] = survey->signal[i] - h[i];
}

double survey_gain_over_glitch(struct survey *survey, const double *left, int node,
                               double amplitude)
{
    int n = survey->diffusion->graph->node_count;
    double *column = survey->scratch;
    spread_from(survey, node, column);
    as_read(survey, column);
    size_t peak = cblas_idamax(n, column, 1);
    double norm = cblas_ddot(n, column, 1, column, 1) + DBL_MIN;
    double heat = cblas_ddot(n, column, 1, left, 1) + amplitude * norm;
    double glitch = left[peak] + amplitude * column[peak];
    return heat * heat / norm -
           glitch * glitch / (1 - (double)survey->fits_background / survey->observed);
}
