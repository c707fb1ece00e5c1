#include "account.h"

#include "../text/text.h"

#include <math.h>

enum { LISTED = 200, FIRST_READINGS = 10 };

static const char *const role_names[] = {
    "time", "clock", "year",     "month", "day",   "day_of_year", "hour",   "minute", "second",
    "zone", "node",  "quantity", "id",    "value", "place",       "record", "ignored"};
G_STATIC_ASSERT(G_N_ELEMENTS(role_names) == ROLE_IGNORED + 1);

static void set(json_t *object, const char *name, json_t *value)
{
    if (value)
        json_object_set_new(object, name, value);
}

/* A user's text, cut at a character's edge; NULL for none. */
static json_t *short_text(const char *text)
{
    const char *end = text;
    if (!text || !*text)
        return NULL;
    g_utf8_validate_len(text, strnlen(text, GRAPH_MAX_ID_BYTES), &end);
    return json_stringn(text, end - text);
}

static void note(struct account *account, const char *sentence)
{
    json_array_append_new(json_object_get(account->json, "notes"), json_string(sentence));
}

void account_begin(struct account *account, json_t *json)
{
    *account = (struct account){json, .first_time = NAN, .last_time = NAN};
    if (!json)
        return;
    account->nodes = g_hash_table_new(NULL, NULL);
    set(json, "nodes", account->node_ids = json_array());
    set(json, "first", account->first = json_array());
    set(json, "quantities", account->quantities = json_array());
    set(json, "notes", json_array());
}

static json_t *describe_column(const struct column *column)
{
    json_t *json = json_object(), *heading = short_text(column->heading);
    set(json, "heading", heading ? heading : json_string(""));
    set(json, "role", json_string(role_names[column->role]));
    set(json, "example", json_string(column->example));
    if (column->role == ROLE_VALUE) {
        set(json, "node", short_text(column->node));
        set(json, "quantity", short_text(column->quantity));
        set(json, "unit", short_text(column->unit));
    }
    return json;
}

static void describe_zone(struct account *account, const struct walk *walk)
{
    const struct layout *layout = walk->layout;
    GTimeZone *home = walk->context.options->zone;
    int time = layout->column_of[ROLE_TIME], column = layout->column_of[ROLE_ZONE];
    const char *from = "default", *zone = home ? g_time_zone_get_identifier(home) : "UTC";
    if (time >= 0 && layout->columns[time].absolute) {
        from = "times";
        zone = NULL;
    } else if (column >= 0) {
        from = "column";
        zone = layout->columns[column].example;
    } else if (layout->zone.kind) {
        from = "heading";
        zone = layout->zone.name;
    } else if (!home && time >= 0 && strcasestr(layout->columns[time].heading, "local")) {
        note(account, "the times are headed as local, but are taken as UTC: set the option zone");
    }
    set(account->json, "zone", zone ? json_string(zone) : json_null());
    set(account->json, "zone_from", json_string(from));
}

void account_describe_header(struct account *account, const struct walk *walk)
{
    static const char *const shapes[] = {"wide", "long", "one_node"};
    const struct layout *layout = walk->layout;
    json_t *json = account->json;
    if (!json || !layout || json_object_get(json, "columns"))
        return;
    json_t *columns = json_array();
    for (int i = 0; i < MIN(layout->width, LISTED); i++)
        json_array_append_new(columns, describe_column(&layout->columns[i]));
    set(json, "shape", json_string(shapes[layout->shape]));
    set(json, "separator", json_stringn(&walk->sheet.separator, 1));
    set(json, "header_line", json_integer((json_int_t)layout->line));
    set(json, "column_count", json_integer(layout->width));
    set(json, "columns", columns);
    describe_zone(account, walk);
    int below = (int)layout->labels->len - layout->labels_above;
    if (below > 0) {
        g_autofree char *sentence =
            g_strdup_printf("rows under the header that are read as units or labels: %d", below);
        note(account, sentence);
    }
}

static void add_quantity(struct account *account, const char *name, const char *unit)
{
    for (size_t i = 0; i < json_array_size(account->quantities); i++)
        if (g_str_equal(
                json_string_value(json_object_get(json_array_get(account->quantities, i), "name")),
                name))
            return;
    json_t *quantity = json_pack("{ss}", "name", name);
    set(quantity, "unit", short_text(unit));
    json_array_append_new(account->quantities, quantity);
}

void account_add_reading(struct account *account, const struct raw_reading *reading,
                         const char *unit)
{
    if (!account->json)
        return;
    account->first_time = fmin(account->first_time, reading->time);
    account->last_time = fmax(account->last_time, reading->time);
    if (g_hash_table_add(account->nodes, GINT_TO_POINTER(reading->index + 1)) &&
        json_array_size(account->node_ids) < LISTED)
        json_array_append_new(account->node_ids, json_string(reading->node));
    if (reading->quantity)
        add_quantity(account, reading->quantity, unit);
    if (account->readings++ < FIRST_READINGS)
        json_array_append_new(account->first,
                              json_pack("{sIsssosfss*}", "line", (json_int_t)reading->position,
                                        "node", reading->node, "time",
                                        timestamp_to_json(reading->time), "value", reading->value,
                                        "quantity", reading->quantity));
}

void account_end(struct account *account, const struct walk *walk, const struct survey *survey)
{
    static const char *const orders[] = {"auto", "dmy", "mdy", "ymd", "unix", "serial"};
    const struct question *question = &walk->context.question;
    json_t *json = account->json;
    if (!json)
        return;
    account_describe_header(account, walk);
    set(json, "headers", json_integer((json_int_t)walk->context.headers));
    set(json, "rows", json_integer((json_int_t)account->rows));
    set(json, "filtered", json_integer((json_int_t)walk->filtered));
    set(json, "readings", json_integer((json_int_t)account->readings));
    set(json, "node_count", json_integer(g_hash_table_size(account->nodes)));
    set(json, "first_time", timestamp_to_json(account->first_time));
    set(json, "last_time", timestamp_to_json(account->last_time));
    if (survey) {
        set(json, "dates", json_string(orders[survey->dates]));
        set(json, "decimal", json_string(survey->decimal == DECIMAL_COMMA ? "comma" : "point"));
    } else if (question->option) {
        set(json, "needs",
            json_pack("{sssO}", "option", question->option, "choices", question->choices));
        json_array_extend(account->quantities, question->quantities);
    }
    g_hash_table_unref(account->nodes);
}
