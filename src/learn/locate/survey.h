/* One signal, read at some nodes, and how well heat from each candidate source would match it. */
#pragma once

#include "diffusion.h"

typedef struct survey {
    struct diffusion *diffusion;
    double *signal; /* less its background, with unit energy; zero where not read */
    double *read;   /* one where it was */
    double unit;    /* what the signal was divided by */
    int observed;
    bool fits_background;
    bool positive; /* no source is a sink */
    int candidate_count, *candidates;
    double *scratch;
} Survey;

/* A NAN background is fitted. Fails if the values cannot show a source. */
bool survey_start(struct survey *survey, const struct graph *graph, const double *values,
                  double background, GError **error);
void survey_clear(struct survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Takes `rounds` sources out of the signal by matching pursuit, and returns the energy left. The
 * nodes around each become the candidates; on a small graph all nodes are. */
double survey_pursue(struct survey *survey, double tau, int rounds);

/* gram = D'D and c = D'x, where D's columns are the heat from each of nodes[count], as read. */
void survey_project(struct survey *survey, double tau, int count, const int *nodes, double *gram,
                    double *c);

/* Overwrites the amplitudes h[nodes] with what their heat leaves of the signal, as read. */
void survey_subtract(struct survey *survey, double tau, double *h);

/* After survey_subtract() has given `left`: how much more energy the node's heat explains, which
 * was taken out at that amplitude, than an error in the one reading where it is strongest. */
double survey_gain_over_glitch(struct survey *survey, const double *left, int node,
                               double amplitude);
