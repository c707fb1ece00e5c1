/* Turns what an operator asks of stored readings into an amendment, and an audit event. */
#include "revisions.h"
#include "../quantities/names.h"
#include "../tracking.h"
#include "../tracking/rewrite.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/corrections.h"

#include <inttypes.h>

enum { SURVEYED_IN_A_TASK = 20000 }; /* readings */

static void take_ranges(struct amendment *amendment, const struct quantity *quantities, int count)
{
    for (int q = 0; q < SESSION_MAX_QUANTITIES; q++)
        amendment->ranges[q] =
            q < count ? (struct valid_range){quantities[q].record.number,
                                             quantities[q].settings.model.valid_range.min,
                                             quantities[q].settings.model.valid_range.max}
                      : (struct valid_range){QUANTITY_ANY};
}

struct correction correction_of(enum amendment_kind kind, const struct session_status *session,
                                double wall_time)
{
    const struct settings *settings = &session->settings;
    struct correction correction = {
        .amendment = {.session = session->session,
                      .kind = kind,
                      .last_key = session->progress.last_key,
                      .from = -INFINITY,
                      .to = INFINITY,
                      .present = settings->clock == SESSION_CLOCK_WALL
                                     ? wall_time + CLOCK_TOLERANCE_SECONDS
                                     : INFINITY,
                      .quantity = QUANTITY_ANY},
        .amendments = session->progress.amendments,
    };
    take_ranges(&correction.amendment, session->quantities, settings->quantity_count);
    return correction;
}

/* ---- Surveying ---- */

struct survey {
    struct db *db;
    struct correction *correction;
    bool found;
};

static bool weigh(const struct reading_record *stored, void *data)
{
    const struct survey *survey = data;
    struct correction *correction = survey->correction;
    struct reading_record reading = *stored;
    correction->quantity = correction->matched++ == 0 || correction->quantity == stored->quantity
                               ? stored->quantity
                               : QUANTITY_ANY;
    if (!amendment_apply(survey->db, &correction->amendment, &reading)) {
        correction->withdrawn += !reading_stands(stored);
        correction->ahead += reading_stands(stored) && stored->status != READING_IN_MAP;
    } else if (stored->key < correction->amendment.first_key) {
        correction->brought_back += reading_stands(&reading);
    } else if (correction->changed++ == 0) {
        g_strlcpy(correction->first.node, reading.node, sizeof correction->first.node);
        correction->first.time = reading.time;
        correction->first.value = reading.value;
    }
    return true;
}

static bool select_keys(struct survey *survey, int64_t first, int64_t last)
{
    survey->correction->amendment.first_key = first;
    survey->correction->amendment.last_key = last;
    survey->found = true;
    return false;
}

/* The values of one visit may share an id. */
static bool select_reading(const struct reading_record *reading, void *data)
{
    struct survey *survey = data;
    struct amendment *amendment = &survey->correction->amendment;
    g_strlcpy(amendment->id, survey->correction->id, sizeof amendment->id);
    select_keys(survey, survey->found ? MIN(amendment->first_key, reading->key) : reading->key,
                survey->found ? MAX(amendment->last_key, reading->key) : reading->key);
    return true;
}

static bool select_import(const struct table_import *import, void *data)
{
    struct survey *survey = data;
    survey->correction->partial = !import->complete;
    return import->number == survey->correction->import &&
           select_keys(survey, import->first_key, import->last_key);
}

static char *describe_selection(const struct correction *correction)
{
    const struct amendment *which = &correction->amendment;
    GString *text = g_string_new(NULL);
    if (correction->import)
        g_string_append_printf(text, ", import %" PRId64, correction->import);
    else if (correction->id)
        g_string_append_printf(text, ", id '%s'", correction->id);
    else if (which->first_key)
        g_string_append_printf(text, ", key %" PRId64, which->first_key);
    if (*which->node)
        g_string_append_printf(text, ", node '%s'", which->node);
    char time[TIMESTAMP_SIZE];
    if (isfinite(which->from) && timestamp_format(which->from, time))
        g_string_append_printf(text, ", from %s", time);
    if (isfinite(which->to) && timestamp_format(which->to, time))
        g_string_append_printf(text, ", to %s", time);
    return g_string_free(text, false);
}

static bool take_survey(struct db *db, struct correction *correction, GError **error)
{
    struct amendment *amendment = &correction->amendment;
    struct survey survey = {db, correction, !correction->id && !correction->import};
    correction->matched = correction->changed = correction->brought_back = 0;
    correction->withdrawn = correction->ahead = 0;
    if (correction->import)
        db_each_table_import(db, amendment->session, correction->import, select_import, &survey);
    if (correction->id) {
        struct reading_query query = reading_query_all(amendment->session);
        query.id = correction->id;
        query.quantity = amendment->quantity;
        query.first_key = amendment->first_key;
        query.last_key = amendment->last_key;
        db_each_reading(db, &query, select_reading, &survey);
    }
    if (correction->import && !survey.found)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no import %" PRId64,
                    correction->import);
    if (survey.found)
        each_candidate(db, amendment, false, weigh, &survey);

    if (correction->import || !(correction->id || amendment->first_key))
        return true;
    g_autofree char *selection = describe_selection(correction);
    if (!correction->matched)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no reading with%s", selection + 1);
    if (amendment->kind == AMEND_ACCEPT && (correction->withdrawn || correction->ahead))
        return fail(error, SONDE_ERROR_CONFLICT, "the reading with%s %s", selection + 1,
                    correction->ahead ? "is dated in the future; post it with its right time"
                                      : "is retracted, replaced or undone; bring it back first");
    return true;
}

bool correction_survey(struct store *store, struct correction *correction, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    struct db *db = store_begin_read(store);
    bool ok = take_survey(db, correction, &refusal);
    if (!store_end_read(db, error))
        return false;
    if (!ok)
        g_propagate_error(error, g_steal_pointer(&refusal));
    return ok;
}

/* ---- Storing ---- */

static void write_amendment(struct db *db, void *amendment)
{
    db_save_amendment(db, amendment);
}

/* `changed` is the number of the one quantity that it changes, or QUANTITY_ANY. */
static void amend(struct session *session, struct amendment amendment, int changed)
{
    amendment.number = ++session->progress.amendments;
    take_ranges(&amendment, session->quantities, quantity_count(session));
    session_write(session, write_amendment, g_memdup2(&amendment, sizeof amendment), g_free);
    session->changes->ends_batch = true; /* later tasks must see the readings as amended */
    int only = quantity_numbered(session, changed);
    for (int q = 0; q < quantity_count(session); q++)
        if (only < 0 || only == q)
            tracking_outdate(session, q, REBUILD_AFRESH);
}

void revise_by_range(struct session *session, int quantity)
{
    struct session_status status = session_status(session);
    struct amendment amendment = correction_of(AMEND_RANGE, &status, session->wall_time).amendment;
    amendment.quantity = session->quantities[quantity].record.number;
    amend(session, amendment, amendment.quantity);
}

static void note(struct session *session, const struct correction *correction)
{
    static const char *const kinds[] = {
        [AMEND_RETRACT] = "readings_retracted",
        [AMEND_RESTORE] = "readings_restored",
        [AMEND_ACCEPT] = "readings_accepted",
        [AMEND_UNDO] = "import_undone",
    };
    struct session_status status = session_status(session);
    const char *quantity = quantity_name(&status, correction->quantity);
    g_autofree char *which = describe_selection(correction);
    g_autofree char *selection =
        g_strconcat(which, quantity ? ", quantity " : NULL, quantity, NULL);
    char time[TIMESTAMP_SIZE] = "";
    timestamp_format(correction->first.time, time);
    session_note(session, kinds[correction->amendment.kind],
                 "%" PRId64 " in all%s (%s%.10g of node '%s' at %s)%s%s", correction->changed,
                 selection, correction->changed > 1 ? "first " : "", correction->first.value,
                 correction->first.node, time, correction->reason ? ": " : "",
                 correction->reason ? correction->reason : "");
}

static void write_undoing(struct db *db, void *import)
{
    db_mark_import_undone(db, import);
}

/* If another amendment has come since the survey; a large selection keeps the counts that it had.
 * An import that was still coming in has grown. */
static bool survey_again(struct session *session, struct correction *correction, GError **error)
{
    if (!correction->partial && (correction->amendments == session->progress.amendments ||
                                 correction->matched > SURVEYED_IN_A_TASK))
        return true;
    return correction_survey(session->store, correction, error);
}

bool session_correct(struct session *session, struct correction *correction, GError **error)
{
    const struct amendment *amendment = &correction->amendment;
    if (amendment->session != session->record.session)
        return fail(error, SONDE_ERROR_CONFLICT, "the session was replaced meanwhile");
    if (*amendment->node && session_find_node(session, amendment->node) < 0)
        return session_require_node(session, amendment->node, error) >= 0;
    /* An undoing follows replacements from row to row, so no earlier one may be half written. */
    if (!session_require_stored(session, error) ||
        (correction->import && !session_require_rebuilt(session, error)))
        return false;
    if (!survey_again(session, correction, error))
        return false;
    if (!correction->changed)
        return true;
    /* The survey of a large selection may be out of date. */
    amend(session, *amendment,
          correction->amendments == session->progress.amendments ? correction->quantity
                                                                 : amendment->quantity);
    note(session, correction);
    struct table_import undone = {amendment->session, correction->import,
                                  .undone = session->wall_time};
    if (correction->import)
        session_write(session, write_undoing, g_memdup2(&undone, sizeof undone), g_free);
    return true;
}
