/* `sonde demo`: the daemon, and beside it simulated gateways that measure a drifting field. */
#include "demo.h"
#include "serve.h"
#include "sonde/session/fields.h"
#include "sonde/session/ingest.h"
#include "vineyard.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

enum { DRIFTER_TURNS = 12, CAUGHT_TURNS = 120, REPORT_SECONDS = 15, BAR_WIDTH = 30 };
static const char demo_name[] = "demo";
static const char *const gateways[] = {"west", "centre", "east"};
static const char *const quantities[VINEYARD_QUANTITIES] = {"temperature", "humidity"};
static const double targets[VINEYARD_QUANTITIES] = {0.2, 0.8}; /* °C, % */

struct demo {
    int node_count, seed, readings;
    double rate;

    struct vineyard vineyard;
    struct runtime *runtime;
    GThread *thread;
    GAsyncQueue *stop;
    int turns, next_report;
    int64_t session, last_alert;
    double largest_error;
    double began, reported; /* in wall and in steady time */
    GError *error;
};

/* Each gateway reaches its strip of the land, and a little of its neighbours'. */
static bool share_out(struct session *session, const struct graph *graph, GError **error)
{
    int strips = G_N_ELEMENTS(gateways);
    for (int g = 0; g < strips; g++) {
        g_autoptr(json_t) reach = json_array();
        for (int i = 0; i < graph->node_count; i++)
            if (fabs(graph->nodes[i].x / VINEYARD_WIDTH * strips - (g + 0.5)) < 0.8)
                json_array_append_new(reach, json_string(graph->nodes[i].id));
        if (!session_set_reach(session, gateways[g], reach, error))
            return false;
    }
    return true;
}

static bool create(struct session *session, void *data, GError **error)
{
    struct demo *demo = data;
    g_autoptr(json_t) settings = json_pack(
        "{ss si s{s{ss s{sf}} s{ss s{sf}}} s{s{ss si si}}}", "title", "Simulated vineyard",
        "snapshot_seconds", 5, "quantities", quantities[TEMPERATURE], "unit", "°C", "stop",
        "target_sd", targets[TEMPERATURE], quantities[HUMIDITY], "unit", "%", "stop", "target_sd",
        targets[HUMIDITY], "rules", "frost", "quantity", quantities[TEMPERATURE], "below", 0,
        "resolve_after", 30);
    /* The probe that will drift is read often, so that a night's fault shows within a minute. */
    g_autofree struct node_policy *policies = g_new(struct node_policy, demo->node_count);
    for (int i = 0; i < demo->node_count; i++)
        policies[i] = (struct node_policy)NODE_POLICY_UNSET;
    policies[demo->vineyard.drifter].max_silence = DRIFTER_TURNS / demo->rate;
    struct session_spec spec = {demo->vineyard.graph, settings, policies};
    bool created = false;
    demo->began = runtime_wall_time(demo->runtime);
    return (session_row(session) || runtime_has_room(demo->runtime, error)) &&
           session_create(session, &spec, &created, error) &&
           (!created || share_out(session, spec.graph, error));
}

/* Once it is caught, that probe need not crowd out the others. */
static void relax_if_caught(struct session *session, const struct demo *demo, int node)
{
    const struct node_record *record = session_node(session, node);
    struct node_change change = {node, record->policy, record->disabled, record->forced,
                                 -1,   QUANTITY_ANY};
    change.policy.max_silence = CAUGHT_TURNS / demo->rate;
    if (session_sensor(session, node, 0)->suspicion &&
        record->policy.max_silence < change.policy.max_silence)
        session_change_nodes(session, &change, 1);
}

/* One gateway asks, measures and reports. */
static bool take_turn(struct session *session, void *data, GError **error)
{
    struct demo *demo = data;
    const char *gateway = gateways[demo->turns++ % G_N_ELEMENTS(gateways)];
    demo->session = session_row(session);
    g_auto(NextReply) next = {0};
    if (!session_next(session, &(struct next_request){gateway, true, .count = 1, .time = NAN},
                      &next, error))
        return false;
    if (next.assignments->len == 0)
        return true;
    int node = g_array_index(next.assignments, struct assignment, 0).node;
    const char *id = session_graph(session)->nodes[node].id;
    relax_if_caught(session, demo, node);
    int probe = graph_find(demo->vineyard.graph, id); /* a visitor may have added nodes */
    double values[VINEYARD_QUANTITIES];
    bool answers = probe >= 0 && vineyard_measure(&demo->vineyard, probe,
                                                  session_now(session) - demo->began, values);
    g_autoptr(Ingest) ingest =
        ingest_begin(session, &(struct ingest_options){"demo", gateway}, error);
    if (!ingest)
        return false;
    struct raw_reading offer = {.node = id, .time = NAN, .value = NAN, .cause = "no answer"};
    if (!answers)
        ingest_offer(ingest, &offer);
    for (int q = 0; answers && q < VINEYARD_QUANTITIES; q++) {
        offer.value = values[q];
        offer.quantity = quantities[q];
        ingest_offer(ingest, &offer);
    }
    g_autoptr(json_t) outcome = ingest_finish(ingest, error);
    return outcome;
}

static bool report(struct session *session, void *data, GError **error)
{
    struct demo *demo = data;
    const struct vineyard *vineyard = &demo->vineyard;
    enum session_state state = session_summarise(session);
    struct session_status status = session_status(session);
    int quantity = quantity_require(&status, quantities[TEMPERATURE], NULL);
    demo->reported = runtime_steady_time(demo->runtime);
    demo->next_report = vineyard->visits + CLAMP(vineyard->visits / 2, 1, 250);
    if (quantity < 0) /* a visitor has dropped it */
        return true;
    struct model_summary summary = *session_summary(session, quantity);
    g_auto(Estimate) estimate = {0};
    if (!session_estimate(session, quantity, NAN, NAN, &estimate, error))
        return false;
    double squares = 0;
    for (int i = 0; i < demo->node_count; i++) {
        int node = graph_find(session_graph(session), vineyard->graph->nodes[i].id);
        double truth = vineyard_truth(vineyard, TEMPERATURE, i, estimate.time - demo->began);
        squares += node < 0 ? 0 : pow(estimate.map.mean[node] - truth, 2);
    }
    double true_error = sqrt(squares / demo->node_count);
    demo->largest_error = fmax(demo->largest_error, true_error);
    g_autofree char *bar = g_strnfill(lround(BAR_WIDTH * true_error / demo->largest_error), '#');
    g_autofree char *expected =
        summary.warming_up ? g_strdup("-") : g_strdup_printf("%.2f", summary.expected_error);
    g_print("%8d  %10.2f  %8s  %-10s  %s\n", vineyard->visits, true_error, expected,
            session_state_names[state], bar);
    return true;
}

static bool print_if_new(const struct alert_record *alert, void *data)
{
    struct demo *demo = data;
    if (alert->number > demo->last_alert)
        g_print("Alert: %s\n", alert->detail);
    demo->last_alert = MAX(demo->last_alert, alert->number);
    return true;
}

static bool print_alerts(struct demo *demo)
{
    struct db *db = store_begin_read(runtime_store(demo->runtime));
    db_each_open_alert(db, demo->session, print_if_new, demo);
    return store_end_read(db, &demo->error);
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
        going = call(demo, TASK_LOADED, take_turn) && print_alerts(demo);
        bool last = demo->readings && demo->vineyard.visits == demo->readings;
        bool due = demo->vineyard.visits >= demo->next_report ||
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
            "Three simulated gateways read temperature and humidity at %d probes, wherever sonde\n"
            "asks. The field drifts, so sampling rests at ±%.1f °C and ±%.1f%% and then resumes.\n"
            "There is frost in the hollows, and the thermometer of %s is about to go bad.\n"
            "The errors below are the temperature's. Press Ctrl-C to stop.\n\n"
            "readings  true error  expected  state\n",
            url, demo_name, demo->node_count, targets[TEMPERATURE], targets[HUMIDITY],
            demo->vineyard.graph->nodes[demo->vineyard.drifter].id);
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
    g_autoptr(GAsyncQueue) queue = demo->stop = g_async_queue_new();
    int status = vineyard_invent(&demo->vineyard, demo->node_count, demo->seed, &demo->error)
                     ? serve(config, &(struct companion){start, stop, demo})
                     : EXIT_FAILED;
    vineyard_clear(&demo->vineyard);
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
                             .log_level = g_strdup("error")};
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
