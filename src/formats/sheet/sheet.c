#include "sheet.h"

#include "../text/text.h"

/* In the order that settles a tie. */
static const char separators[] = "\t;|,";

static void take_cell(void *text, size_t length, void *data)
{
    struct sheet *sheet = data;
    if (sheet->count == SHEET_MAX_CELLS)
        sheet->fault = "the row has over 500000 cells";
    if (sheet->fault || (length == 0 && sheet->separator == ' '))
        return;
    if (sheet->cells_used + length + 1 > sheet->cells_room) {
        sheet->cells_room = 2 * (sheet->cells_used + length + 1);
        sheet->cells = g_realloc(sheet->cells, sheet->cells_room);
    }
    if (sheet->count == sheet->offsets_room) {
        sheet->offsets_room = 2 * sheet->count + 16;
        sheet->offsets = g_renew(size_t, sheet->offsets, sheet->offsets_room);
    }
    sheet->offsets[sheet->count++] = sheet->cells_used;
    if (length > 0) {
        memcpy(sheet->cells + sheet->cells_used, text, length);
        sheet->extent = sheet->count;
    }
    sheet->cells_used += length;
    sheet->cells[sheet->cells_used++] = 0;
}

static void end_row(int terminator G_GNUC_UNUSED, void *data)
{
    ((struct sheet *)data)->row_ended = true;
}

static void feed(struct sheet *sheet, const char *text, size_t length)
{
    g_autofree char *spaced = NULL;
    if (sheet->separator == ' ' && memchr(text, '\t', length))
        text = spaced = g_strdelimit(g_strndup(text, length), "\t", ' ');
    csv_parse(&sheet->parser, text, length, take_cell, end_row, sheet);
}

/* Returns where the line's text ends. Lines end with LF, CRLF or CR. */
static const char *pass_line(struct sheet_place *place, const char *end)
{
    const char *at = place->at;
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    place->at = at + (at < end) + (end - at > 1 && at[0] == '\r' && at[1] == '\n');
    place->line++;
    return at;
}

/* Most rows have no quotation mark, and are cut here at a fifth of libcsv's cost. */
static bool cut_plain_row(struct sheet *sheet)
{
    enum { LONGEST = 1 << 16 };
    const char *at = sheet->row.at, *limit = at + MIN(sheet->end - at, LONGEST);
    const char *stop = memchr(at, '\n', limit - at);
    if (!stop) {
        sheet->plain =
            limit == sheet->end && limit - at < 4096; /* or it would search in vain again */
        return false;
    }
    struct sheet_place next = {stop + 1, sheet->row.line + 1};
    stop -= stop > at && stop[-1] == '\r';
    size_t length = MIN((size_t)(stop - at), LONGEST);
    if (memchr(at, '"', length) || memchr(at, '\r', length))
        return false;
    for (const char *end = at; end < stop; at = end + 1) {
        for (end = at; end < stop && *end != sheet->separator;)
            end++;
        const char *last = end;
        while (at < last && *at == ' ')
            at++;
        while (last > at && last[-1] == ' ')
            last--;
        take_cell((char *)at, last - at, sheet);
    }
    sheet->next = next;
    return true;
}

/* A row that goes wrong costs its first line only. */
static void read_row(struct sheet *sheet)
{
    size_t left = sheet->end - sheet->next.at;
    if (left > 3 && *sheet->next.at == '\xEF') /* of files that were joined */
        text_skip_mark(&sheet->next.at, &left);
    sheet->row = sheet->next;
    sheet->fault = NULL;
    sheet->count = sheet->extent = 0;
    sheet->cells_used = 0;
    sheet->row_ended = false;
    if (sheet->plain && cut_plain_row(sheet))
        return;
    for (int lines = 0; lines < SHEET_MAX_ROW_LINES && sheet->next.at < sheet->end; lines++) {
        const char *start = sheet->next.at, *stop = pass_line(&sheet->next, sheet->end);
        if (stop - sheet->row.at > SHEET_MAX_ROW_BYTES) {
            sheet->fault = "the row is longer than 64 MiB";
            break;
        }
        feed(sheet, start, sheet->next.at - start);
        if (stop == sheet->end)
            feed(sheet, "\n", 1);
        if (sheet->fault)
            break;
        if (sheet->row_ended)
            return;
    }
    csv_fini(&sheet->parser, NULL, NULL, NULL);
    sheet->fault = sheet->fault ? sheet->fault : "a quotation mark is never closed";
    sheet->count = sheet->extent = 0;
    sheet->next = sheet->row;
    pass_line(&sheet->next, sheet->end);
}

bool sheet_next(struct sheet *sheet)
{
    while (sheet->next.at < sheet->end) {
        read_row(sheet);
        if (sheet->extent > 0 || sheet->fault)
            return true;
    }
    return false;
}

static int is_padding(unsigned char c)
{
    return c == ' ';
}

static int is_never_padding(unsigned char c G_GNUC_UNUSED)
{
    return false;
}

void sheet_use_separator(struct sheet *sheet, char separator)
{
    sheet->separator = separator;
    sheet->plain = separator != ' ';
    csv_set_delim(&sheet->parser, separator);
    csv_set_space_func(&sheet->parser, separator == ' ' ? is_never_padding : is_padding);
    sheet->next = sheet->start;
}

bool sheet_is_comment(const struct sheet *sheet)
{
    const char *at = sheet->row.at;
    while (at + 1 < sheet->end && (*at == ' ' || *at == '\t'))
        at++;
    return *at == '#' || *at == '%';
}

/* Whether a cell shows no sign that another separator is the true one. */
static bool is_whole_cell(const char *cell)
{
    for (const char *at = cell; (at = strpbrk(at, separators)); at++)
        if (*at != ',' || at == cell || !g_ascii_isdigit(at[-1]) || !g_ascii_isdigit(at[1]))
            return false;
    return true;
}

/* Whether a quoted cell opens after another separator, so that the row was cut inside quotes. */
static bool is_cut_in_quotes(const struct sheet *sheet)
{
    for (int column = 0; column < sheet->extent; column++)
        for (const char *at = sheet_cell(sheet, column); (at = strpbrk(at, separators)); at++)
            if (at[1] == '"')
                return true;
    return false;
}

/* The whole cells in the sample's rows of the best single width. Comments count only if nothing
 * else is there to read. */
static size_t score_separator(struct sheet *sheet, char separator)
{
    int widths[SHEET_SAMPLE_ROWS], rows = 0, split = 0;
    size_t whole[SHEET_SAMPLE_ROWS] = {0}, best = 0;
    sheet_use_separator(sheet, separator);
    while (rows < SHEET_SAMPLE_ROWS && sheet_next(sheet)) {
        if (sheet_is_comment(sheet))
            continue;
        widths[rows++] = sheet->count;
        if (sheet->count < 2)
            continue;
        split++;
        if (is_cut_in_quotes(sheet))
            continue;
        int first = 0;
        while (widths[first] != sheet->count)
            first++;
        for (int column = 0; column < sheet->count; column++)
            whole[first] += is_whole_cell(sheet_cell(sheet, column));
        best = MAX(best, whole[first]);
    }
    return 4 * split > rows ? best : 0;
}

static char find_separator(struct sheet *sheet)
{
    const char *text = sheet->start.at;
    if (sheet->end - text > 5 && g_ascii_strncasecmp(text, "sep=", 4) == 0 &&
        strchr(separators, text[4])) { /* Excel's own hint */
        pass_line(&sheet->start, sheet->end);
        return text[4];
    }
    char best = ' ';
    size_t most = 0;
    for (const char *candidate = separators; *candidate; candidate++) {
        size_t score =
            memchr(text, *candidate, sheet->end - text) ? score_separator(sheet, *candidate) : 0;
        if (score > most) {
            most = score;
            best = *candidate;
        }
    }
    return best;
}

bool sheet_open(struct sheet *sheet, const char *text, size_t length, GError **error)
{
    *sheet = (struct sheet){0};
    csv_init(&sheet->parser, CSV_REPALL_NL);
    csv_set_blk_size(&sheet->parser, 1 << 16);
    if (!text_check(&text, &length, error))
        return false;
    sheet->start = (struct sheet_place){text, 1};
    sheet->end = text + length;
    sheet_use_separator(sheet, find_separator(sheet));
    return true;
}

void sheet_clear(struct sheet *sheet)
{
    csv_free(&sheet->parser);
    g_free(sheet->cells);
    g_free(sheet->offsets);
}

int sheet_find_heading(const struct sheet *sheet, const char *const *names)
{
    int found = -1, best = INT_MAX;
    for (int column = 0; column < sheet->extent; column++) {
        int rank = text_find_heading(sheet_cell(sheet, column), names);
        if (rank >= 0 && rank < best) {
            best = rank;
            found = column;
        }
    }
    return found;
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

bool sheet_find_header(struct sheet *sheet, bool (*is_header)(const struct sheet *, const void *),
                       const void *context)
{
    struct {
        struct sheet_place place;
        int extent;
        bool likely, comment;
    } rows[SHEET_SAMPLE_ROWS];
    int extents[SHEET_SAMPLE_ROWS], count = 0, split = 0;
    for (sheet->next = sheet->start; count < SHEET_SAMPLE_ROWS && sheet_next(sheet);) {
        bool likely = is_header(sheet, context), comment = sheet_is_comment(sheet);
        if (comment && (!likely || sheet->separator == ' '))
            continue;
        rows[count].place = sheet->row;
        rows[count].extent = sheet->extent;
        rows[count].comment = comment;
        rows[count++].likely = likely;
        if (sheet->extent > 1 && !comment)
            extents[split++] = sheet->extent;
    }
    qsort(extents, split, sizeof *extents, ascending);
    int usual = split ? extents[split / 2] : 1, found = -1;
    /* From worst to best: any wide row, a likely comment, a likely row that is narrow, or wide. */
    for (int i = 0, best = 0; i < count; i++) {
        bool wide = rows[i].extent >= usual;
        int rank = rows[i].comment                        ? 2 * (rows[i].extent == usual)
                   : rows[i].likely && rows[i].extent > 1 ? 3 + wide
                                                          : wide;
        if (rank > best) {
            best = rank;
            found = i;
        }
    }
    if (found >= 0)
        sheet->next = rows[found].place;
    return found >= 0 && sheet_next(sheet);
}

bool sheet_needs_apostrophe(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@\t\r\n'", *text);
}

const char *sheet_text(const struct sheet *sheet, int column)
{
    const char *cell = sheet_cell(sheet, column);
    return cell + (*cell == '\'' && sheet_needs_apostrophe(cell + 1));
}
