#include "spatial_model.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

void prior_covariance(const struct prior *prior, int count, const int *nodes, double *out)
{
    enum { AT_ONCE = 64 };
    g_autofree double *workspace = linalg_zeros(prior->node_count, 1);
    g_autofree double *columns = linalg_zeros(count, MIN(count, AT_ONCE));
    memset(out, 0, sizeof(double) * count * count);
    for (size_t first = 0, n = count; first < n; first += AT_ONCE)
        for (int t = 0; t < prior->temporal_count; t++) {
            size_t width = MIN(n - first, AT_ONCE), rows = n - first; /* from the diagonal down */
            const int *from = nodes + first;
            kernel_columns(&prior->kernel[t], (int)width, from, (int)rows, from, workspace,
                           columns);
            for (size_t j = 0; j < width; j++)
                for (size_t i = 0; i < rows; i++)
                    out[(first + j) * n + first + i] += columns[j * rows + i] *
                                                        prior_node_scale(prior, t, from[i]) *
                                                        prior_node_scale(prior, t, from[j]);
        }
    for (size_t j = 0; j < (size_t)count; j++)
        out[j * count + j] += prior_noise(prior, nodes[j]);
    linalg_mirror(count, out);
}

static void read_prior(const void *prior, int count, const int *nodes, double *out)
{
    prior_covariance(prior, count, nodes, out);
}

static void fit_elevations(struct spatial_model *model, const struct graph *sites)
{
    unsigned n = sites->node_count;
    g_autofree int *known = g_new(int, n);
    g_autofree double *values = g_new(double, n);
    model->flat_places = g_memdup2(model->places, n * sizeof(struct place));
    int count = 0;
    for (int i = 0; i < sites->node_count; i++) {
        values[i] = model->places[i].elevation;
        model->flat_places[i].elevation = model->flat_places[i].doubt = 0;
        if (sites->nodes[i].has_elevation)
            known[count++] = i;
    }
    model->elevations = variogram_of_values(
        (struct variogram_request){sites, model->flat_places, known, count}, values);
}

/* History gives the variogram. Without it, the prior's kernels were fitted to all that is known,
 * and the variogram is the one nearest to them. */
void spatial_model_init(struct spatial_model *model, const struct graph *sites,
                        const struct prior *prior, double scale)
{
    double variance = scale * prior->parameters.unit * prior->parameters.unit;
    *model = (struct spatial_model){graph_embedding(sites), places_of(sites),
                                    .noise = variance * prior->parameters.noise};
    if (prior->climatology) {
        model->field = prior->climatology->header.variogram;
    } else {
        g_autofree int *all = g_new(int, (unsigned)sites->node_count);
        for (int i = 0; i < sites->node_count; i++)
            all[i] = i;
        model->field = variogram_fit(&(struct variogram_request){
            sites, model->places, all, sites->node_count, read_prior, prior, history_fields});
        for (int s = 0; s < VARIOGRAM_SHAPES; s++)
            model->field.weight[s] *= variance;
    }
    double *nugget = &model->field.weight[VARIOGRAM_NUGGET];
    *nugget = fmax(*nugget - model->noise, least_nugget * *nugget);
    model->elevation_sd = graph_elevation_spread(sites, &model->elevation_mean);
    if (model->elevation_sd > 0)
        fit_elevations(model, sites);
}

void spatial_model_clear(struct spatial_model *model)
{
    g_free(model->places);
    g_free(model->flat_places);
}
