#include "properties.h"

#include "sonde/formats/feed.h"
#include "sonde/formats/graph_file.h"
#include "sonde/formats/graph_json.h"
#include "sonde/formats/number.h"
#include "sonde/formats/table.h"
#include "sonde/formats/timestamp.h"
#include "sonde/formats/writers.h"
#include "sonde/session/fields.h"

#include <math.h>

/* A refusal must be fit to put in a reply. */
static bool check_refusal(bool ok, const GError *error)
{
    g_assert_true(ok == !error);
    g_assert_true(ok || (error->domain == SONDE_ERROR && *error->message &&
                         g_utf8_validate(error->message, -1, NULL)));
    return ok;
}

static void check_time(double time)
{
    g_assert_true(time >= TIMESTAMP_EARLIEST && time < TIMESTAMP_LATEST);
}

static struct graph *network(void)
{
    static struct graph *graph;
    if (!graph) {
        g_autoptr(json_t) body =
            json_pack("{s[{ss}{ss}{ss}]}", "nodes", "id", "gate", "id", "barn", "id", "007");
        graph = graph_from_json(body, NULL, NULL);
    }
    return graph;
}

static GTimeZone *zone_with_summer_time(void)
{
    static GTimeZone *zone;
    return zone = zone ? zone : timestamp_zone("Europe/Paris", NULL);
}

/* Numbers agree with the C library, and numbers and times read back as they were printed. */
static bool check_scalars(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(bytes, length);
    char printed[TIMESTAMP_SIZE];
    double value = 0, time = 0, again = 0;
    if (number_parse(text, &value))
        g_assert_cmpfloat(value, ==, g_ascii_strtod(text, NULL));
    else if (length >= sizeof value)
        memcpy(&value, bytes, sizeof value);
    if (isfinite(value)) {
        number_format(value, printed);
        g_assert_cmpfloat(g_ascii_strtod(printed, NULL), ==, value);
    }
    g_autoptr(GError) error = NULL;
    bool ok = timestamp_parse(text, zone_with_summer_time(), &time, &error);
    if (!check_refusal(ok, error))
        return false;
    check_time(time);
    timestamp_format(time, printed);
    g_assert_true(timestamp_parse(printed, NULL, &again, NULL));
    g_assert_cmpfloat_with_epsilon(again, time, fabs(time) > 1 ? DBL_MIN : 2e-16);
    return true;
}

static bool export_reading(void *out, const struct raw_reading *reading,
                           GError **error G_GNUC_UNUSED)
{
    g_assert_true(fabs(reading->value) <= 1e100 && *reading->node && reading->position > 0);
    if (!isnan(reading->time))
        check_time(reading->time);
    if (strlen(reading->id ? reading->id : "") < 10) /* a row may span at most 20 lines */
        write_reading_csv(out, isnan(reading->time) ? 0 : floor(reading->time),
                          strlen(reading->node) < 10 ? reading->node : "long", reading->value,
                          reading->id, NULL);
    return true;
}

static void check_reject(void *out G_GNUC_UNUSED, size_t line, const char *reason)
{
    g_assert_true(line > 0 && *reason && g_utf8_validate(reason, -1, NULL));
}

/* Whatever is read exports to a table that reads back unchanged. */
static bool check_table(const char *text, size_t length)
{
    static const struct table_words words[] = {{0},
                                               {.value_column = "t"},
                                               {0},
                                               {.node = "gate"},
                                               {.where = "what=t"},
                                               {0},
                                               {.quantity = "rh"},
                                               {.time_column = "date+hr"},
                                               {0},
                                               {.encoding = "latin1"},
                                               {0}};
    static const char *const quantities[] = {"t", "rh", NULL};
    g_autoptr(json_t) account = json_object();
    struct table_options options = {.words = words[length % G_N_ELEMENTS(words)],
                                    .quantities = length % 7 < 2 ? quantities : NULL,
                                    .graph = length % 2 ? network() : NULL,
                                    .zone = length % 3 ? zone_with_summer_time() : NULL,
                                    .dates = length % 5 ? DATES_AUTO : length / 5 % DATES_COUNT,
                                    .allow_untimed = true};
    g_autoptr(GString) first = g_string_new(READINGS_CSV_HEADER "\n"),
                       second = g_string_new(READINGS_CSV_HEADER "\n");
    g_autoptr(GError) error = NULL;
    bool ok =
        table_read(text, length, &options,
                   &(struct table_sink){export_reading, check_reject, first, account}, &error);
    if (!check_refusal(ok, error))
        return false;
    g_assert_true(table_read(first->str, first->len, &(struct table_options){0},
                             &(struct table_sink){export_reading, check_reject, second}, NULL));
    g_assert_cmpstr(second->str, ==, first->str);
    table_free(table_load(text, length, &options, NULL));
    return true;
}

static void check_same_graph(const struct graph *a, const struct graph *b)
{
    g_assert_nonnull(b);
    g_autoptr(json_t) one = graph_to_json(a, true), other = graph_to_json(b, true);
    g_assert_true(json_equal(one, other));
}

static void check_through_json(struct graph *graph)
{
    g_autoptr(GString) text = g_string_new(NULL);
    write_session_body(text, &(struct graph_file){graph}, NULL);
    g_autoptr(json_t) parsed = json_loads(text->str, 0, NULL);
    g_autoptr(Graph) again = graph_from_json(parsed, NULL, NULL);
    check_same_graph(graph, again);
}

static void check_through_graphml(const struct graph *graph)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GraphFile) again = {0};
    if (graph->edge_count == 0 || !write_graphml(text, graph, NULL, NULL))
        return;
    graph_file_read(&(struct graph_text){NULL, text->str, text->len}, 1,
                    &(struct graph_file_options){0}, &again, NULL);
    check_same_graph(graph, again.graph);
}

/* Whatever is read survives being written as JSON and as GraphML. */
static bool check_graph_file(const char *text, size_t length)
{
    enum { QUICK_NODES = 2000 };
    struct graph_file_options options = {.distance = length % 7 ? NULL : "weight",
                                         .format = length % 11 == 0   ? "readings"
                                                   : length % 11 == 1 ? "nodes"
                                                                      : NULL,
                                         .quantities = length % 3 ? NULL : "all",
                                         .settings = NAMES("cost")};
    g_autoptr(GError) error = NULL;
    g_auto(GraphFile) file = {0};
    bool ok =
        graph_file_read(&(struct graph_text){"file", text, length}, 1, &options, &file, &error);
    if (check_refusal(ok, error) && file.graph->node_count < QUICK_NODES) {
        check_through_json(file.graph);
        check_through_graphml(file.graph);
    }
    return ok;
}

static bool check_graph_json(const char *text, size_t length)
{
    g_autoptr(json_t) body = json_loadb(text, length, 0, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Graph) graph = graph_from_json(body, NAMES("cost"), &error);
    if (check_refusal(graph, error))
        check_through_json(graph);
    return check_graph_file(text, length);
}

/* Each item is a reading at a node of the graph, or says why it is not. */
static bool check_items(const struct feed_batch *batch)
{
    bool any = false;
    for (unsigned i = 0; i < batch->items->len; i++) {
        const struct raw_reading *item = &g_array_index(batch->items, struct raw_reading, i);
        if (item->fault) {
            g_assert_true(*item->fault && g_utf8_validate(item->fault, -1, NULL));
            continue;
        }
        any = true;
        g_assert_true(graph_find(network(), item->node) >= 0 && !isinf(item->value));
        if (!isnan(item->time))
            check_time(item->time);
    }
    return any;
}

static bool check_feed(enum feed_protocol protocol, const char *text, size_t length)
{
    static const char *const mappings[] = {
        "{}",
        "{\"influx\":{\"measurement\":\"air\",\"field\":\"t\"},\"senml\":{\"unit\":\"Cel\"},"
        "\"webhook\":{\"field\":\"t\"},\"aliases\":{\"a\":\"gate\",\"b\":\"gone\"}}",
        "{\"influx\":{\"node_tag\":\"at\"},\"senml\":{\"name\":\"t\"},"
        "\"webhook\":{\"node\":\"/d/0\",\"value\":\"/a~1b\",\"time\":\"/time\",\"id\":\"/id\"}}"};
    g_autoptr(json_t) mapping = json_loads(mappings[length % G_N_ELEMENTS(mappings)], 0, NULL);
    g_assert_true(feed_check(mapping, NULL));
    struct feed_options options = {mapping, network(), NULL, "s", length % 5 ? "°C" : NULL};
    struct feed_message message = {protocol, text, length, 1.7e9, length % 4 ? NULL : "s"};
    g_autoptr(FeedSurvey) survey = feed_survey_new(protocol);
    g_autoptr(GError) error = NULL;
    g_auto(FeedBatch) batch = {0};
    bool ok = feed_read(&message, &options, survey, &batch, &error);
    if (!check_refusal(ok, error))
        return false;
    g_autofree char *reason = feed_survey_explain(survey, &options, 1);
    g_assert_true(g_utf8_validate(reason, -1, NULL));
    json_decref(feed_survey_to_json(survey, &options));

    /* What is chosen is a valid mapping, and finds a reading in the message. */
    g_autoptr(json_t) chosen =
        json_pack("{so*}", feed_protocol_name(protocol), feed_survey_choose(survey, &options));
    if (json_object_size(chosen)) {
        json_object_update_recursive(mapping, chosen);
        feed_batch_clear(&batch);
        g_assert_true(feed_check(mapping, NULL));
        g_assert_true(feed_read(&message, &options, survey, &batch, NULL) && batch.mapped);
    }
    return check_items(&batch);
}

static bool check_influx(const char *text, size_t length)
{
    return check_feed(FEED_INFLUX, text, length);
}

static bool check_json_feeds(const char *text, size_t length)
{
    g_autoptr(json_t) mapping = json_loadb(text, length, 0, NULL);
    g_autoptr(GError) error = NULL;
    bool ok = feed_check(mapping, &error);
    check_refusal(ok, error);
    bool senml = check_feed(FEED_SENML, text, length);
    return check_feed(FEED_WEBHOOK, text, length) || senml;
}

const struct fuzz_target fuzz_targets[] = {
    {"scalars", check_scalars},       {"table", check_table},
    {"graph_text", check_graph_file}, {"graphml", check_graph_file},
    {"graph_json", check_graph_json}, {"influx", check_influx},
    {"json_feeds", check_json_feeds}, {NULL},
};
