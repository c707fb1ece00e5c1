/* Second thoughts about readings and imports. What a request selects is surveyed on its own thread,
 * so that the session only has to store the amendment. */
#include "sonde/session/corrections.h"
#include "handlers.h"

enum { MAX_REASON_BYTES = 400 };

struct asking {
    struct correction correction;
    json_t *body; /* owns its strings */
};

static void free_asking(void *asking)
{
    json_decref(((struct asking *)asking)->body);
    g_free(asking);
}

static bool select_quantity(const struct session_status *session, const char *name,
                            struct amendment *which, GError **error)
{
    const struct quantity_record *record =
        name ? quantity_record_named(session, name, error) : NULL;
    which->quantity = record ? record->number : QUANTITY_ANY;
    return record || !name;
}

static bool read_selection(const struct session_status *session, json_t *body,
                           struct correction *correction, GError **error)
{
    const struct settings *settings = &session->settings;
    struct amendment *which = &correction->amendment;
    const char *node = NULL, *quantity = NULL;
    double key = 0;
    if (!field_only(body, "", NAMES("id", "key", "node", "from", "to", "reason", "quantity"),
                    error) ||
        !field_text(body, "", "quantity", QUANTITY_MAX_NAME, &quantity, error) ||
        !select_quantity(session, quantity, which, error) ||
        !field_text(body, "", "id", READING_MAX_ID, &correction->id, error) ||
        !field_whole(body, "", "key", 1, 1e15, &key, error) ||
        !field_text(body, "", "node", GRAPH_MAX_ID_BYTES, &node, error) ||
        !api_field_time(body, settings, "from", &which->from, error) ||
        !api_field_time(body, settings, "to", &which->to, error) ||
        !field_text(body, "", "reason", MAX_REASON_BYTES, &correction->reason, error))
        return false;
    if (key > 0)
        which->first_key = which->last_key = (int64_t)key;
    if (node && !*node)
        return fail(error, SONDE_ERROR_INVALID, "there is no node ''");
    g_strlcpy(which->node, node ? node : "", sizeof which->node);
    if (which->from > which->to)
        return fail(error, SONDE_ERROR_INVALID, "from is after to");
    if (!correction->id && !(key > 0) && !node && !(isfinite(which->from) && isfinite(which->to)))
        return fail(error, SONDE_ERROR_INVALID, "give an id, a key, a node, or both from and to");
    return true;
}

/* A POST has its selection in the body, and a DELETE in the path. */
static bool read_request(struct http_request *request, bool by_path,
                         const struct session_status *session, struct asking *asking,
                         GError **error)
{
    struct correction *correction = &asking->correction;
    bool undoes = correction->amendment.kind == AMEND_UNDO;
    if (!http_query_only(request,
                         !by_path ? NAMES(NULL)
                         : undoes ? NAMES("reason")
                                  : NAMES("reason", "quantity"),
                         error))
        return false;
    if (!by_path)
        return (asking->body = api_json_body(request, error)) &&
               read_selection(session, asking->body, correction, error);
    correction->reason = http_query(request, "reason");
    if (correction->reason && strlen(correction->reason) > MAX_REASON_BYTES)
        return fail(error, SONDE_ERROR_INVALID, "reason has over %d bytes", MAX_REASON_BYTES);
    if (!undoes)
        return (correction->id = http_param(request, "reading")) &&
               select_quantity(session, http_query(request, "quantity"), &correction->amendment,
                               error);
    const char *number = http_param(request, "import");
    return g_ascii_string_to_signed(number, 10, 1, INT64_MAX, &correction->import, NULL) ||
           fail(error, SONDE_ERROR_NOT_FOUND, "there is no import '%s'", number);
}

static bool correct(struct call *call, GError **error)
{
    static const char *const counted[] = {[AMEND_RETRACT] = "retracted",
                                          [AMEND_RESTORE] = "restored",
                                          [AMEND_ACCEPT] = "accepted",
                                          [AMEND_UNDO] = "undone"};
    struct correction *correction = call->data;
    if (!session_correct(call->session, correction, error))
        return false;
    call->json = JSON_OBJECT_OF(
        {counted[correction->amendment.kind], json_integer(correction->changed)},
        {"restored", correction->import ? json_integer(correction->brought_back) : NULL});
    return true;
}

static void ask(struct http_request *request, struct runtime *runtime, enum amendment_kind kind,
                bool by_path)
{
    GError *error = NULL;
    struct asking *asking = g_new0(struct asking, 1);
    g_autoptr(SessionStatus) session = runtime_status(runtime, http_param(request, "id"), &error);
    if (session)
        asking->correction = correction_of(kind, session, runtime_wall_time(runtime));
    if (session && read_request(request, by_path, session, asking, &error) &&
        correction_survey(runtime_store(runtime), &asking->correction, &error)) {
        api_call_owning(request, runtime, correct, asking, free_asking);
        return;
    }
    free_asking(asking);
    http_reply_error(request, error);
}

void post_retract(struct http_request *request, void *runtime)
{
    ask(request, runtime, AMEND_RETRACT, false);
}

void post_restore(struct http_request *request, void *runtime)
{
    ask(request, runtime, AMEND_RESTORE, false);
}

void post_accept(struct http_request *request, void *runtime)
{
    ask(request, runtime, AMEND_ACCEPT, false);
}

void delete_reading(struct http_request *request, void *runtime)
{
    ask(request, runtime, AMEND_RETRACT, true);
}

void delete_import(struct http_request *request, void *runtime)
{
    ask(request, runtime, AMEND_UNDO, true);
}

static bool add_import(const struct table_import *import, void *page)
{
    return page_add(
        page, import->number,
        JSON_OBJECT_OF(
            {"id", json_integer(import->number)}, {"name", json_string_or_null(import->name)},
            {"actor", json_string_or_null(import->actor)},
            {"received", timestamp_to_json(import->received)},
            {"readings", json_integer(import->last_key - import->first_key + 1)},
            NUMBER_MEMBER(import, replaced), NUMBER_MEMBER(import, first_key),
            NUMBER_MEMBER(import, last_key), {"first_time", timestamp_to_json(import->first_time)},
            {"last_time", timestamp_to_json(import->last_time)},
            {"complete", json_boolean(import->complete)},
            {"undone", timestamp_to_json(import->undone)}));
}

GString *list_imports(const struct lookup *lookup, GError **error)
{
    struct page page;
    if (!page_begin(lookup->request, true, &page, error))
        return NULL;
    db_each_table_import(lookup->db, lookup->session->session, page.most, add_import, &page);
    return page_end(&page, "imports");
}
