#include "layout.h"

#include "../text/text.h"

static const char *const time_names[] = {
    "time",        "timestamp", "datetime",  "date",       "timeutc",    "timestamputc",
    "datetimeutc", "dateutc",   "localtime", "timelocal",  "unixtime",   "epoch",
    "ts",          "day",       "createdat", "observedat", "measuredat", "recordedat",
    "receivedat",  "month",     "year",      NULL};
static const char *const date_names[] = {"date", "day", NULL};
static const char *const clock_names[] = {"time", "timeofday", "hour", NULL};
static const char *const node_names[] = {"node",    "nodeid",    "sensor",   "sensorid",
                                         "station", "stationid", "device",   "deviceid",
                                         "site",    "siteid",    "entityid", NULL};
static const char *const value_names[] = {"value", "reading", "measurement", "val", NULL};
static const char *const id_names[] = {"id", "readingid", NULL};

static int find_column(const struct sheet *sheet, const char *chosen, const char *const *names)
{
    return chosen ? sheet_find_named(sheet, chosen) : sheet_find_heading(sheet, names);
}

/* A row with a date in it is a reading, or a note such as "Date:,2024-03-04". */
static bool is_header(const struct sheet *sheet, const void *context)
{
    const struct table_options *options = context;
    for (int column = 0; column < MIN(sheet->extent, 4); column++)
        if (cell_is_date(sheet_cell(sheet, column)))
            return false;
    return find_column(sheet, options->time_column, time_names) >= 0 ||
           find_column(sheet, options->value_column, value_names) >= 0;
}

static bool check_chosen(const struct sheet *sheet, const struct table_options *options,
                         GError **error)
{
    const char *chosen[] = {options->time_column, options->node_column, options->value_column};
    for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
        if (chosen[i] && sheet_find_named(sheet, chosen[i]) < 0)
            return fail(error, SONDE_ERROR_INVALID, "the header has no column '%s'",
                        EXCERPT(chosen[i]));
    return true;
}

/* A column that bears a node's id is that node's, even if the id is "sensor" or "day". */
static int unless_node(const struct sheet *sheet, const struct graph *graph, int column)
{
    return column > 0 && graph && graph_find(graph, sheet_text(sheet, column)) >= 0 ? -1 : column;
}

static bool find_long_columns(struct layout *layout, const struct sheet *sheet,
                              const struct table_options *options, GError **error)
{
    layout->node = find_column(sheet, options->node_column, node_names);
    layout->value = find_column(sheet, options->value_column, value_names);
    layout->id = sheet_find_heading(sheet, id_names);
    if (layout->value < 0 && !options->node_column)
        layout->node = unless_node(sheet, options->graph, layout->node);
    if (layout->node < 0 && layout->value >= 0)
        layout->node = layout->id;
    if (layout->id == layout->node)
        layout->id = -1;
    if (layout->node < 0 && unless_node(sheet, options->graph, layout->value) >= 0)
        return fail(error, SONDE_ERROR_INVALID,
                    "no column says which node each value is from: head one 'node', or name it "
                    "with the option node_column");
    if (layout->node < 0 || layout->value >= 0)
        return true;
    int others = 0;
    for (int column = 0; column < layout->width; column++) {
        if (column != layout->time && column != layout->clock && column != layout->node &&
            column != layout->id && *sheet_cell(sheet, column)) {
            layout->value = column;
            others++;
        }
    }
    return others == 1 || fail(error, SONDE_ERROR_INVALID,
                               "it is not clear which column holds the values: head one 'value', "
                               "or name it with the option value_column");
}

/* Looks at the first rows for a time column that its heading does not give away, and for a time
 * of day in a column of its own. */
static void find_time_columns(struct layout *layout, struct sheet *sheet,
                              const struct table_options *options)
{
    layout->time = find_column(sheet, options->time_column, time_names);
    if (!options->time_column)
        layout->time = unless_node(sheet, options->graph, layout->time);
    int date = find_column(sheet, options->time_column, date_names);
    int clock = sheet_find_heading(sheet, clock_names);
    for (int row = 0; row < 4 && sheet_next(sheet); row++) {
        for (int column = 0; layout->time < 0 && column < MIN(layout->width, 4); column++)
            if (cell_is_date(sheet_cell(sheet, column)))
                layout->time = column;
        date = date < 0 || date == clock ? layout->time : date;
        int next = clock < 0 || clock == date ? date + 1 : clock;
        const char *cell = sheet_cell(sheet, next);
        size_t digits = strspn(cell, "0123456789");
        bool bare_clock =
            next == clock && digits <= 6 && !cell[digits] && cell_is_date(sheet_cell(sheet, date));
        if (date >= 0 && !strchr(sheet_cell(sheet, date), ':') && digits > 0 &&
            (cell[digits] == ':' || bare_clock)) {
            layout->time = date;
            layout->clock = next;
        }
    }
    sheet_return(sheet, layout->header);
}

/* A date spread over columns would put many rows at one time, and make nodes of the columns. */
static bool check_whole_time(const struct layout *layout, const struct sheet *sheet,
                             const struct table_options *options, GError **error)
{
    static const char *const parts[] = {"month", "day", "hour", "minute", "year", NULL};
    for (int column = 0; column < layout->width && !options->time_column; column++) {
        bool is_part = text_find_heading(sheet_cell(sheet, column), parts) >= 0 &&
                       unless_node(sheet, options->graph, column) >= 0;
        if (is_part && layout->time >= 0 && column != layout->time && column != layout->clock &&
            text_find_heading(sheet_cell(sheet, layout->time),
                              (const char *const[]){"date", "day", "month", "year", NULL}) >= 0)
            return fail(error, SONDE_ERROR_INVALID,
                        "the time is spread over the columns '%s' and '%s': join them, or name "
                        "the one that holds it all with the option time_column",
                        EXCERPT(sheet_cell(sheet, layout->time)),
                        EXCERPT(sheet_cell(sheet, column)));
    }
    return true;
}

/* A long table may stack temperature on humidity, with a column that tells them apart. */
static bool check_one_quantity(const struct layout *layout, struct sheet *sheet, GError **error)
{
    static const char *const names[] = {"variable",    "parameter", "quantity", "metric", "field",
                                        "measurement", "pollutant", "unit",     "units",  NULL};
    int column = layout->node < 0 ? -1 : sheet_find_heading(sheet, names);
    if (column < 0 || column == layout->value || column == layout->node)
        return true;
    g_autofree char *heading = g_strdup(sheet_cell(sheet, column)), *first = NULL;
    while (sheet_next(sheet)) {
        const char *cell = sheet_cell(sheet, column);
        if (!*cell || g_str_equal(cell, heading))
            continue;
        if (first && g_ascii_strcasecmp(cell, first) != 0)
            return fail(error, SONDE_ERROR_INVALID,
                        "the column '%s' has both '%s' and '%s', and a session maps one quantity: "
                        "keep the rows of one",
                        EXCERPT(heading), EXCERPT(first), EXCERPT(cell));
        first = first ? first : g_strdup(cell);
    }
    sheet_return(sheet, layout->header);
    return true;
}

static bool find_columns(struct layout *layout, struct sheet *sheet,
                         const struct table_options *options, GError **error)
{
    if (!check_chosen(sheet, options, error))
        return false;
    if (cell_is_date(sheet_cell(sheet, 0)))
        return fail(error, SONDE_ERROR_INVALID,
                    "the table has no header: start it with time,node,value or with time and the "
                    "nodes' ids");
    find_time_columns(layout, sheet, options);
    if (!check_whole_time(layout, sheet, options, error) ||
        !find_long_columns(layout, sheet, options, error))
        return false;
    if (layout->time < 0 && !options->allow_untimed &&
        (layout->node < 0 || layout->width > 2 + (layout->id >= 0)))
        return fail(error, SONDE_ERROR_INVALID,
                    "the header has no time column: head one 'time', or name it with the option "
                    "time_column");
    return true;
}

const char *layout_time_text(const struct layout *layout, const struct sheet *sheet,
                             char joined[TIME_TEXT_SIZE])
{
    const char *date = sheet_cell(sheet, layout->time), *clock = sheet_cell(sheet, layout->clock);
    if (layout->clock < 0 || !*date)
        return date;
    g_snprintf(joined, TIME_TEXT_SIZE, "%s %s", date, clock);
    return joined;
}

/* Reads only as far as it takes to be sure, which is mostly one row. */
static bool survey_cells(struct layout *layout, struct sheet *sheet, GError **error)
{
    struct date_survey dates = {0};
    struct decimal_survey decimals = {layout->decimal};
    if (sheet->separator == ',' && !decimals.mark &&
        !memchr(sheet->next.at, '"', sheet->end - sheet->next.at))
        decimals.mark = DECIMAL_POINT;
    bool dates_known = layout->time < 0 || layout->dates != DATES_AUTO;
    while (!(dates_known && decimals.mark) && sheet_next(sheet)) {
        char joined[TIME_TEXT_SIZE];
        if (!dates_known)
            dates_known =
                date_survey_add(&dates, layout_time_text(layout, sheet, joined), sheet->row.line) &&
                (!dates.doubt_line || dates.possible == 1U << DATES_UNIX);
        for (int column = 0; column < MIN(sheet->extent, layout->width); column++)
            if (layout_holds_values(layout, column))
                decimal_survey_add(&decimals, sheet_cell(sheet, column), sheet->row.line);
    }
    if (!date_survey_settle(&dates, &layout->dates, error) ||
        !decimal_survey_settle(&decimals, sheet->separator, error))
        return false;
    layout->decimal = decimals.mark;
    sheet_return(sheet, layout->header);
    return true;
}

bool layout_find(struct layout *layout, struct sheet *sheet, const struct table_options *options,
                 GError **error)
{
    if (!sheet_find_header(sheet, is_header, options))
        return fail(error, SONDE_ERROR_SYNTAX, "the table is empty");
    *layout = (struct layout){.header = sheet->row,
                              .width = sheet->extent,
                              .clock = -1,
                              .dates = options->dates,
                              .decimal = options->decimal};
    if (!find_columns(layout, sheet, options, error) || !check_one_quantity(layout, sheet, error))
        return sheet_blame(sheet, error);
    return survey_cells(layout, sheet, error);
}
