/* The stored readings: page by page, searched, or the latest of each node. */
#include "handlers.h"
#include "sonde/store/browse.h"

bool api_reading_filter(const struct http_request *request, const struct session_status *session,
                        struct reading_query *query, GError **error)
{
    const struct settings *settings = &session->settings;
    const char *quantity = http_query(request, "quantity");
    const struct quantity_record *only =
        quantity ? quantity_record_named(session, quantity, error) : NULL;
    if (quantity && !only)
        return false;
    query->quantity = only ? only->number : QUANTITY_ANY;
    query->node = http_query(request, "node");
    if (!api_query_time(request, settings, "from", &query->from, error) ||
        !api_query_time(request, settings, "to", &query->to, error))
        return false;
    const char *list = http_query(request, "status");
    g_auto(GStrv) names = list ? g_strsplit(list, ",", -1) : NULL;
    query->statuses = list ? 0 : query->statuses;
    for (char **name = names; name && *name; name++) {
        g_autoptr(json_t) choice = JSON_OBJECT_OF({"status", json_string(*name)});
        int status = 0;
        if (!field_choice(choice, "", "status", reading_status_names, READING_STATUS_COUNT, &status,
                          error))
            return false;
        query->statuses |= 1U << status;
    }
    return true;
}

static json_t *flags_to_json(int flags)
{
    static const struct {
        enum reading_flags flag;
        const char *name;
    } shown[] = {
        {READING_LATE, "late"},
        {READING_STUCK, "stuck"},
        {READING_TRUSTED, "accepted"},
        {READING_IMPORTED, "imported"},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        if (flags & shown[i].flag)
            json_array_append_new(names, json_string_nocheck(shown[i].name));
    return names;
}

struct reading_page {
    struct page page;
    const struct session_status *session;
    double cursor_time; /* in the order of time, the cursor's reading is where to go on from */
    char cursor_node[GRAPH_MAX_ID_BYTES + 1];
};

static bool note_cursor(const struct reading_record *reading, void *data)
{
    struct reading_page *readings = data;
    readings->cursor_time = reading->time;
    g_strlcpy(readings->cursor_node, reading->node, sizeof readings->cursor_node);
    return false;
}

static bool add_reading(const struct reading_record *reading, void *data)
{
    struct reading_page *readings = data;
    if (reading->time == readings->cursor_time) {
        int by_node = strcmp(reading->node, readings->cursor_node);
        int64_t side = by_node ? by_node : reading->key - readings->page.cursor;
        if (readings->page.descending ? side >= 0 : side <= 0)
            return true;
    }
    return page_add(
        &readings->page, reading->key,
        JSON_OBJECT_OF(
            NUMBER_MEMBER(reading, key), {"id", json_string_or_null(reading->id)},
            {"node", json_string(reading->node)},
            {"quantity", json_string(quantity_name(readings->session, reading->quantity))},
            {"time", timestamp_to_json(reading->time)}, NUMBER_MEMBER(reading, value),
            {"status", json_string_nocheck(reading_status_names[reading->status])},
            {"flags", flags_to_json(reading->flags)},
            {"gateway", json_string_or_null(reading->gateway)},
            {"received", timestamp_to_json(reading->received)}, NUMBER_MEMBER(reading, predicted),
            NUMBER_MEMBER(reading, predictive_sd)));
}

/* In the order of arrival or of time, an index leads straight to the page. */
static void turn_to_page(struct db *db, struct reading_query query, struct reading_page *readings)
{
    const struct page *page = &readings->page;
    if (query.by_time) {
        struct reading_query cursor = reading_query_all(query.session);
        cursor.first_key = cursor.last_key = page->cursor;
        db_each_reading(db, &cursor, note_cursor, readings);
        if (page->descending)
            query.to = fmin(query.to, readings->cursor_time);
        else
            query.from = fmax(query.from, readings->cursor_time);
    } else {
        query.first_key = page->least;
        query.last_key = page->most;
    }
    db_each_reading(db, &query, add_reading, readings);
}

static bool read_search(const struct lookup *lookup, struct reading_search *search, GError **error)
{
    static const char *const orders[READING_ORDER_COUNT] = {"arrival", "time", "node", "value",
                                                            "surprise"};
    const struct http_request *request = lookup->request;
    const double huge = 1e100;
    g_autoptr(json_t) choice = JSON_OBJECT_OF({"sort", json_string(http_query(request, "sort"))});
    int order = BY_ARRIVAL;
    *search = (struct reading_search){reading_query_all(lookup->session->session), -INFINITY,
                                      INFINITY, -INFINITY};
    if (!field_choice(choice, "", "sort", orders, READING_ORDER_COUNT, &order, error) ||
        !api_reading_filter(request, lookup->session, &search->among, error) ||
        !api_query_number(request, "min_value", -huge, huge, &search->least_value, error) ||
        !api_query_number(request, "max_value", -huge, huge, &search->most_value, error) ||
        !api_query_number(request, "min_surprise", 0, huge, &search->least_surprise, error))
        return false;
    search->order = order;
    search->among.by_time = order == BY_TIME;
    return true;
}

GString *list_readings(const struct lookup *lookup, GError **error)
{
    struct reading_page readings = {.session = lookup->session, .cursor_time = NAN};
    struct page *page = &readings.page;
    struct reading_search search;
    if (!read_search(lookup, &search, error) || !page_begin(lookup->request, false, page, error))
        return NULL;
    search.among.descending = page->descending;
    search.after = page->cursor;
    search.limit = page->limit + 1; /* which tells whether there is more */
    if (search.order > BY_TIME || isfinite(search.least_value) || isfinite(search.most_value) ||
        isfinite(search.least_surprise))
        db_search_readings(lookup->db, &search, add_reading, &readings);
    else
        turn_to_page(lookup->db, search.among, &readings);
    return page_end(page, "readings");
}

static bool add_latest(const struct reading_record *reading, void *out)
{
    text_open(out, NULL, '{');
    text_string(out, "node", reading->node);
    text_time(out, "time", reading->time);
    text_number(out, "value", reading->value);
    g_string_append_c(out, '}');
    return true;
}

GString *list_latest(const struct lookup *lookup, GError **error)
{
    const struct session_status *session = lookup->session;
    double time = INFINITY;
    int quantity = 0;
    if (!api_query_time(lookup->request, &session->settings, "time", &time, error) ||
        !api_quantity(lookup->request, session, &quantity, error))
        return NULL;
    GString *out = text_begin(json_object(), 4 * KIB);
    text_open(out, "readings", '[');
    db_each_latest_reading(lookup->db, session->session,
                           session->quantities[quantity].record.number, time, add_latest, out);
    return g_string_append(out, "]}");
}
