/* Whole sessions, out and in. */
#include "handlers.h"

#include "sonde/api/api.h"
#include "sonde/formats/timestamp.h"
#include "sonde/store/archive.h"

void get_archive(struct http_request *request, void *context)
{
    struct runtime *runtime = ((struct admin *)context)->runtime;
    GError *error = NULL;
    g_autoptr(SessionStatus) status = runtime_status(runtime, http_param(request, "id"), &error);
    GBytes *archive = status ? store_export(runtime_store(runtime), status->session, &error) : NULL;
    if (archive)
        http_reply_bytes(request, 200, ARCHIVE_TYPE, archive);
    else
        http_reply_error(request, error);
}

struct landing {
    struct runtime *runtime;
    const char *actor;
    struct import *import;
};

static bool check_vacant(struct session *session, void *runtime, GError **error)
{
    if (session_row(session))
        return fail(error, SONDE_ERROR_CONFLICT, "session '%s' exists; delete it first",
                    session_name(session));
    return runtime_has_room(runtime, error);
}

static bool publish(struct session *session, void *data, GError **error)
{
    const struct landing *landing = data;
    if (!check_vacant(session, landing->runtime, error))
        return false;
    session_rewrite(session, db_publish_import, landing->import);
    if (!runtime_yield(error))
        return false;
    session_set_actor(session, landing->actor);
    session_note(session, "session_loaded", "from an archive, with %" G_GINT64_FORMAT " readings",
                 session_status(session).progress.readings);
    return true;
}

static bool load(struct http_request *request, struct runtime *runtime, const char *name,
                 GError **error)
{
    if (!http_query_only(request, NAMES("from"), error) ||
        !runtime_call(runtime, name, TASK_NAME, check_vacant, runtime, error))
        return false;
    struct landing landing = {
        runtime,
        http_identity(request)->name,
        store_import(runtime_store(runtime), http_body(request), http_query(request, "from"), name,
                     error),
    };
    if (!landing.import)
        return false;
    bool published = runtime_call(runtime, name, TASK_NAME, publish, &landing, error);
    import_free(landing.import);
    return published;
}

static void reply_with_tally(struct http_request *request, struct runtime *runtime, unsigned code)
{
    GError *error = NULL;
    g_autoptr(SessionStatus) status = runtime_status(runtime, http_param(request, "id"), &error);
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
    reply_with_tally(request, ((struct admin *)context)->runtime, 200);
}

void put_archive(struct http_request *request, void *context)
{
    struct runtime *runtime = ((struct admin *)context)->runtime;
    GError *error = NULL;
    if (load(request, runtime, http_param(request, "id"), &error))
        reply_with_tally(request, runtime, 201);
    else
        http_reply_error(request, error);
}

static bool freeze(struct call *call, GError **error)
{
    call->status = 204;
    return session_freeze(call->session, true, error);
}

static bool thaw(struct call *call, GError **error)
{
    call->status = 204;
    return session_freeze(call->session, false, error);
}

void put_frozen(struct http_request *request, void *context)
{
    api_call(request, ((struct admin *)context)->runtime, TASK_EXISTING, freeze);
}

void delete_frozen(struct http_request *request, void *context)
{
    api_call(request, ((struct admin *)context)->runtime, TASK_EXISTING, thaw);
}
