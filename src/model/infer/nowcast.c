#include "nowcast.h"

#include "../constants.h"
#include "../record/forecast.h"

/* A patch, as it was filtered. */
struct memo {
    struct patch patch;
    double time, deviation, loss;
    struct gust gust;
    struct fadings fadings;
};

struct site {
    struct news news;
    struct finding finding;
    struct forecast forecast;
    double normal; /* at its memo's time */
};

struct nowcast {
    int count;
    GArray *memos;
    struct site sites[];
};

struct nowcast *nowcast_new(int sites)
{
    struct nowcast *nowcast = g_malloc0(sizeof *nowcast + sites * sizeof(struct site));
    nowcast->count = sites;
    nowcast->memos = g_array_new(false, false, sizeof(struct memo));
    return nowcast;
}

void nowcast_free(struct nowcast *nowcast)
{
    if (nowcast)
        g_array_unref(nowcast->memos);
    g_free(nowcast);
}

size_t nowcast_bytes(const struct nowcast *nowcast)
{
    return nowcast
               ? nowcast->count * sizeof(struct site) + nowcast->memos->len * sizeof(struct memo)
               : 0;
}

static bool is_same(const struct news *a, const struct news *b)
{
    return a->readings == b->readings && a->time == b->time && a->value == b->value &&
           a->until == b->until && a->variance == b->variance && a->noise == b->noise;
}

void nowcast_outdate(struct nowcast *nowcast, int site)
{
    if (nowcast)
        nowcast->sites[site].news.readings = NAN;
}

static bool has_aged(const struct memo *memo, const struct basis *basis, double lifetime)
{
    return basis->now < memo->time || basis->now > memo->time + lifetime ||
           fabs(basis->deviation / memo->deviation - 1) > nowcast_drift ||
           fabs(basis->loss - memo->loss) > nowcast_drift * (band_doubt + memo->loss);
}

bool nowcast_review(struct nowcast *nowcast, const struct basis *basis, const struct news *news,
                    double lifetime, bool *wanted)
{
    g_autofree bool *changed = g_new(bool, (unsigned)nowcast->count);
    bool any = false;
    for (int i = 0; i < nowcast->count; i++) {
        any |= changed[i] = !is_same(&nowcast->sites[i].news, &news[i]);
        nowcast->sites[i].news = news[i];
    }
    for (unsigned m = nowcast->memos->len; m-- > 0;) {
        const struct memo *memo = &g_array_index(nowcast->memos, struct memo, m);
        const struct patch *patch = &memo->patch;
        bool hears_all = patch->outlined || patch->count < patch->targets + PATCH_HALO;
        bool stale = has_aged(memo, basis, lifetime) || (hears_all && any);
        for (int i = 0; i < patch->count; i++)
            stale |= changed[patch->site[i]];
        for (int i = 0; i < patch->targets && !stale; i++)
            wanted[patch->site[i]] = false;
        if (stale)
            g_array_remove_index_fast(nowcast->memos, m);
    }
    return memchr(wanted, true, nowcast->count);
}

static void keep(void *data, const struct smoothed *smoothed)
{
    struct nowcast *nowcast = data;
    const struct basis *basis = smoothed->basis;
    const struct course *course = smoothed->course;
    struct memo memo = {*smoothed->patch, basis->now,        basis->deviation,
                        basis->loss,      course->last_gust, fadings_of(smoothed->system)};
    g_array_append_val(nowcast->memos, memo);
    for (int i = 0; i < memo.patch.targets; i++) {
        struct site *site = &nowcast->sites[memo.patch.site[i]];
        site->finding = finding_of(smoothed, course->steps - 1, i);
        site->forecast = forecast_of(smoothed->system, &memo.fadings, course->last_state, i);
        site->normal = prior_normal(basis->prior, memo.patch.site[i], memo.time);
    }
}

void nowcast_renew(struct nowcast *nowcast, const struct basis *basis, struct table_request request,
                   const bool *wanted)
{
    g_auto(Tape) tape = {0};
    struct series samples = request.samples; /* the row must be the last step */
    request.first =
        fmax(basis->now, samples.count ? samples.samples[samples.count - 1].time : -INFINITY);
    request.step = request.rows = 1;
    fill_patches(basis, &request, &(struct harvest){wanted, keep, nowcast, .last_state = true},
                 &tape);
}

/* While the silence goes on the finding stands, but moves and widens as its forecast does. */
static struct finding brought_forward(const struct site *site, const struct memo *memo,
                                      const struct lead lead[2], double normal)
{
    double mean[2], variance[2];
    for (int k = 0; k < 2; k++)
        forecast_moments(&site->forecast, &lead[k], &mean[k], &variance[k]);
    struct finding finding = site->finding;
    finding.centre += normal - site->normal + memo->deviation * (mean[1] - mean[0]);
    finding_widen(&finding, memo->deviation * sqrt(fmax(variance[1] - variance[0], 0)));
    return finding;
}

void nowcast_find(const struct nowcast *nowcast, const struct basis *basis, double time,
                  struct finding *findings)
{
    g_autofree double *normal = g_new(double, (unsigned)nowcast->count);
    prior_normals(basis->prior, time, normal);
    for (unsigned m = 0; m < nowcast->memos->len; m++) {
        const struct memo *memo = &g_array_index(nowcast->memos, struct memo, m);
        double scale = gust_scale(&memo->gust, time - memo->time);
        const struct lead lead[2] = {lead_of(&memo->fadings, 0, scale),
                                     lead_of(&memo->fadings, time - memo->time, scale)};
        for (int k = 0; k < memo->patch.targets; k++) {
            int i = memo->patch.site[k];
            findings[i] = nowcast->sites[i].finding;
            if (time > basis->now) {
                double mean = 0, variance = 0;
                forecast_moments(&nowcast->sites[i].forecast, &lead[1], &mean, &variance);
                double lacking = finding_overlooks(basis, findings[i]);
                findings[i] = finding_new(normal[i], memo->deviation, mean, variance,
                                          scale * prior_noise(basis->prior, i));
                finding_widen(&findings[i], lacking);
                struct remoteness then = nowcast->sites[i].finding.depth.remoteness;
                findings[i].site = i;
                findings[i].depth.remoteness =
                    (struct remoteness){then.any + time - basis->now, then.own + time - basis->now};
            } else if (time > memo->time) {
                findings[i] = brought_forward(&nowcast->sites[i], memo, lead, normal[i]);
            }
            /* Calibration moves the scale at every reading, and the intervals follow it. */
            findings[i].field_sd *= basis->deviation / memo->deviation;
            findings[i].reading_sd *= basis->deviation / memo->deviation;
            findings[i].silence.loss = basis->loss;
        }
    }
}
