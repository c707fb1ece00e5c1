/* A table, and the readings and rejects that it must give for the nodes a, b, 007 and =x. */
#pragma once

#include "outcome.h"

#include "sonde/formats/graph_json.h"
#include "sonde/formats/table.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/fields.h"

#include <math.h>

struct example {
    const char *text, *expected;
    struct table_words words;
    const char *quantities; /* the session's, with commas between */
};

static bool describe_reading(void *out, const struct raw_reading *reading,
                             GError **error G_GNUC_UNUSED)
{
    char time[TIMESTAMP_SIZE] = "now";
    if (!isnan(reading->time))
        timestamp_format(reading->time, time);
    g_string_append_printf(out, "%s %s%s%s=%.10g%s%s; ", time, reading->node,
                           reading->quantity ? "." : "", reading->quantity ? reading->quantity : "",
                           reading->value, reading->id ? " #" : "", reading->id ? reading->id : "");
    return true;
}

static void describe_reject(void *out, size_t line, const char *reason)
{
    g_string_append_printf(out, "[%zu: %s] ", line, reason);
}

static void check(const struct example *example)
{
    g_autoptr(json_t) body =
        json_pack("{s[{ss}{ss}{ss}{ss}]}", "nodes", "id", "a", "id", "b", "id", "007", "id", "=x");
    g_autoptr(Graph) graph = graph_from_json(body, NULL, NULL);
    g_auto(GStrv) names = example->quantities ? g_strsplit(example->quantities, ",", -1) : NULL;
    struct table_options options = {graph, (const char *const *)names};
    g_assert_true(table_options_parse(&options, &example->words, NULL));
    g_autoptr(GTimeZone) zone = options.zone;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (!table_read(example->text, strlen(example->text), &options,
                    &(struct table_sink){describe_reading, describe_reject, out}, &error))
        g_string_append_printf(out, "refused: %s", error->message);
    check_outcome(example->text, g_strchomp(out->str), example->expected);
}

static void check_all(const void *examples)
{
    for (const struct example *example = examples; example->text; example++)
        check(example);
}

#define T "2024-03-14T12:30:00Z "
