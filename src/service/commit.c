/* Gathers what a session's tasks change, and stores it in one write. */
#include "inner.h"

static void clear_extra_write(void *data)
{
    struct extra_write *extra = data;
    if (extra->free_data)
        extra->free_data(extra->data);
}

struct changes *session_changes(struct session *session)
{
    struct changes *changes = &session->inner->changes;
    if (!changes->any) {
        changes->any = true;
        changes->readings = g_array_new(false, false, sizeof(struct reading_record));
        changes->statuses = g_array_new(false, false, sizeof(struct status_change));
        changes->nodes = g_array_new(false, false, sizeof(int));
        changes->events = g_array_new(false, false, sizeof(struct event_record));
        changes->gateways = g_ptr_array_new();
        changes->writes = g_array_new(false, false, sizeof(struct extra_write));
        g_array_set_clear_func(changes->writes, clear_extra_write);
        changes->strings = g_string_chunk_new(256);
    }
    return changes;
}

void changes_clear(struct changes *changes)
{
    if (!changes->any)
        return;
    g_array_unref(changes->readings);
    g_array_unref(changes->statuses);
    g_array_unref(changes->nodes);
    g_array_unref(changes->events);
    g_ptr_array_unref(changes->gateways);
    g_array_unref(changes->writes);
    g_string_chunk_free(changes->strings);
    checkpoint_clear(&changes->checkpoint);
    g_clear_pointer(&changes->graph, g_bytes_unref);
    g_free(changes->graph_note);
    *changes = (struct changes){0};
}

void session_write(struct session *session, store_writer *write, void *data,
                   GDestroyNotify free_data)
{
    struct extra_write extra = {write, data, free_data};
    g_array_append_val(session_changes(session)->writes, extra);
}

void session_stir(struct session *session)
{
    struct session_inner *inner = session->inner;
    session_changes(session);
    inner->stirred = inner->unsettled = true;
    inner->summary_time = NAN;
}

static void write_record(struct db *db, struct session *session)
{
    struct changes *changes = &session->inner->changes;
    struct session_record record = session->record;
    g_autofree char *settings = json_dumps(session->given_settings, JSON_COMPACT);
    record.settings = settings;
    changes->row = db_save_session(db, &record);
    if (changes->graph)
        db_add_graph(db,
                     &(struct graph_record){changes->row, record.graph_version,
                                            session->inner->wall_time, changes->graph_note,
                                            record.node_count, record.edge_count},
                     changes->graph);
}

static void write_changes(struct db *db, void *data)
{
    struct session *session = data;
    struct changes *changes = &session->inner->changes;
    changes->row = session->record.session;
    if (changes->record)
        write_record(db, session);
    int64_t row = session->progress.session = changes->row;
    db_save_progress(db, &session->progress);
    db_add_readings(db, (struct reading_record *)changes->readings->data, changes->readings->len);
    for (unsigned i = 0; i < changes->statuses->len; i++)
        db_change_status(db, row, &g_array_index(changes->statuses, struct status_change, i));
    for (unsigned i = 0; i < changes->nodes->len; i++) {
        struct node_record *node = &session->nodes[g_array_index(changes->nodes, int, i)].record;
        node->session = row;
        db_save_node(db, node);
    }
    for (unsigned i = 0; i < changes->gateways->len; i++)
        db_save_gateway(db, &((struct gateway *)changes->gateways->pdata[i])->record);
    for (unsigned i = 0; i < changes->events->len; i++) {
        struct event_record *event = &g_array_index(changes->events, struct event_record, i);
        event->session = row;
        db_add_event(db, event);
    }
    if (changes->drop_checkpoint)
        db_delete_checkpoint(db, row);
    if (changes->checkpoint.state)
        db_save_checkpoint(db, row, &changes->checkpoint);
    for (unsigned i = 0; i < changes->writes->len; i++) {
        struct extra_write *extra = &g_array_index(changes->writes, struct extra_write, i);
        extra->write(db, extra->data);
    }
}

static void mark_stored(struct session *session)
{
    struct changes *changes = &session->inner->changes;
    session->record.session = changes->row;
    for (unsigned i = 0; i < changes->nodes->len; i++)
        session->nodes[g_array_index(changes->nodes, int, i)].dirty = false;
    for (unsigned i = 0; i < changes->gateways->len; i++)
        ((struct gateway *)changes->gateways->pdata[i])->dirty = false;
    changes_clear(changes);
    session_publish(session);
}

bool session_fail(struct session *session, GError **error)
{
    log_error("session_failed", "session", session->name, "error", (*error)->message);
    if (!session->inner->failure)
        session->inner->failure = g_error_copy(*error);
    return false;
}

bool session_commit_rows(struct session *session, GError **error)
{
    struct session_inner *inner = session->inner;
    if (inner->changes.any && !inner->failure) {
        if (store_write(session->service->store, write_changes, session, &inner->failure))
            mark_stored(session);
        else
            log_error("commit_failed", "session", session->name, "error", inner->failure->message);
    }
    queue_finish_done(session, inner->failure);
    if (inner->failure)
        g_propagate_error(error, g_error_copy(inner->failure));
    return !inner->failure;
}

bool session_commit(struct session *session, GError **error)
{
    if (session->model && !session->inner->failure)
        session_settle(session);
    return session_commit_rows(session, error);
}

const char *changes_keep(struct session *session, const char *text)
{
    return text ? g_string_chunk_insert(session_changes(session)->strings, text) : NULL;
}

void session_note(struct session *session, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    log_info(kind, "session", session->name, "actor", session->inner->actor, "detail", detail);
    struct event_record event = {0,
                                 0,
                                 session->inner->wall_time,
                                 changes_keep(session, kind),
                                 changes_keep(session, session->inner->actor),
                                 changes_keep(session, detail)};
    g_array_append_val(session_changes(session)->events, event);
}

void session_set_actor(struct session *session, const char *actor)
{
    g_free(session->inner->actor);
    session->inner->actor = g_strdup(actor);
}
