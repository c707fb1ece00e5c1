/* `sonde demo`: the daemon, and beside it simulated gateways that measure a drifting field. */
#include "demo.h"
#include "serve.h"
#include "sonde/base/random.h"
#include "sonde/session/fields.h"
#include "sonde/session/ingest.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

enum { WAVES = 24, DEAD_EVERY = 80, GLITCH_EVERY = 200, REPORT_SECONDS = 15, BAR_WIDTH = 30 };
static const char demo_name[] = "demo";
static const char *const gateways[] = {"west", "centre", "east"};
static const double width = 3000, height = 2000;     /* metres */
static const double noise_sd = 0.1, target_sd = 0.2; /* °C */

/* The temperature is a sum of these: long, slow waves over shorter ones that stand still. */
struct wave {
    double amplitude, x, y, speed, phase;
};

struct demo {
    int node_count, seed, readings;
    double rate;

    struct wave waves[WAVES];
    struct graph *graph;
    GRand *generator;
    struct runtime *runtime;
    GThread *thread;
    GAsyncQueue *stop;
    int turns, taken, next_report;
    double largest_error, reported; /* the latter is a time */
    GError *error;
};

static double temperature(const struct demo *demo, int node, double time)
{
    const struct node *place = &demo->graph->nodes[node];
    double sum = 14;
    for (const struct wave *w = demo->waves; w < demo->waves + WAVES; w++)
        sum += w->amplitude * sin(w->x * place->x + w->y * place->y + w->speed * time + w->phase);
    return sum;
}

static void invent_field(struct demo *demo)
{
    for (int i = 0; i < WAVES; i++) {
        bool drifts = i % 2;
        double length = drifts ? 900 : 550, seconds = 150;
        struct wave *wave = &demo->waves[i];
        wave->amplitude = drifts ? 0.5 : 0.7;
        wave->x = random_normal(demo->generator) / length;
        wave->y = random_normal(demo->generator) / length;
        wave->speed = drifts ? random_normal(demo->generator) / seconds : 0;
        wave->phase = g_rand_double_range(demo->generator, 0, 2 * G_PI);
    }
}

/* Points of the R2 sequence, shaken a little: irregular, but without clumps. */
static struct graph *invent_network(struct demo *demo, GError **error)
{
    const double plastic = 1.324717957244746, shake = 0.25 / sqrt(demo->node_count);
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < demo->node_count; i++) {
        g_autofree char *id = g_strdup_printf("probe-%03d", i + 1);
        double x = fmod(0.5 + i / plastic, 1), y = fmod(0.5 + i / (plastic * plastic), 1);
        x += shake * g_rand_double_range(demo->generator, -1, 1);
        y += shake * g_rand_double_range(demo->generator, -1, 1);
        struct node node = {id, COORDINATES_PLANE, round(x * width), round(y * height)};
        if (graph_builder_add_node(builder, &node, error) < 0)
            return NULL;
    }
    return graph_builder_finish(builder, true, error);
}

/* Each gateway reaches its strip of the land, and a little of its neighbours'. */
static bool create(struct session *session, void *data, GError **error)
{
    struct demo *demo = data;
    g_autoptr(json_t) settings =
        json_pack("{ss ss si s{sf}}", "title", "Simulated vineyard", "unit", "°C",
                  "snapshot_seconds", 5, "stop", "target_sd", target_sd);
    bool created = false;
    if (!(session_row(session) || runtime_has_room(demo->runtime, error)) ||
        !session_create(session, &(struct session_spec){demo->graph, settings}, &created, error))
        return false;
    int strips = G_N_ELEMENTS(gateways);
    for (int g = 0; created && g < strips; g++) {
        g_autoptr(json_t) reach = json_array();
        for (int i = 0; i < demo->node_count; i++)
            if (fabs(demo->graph->nodes[i].x / width * strips - (g + 0.5)) < 0.8)
                json_array_append_new(reach, json_string(demo->graph->nodes[i].id));
        if (!session_set_reach(session, gateways[g], reach, error))
            return false;
    }
    return true;
}

/* One gateway asks, measures and reports. A few probes are dead, and now and then one glitches. */
static bool take_turn(struct session *session, void *data, GError **error)
{
    struct demo *demo = data;
    const char *gateway = gateways[demo->turns++ % G_N_ELEMENTS(gateways)];
    g_auto(NextReply) next = {0};
    if (!session_next(session, &(struct next_request){gateway, true, .count = 1, .time = NAN},
                      &next, error))
        return false;
    if (next.assignments->len == 0)
        return true;
    const char *id = session_graph(session)
                         ->nodes[g_array_index(next.assignments, struct assignment, 0).node]
                         .id;
    int node = graph_find(demo->graph, id); /* a visitor may have added nodes, which nobody reads */
    struct raw_reading offer = {.node = id, .time = NAN, .value = NAN, .cause = "no answer"};
    if (node >= 0 && node % DEAD_EVERY != DEAD_EVERY - 1) {
        double value = temperature(demo, node, session_now(session)) +
                       noise_sd * random_normal(demo->generator);
        offer.value = ++demo->taken % GLITCH_EVERY == 0 ? 85 : round(100 * value) / 100;
    }
    g_autoptr(Ingest) ingest =
        ingest_begin(session, &(struct ingest_options){"demo", gateway}, error);
    g_autoptr(json_t) outcome =
        ingest && ingest_offer(ingest, &offer) ? ingest_finish(ingest, error) : NULL;
    return outcome;
}

static bool report(struct session *session, void *data, GError **error)
{
    struct demo *demo = data;
    enum session_state state = session_summarise(session);
    struct model_summary summary = *session_summary(session, 0);
    g_auto(Estimate) estimate = {0};
    if (!session_estimate(session, 0, NAN, NAN, &estimate, error))
        return false;
    double squares = 0;
    for (int i = 0; i < demo->node_count; i++) {
        int node = graph_find(session_graph(session), demo->graph->nodes[i].id);
        squares +=
            node < 0 ? 0 : pow(estimate.map.mean[node] - temperature(demo, i, estimate.time), 2);
    }
    double true_error = sqrt(squares / demo->node_count);
    demo->largest_error = fmax(demo->largest_error, true_error);
    g_autofree char *bar = g_strnfill(lround(BAR_WIDTH * true_error / demo->largest_error), '#');
    g_autofree char *expected =
        summary.warming_up ? g_strdup("-") : g_strdup_printf("%.2f", summary.expected_error);
    g_print("%8d  %10.2f  %8s  %-10s  %s\n", demo->taken, true_error, expected,
            session_state_names[state], bar);
    demo->reported = runtime_steady_time(demo->runtime);
    demo->next_report = demo->taken + CLAMP(demo->taken / 2, 1, 250);
    return true;
}

static bool call(struct demo *demo, enum task_needs needs, task_function *task)
{
    return runtime_call(demo->runtime, demo_name, needs, task, demo, &demo->error);
}

static void *simulate(void *data)
{
    struct demo *demo = data;
    bool going = call(demo, TASK_NAME, create);
    while (going &&
           !g_async_queue_timeout_pop(demo->stop, (guint64)(G_USEC_PER_SEC / demo->rate))) {
        going = call(demo, TASK_LOADED, take_turn);
        bool last = demo->readings && demo->taken == demo->readings;
        bool due = demo->taken >= demo->next_report ||
                   runtime_steady_time(demo->runtime) > demo->reported + REPORT_SECONDS;
        if (going && (last || due))
            going = call(demo, TASK_LOADED, report) && !last;
    }
    if (g_error_matches(demo->error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND)) {
        g_clear_error(&demo->error);
        g_print("The session was deleted, so the gateways have stopped. The daemon runs on.\n");
    } else if (!going) {
        kill(getpid(), SIGTERM);
    }
    return NULL;
}

static void start(struct runtime *runtime, const char *url, void *data)
{
    struct demo *demo = data;
    g_print("Dashboard: %s/#/sessions/%s\n\n"
            "Three simulated gateways read the temperature at %d probes, one at a time, wherever\n"
            "sonde asks. The field drifts, so sampling rests at ±%.1f °C and then resumes.\n"
            "Press Ctrl-C to stop.\n\n"
            "readings  true error  expected  state\n",
            url, demo_name, demo->node_count, target_sd);
    demo->runtime = runtime;
    demo->reported = runtime_steady_time(demo->runtime);
    demo->thread = g_thread_new("demo", simulate, demo);
}

static void stop(void *data)
{
    struct demo *demo = data;
    g_async_queue_push(demo->stop, demo);
    g_thread_join(demo->thread);
}

static void remove_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_remove(file);
    }
    g_rmdir(path);
}

static int run(struct demo *demo, const struct config *config)
{
    g_autoptr(GRand) generator = demo->generator = g_rand_new_with_seed(demo->seed);
    g_autoptr(GAsyncQueue) queue = demo->stop = g_async_queue_new();
    invent_field(demo);
    g_autoptr(Graph) graph = demo->graph = invent_network(demo, &demo->error);
    int status = graph ? serve(config, &(struct companion){start, stop, demo}) : EXIT_FAILED;
    g_autoptr(GError) error = demo->error;
    return error ? cli_report(error) : status;
}

int demo_command(int argc, char **argv)
{
    static const struct usage usage = {
        NULL,
        "Runs the daemon with a simulated network in the session 'demo', and shows the error\n"
        "falling. Unless --db names a file, nothing is kept.",
        "Examples:\n"
        "  sonde demo\n"
        "  sonde demo --nodes 5000 --rate 50\n"};
    struct demo demo = {.node_count = 240, .seed = 1, .rate = 8, .next_report = 2};
    const GOptionEntry options[] = {
        {"nodes", 0, 0, G_OPTION_ARG_INT, &demo.node_count, "Size of the network (240)", "N"},
        {"rate", 0, 0, G_OPTION_ARG_DOUBLE, &demo.rate, "Most readings a second (8)", "R"},
        {"readings", 0, 0, G_OPTION_ARG_INT, &demo.readings, "Exit after this many", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &demo.seed, "Another network and field (1)", "N"},
        {NULL},
    };
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *folder = g_strdup_printf("%s/sonde-demo-%s", g_get_tmp_dir(), name);
    g_auto(Config) config = {.db = g_build_filename(folder, "sonde.db", NULL),
                             .log_level = g_strdup("warning")};
    if (!config_parse(&config, CONFIG_ALL_FLAGS, &usage, options, &argc, &argv))
        return EXIT_USAGE;
    if (demo.node_count < 2 || !(demo.rate >= 0.001) || demo.readings < 0) {
        g_printerr("sonde demo: give at least 2 nodes, and a rate and readings above zero\n");
        return EXIT_USAGE;
    }
    if (g_mkdir(folder, 0700) != 0) {
        g_printerr("sonde demo: cannot make %s: %s\n", folder, g_strerror(errno));
        return EXIT_FAILED;
    }
    int status = run(&demo, &config);
    remove_folder(folder);
    return status;
}
