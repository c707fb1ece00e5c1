/* What a dry run found, for people to read. */
#include "commands.h"

#include "sonde/formats/number.h"

enum { LISTED_NAMES = 12, LISTED_COLUMNS = 30 };

static void print_member(const char *before, const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    char number[NUMBER_SIZE];
    if (!value)
        return;
    g_autofree char *text = output_printable(value);
    if (json_is_real(value))
        number_format(json_real_value(value), number);
    printf("%s%s", before, json_is_real(value) ? number : text);
}

static void print_columns(const json_t *table)
{
    const json_t *columns = json_object_get(table, "columns");
    json_int_t count = json_integer_value(json_object_get(table, "column_count"));
    for (size_t i = 0; i < MIN(json_array_size(columns), LISTED_COLUMNS); i++) {
        const json_t *column = json_array_get(columns, i);
        printf("  %-12s", i ? "" : "columns");
        print_member("'", column, "heading");
        print_member("': ", column, "role");
        print_member(" of node ", column, "node");
        print_member(", quantity ", column, "quantity");
        print_member(", in ", column, "unit");
        printf("\n");
    }
    if (count > LISTED_COLUMNS)
        printf("  %-12sand %lld more\n", "", count - LISTED_COLUMNS);
}

static void print_names(const char *title, const json_t *list, const char *member, size_t count)
{
    if (count == 0)
        return;
    printf("  %-12s%zu:", title, count);
    for (size_t i = 0; i < MIN(json_array_size(list), LISTED_NAMES); i++) {
        const json_t *item = json_array_get(list, i);
        g_autofree char *name = output_printable(member ? json_object_get(item, member) : item);
        printf("%s %s", i ? "," : "", name);
    }
    printf(count > LISTED_NAMES ? ", ...\n" : "\n");
}

static void print_readings(const json_t *table)
{
    const json_t *first = json_object_get(table, "first");
    if (json_is_null(json_object_get(table, "zone")))
        printf("  zone        each time's own");
    else
        print_member("  zone        ", table, "zone");
    print_member(" (from: ", table, "zone_from");
    print_member(")\n  dates       ", table, "dates");
    print_member("\n  decimal     ", table, "decimal");
    print_member("\n  rows        ", table, "rows");
    print_member(" read, ", table, "filtered");
    print_member(" left out by options\n  readings    ", table, "readings");
    print_member(", from ", table, "first_time");
    print_member(" to ", table, "last_time");
    printf("\n");
    print_names("nodes", json_object_get(table, "nodes"), NULL,
                json_integer_value(json_object_get(table, "node_count")));
    for (size_t i = 0; i < json_array_size(first); i++) {
        const json_t *reading = json_array_get(first, i);
        printf("  %-12s", i ? "" : "first");
        print_member("line ", reading, "line");
        print_member(": ", reading, "time");
        print_member("  ", reading, "node");
        print_member("  ", reading, "quantity");
        print_member("  ", reading, "value");
        printf("\n");
    }
}

void preview_table(const char *path, const json_t *table)
{
    const json_t *quantities = json_object_get(table, "quantities");
    const json_t *notes = json_object_get(table, "notes");
    if (!json_object_get(table, "columns"))
        return;
    printf("%s:", path);
    print_member(" shape ", table, "shape");
    print_member(", header on line ", table, "header_line");
    if (json_integer_value(json_object_get(table, "headers")) > 1)
        print_member(", headers in all: ", table, "headers");
    printf("\n");
    print_columns(table);
    print_names("quantities", quantities, "name", json_array_size(quantities));
    if (json_object_get(table, "decimal")) /* it was not refused */
        print_readings(table);
    for (size_t i = 0; i < json_array_size(notes); i++)
        printf("  %-12s%s\n", "note", json_string_value(json_array_get(notes, i)));
    fflush(stdout);
}
