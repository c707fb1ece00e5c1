/* A search finds the likeliest sources and scale; a Gibbs sampler then wanders from there over the
 * sources, the noise and nearby scales. The amplitudes and the noise's size are integrated out. */
#include "sweep.h"
#include "../sources.h"
#include "rivals.h"
#include "survey.h"

#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { SLOTS = LOCATE_MAX_SOURCES, RIDGES = 24, SWEEPS = 400, SCALES = 5, FEW_ATOMS = 48 };
static const double scales_scanned[] = {2.5, 1, 6, 0.4, 15, 0.15};
static const double AMPLE_WORK = 1e9;  /* about a second, after which the search cuts corners */
static const double LOG_TAU_RANGE = 5; /* of the scales that are searched */
/* Well above the rounding in D'D, which would otherwise be fitted where heat has evened out. */
static const double LEAST_RIDGE = 1e-13;
static const double UNSPREAD = 0.25; /* the chance that one reading far from the rest is a source */

/* The candidates, or some of them, at one scale. */
typedef struct lens {
    double tau, *c;
    struct dictionary dictionary;
} Lens;

static void lens_clear(struct lens *lens)
{
    g_clear_pointer(&lens->c, g_free);
    g_clear_pointer(&lens->dictionary.scratch, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lens, lens_clear)

static struct lens lens_make(struct survey *survey, double tau, int count, const int *nodes)
{
    double *c = linalg_zeros(count, count + 1);
    survey_project(survey, tau, count, nodes, c + count, c);
    return (struct lens){
        tau, c, {count, c + count, 1, dictionary_scratch(count), survey->positive}};
}

struct inquiry {
    struct survey *survey;
    int sources;          /* 0 if unknown */
    int most;             /* the slots in use: those given, or as many as the readings can show */
    double log_odds;      /* of one node in a slot, against none */
    double freedom;       /* the readings, less one for a fitted background */
    double ridge[RIDGES]; /* noise over source variance, equally likely beforehand */
};

struct guess {
    double tau, evidence;
    int slots[SLOTS];
};

static double unexplained(const struct support *support)
{
    return fmax(1 - support->explained, 1e-13);
}

/* What half-normal amplitudes add to the evidence: log 2 P(amplitude > 0) for each, by the logistic
 * approximation. */
static double signs_evidence(const struct inquiry *inquiry, const struct support *support)
{
    double noise = unexplained(support) / inquiry->freedom, sum = 0;
    for (int k = 0; k < support->size; k++) {
        double variance = noise * fmax(support->inverse[k * support->size + k], DBL_MIN);
        double z = 1.7 * support->amplitude[k] / sqrt(variance);
        sum += G_LN2 - (z < -30 ? -z : log1p(exp(-z)));
    }
    return sum;
}

/* log p(signal, sources | tau, ridge), but for a constant. */
static double evidence(const struct inquiry *inquiry, struct lens *lens, double ridge,
                       const int *slots, struct support *support)
{
    lens->dictionary.ridge = ridge;
    sources_fit(&lens->dictionary, lens->c, SLOTS, slots, support);
    double prior = inquiry->survey->positive ? signs_evidence(inquiry, support) : 0;
    for (int k = 0; k < support->size && !inquiry->sources; k++)
        prior += inquiry->log_odds + log(inquiry->most - k);
    return prior - (support->log_volume + inquiry->freedom * log(unexplained(support))) / 2;
}

static double best_evidence(const struct inquiry *inquiry, struct lens *lens, const int *slots)
{
    struct support support;
    double best = -INFINITY;
    for (int r = 0; r < RIDGES; r++)
        best = fmax(best, evidence(inquiry, lens, inquiry->ridge[r], slots, &support));
    return best;
}

/* The best two or three sources by trying them all: single swaps get stuck when noise is low. */
static void try_all(struct lens *lens, int count, int *slots)
{
    int atoms = lens->dictionary.atoms;
    double best = -1;
    for (int a = 0; a < atoms; a++) {
        for (int b = 0; b < (count == 3 ? a : 1); b++) {
            int trial[] = {a, b, EMPTY_SLOT};
            struct support support;
            sources_choose(&lens->dictionary, lens->c, count, trial, count - 1);
            sources_fit(&lens->dictionary, lens->c, count, trial, &support);
            if (support.explained > best) {
                best = support.explained;
                memcpy(slots, trial, count * sizeof(int));
            }
        }
    }
}

/* Adds one source after another, swapping each for a better, and keeps what beats *best. */
static void search(const struct inquiry *inquiry, struct lens *lens, struct guess *best)
{
    for (int r = 2; r < RIDGES; r += RIDGES - 4) { /* as if noisy, then as if clean */
        struct guess guess = {lens->tau};
        for (int k = 0; k < SLOTS; k++)
            guess.slots[k] = EMPTY_SLOT;
        for (int count = 1; count <= inquiry->most; count++) {
            lens->dictionary.ridge = inquiry->ridge[r];
            if (count == 2 || (count == 3 && lens->dictionary.atoms <= FEW_ATOMS))
                try_all(lens, count, guess.slots);
            for (int k = count - 1; k < 4 * count; k++)
                sources_choose(&lens->dictionary, lens->c, count, guess.slots, k % count);
            guess.evidence = best_evidence(inquiry, lens, guess.slots);
            if (count >= inquiry->sources && guess.evidence > best->evidence)
                *best = guess;
        }
    }
}

static void search_at(const struct inquiry *inquiry, double tau, struct guess *best)
{
    struct survey *survey = inquiry->survey;
    g_auto(Lens) lens = lens_make(survey, tau, survey->candidate_count, survey->candidates);
    search(inquiry, &lens, best);
}

/* The evidence for the guess's sources at another scale, which needs only their own columns. */
static double evidence_at(const struct inquiry *inquiry, const struct guess *guess, double tau)
{
    int nodes[SLOTS], slots[SLOTS], count = 0;
    for (int k = 0; k < SLOTS; k++) {
        slots[k] = guess->slots[k] == EMPTY_SLOT ? EMPTY_SLOT : count;
        if (slots[k] != EMPTY_SLOT)
            nodes[count++] = inquiry->survey->candidates[guess->slots[k]];
    }
    g_auto(Lens) lens = lens_make(inquiry->survey, tau, count, nodes);
    return best_evidence(inquiry, &lens, slots);
}

/* Climbs in log tau with halving steps, and returns the posterior's width there. */
static double refine_scale(const struct inquiry *inquiry, struct guess *guess)
{
    double width = 0.5;
    for (int halvings = 1; halvings <= 20; halvings++) {
        double step = ldexp(1, -halvings), tau = guess->tau, here = guess->evidence, fall = 0;
        for (int side = -1; side <= 1; side += 2) {
            double trial = tau * exp(side * step), found = evidence_at(inquiry, guess, trial);
            fall += here - found;
            if (found > guess->evidence) {
                guess->evidence = found;
                guess->tau = trial;
            }
        }
        width = step / sqrt(fmax(fall, 1e-9));
        if (fabs(fall) < 2 || inquiry->survey->diffusion->work > 4 * AMPLE_WORK)
            break;
    }
    return fmin(width, 0.5);
}

/* Finds the likeliest scale and sources. Returns the width in log tau, or 0 to keep one scale. */
static double find_scale(const struct inquiry *inquiry, double start, struct guess *best)
{
    const double *work = &inquiry->survey->diffusion->work;
    for (size_t k = 0; k < G_N_ELEMENTS(scales_scanned) && *work < AMPLE_WORK; k++)
        if (scales_scanned[k] != start)
            search_at(inquiry, scales_scanned[k], best);
    /* With little noise the evidence has many peaks, and a small graph can afford to look for them.
     */
    double coarse = best->tau;
    for (int k = -6; k <= 6 && inquiry->survey->candidate_count <= FEW_ATOMS; k++)
        search_at(inquiry, coarse * pow(1.12, k), best);
    double width = 0;
    for (int round = 0; round < 4; round++) {
        width = refine_scale(inquiry, best);
        /* At a wrong scale, extra sources patch the shape. Try the right one without them. */
        struct guess fewer = *best;
        for (int k = SLOTS - 1; k > 0 && !inquiry->sources && *work < 2 * AMPLE_WORK; k--) {
            if (fewer.slots[k] == EMPTY_SLOT)
                continue;
            fewer.slots[k] = EMPTY_SLOT;
            fewer.evidence = evidence_at(inquiry, &fewer, fewer.tau);
            double narrower = refine_scale(inquiry, &fewer);
            if (fewer.evidence > best->evidence) {
                *best = fewer;
                width = narrower;
            }
        }
        double before = best->evidence;
        if (*work < 2 * AMPLE_WORK)
            search_at(inquiry, best->tau, best);
        if (best->evidence < before + 0.1)
            break;
    }
    return *work < 2 * AMPLE_WORK ? width : 0;
}

/* Draws a scale and a ridge given the sources, and leaves the fit in support. *joint is the log of
 * the sources' evidence, summed over the scales and averaged over the ridges. */
static struct lens *draw_lens(const struct inquiry *inquiry, int count, struct lens *lenses,
                              const int *slots, GRand *generator, struct support *support,
                              double *joint)
{
    double chance[SCALES * RIDGES], top = -INFINITY, total = 0;
    for (int k = 0; k < count * RIDGES; k++) {
        chance[k] =
            evidence(inquiry, &lenses[k / RIDGES], inquiry->ridge[k % RIDGES], slots, support);
        top = fmax(top, chance[k]);
    }
    for (int k = 0; k < count * RIDGES; k++)
        total += chance[k] = exp(chance[k] - top);
    *joint = top + log(total / RIDGES);
    int k = random_weighted(generator, count * RIDGES, chance);
    evidence(inquiry, &lenses[k / RIDGES], inquiry->ridge[k % RIDGES], slots, support);
    return &lenses[k / RIDGES];
}

static double draw_chi_squared(GRand *generator, double freedom)
{
    double v = 2 / (9 * freedom); /* Wilson and Hilferty */
    return freedom * pow(fmax(1 - v + sqrt(v) * random_normal(generator), 0.1), 3);
}

/* The log of the constant that evidence() leaves out of the sources' prior. */
static double prior_constant(const struct inquiry *inquiry)
{
    double n = inquiry->survey->diffusion->graph->node_count, constant = 0;
    for (int k = 0; k < inquiry->sources; k++)
        constant += log((k + 1) / (n - k));
    return inquiry->sources ? constant : -inquiry->most * log1p(n * exp(inquiry->log_odds));
}

/* A source that shows at one node alone may not have spread yet, or be a glitch. */
static void doubt_lone_readings(struct survey *survey, struct location *found)
{
    g_autofree double *left = linalg_zeros(survey->diffusion->graph->node_count, 1);
    struct suspect *end = found->suspects + found->suspect_count;
    for (const struct suspect *s = found->suspects; s < end; s++)
        left[s->node] = s->probability * s->amplitude / survey->unit;
    survey_subtract(survey, found->tau, left);
    double noise = fmax(pow(found->noise_sd / survey->unit, 2), DBL_MIN);
    for (struct suspect *s = found->suspects; s < end; s++) {
        if (s->probability < UNSPREAD)
            continue;
        double gain = survey_gain_over_glitch(survey, left, s->node,
                                              s->probability * s->amplitude / survey->unit);
        double spread = 1 / (1 + 2 * exp(fmin(-gain / (2 * noise), 100)));
        s->probability = UNSPREAD + (s->probability - UNSPREAD) * spread;
    }
}

/* Beforehand, a diffusion is as likely as both rivals. If the signal is spikes, one of them may be
 * a source that has not spread, and the higher the likelier. */
static void weigh_against_rivals(const struct survey *survey, double log_evidence,
                                 struct location *found)
{
    struct rivals rivals = rivals_weigh(survey, found->noise_sd / survey->unit);
    double top = fmax(log_evidence, fmax(rivals.smooth, rivals.spiky)), energy = DBL_MIN;
    double diffusion = 2 * exp(fmax(log_evidence - top, -20)); /* keeps the suspects in order */
    double spiky = exp(rivals.spiky - top), total = diffusion + spiky + exp(rivals.smooth - top);
    for (int i = 0; i < survey->diffusion->graph->node_count; i++)
        energy += survey->read[i] * pow(survey->signal[i] - rivals.centre, 2);
    for (struct suspect *s = found->suspects; s < found->suspects + found->suspect_count; s++) {
        double height = survey->read[s->node] * (survey->signal[s->node] - rivals.centre);
        height = survey->positive ? fmax(height, 0) : height;
        double unspread = spiky * UNSPREAD * height * height / energy;
        s->amplitude = unspread > diffusion * s->probability ? survey->unit * height : s->amplitude;
        s->probability = (diffusion * s->probability + unspread) / total;
    }
    found->credibility = (diffusion * found->credibility + spiky * UNSPREAD) / total;
}

/* log p(signal) is the posterior mean of log p(signal, sources) plus the posterior's entropy, here
 * that of independent sources. `share` is the prior mass of each lens's scale. */
static struct location *sample(const struct inquiry *inquiry, int lens_count, struct lens *lenses,
                               double share, int *slots, uint32_t seed)
{
    struct survey *survey = inquiry->survey;
    int atoms = survey->candidate_count;
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    g_autofree double *tally = linalg_zeros(atoms, 2);
    struct location *found = g_new(struct location, 1);
    *found = (struct location){atoms, g_new0(struct suspect, atoms), .onset = NAN,
                               .observed = survey->observed};
    double log_evidence = prior_constant(inquiry) + log(share), any = 0, joint;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        struct support support;
        struct lens *lens =
            draw_lens(inquiry, lens_count, lenses, slots, generator, &support, &joint);
        log_evidence += joint / SWEEPS;
        any += (double)(support.size > 0) / SWEEPS;
        double noise = unexplained(&support) / draw_chi_squared(generator, inquiry->freedom);
        found->tau += lens->tau / SWEEPS;
        found->sources += (double)support.size / SWEEPS;
        found->noise_sd += survey->unit * sqrt(noise) / SWEEPS;
        found->explained += fmin(support.explained, 1) / SWEEPS;
        sources_sweep(&lens->dictionary, lens->c, noise, inquiry->log_odds, inquiry->most, slots,
                      generator, tally);
    }
    for (int a = 0; a < atoms; a++)
        found->suspects[a] = (struct suspect){
            survey->candidates[a],
            fmin(tally[a] / SWEEPS, 1),
            tally[a] > 0 ? survey->unit * tally[atoms + a] / tally[a] : 0,
        };
    for (int a = 0; a < atoms; a++)
        log_evidence -=
            found->suspects[a].probability * log(found->suspects[a].probability + DBL_MIN);
    doubt_lone_readings(survey, found);
    found->credibility = fmin(any, 1);
    weigh_against_rivals(survey, log_evidence, found);
    return found;
}

/* The scale at which a few sources match best: enough to choose the candidates by. */
static double rough_scale(struct survey *survey, int sources)
{
    double best = scales_scanned[0], least = INFINITY;
    for (size_t k = 0; k < G_N_ELEMENTS(scales_scanned) && survey->diffusion->work < AMPLE_WORK;
         k++) {
        double left = survey_pursue(survey, scales_scanned[k], sources ? sources : 3);
        best = left < least ? scales_scanned[k] : best;
        least = fmin(least, left);
    }
    return best;
}

static bool affordable(double work, GError **error)
{
    return work <= DIFFUSION_MOST_WORK ||
           fail(error, SONDE_ERROR_TOO_LARGE,
                "heat would take minutes to spread over this graph: give a smaller tau, or a "
                "graph with fewer edges or smaller hubs");
}

struct location *sweep_locate(const struct graph *graph, const double *values, bool positive,
                              const struct locate_options *options, GError **error)
{
    g_auto(Survey) survey = {0};
    if (!survey_start(&survey, graph, values, options->background, error))
        return NULL;
    survey.positive = positive;
    if (options->sources >= survey.observed) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "%d sources need more readings than %d", options->sources, survey.observed);
        return NULL;
    }
    bool known = !isnan(options->tau);
    if (!affordable(200 * diffusion_set_scale(survey.diffusion, known ? options->tau : 1), error))
        return NULL;
    double tau = known ? options->tau : rough_scale(&survey, options->sources), width = 0;
    survey_pursue(&survey, tau, MAX(options->sources + 2, 6));

    struct lens lenses[SCALES] = {
        lens_make(&survey, tau, survey.candidate_count, survey.candidates)};
    /* A source has a place and a strength, so more than one for two readings would fit anything. */
    int freedom = survey.observed - survey.fits_background;
    struct inquiry inquiry = {
        &survey,
        options->sources,
        options->sources ? options->sources : CLAMP(freedom / 2, 1, SLOTS),
        options->sources ? INFINITY : log(0.25 / graph->node_count),
        freedom,
    };
    /* At most, a typical source stands twice as high as the noise. */
    const struct dictionary *first = &lenses[0].dictionary;
    double typical = cblas_dasum(first->atoms, first->gram, first->atoms + 1) / first->atoms;
    for (int r = 0; r < RIDGES; r++)
        inquiry.ridge[r] = fmax(typical / 4 * pow(3, -r), LEAST_RIDGE);

    struct guess best = {tau, -INFINITY};
    search(&inquiry, &lenses[0], &best);
    if (!known)
        width = find_scale(&inquiry, tau, &best);
    int count = width > 0 ? SCALES : 1;
    for (int k = 0; k < count && !known; k++) {
        lens_clear(&lenses[k]);
        lenses[k] = lens_make(&survey, best.tau * exp((k - (count - 1) / 2.0) * width),
                              survey.candidate_count, survey.candidates);
    }
    double share = known ? 1 : fmax(width, 0.01) / LOG_TAU_RANGE;
    struct location *found = affordable(survey.diffusion->work, error)
                                 ? sample(&inquiry, count, lenses, share, best.slots, options->seed)
                                 : NULL;
    for (int k = 0; k < count; k++)
        lens_clear(&lenses[k]);
    return found;
}

void location_free(struct location *location)
{
    if (location)
        g_free(location->suspects);
    g_free(location);
}
