#include "rejects.h"
#include "duplicates.h"

#include <inttypes.h>

static void write_reject(struct db *db, void *record)
{
    db_add_reject(db, record);
}

/* It stands for those before it that were not logged. */
static void log_reject(struct ingest *ingest, int64_t position, const char *node,
                       const char *reason)
{
    struct session *session = ingest->session;
    session->progress.rejected += ingest->rejects.unlogged;
    ingest->rejects.unlogged = 0;
    struct reject_record record = {session->record.session,
                                   session->progress.rejected,
                                   session->wall_time,
                                   changes_keep(session, ingest->options.source),
                                   changes_keep(session, ingest->options.gateway),
                                   changes_keep(session, node),
                                   position,
                                   changes_keep(session, reason)};
    session_write(session, write_reject, g_memdup2(&record, sizeof record), g_free);
}

static char *fingerprint(int64_t position, const char *reason)
{
    return g_strdup_printf("%" PRId64 " %s", position, reason);
}

static bool remember(const struct reject_record *record, void *logged)
{
    if (g_str_equal(record->source, "csv") && !record->gateway)
        g_hash_table_add(logged, fingerprint(record->position, record->reason));
    return true;
}

/* A file may be imported again, as it was or grown longer. The log has its first rejects and its
 * last, so one that is found there vouches for the unlogged ones before it. */
static bool was_logged(struct ingest *ingest, int64_t position, const char *reason)
{
    struct rejects *rejects = &ingest->rejects;
    if (!intake_is_table(ingest) || ingest->options.gateway)
        return false;
    if (!rejects->logged) {
        rejects->logged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        db_each_reject(intake_reader(ingest), ingest->session->record.session, INT64_MAX, remember,
                       rejects->logged);
    }
    g_autofree char *key = fingerprint(position, reason);
    return g_hash_table_contains(rejects->logged, key);
}

void ingest_reject(struct ingest *ingest, int64_t position, const char *node, const char *reason)
{
    struct rejects *rejects = &ingest->rejects;
    g_autofree char *who = node ? intake_shortened(node) : NULL;
    g_autofree char *why = intake_shortened(reason);
    bool novel = causes_count(&rejects->causes, position, why)->count <= CAUSE_EXAMPLES;
    bool listed = ++rejects->count <= INGEST_LISTED_REJECTS || novel;
    if (listed)
        json_array_append_new(
            rejects->listed,
            JSON_OBJECT_OF({ingest->options.by_line ? "line" : "index", json_integer(position)},
                           {"node", who ? json_string(who) : NULL}, {"reason", json_string(why)}));
    if (ingest->options.dry_run)
        return;
    session_changes(ingest->session);
    ingest->session->progress.last_rejected = ingest->session->wall_time;
    if (was_logged(ingest, position, why)) {
        rejects->unlogged = 0;
        return;
    }
    rejects->unlogged++;
    if (listed) {
        log_reject(ingest, position, who, why);
        return;
    }
    rejects->last_position = position;
    g_free(rejects->last_reason);
    rejects->last_reason = g_steal_pointer(&why);
}

void rejects_end(struct ingest *ingest)
{
    struct rejects *rejects = &ingest->rejects;
    if (rejects->unlogged == 0)
        return;
    session_changes(ingest->session);
    log_reject(ingest, rejects->last_position, NULL, rejects->last_reason);
}

json_t *rejects_by_cause(const struct ingest *ingest)
{
    const struct causes *causes = &ingest->rejects.causes;
    json_t *list = causes->count ? json_array() : NULL;
    for (const struct cause *cause = causes->list; cause < causes->list + causes->count; cause++)
        json_array_append_new(list, JSON_OBJECT_OF({"cause", json_string(cause->text)},
                                                   NUMBER_MEMBER(cause, count),
                                                   {ingest->options.by_line ? "line" : "index",
                                                    json_integer(cause->position)}));
    return list;
}

void rejects_clear(struct rejects *rejects)
{
    json_decref(rejects->listed);
    causes_clear(&rejects->causes);
    g_clear_pointer(&rejects->logged, g_hash_table_unref);
    g_free(rejects->last_reason);
}
