/* The sessions by name, and the last committed status of each. */
#include "registry.h"

struct mailbox *registry_add(struct runtime *runtime, const char *name)
{
    lock_assert_held(&runtime->lock);
    struct mailbox *mailbox = g_new0(struct mailbox, 1);
    mailbox->runtime = runtime;
    mailbox->session = session_new(runtime->store, name);
    g_hash_table_insert(runtime->mailboxes, (char *)session_name(mailbox->session), mailbox);
    return mailbox;
}

void mailbox_free(struct mailbox *mailbox)
{
    session_free(mailbox->session);
    session_status_unref(mailbox->status);
    g_clear_pointer(&mailbox->replies, g_hash_table_unref);
    g_free(mailbox);
}

static void clear_status(void *status)
{
    json_decref(((struct session_status *)status)->given_settings);
    g_free(((struct session_status *)status)->quantities);
}

void session_status_unref(struct session_status *status)
{
    if (status)
        g_atomic_rc_box_release_full(status, clear_status);
}

struct session_status *status_copy(const struct session *session)
{
    if (!session_row(session))
        return NULL;
    struct session_status *status = g_atomic_rc_box_new(struct session_status);
    *status = session_status(session);
    json_incref(status->given_settings);
    status->quantities =
        g_memdup2(status->quantities, status->known_quantities * sizeof *status->quantities);
    return status;
}

void registry_publish(struct mailbox *mailbox, struct session_status *status)
{
    struct runtime *runtime = mailbox->runtime;
    struct session_status *old = mailbox->status;
    lock_take(&runtime->lock);
    if (status)
        status->revision = ++runtime->revision;
    mailbox->status = status;
    runtime->statistics.sessions += (status != NULL) - (old != NULL);
    lock_release(&runtime->lock);
    session_status_unref(old);
}

struct session_status *runtime_status(struct runtime *runtime, const char *name, GError **error)
{
    lock_take(&runtime->lock);
    struct mailbox *mailbox = g_hash_table_lookup(runtime->mailboxes, name);
    struct session_status *status =
        mailbox && mailbox->status ? g_atomic_rc_box_acquire(mailbox->status) : NULL;
    lock_release(&runtime->lock);
    if (!status)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "there is no session '%s'", name);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct session_status *const *)a)->name,
                  (*(struct session_status *const *)b)->name);
}

GPtrArray *runtime_list(struct runtime *runtime)
{
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)session_status_unref);
    GHashTableIter all;
    struct mailbox *mailbox = NULL;
    lock_take(&runtime->lock);
    g_hash_table_iter_init(&all, runtime->mailboxes);
    while (g_hash_table_iter_next(&all, NULL, (void **)&mailbox))
        if (mailbox->status)
            g_ptr_array_add(list, g_atomic_rc_box_acquire(mailbox->status));
    lock_release(&runtime->lock);
    g_ptr_array_sort(list, by_name);
    return list;
}

bool runtime_has_room(struct runtime *runtime, GError **error)
{
    int most = runtime->options.max_sessions;
    return runtime_statistics(runtime).sessions < most ||
           fail(error, SONDE_ERROR_TOO_LARGE, "this daemon holds at most %d sessions", most);
}

struct runtime_statistics runtime_statistics(struct runtime *runtime)
{
    lock_take(&runtime->lock);
    struct runtime_statistics statistics = runtime->statistics;
    statistics.loaded_sessions = (int)runtime->loaded.length;
    lock_release(&runtime->lock);
    return statistics;
}
