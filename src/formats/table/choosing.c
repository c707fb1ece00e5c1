#include "choosing.h"

#include "../sheet/heading.h"
#include "../text/text.h"

enum { MOST_CHOICES = 256, LISTED_CHOICES = 6 };

const char *const node_headings[] = {"node",
                                     "nodeid",
                                     "sensor",
                                     "sensorid",
                                     "station",
                                     "stationid",
                                     "device",
                                     "deviceid",
                                     "site",
                                     "siteid",
                                     "entityid",
                                     "stationcode",
                                     "sitecode",
                                     "siteno",
                                     "stn",
                                     "locationid",
                                     "monitoringlocationid",
                                     "deveui",
                                     "stationname",
                                     "sitename",
                                     "devicename",
                                     "sensorname",
                                     "logger",
                                     "loggerid",
                                     NULL};
const char *const value_headings[] = {"value", "reading", "measurement", "val", "datavalue", NULL};
const char *const id_headings[] = {"id", "readingid", NULL};

bool context_has_node(struct reading_context *context, const char *name)
{
    return context->options->graph && *name && node_names_find(&context->known, name, NULL) >= 0;
}

const char *context_find_quantity(const struct reading_context *context, const char *name)
{
    const char *const *all = context->options->quantities, *like = NULL;
    if (!all)
        return NULL;
    for (const char *const *names = all; *names; names++)
        if (g_str_equal(*names, name))
            return *names;
    g_autofree char *ascii = g_str_is_ascii(name) ? NULL : g_str_to_ascii(EXCERPT(name), "C");
    int alike = 0;
    for (const char *const *names = all; *names; names++)
        if (heading_is_like(*names, ascii ? ascii : name) && alike++ == 0)
            like = *names;
    return alike == 1 ? like : NULL;
}

bool column_is_free(const struct layout *layout, struct reading_context *context, int column)
{
    const struct column *one = &layout->columns[column];
    const struct graph *graph = context->options->graph;
    return one->role == ROLE_IGNORED &&
           (column == 0 || column_is_text(one) || !graph || graph_find(graph, one->heading) < 0);
}

int column_by_names(const struct layout *layout, struct reading_context *context,
                    const char *const *names)
{
    int found = -1, best = INT_MAX;
    for (int column = 0; column < layout->width; column++) {
        int rank = text_find_heading(layout->columns[column].name, names);
        if (rank >= 0 && rank < best && column_is_free(layout, context, column)) {
            best = rank;
            found = column;
        }
    }
    return found;
}

static int score_fit(const struct column *column, const char *wanted, bool numeric)
{
    int fit = (int)heading_fit(column->heading, wanted, NULL);
    return fit ? 2 * fit + (numeric && column->numbers > 0) : 0;
}

int column_by_option(const struct layout *layout, struct reading_context *context,
                     const char *option, const char *wanted, bool numeric, GError **error)
{
    int found = -1, best = 0, ties = 0;
    for (int column = 0; column < layout->width; column++) {
        int score = score_fit(&layout->columns[column], wanted, numeric);
        if (score > best) {
            best = score;
            found = column;
            ties = 0;
        }
        ties += score == best;
    }
    if (found >= 0 && ties == 1)
        return found;
    question_ask(&context->question, option);
    for (int column = 0; column < layout->width; column++)
        if (score_fit(&layout->columns[column], wanted, numeric) == best)
            question_offer(&context->question, layout->columns[column].heading);
    g_autofree char *list = question_list(&context->question);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                found < 0 ? "the header has no column '%s': the option %s may name %s"
                          : "'%s' fits several columns: let the option %s say %s",
                EXCERPT(wanted), option, list);
    return -1;
}

void question_clear(struct question *question)
{
    json_decref(question->choices);
    json_decref(question->quantities);
    *question = (struct question){0};
}

void question_ask(struct question *question, const char *option)
{
    question_clear(question);
    *question = (struct question){option, json_array(), json_array()};
}

void question_offer(struct question *question, const char *choice)
{
    if (!*choice || json_array_size(question->choices) == MOST_CHOICES || strlen(choice) > 1024)
        return;
    for (size_t i = 0; i < json_array_size(question->choices); i++)
        if (g_str_equal(json_string_value(json_array_get(question->choices, i)), choice))
            return;
    json_array_append_new(question->choices, json_string(choice));
}

void question_offer_quantity(struct question *question, const char *name, const char *unit)
{
    if (*name && json_array_size(question->quantities) < MOST_CHOICES)
        json_array_append_new(question->quantities,
                              json_pack("{ssss*}", "name", name, "unit", *unit ? unit : NULL));
}

char *question_list(const struct question *question)
{
    GString *list = g_string_new(NULL);
    size_t count = json_array_size(question->choices);
    for (size_t i = 0; i < MIN(count, LISTED_CHOICES); i++)
        g_string_append_printf(list, "%s'%s'",
                               i == 0           ? ""
                               : i + 1 == count ? " or "
                                                : ", ",
                               EXCERPT(json_string_value(json_array_get(question->choices, i))));
    g_string_append(list, count > LISTED_CHOICES ? " or another" : count ? "" : "a column");
    return g_string_free(list, false);
}
