/* Paging through what a session has stored. None of this waits for the session, or loads it. */
#include "handlers.h"

enum { DEFAULT_PAGE = 100, LARGEST_PAGE = 10000 };

bool page_begin(const struct http_request *request, bool descending, struct page *page,
                GError **error)
{
    *page = (struct page){.limit = DEFAULT_PAGE, .most = INT64_MAX, .descending = descending};
    const char *order = http_query(request, "order");
    if (order && !g_str_equal(order, "asc") && !g_str_equal(order, "desc"))
        return fail(error, SONDE_ERROR_INVALID, "order must be 'asc' or 'desc'");
    if (order)
        page->descending = g_str_equal(order, "desc");
    if (!http_query_integer(request, "limit", 1, LARGEST_PAGE, &page->limit, error) ||
        !http_query_integer(request, "cursor", 0, INT64_MAX - 1, &page->cursor, error))
        return false;
    if (page->descending && page->cursor)
        page->most = page->cursor - 1;
    else
        page->least = page->cursor + 1;
    page->items = json_array();
    return true;
}

bool page_add(struct page *page, int64_t number, json_t *item)
{
    page->more = (gint64)json_array_size(page->items) == page->limit;
    if (page->more) {
        json_decref(item);
        return false;
    }
    json_array_append_new(page->items, item);
    page->last = number;
    return true;
}

GString *page_end(struct page *page, const char *name)
{
    return text_of_tree(
        JSON_OBJECT_OF({name, page->items},
                       {"next_cursor", page->more ? json_integer(page->last) : json_null()}),
        4 * KIB);
}

/* ---- The trace ---- */

static struct reading_query between_keys(int64_t session, int64_t first, int64_t last)
{
    struct reading_query query = reading_query_all(session);
    query.first_key = first;
    query.last_key = last;
    return query;
}

static bool add_point(const struct reading_record *reading, void *out)
{
    if (isnan(reading->alpha))
        return true;
    text_open(out, NULL, '{');
    text_number(out, "key", (double)reading->key);
    text_time(out, "time", reading->time);
    text_time(out, "received", reading->received);
    text_number(out, "alpha", reading->alpha);
    text_number(out, "beta", reading->beta);
    text_number(out, "expected_error", reading->expected_error);
    text_number(out, "coverage", reading->coverage);
    g_string_append_c(out, '}');
    return false;
}

/* An import counts as one arrival. These turn a key into its place among the arrivals, and back. */
static int64_t place_of(const GArray *imports, int64_t key)
{
    int64_t skipped = 0;
    for (unsigned i = 0; i < imports->len; i++) {
        const struct import_record *import = &g_array_index(imports, struct import_record, i);
        skipped += MAX(MIN(key + 1, import->last_key) - import->first_key, 0);
    }
    return key - skipped;
}

struct place_walk {
    const GArray *imports;
    unsigned passed;
    int64_t skipped;
};

/* For places that ascend. */
static int64_t key_at(struct place_walk *walk, int64_t place)
{
    for (; walk->passed < walk->imports->len; walk->passed++) {
        const struct import_record *import =
            &g_array_index(walk->imports, struct import_record, walk->passed);
        if (import->first_key > place + walk->skipped)
            break;
        walk->skipped += import->last_key - import->first_key;
    }
    return place + walk->skipped;
}

/* Evenly spaced arrivals that end with the latest, at a cost that the history does not change. */
GString *get_trace(const struct lookup *lookup, GError **error)
{
    gint64 points = 500, cursor = 0, until = lookup->session->progress.last_key;
    int quantity = 0;
    if (!api_quantity(lookup->request, lookup->session, &quantity, error) ||
        !http_query_integer(lookup->request, "points", 1, LARGEST_PAGE, &points, error) ||
        !http_query_integer(lookup->request, "until", 0, INT64_MAX, &until, error) ||
        !http_query_integer(lookup->request, "cursor", 0, INT64_MAX - 1, &cursor, error))
        return NULL;
    until = MIN(until, lookup->session->progress.last_key);
    g_autoptr(GArray) imports = db_read_imports(lookup->db, lookup->session->session);
    int64_t last = place_of(imports, until), span = MAX(last - place_of(imports, cursor), 0);
    int64_t step = MAX((span + points - 1) / points, 1);
    GString *out = text_begin(
        JSON_OBJECT_OF({"step", json_integer(step)}, {"last_key", json_integer(until)}), 4 * KIB);
    text_open(out, "trace", '[');
    struct place_walk walk = {imports};
    /* Among several, the quantity's own reading is a visit or two before a key. */
    int64_t back = MIN(step - 1, 4 * (int64_t)(lookup->session->known_quantities - 1));
    for (int64_t place = last - (span - 1) / step * step; span > 0 && place <= last;
         place += step) {
        int64_t key = key_at(&walk, place);
        struct reading_query query =
            between_keys(lookup->session->session, MAX(key - back, cursor + 1), key);
        query.quantity = lookup->session->quantities[quantity].record.number;
        query.descending = true;
        db_each_reading(lookup->db, &query, add_point, out);
    }
    return g_string_append(out, "]}");
}

/* ---- Journals ---- */

static bool add_reject(const struct reject_record *reject, void *page)
{
    return page_add(page, reject->number,
                    JSON_OBJECT_OF(NUMBER_MEMBER(reject, number),
                                   {"received", timestamp_to_json(reject->received)},
                                   {"source", json_string(reject->source)},
                                   {"gateway", json_string_or_null(reject->gateway)},
                                   {"node", json_string_or_null(reject->node)},
                                   NUMBER_MEMBER(reject, position),
                                   {"reason", json_string(reject->reason)}));
}

GString *list_rejects(const struct lookup *lookup, GError **error)
{
    struct page page;
    if (!page_begin(lookup->request, true, &page, error))
        return NULL;
    db_each_reject(lookup->db, lookup->session->session, page.most, add_reject, &page);
    return page_end(&page, "rejects");
}

static bool add_event(const struct event_record *event, void *page)
{
    return page_add(page, event->number,
                    JSON_OBJECT_OF(NUMBER_MEMBER(event, number),
                                   {"time", timestamp_to_json(event->time)},
                                   {"kind", json_string(event->kind)},
                                   {"actor", json_string_or_null(event->actor)},
                                   {"detail", json_string(event->detail)}));
}

GString *list_events(const struct lookup *lookup, GError **error)
{
    struct page page;
    if (!page_begin(lookup->request, true, &page, error))
        return NULL;
    db_each_event(lookup->db, lookup->session->session, page.most, add_event, &page);
    return page_end(&page, "events");
}
