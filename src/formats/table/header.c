#include "header.h"

#include "../sheet/heading.h"
#include "../text/text.h"
#include "choosing.h"
#include "times.h"

#include "sonde/base/memory.h"

static bool has_date(const struct sheet *sheet, int columns)
{
    for (int column = 0; column < MIN(sheet->extent, columns); column++)
        if (cell_is_date(sheet_cell(sheet, column)))
            return true;
    return false;
}

static bool has_number(const struct sheet *sheet)
{
    for (int column = 0; column < sheet->extent; column++)
        if (cell_is_number(sheet_cell(sheet, column)))
            return true;
    return false;
}

static int find_time_heading(const struct sheet *sheet, const struct table_options *options)
{
    const char *chosen = options->words.time_column;
    for (int column = 0; column < sheet->extent; column++) {
        const char *cell = sheet_cell(sheet, column);
        if ((chosen && heading_fit(cell, chosen, NULL) >= FIT_NAME) || heading_is_of_time(cell))
            return column;
    }
    return -1;
}

/* A row with a date in it is a reading, or a note such as "Date:,2024-03-04". */
bool header_is_likely(const struct sheet *sheet, const struct table_options *options)
{
    if (has_date(sheet, 4))
        return false;
    const char *chosen = options->words.value_column;
    for (int column = 0; chosen && column < sheet->extent; column++)
        if (heading_fit(sheet_cell(sheet, column), chosen, NULL) >= FIT_NAME)
            return true;
    return find_time_heading(sheet, options) >= 0 ||
           sheet_find_heading(sheet, WORDS("value", "reading", "measurement", "val")) >= 0;
}

static bool is_likely(const struct sheet *sheet, const void *options)
{
    return header_is_likely(sheet, options);
}

/* Whether dates or years soon follow in that column, in a row that fits the header. */
static bool heads_times(struct sheet *sheet, int column)
{
    struct sheet_place header = sheet->row;
    int width = sheet->extent;
    bool years = heading_is_of_year(sheet_cell(sheet, column)), found = false;
    for (int row = 0; row <= LABELS_BELOW && !found && sheet_next(sheet); row++) {
        const char *cell = sheet_cell(sheet, column);
        found = cell_is_date(cell) || (years && cell_is_number(cell));
    }
    found = found && sheet->extent <= width && sheet->count + (sheet->count + 1) / 2 >= width;
    sheet_return(sheet, header);
    return found;
}

/* The widths of the rows may point to a later header, or to a title. An earlier row with dates
 * under it is the first header if it starts alike, or has a heading for them. */
bool header_find(struct sheet *sheet, const struct table_options *options)
{
    if (!sheet_find_header(sheet, is_likely, options))
        return false;
    struct sheet_place found = sheet->row;
    g_autofree char *first = g_strdup(sheet_cell(sheet, 0));
    int own = find_time_heading(sheet, options);
    bool proven = own >= 0 && heads_times(sheet, own);
    sheet->next = sheet->start;
    for (int row = 0; row < SHEET_SAMPLE_ROWS && sheet_next(sheet);) {
        bool comment = sheet_is_comment(sheet), earlier = sheet->row.at < found.at;
        if (!earlier && sheet->row.at != found.at && !comment && (own < 0 || has_number(sheet)))
            break;
        if (proven && !earlier)
            break;
        row += !comment;
        int column = find_time_heading(sheet, options);
        if (column < 0 && earlier && *first && g_str_equal(sheet_cell(sheet, 0), first))
            column = 0;
        if (column < 0 || sheet->extent < 2 || has_date(sheet, LEADING_COLUMNS) ||
            (comment && proven && !heading_is_of_year(sheet_cell(sheet, column))))
            continue;
        if (heads_times(sheet, column))
            return true;
    }
    sheet_return(sheet, found);
    return true;
}

/* A label that spans columns stands in the first of them alone. */
static void add_labels(struct layout *layout, const struct sheet *sheet, bool spanning)
{
    const char **labels = g_new(const char *, layout->width);
    for (int column = 0; column < layout->width; column++) {
        const char *cell = sheet_text(sheet, column);
        labels[column] = *cell                    ? g_string_chunk_insert(layout->strings, cell)
                         : spanning && column > 1 ? labels[column - 1]
                                                  : "";
    }
    g_ptr_array_add(layout->labels, labels);
}

/* As in "# Time zone: Europe/Paris" or "Timezone,UTC+2". */
static void note_zone(struct layout *layout, const struct sheet *sheet)
{
    g_autofree char *line = g_strndup(sheet->row.at, MIN(sheet->next.at - sheet->row.at, 200));
    struct heading_words words;
    heading_split(line, &words);
    if (words.count < 2)
        return;
    const struct heading_word *first = &words.word[0], *last = first;
    last += g_str_equal(first->text, "time") && g_str_equal(first[1].text, "zone");
    if (last > first || g_strv_contains(WORDS("timezone", "tz"), first->text))
        g_free(zone_find(last->end, &layout->noted_zone));
}

static void read_preamble(struct layout *layout, struct sheet *sheet, struct sheet_place preamble)
{
    struct sheet_place header = sheet->row;
    int zone_column = -1; /* the notes may be a small table of their own */
    for (sheet->next = preamble; sheet_next(sheet) && sheet->row.at < header.at;) {
        layout->preamble_rows++;
        note_zone(layout, sheet);
        g_free(zone_find(sheet_cell(sheet, zone_column), &layout->noted_zone));
        zone_column = sheet_find_heading(sheet, WORDS("timezone", "tz"));
        if (sheet->row.line + LABELS_ABOVE >= header.line && sheet->extent > 1 &&
            sheet->extent <= layout->width)
            add_labels(layout, sheet, true);
    }
    layout->labels_above = (int)layout->labels->len;
    sheet_return(sheet, header);
}

/* Units, formats and the like: a row without dates or numbers. A pure number's unit may be 1. */
static bool is_label_row(const struct layout *layout, const struct sheet *sheet,
                         struct reading_context *context)
{
    bool ones = false, zoned = false, headings = false;
    for (int column = 0; column < sheet->extent; column++) {
        const char *cell = sheet_cell(sheet, column);
        if (g_str_equal(cell, "1"))
            ones = true;
        else if (cell_is_number(cell) || cell_is_date(cell))
            return false;
        zoned |= g_str_equal(cell, "UTC");
        headings |= column > 0 && context_has_node(context, cell);
    }
    bool again = !g_ascii_strcasecmp(sheet_cell(sheet, 0), layout->columns[0].heading) &&
                 *sheet_cell(sheet, 0) &&
                 (headings || (layout->width > 1 &&
                               g_str_equal(sheet_cell(sheet, 1), layout->columns[1].heading)));
    return !sheet->fault && sheet->extent <= layout->width && (!ones || zoned) && !again;
}

static bool gives_formats(const struct sheet *sheet)
{
    for (int column = 0; column < sheet->extent; column++)
        if (!cell_is_format(sheet_cell(sheet, column)))
            return false;
    return true;
}

/* Only a table with times can have them, or a first row of missing values would be taken for one.
 */
static void read_labels_below(struct layout *layout, struct sheet *sheet,
                              struct reading_context *context)
{
    bool timed = find_time_heading(sheet, context->options) >= 0, has_units = false;
    layout->body = sheet->next;
    struct sheet_place body = sheet->next;
    for (int row = 0; sheet_next(sheet) && row < LABELS_BELOW; row++) {
        if (!is_label_row(layout, sheet, context))
            break;
        body = sheet->next;
        if (!gives_formats(sheet) && (!sheet_is_comment(sheet) || sheet->extent == layout->width))
            add_labels(layout, sheet, false);
    }
    if (!timed && !has_date(sheet, LEADING_COLUMNS)) {
        g_ptr_array_set_size(layout->labels, layout->labels_above);
        return;
    }
    layout->body = body;
    has_units = (int)layout->labels->len > layout->labels_above;
    for (int column = 0; has_units && column < layout->width; column++)
        if (!*layout->columns[column].unit)
            layout->columns[column].unit =
                ((const char **)layout->labels->pdata[layout->labels_above])[column];
}

struct layout *header_read(struct sheet *sheet, struct sheet_place preamble,
                           struct reading_context *context, GError **error)
{
    enum { COLUMN_BYTES = 400, UNCLAIMED_COLUMNS = 10000 };
    size_t bytes = sheet->cells_used * (LABELS_ABOVE + LABELS_BELOW);
    if (sheet->extent > UNCLAIMED_COLUMNS && context->claimed_width < sheet->extent) {
        context->claimed_width = sheet->extent;
        if (!memory_claim(bytes + (size_t)sheet->extent * COLUMN_BYTES, error))
            return NULL;
    }
    struct layout *layout = g_new(struct layout, 1);
    *layout = (struct layout){.line = sheet->row.line,
                              .width = sheet->extent,
                              .columns = g_new0(struct column, sheet->extent),
                              .labels = g_ptr_array_new_with_free_func(g_free),
                              .strings = g_string_chunk_new(1024),
                              .values = g_array_new(false, false, sizeof(int))};
    memset(layout->column_of, -1, sizeof layout->column_of);
    memset(layout->axis, -1, sizeof layout->axis);
    for (int i = 0; i < layout->width; i++) {
        struct column *column = &layout->columns[i];
        column->heading = g_string_chunk_insert(layout->strings, sheet_text(sheet, i));
        heading_name_and_unit(column->heading, layout->strings, &column->name, &column->unit);
        column->example = "";
        column->role = ROLE_IGNORED;
    }
    read_preamble(layout, sheet, preamble);
    read_labels_below(layout, sheet, context);
    sheet->next = layout->body;
    return layout;
}

bool header_equals(const struct layout *one, const struct layout *other)
{
    if (one->width != other->width || one->labels->len != other->labels->len ||
        !g_str_equal(one->noted_zone.name, other->noted_zone.name))
        return false;
    for (int column = 0; column < one->width; column++) {
        if (!g_str_equal(one->columns[column].heading, other->columns[column].heading))
            return false;
        for (unsigned row = 0; row < one->labels->len; row++)
            if (!g_str_equal(((char **)one->labels->pdata[row])[column],
                             ((char **)other->labels->pdata[row])[column]))
                return false;
    }
    return true;
}

static void sample_cell(struct layout *layout, int index, const char *cell,
                        struct reading_context *context)
{
    struct column *column = &layout->columns[index];
    if (!*column->example)
        column->example = g_string_chunk_insert(layout->strings, EXCERPT(cell));
    char figure[FIGURE_SIZE];
    const char *unit = NULL;
    bool leading = index < LEADING_COLUMNS;
    bool number = cell_is_number(cell_figure(cell, figure, &unit));
    struct date_shape shape = leading || !number ? cell_date_shape(cell) : (struct date_shape){0};
    column->numbers += number && !shape.date;
    column->wholes += !cell[strspn(cell, "0123456789")];
    column->dates += shape.date;
    column->texts += !number && !shape.date;
    column->with_clock += shape.clock;
    column->absolute += shape.absolute;
    if (leading) {
        column->nodes += context_has_node(context, cell);
        column->quantities += context_find_quantity(context, cell) != NULL;
    }
}

void header_sample(struct layout *layout, struct sheet *sheet, struct reading_context *context)
{
    double last = 0;
    sheet->next = layout->body;
    for (int row = 0; row < SHEET_SAMPLE_ROWS && sheet_next(sheet); row++) {
        if (sheet->fault || (sheet_is_comment(sheet) && !has_date(sheet, LEADING_COLUMNS)))
            continue;
        if (!g_ascii_isdigit(*sheet_cell(sheet, 0)) && sheet->extent > 1 &&
            !has_date(sheet, LEADING_COLUMNS) &&
            (header_is_likely(sheet, context->options) ||
             (*sheet_cell(sheet, 0) &&
              g_str_equal(sheet_cell(sheet, 0), layout->columns[0].heading))))
            break;
        double number = 0;
        bool numeric = number_parse(sheet_cell(sheet, 0), &number);
        layout->counts =
            numeric && (layout->sampled_rows == 0 || (layout->counts && number == last + 1));
        last = number;
        layout->sampled_rows++;
        for (int column = 0; column < MIN(sheet->extent, layout->width); column++)
            if (!cell_is_missing(sheet_cell(sheet, column)))
                sample_cell(layout, column, sheet_text(sheet, column), context);
    }
    sheet->next = layout->body;
}

void layout_free(struct layout *layout)
{
    if (!layout)
        return;
    g_free(layout->columns);
    g_ptr_array_unref(layout->labels);
    g_array_unref(layout->values);
    g_string_chunk_free(layout->strings);
    g_free(layout);
}
