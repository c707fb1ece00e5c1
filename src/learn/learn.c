#include "methods.h"
#include "pairs.h"

enum { ROWS_TO_TELL_NOISE = 30 };

const char *const learn_method_names[LEARN_METHOD_COUNT + 1] = {
    "heat", "palm", "accelerated", "log", "smooth", "templates", NULL,
};

const char *const learn_choice_names[] = {"auto", "yes", "no", NULL};

static learner *const learners[LEARN_METHOD_COUNT] = {
    learn_heat, learn_palm, learn_accelerated, learn_logarithm, learn_smooth, learn_templates,
};

void learned_free(struct learned *learned)
{
    if (!learned)
        return;
    g_free(learned->edges);

    g_ptr_array_unref(learned->notes);
    g_free(learned);
}

bool learn_check_options(const struct learn_options *options, GError **error)
{
    bool palm = options->method == LEARN_PALM;
    bool penalised = palm || options->method == LEARN_ACCELERATED;
    const struct {
        const char *name;
        double value;
        bool applies;
    } numbers[] = {
        {"cut", options->cut, true},
        {"alpha", options->alpha, penalised},
        {"beta", options->beta, penalised},
        {"theta", options->theta, options->method == LEARN_SMOOTH},
        {"eta", options->eta, options->method == LEARN_TEMPLATES},
        {"tau", options->scale_count ? options->tau[0] : NAN, penalised},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++) {
        if (!isnan(numbers[k].value) && !numbers[k].applies)
            return fail(error, SONDE_ERROR_INVALID, "the method '%s' takes no %s",
                        learn_method_names[options->method], numbers[k].name);
        if (numbers[k].value < 0 || isinf(numbers[k].value))
            return fail(error, SONDE_ERROR_INVALID, "%s must be finite and not negative",
                        numbers[k].name);
    }
    for (int k = 0; k < options->scale_count; k++)
        if (!(options->tau[k] > 0 && options->tau[k] <= 1000))
            return fail(error, SONDE_ERROR_INVALID, "each tau must be above 0 and at most 1000");
    if (!palm && (options->learn_tau || options->scale_count > 1))
        return fail(error, SONDE_ERROR_INVALID,
                    "only the method 'palm' has several scales, or learns them from a start");
    if (options->iterations < 0 || options->iterations > LEARN_MAX_ITERATIONS)
        return fail(error, SONDE_ERROR_INVALID, "iterations must be from 1 to %d",
                    LEARN_MAX_ITERATIONS);
    return true;
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *x = a, *y = b;
    return x->source != y->source ? x->source - y->source : x->target - y->target;
}

static void list_edges(const struct problem *problem, int columns, const struct fit *fit)
{
    double typical = pairs_typical(problem->n, fit->w), heaviest = typical > 0 ? typical : 1;
    pairs_cut(problem->n, fit->w, or_default(problem->options->cut, fit->cut) * typical);
    GArray *edges = g_array_new(false, false, sizeof(struct edge));
    FOR_PAIRS (problem->n, i, j, p) {
        struct edge edge = {problem->node[i], problem->node[j], fit->w[p]};
        heaviest = fmax(heaviest, edge.weight);
        if (edge.weight > 0)
            g_array_append_val(edges, edge);
    }
    for (int i = 0; i < columns; i++) {
        struct edge edge = {problem->twin[i], i, heaviest};
        if (edge.source >= 0)
            g_array_append_val(edges, edge);
    }
    g_array_sort(edges, compare_edges);
    fit->report->edge_count = (int)edges->len;
    fit->report->edges = (struct edge *)g_array_free(edges, false);
}

struct learned *learn_graph(const struct signals *signals, const char *const *names,
                            const struct learn_options *options, const struct monitor *monitor,
                            GError **error)
{
    g_autoptr(Learned) report = g_new(struct learned, 1);
    *report = (struct learned){

        .noise_share = NAN,
        .sources = NAN,
        .objective = NAN,
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    g_auto(Problem) problem = {
        .options = options,
        .monitor = monitor,
        .generator = g_rand_new_with_seed(options->seed),
    };
    if (!learn_check_options(options, error) ||
        !problem_prepare(&problem, signals, names, report, error))
        return NULL;

    g_autofree double *w = g_new0(double, pair_count(problem.n));
    struct fit fit = {w, 0.35, report};
    bool noise = problem_is_noise(&problem, false), certain = problem.m >= ROWS_TO_TELL_NOISE;
    if (noise)
        note(report,
             "the data look like noise: the nodes agree no more than independent ones would%s",
             certain ? ", so there are no edges" : ", though so few rows cannot settle it");
    else if (problem_is_noise(&problem, true))
        note(report, "the edges may be chance: nodes that change so slowly would agree as much if "
                     "they were independent");
    if (!(noise && certain) && ((problem.gap && !problem_fill_gaps(&problem, error)) ||
                                !learners[options->method](&problem, &fit, error)))
        return NULL;
    pairs_normalise(problem.n, w);
    list_edges(&problem, signals->nodes, &fit);
    return g_steal_pointer(&report);
}
