#include "survey.h"

#include "../sheet/heading.h"
#include "../text/text.h"
#include "choosing.h"
#include "clashes.h"

enum { MOST_SERIES = 2 * GRAPH_MAX_NODES };

/* Boyer and Moore's vote, which finds a majority in one pass. */
struct unit_vote {
    char unit[UNIT_SIZE];
    int64_t lead;
    const char *quantity; /* the session's, or NULL */
};

struct surveyor {
    struct survey *survey;
    struct walk *walk;
    struct clashes *clashes;
    struct date_survey dates;
    bool dates_known;
    struct decimal_survey decimals;
    size_t clock_forms[CLOCK_FORMS];
    GPtrArray *votes;     /* of each column of values under this header */
    GHashTable *meanings; /* each node and quantity to the first name and unit of its values */
    size_t rows, zoneless_rows;
    char last_zone[sizeof((struct stated_zone *)0)->name];
    bool zone_failed;               /* last_zone is of no clear meaning */
    struct stated_zone failed_zone; /* the first such */
};

static const char *series_name(const struct walk *walk, int column)
{
    const struct layout *layout = walk->layout;
    const char *quantity =
        layout->column_of[ROLE_QUANTITY] < 0
            ? NULL
            : context_find_quantity(&walk->context,
                                    layout_cell(layout, &walk->sheet, ROLE_QUANTITY));
    return quantity                               ? quantity
           : layout->column_of[ROLE_QUANTITY] < 0 ? layout->columns[column].heading
                                                  : "";
}

const char *table_survey_unit(const struct survey *survey, const struct walk *walk, int column)
{
    const struct unit_vote *vote = g_hash_table_lookup(survey->units, series_name(walk, column));
    return vote ? vote->unit : "";
}

static struct unit_vote *find_vote(struct surveyor *surveyor, int column)
{
    GHashTable *units = surveyor->survey->units;
    const struct walk *walk = surveyor->walk;
    const char *name = series_name(walk, column);
    struct unit_vote *vote = g_hash_table_lookup(units, name);
    if (!vote && g_hash_table_size(units) < MOST_SERIES) {
        vote = g_new0(struct unit_vote, 1);
        vote->quantity = walk->layout->column_of[ROLE_QUANTITY] < 0
                             ? walk->layout->columns[column].quantity
                         : *name ? name
                                 : "";
        g_hash_table_insert(units, g_strdup(name), vote);
    }
    return vote;
}

static void survey_values(struct surveyor *surveyor)
{
    const struct layout *layout = surveyor->walk->layout;
    const struct sheet *sheet = &surveyor->walk->sheet;
    for (unsigned i = 0; i < layout_values_in_row(layout, sheet); i++) {
        int column = g_array_index(layout->values, int, i);
        char figure[FIGURE_SIZE];
        const char *unit = NULL, *number = cell_figure(sheet_cell(sheet, column), figure, &unit);
        if (!surveyor->decimals.mark)
            decimal_survey_add(&surveyor->decimals, number, sheet->row.line);
        struct unit_vote *vote =
            surveyor->votes->pdata[i] ? surveyor->votes->pdata[i] : find_vote(surveyor, column);
        if (!vote ||
            (!*unit && (!g_ascii_isdigit(number[*number == '-']) || g_str_equal(number, "0"))))
            continue;
        if (vote->lead == 0)
            g_strlcpy(vote->unit, unit, sizeof vote->unit);
        vote->lead += *unit == *vote->unit && (!*unit || g_str_equal(unit, vote->unit)) ? 1 : -1;
        if (vote->lead == 0) /* a tie is no ground for a unit */
            *vote->unit = 0;
        surveyor->survey->has_units |= *unit != 0;
    }
}

static void survey_zone(struct surveyor *surveyor, const char *time_text)
{
    struct survey *survey = surveyor->survey;
    const struct layout *layout = surveyor->walk->layout;
    struct stated_zone zone = layout->zone;
    if (!cell_zone_word(time_text, &zone) && layout->column_of[ROLE_ZONE] >= 0 &&
        !row_zone(layout, &surveyor->walk->sheet, &zone, NULL))
        return;
    if (zone.kind != ZONE_ABBREVIATED)
        return;
    survey->zones.american |= g_str_equal(zone.name, "CDT");
    if (!g_str_equal(zone.name, surveyor->last_zone)) {
        g_strlcpy(surveyor->last_zone, zone.name, sizeof surveyor->last_zone);
        surveyor->zone_failed = !zones_explain(&survey->zones, &zone, NULL);
    }
    if (surveyor->zone_failed && !cell_date_shape(time_text).zoned &&
        surveyor->zoneless_rows++ == 0)
        surveyor->failed_zone = zone;
}

static void survey_time(struct surveyor *surveyor)
{
    const struct layout *layout = surveyor->walk->layout;
    const struct sheet *sheet = &surveyor->walk->sheet;
    const char *text = layout_cell(layout, sheet, ROLE_TIME);
    int form = row_clock_form(layout, sheet);
    if (form >= 0)
        surveyor->clock_forms[form]++;
    char joined[TIME_TEXT_SIZE];
    if (!surveyor->dates_known && *text)
        surveyor->dates_known =
            date_survey_add(&surveyor->dates, row_time_text(layout, sheet, MAX(form, 0), joined),
                            sheet->row.line) &&
            (!surveyor->dates.doubt_line || surveyor->dates.possible == 1U << DATES_UNIX);
    survey_zone(surveyor,
                layout->column_of[ROLE_CLOCK] < 0 ? text : layout_cell(layout, sheet, ROLE_CLOCK));
}

/* A later header may bring another quantity, under another name or in another unit. */
static bool check_same_quantity(struct surveyor *surveyor, const struct column *column,
                                GError **error)
{
    const struct walk *walk = surveyor->walk;
    bool plain = column->node || column->quantity || walk->context.options->words.value_column ||
                 text_find_heading(column->name, value_headings) >= 0;
    const char *name = plain ? "" : column->name;
    g_autofree char *key = g_strdup_printf("%s\n%s", column->node ? column->node : "",
                                           column->quantity ? column->quantity : "");
    char **first = g_hash_table_lookup(surveyor->meanings, key);
    if (!first && (*name || *column->unit) && g_hash_table_size(surveyor->meanings) < MOST_SERIES)
        g_hash_table_insert(surveyor->meanings, g_steal_pointer(&key),
                            g_strdupv((char **)WORDS(name, column->unit)));
    bool renamed = first && *name && *first[0] && !heading_is_like(name, first[0]);
    if (!renamed &&
        (!first || !*first[1] || !*column->unit || !g_ascii_strcasecmp(first[1], column->unit)))
        return true;
    return fail(error, SONDE_ERROR_INVALID,
                "line %zu: this header has '%s' where an earlier one has '%s': import its rows as "
                "a file of their own",
                walk->layout->line, EXCERPT(renamed ? name : column->unit),
                EXCERPT(first[!renamed]));
}

static bool begin_header(struct surveyor *surveyor, GError **error)
{
    const struct layout *layout = surveyor->walk->layout;
    clashes_begin_header(surveyor->clashes, layout);
    surveyor->dates_known = surveyor->survey->dates != DATES_AUTO;
    g_ptr_array_set_size(surveyor->votes, (int)layout->values->len);
    for (unsigned i = 0; i < layout->values->len; i++)
        surveyor->votes->pdata[i] =
            layout->column_of[ROLE_QUANTITY] >= 0
                ? NULL
                : find_vote(surveyor, g_array_index(layout->values, int, i));
    int clock = MAX(layout->column_of[ROLE_CLOCK], layout->column_of[ROLE_HOUR]);
    if (clock >= 0 &&
        text_find_heading(layout->columns[clock].heading, WORDS("hhmm", "hrmn", "hourminute")) >= 0)
        surveyor->survey->clock = CLOCK_HHMM;
    for (unsigned i = 0; i < layout->values->len; i++)
        if (!check_same_quantity(surveyor, &layout->columns[g_array_index(layout->values, int, i)],
                                 error))
            return false;
    return true;
}

/* Cells in °C under one heading and in % under another are not one quantity. */
static bool check_units(const struct survey *survey, struct question *question, GError **error)
{
    g_autoptr(GHashTable) of_quantity = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter series;
    const char *heading = NULL;
    const struct unit_vote *vote = NULL;
    g_hash_table_iter_init(&series, survey->units);
    while (g_hash_table_iter_next(&series, (void **)&heading, (void **)&vote)) {
        const char *quantity = vote->quantity ? vote->quantity : "";
        const char *other = g_hash_table_lookup(of_quantity, quantity);
        if (!*vote->unit || !*heading)
            continue;
        if (other && !g_str_equal(other, vote->unit)) {
            question_ask(question, "value_column");
            return fail(error, SONDE_ERROR_INVALID,
                        "the column '%s' is in '%s' and another in '%s': choose one quantity with "
                        "the option value_column",
                        EXCERPT(heading), vote->unit, other);
        }
        g_hash_table_insert(of_quantity, (char *)quantity, (char *)vote->unit);
    }
    return true;
}

static bool refuse_filter(const struct walk *walk, struct question *question, GError **error)
{
    const struct layout *layout = walk->layout;
    const struct table_words *words = &walk->context.options->words;
    int column = words->where ? layout->conditions[0].column : layout->column_of[ROLE_QUANTITY];
    question_ask(question, words->where ? "where" : "quantity");
    return fail(error, SONDE_ERROR_INVALID, "no row matches the option %s, '%s'%s%s%s",
                question->option, EXCERPT(words->where ? words->where : words->quantity),
                column < 0 ? "" : ": the column has values such as '",
                column < 0 ? "" : layout->columns[column].example, column < 0 ? "" : "'");
}

static bool ask(struct question *question, const char *option, const char *const *choices)
{
    question_ask(question, option);
    for (; *choices; choices++)
        question_offer(question, *choices);
    return false;
}

/* A few rows with an unknown word after the time are bad rows. Many need an answer. */
static bool settle(struct surveyor *surveyor, GError **error)
{
    struct survey *survey = surveyor->survey;
    struct walk *walk = surveyor->walk;
    struct question *question = &walk->context.question;
    if (surveyor->rows == 0 && walk->filtered > 0)
        return refuse_filter(walk, question, error);
    if (!clashes_check(surveyor->clashes, question, error) || !check_units(survey, question, error))
        return false;
    if (!date_survey_settle(&surveyor->dates, &survey->dates, error))
        return ask(question, "dates",
                   surveyor->dates.possible & 1U << DATES_UNIX ? WORDS("unix", "serial", "ymd")
                                                               : WORDS("dmy", "mdy", "ymd"));
    if (!decimal_survey_settle(&surveyor->decimals, walk->sheet.separator, error))
        return ask(question, "decimal", WORDS("point", "comma"));
    survey->decimal = surveyor->decimals.mark;
    if (surveyor->zoneless_rows > surveyor->rows / 20 &&
        !zones_explain(&survey->zones, &surveyor->failed_zone, error))
        return ask(question, "zone", (const char *const[]){NULL});
    /* Without leading zeros, the first hour of the day is short in any form. */
    const size_t *forms = surveyor->clock_forms, bare = forms[0] + forms[1] + forms[2];
    if (4 * forms[CLOCK_HHMMSS] > bare)
        survey->clock = CLOCK_HHMMSS;
    else if (4 * forms[CLOCK_HHMM] > bare)
        survey->clock = CLOCK_HHMM;
    return true;
}

bool table_survey_run(struct survey *survey, struct walk *walk, GError **error)
{
    const struct table_options *options = walk->context.options;
    const struct sheet *sheet = &walk->sheet;
    *survey =
        (struct survey){.dates = options->dates,
                        .zones = {options->zone},
                        .units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(Clashes) clashes = clashes_new();
    g_autoptr(GPtrArray) votes = g_ptr_array_new();
    g_autoptr(GHashTable) meanings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    struct surveyor surveyor = {survey,         walk,
                                clashes,        .decimals = {options->decimal},
                                .votes = votes, .meanings = meanings};
    if (sheet->separator == ',' && !options->decimal &&
        !memchr(sheet->start.at, '"', sheet->end - sheet->start.at))
        surveyor.decimals.mark = DECIMAL_POINT;
    enum step step = walk_start(walk, error);
    for (; step <= STEP_HEADER; step = walk_next(walk, error)) {
        if (step == STEP_HEADER) {
            if (!begin_header(&surveyor, error))
                return false;
        } else if (!sheet->fault) {
            surveyor.rows++;
            survey_time(&surveyor);
            survey_values(&surveyor);
            clashes_add_row(clashes, walk->layout, sheet);
        }
    }
    return step == STEP_END && settle(&surveyor, error);
}

void table_survey_clear(struct survey *survey)
{
    zones_clear(&survey->zones);
    g_clear_pointer(&survey->units, g_hash_table_unref);
}
