/* Whole sessions, out and in. */
#include "handlers.h"

#include "sonde/api/api.h"
#include "sonde/formats/timestamp.h"
#include "sonde/store/archive.h"

void get_archive(struct http_request *request, void *context)
{
    struct service *service = ((struct admin *)context)->service;
    GError *error = NULL;
    g_autoptr(SessionStatus) status = service_status(service, http_param(request, "id"), &error);
    GBytes *archive = status ? store_export(service_store(service), status->session, &error) : NULL;
    if (archive)
        http_reply_bytes(request, 200, ARCHIVE_TYPE, archive);
    else
        http_reply_error(request, error);
}

struct landing {
    const char *actor;
    struct import *import;
};

static bool check_vacant(struct session *session, G_GNUC_UNUSED void *data, GError **error)
{
    if (session->record.session)
        return fail(error, SONDE_ERROR_CONFLICT, "session '%s' exists; delete it first",
                    session->name);
    return service_has_room(session->service, error);
}

static bool publish(struct session *session, void *data, GError **error)
{
    const struct landing *landing = data;
    if (!check_vacant(session, NULL, error) ||
        !store_write(service_store(session->service), db_publish_import, landing->import, error) ||
        !session_reread(session, error))
        return false;
    session_set_actor(session, landing->actor);
    session_note(session, "session_loaded", "from an archive, with %" G_GINT64_FORMAT " readings",
                 session->progress.readings);
    return true;
}

static bool load(struct http_request *request, struct service *service, const char *name,
                 GError **error)
{
    if (!http_query_only(request, NAMES("from"), error) ||
        !service_call(service, name, TASK_NAME, check_vacant, NULL, error))
        return false;
    struct landing landing = {
        http_identity(request)->name,
        store_import(service_store(service), http_body(request), http_query(request, "from"), name,
                     error),
    };
    if (!landing.import)
        return false;
    bool published = service_call(service, name, TASK_NAME, publish, &landing, error);
    import_free(landing.import);
    return published;
}

static void reply_with_tally(struct http_request *request, struct service *service, unsigned code)
{
    GError *error = NULL;
    g_autoptr(SessionStatus) status = service_status(service, http_param(request, "id"), &error);
    if (status)
        http_reply_json(request, code,
                        json_pack("{so sI sI}", "created", timestamp_to_json(status->created),
                                  "readings", (json_int_t)status->progress.readings, "stored",
                                  (json_int_t)status->progress.last_key));
    else
        http_reply_error(request, error);
}

void get_tally(struct http_request *request, void *context)
{
    reply_with_tally(request, ((struct admin *)context)->service, 200);
}

void put_archive(struct http_request *request, void *context)
{
    struct service *service = ((struct admin *)context)->service;
    GError *error = NULL;
    if (load(request, service, http_param(request, "id"), &error))
        reply_with_tally(request, service, 201);
    else
        http_reply_error(request, error);
}

static bool freeze(struct call *call, G_GNUC_UNUSED GError **error)
{
    session_freeze(call->session, true);
    call->status = 204;
    return true;
}

static bool thaw(struct call *call, G_GNUC_UNUSED GError **error)
{
    session_freeze(call->session, false);
    call->status = 204;
    return true;
}

void put_frozen(struct http_request *request, void *context)
{
    api_call(request, ((struct admin *)context)->service, TASK_EXISTING, freeze);
}

void delete_frozen(struct http_request *request, void *context)
{
    api_call(request, ((struct admin *)context)->service, TASK_EXISTING, thaw);
}
