/* Changes to the status of stored readings. */
#include "revisions.h"
#include "nodes.h"
#include "sonde/formats/timestamp.h"
#include "tracking.h"

struct revision {
    struct session *session;
    struct status_change change; /* for all that match, but for its key */
    GArray *changes;             /* by ascending key */
    unsigned cursor;
    bool matched;
    bool by_range; /* each reading's own status follows from valid_range */
};

static int status_by_range(const struct settings *settings, const struct reading_record *reading)
{
    if (settings_allow_value(settings, reading->value) && reading->status == READING_OUT_OF_RANGE)
        return READING_IN_MAP;
    bool excluded = !settings_allow_value(settings, reading->value) &&
                    reading->status <= READING_HELD && !(reading->flags & READING_TRUSTED);
    return excluded ? READING_OUT_OF_RANGE : reading->status;
}

static bool list_change(const struct reading_record *reading, void *data)
{
    struct revision *revision = data;
    revision->matched = true;
    revision->change.key = reading->key;
    if (revision->by_range)
        revision->change.status = status_by_range(&revision->session->settings, reading);
    if (reading->status != revision->change.status)
        g_array_append_val(revision->changes, revision->change);
    return true;
}

static int by_key(const void *a, const void *b)
{
    int64_t x = ((const struct status_change *)a)->key, y = ((const struct status_change *)b)->key;
    return (x > y) - (x < y);
}

static bool tally_revised(const struct reading_record *stored, void *data)
{
    struct revision *revision = data;
    struct reading_record reading = *stored;
    const struct status_change *changes = (struct status_change *)revision->changes->data;
    if (revision->cursor < revision->changes->len && changes[revision->cursor].key == reading.key)
        reading.status = changes[revision->cursor++].status;
    int node = session_find_node(revision->session, reading.node);
    if (reading.status != READING_RETRACTED && node >= 0)
        tally_reading(revision->session, node, &reading);
    return true;
}

static char *describe(const struct reading_query *which)
{
    GString *text = g_string_new(NULL);
    if (which->id)
        g_string_append_printf(text, ", id '%s'", which->id);
    if (which->first_key == which->last_key)
        g_string_append_printf(text, ", key %" G_GINT64_FORMAT, which->first_key);
    if (which->node)
        g_string_append_printf(text, ", node '%s'", which->node);
    char time[TIMESTAMP_SIZE];
    if (isfinite(which->from) && timestamp_format(which->from, time))
        g_string_append_printf(text, ", from %s", time);
    if (isfinite(which->to) && timestamp_format(which->to, time))
        g_string_append_printf(text, ", to %s", time);
    return g_string_free(text, false);
}

/* Stores the changes that the readings which match call for, and counts all readings anew. */
static bool carry_out(struct revision *revision, const struct reading_query *which, GError **error)
{
    struct session *session = revision->session;
    GArray *changes = revision->changes;
    struct reading_query all = reading_query_all(session->record.session);
    struct db *db = store_begin_read(session->store);
    db_each_reading(db, which, list_change, revision);
    g_array_sort(changes, by_key);
    if (changes->len) {
        tally_reset(session);
        db_each_reading(db, &all, tally_revised, revision);
    }
    if (!store_end_read(db, error))
        return session_fail(session, error);
    if (!changes->len)
        return true;
    g_array_append_vals(session_changes(session)->statuses, changes->data, changes->len);
    /* With the checkpoint gone, a crash before the rebuild only means rebuilding after it. */
    session->changes->drop_checkpoint = session->wakes_waiters = true;
    tracking_drop(session);
    return true;
}

bool revise_by_range(struct session *session, GError **error)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct status_change));
    struct reading_query all = reading_query_all(session->record.session);
    if (!carry_out(&(struct revision){session, .changes = changes, .by_range = true}, &all, error))
        return false;
    if (changes->len)
        session_note(session, "range_applied", "%u stored readings were set aside or brought back",
                     changes->len);
    return true;
}

static bool revise(struct session *session, const struct reading_query *which,
                   struct status_change change, const char *reason, int64_t *changed,
                   GError **error)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof change);
    struct revision revision = {session, change, changes};
    if (!session_require_stored(session, error) || !carry_out(&revision, which, error))
        return false;
    *changed = changes->len;
    g_autofree char *selection = describe(which);
    if (!revision.matched && (which->id || which->first_key == which->last_key))
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no reading with%s", selection + 1);
    if (changes->len)
        session_note(
            session,
            change.status == READING_RETRACTED ? "readings_retracted" : "readings_accepted",
            "%u in all%s%s%s", changes->len, selection, reason ? ": " : "", reason ? reason : "");
    return true;
}

bool session_retract(struct session *session, const struct reading_query *which, const char *reason,
                     int64_t *changed, GError **error)
{
    return revise(session, which, (struct status_change){.status = READING_RETRACTED}, reason,
                  changed, error);
}

bool session_accept(struct session *session, const struct reading_query *which, const char *reason,
                    int64_t *changed, GError **error)
{
    return revise(session, which, (struct status_change){0, READING_IN_MAP, READING_TRUSTED},
                  reason, changed, error);
}
