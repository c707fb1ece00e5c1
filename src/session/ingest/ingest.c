/* Readings on their way in. They are checked and gathered first, and change the session only when a
 * chunk is applied, so that a body that turns out unreadable leaves nothing behind. */
#include "../clock.h"
#include "../gateways.h"
#include "../quantities/names.h"
#include "duplicates.h"
#include "rehearsal.h"
#include "rejects.h"
#include "replacements.h"
#include "vacancy.h"

enum { MAX_KEY_BYTES = 256, LEAST_READING_BYTES = 2, READINGS_A_SENSOR = 50 };
static const double largest_value = 1e100, year_seconds = 366.0 * DAY_SECONDS;

/* ---- Gathering ---- */

/* A clock that was never set starts in 1970, which for a session of recent readings is no history.
 */
static enum reading_status judge(const struct ingest *ingest, int quantity,
                                 const struct reading_record *reading)
{
    const struct session *session = ingest->session;
    const struct settings *settings = &session->settings;
    bool ahead = reading->time > reading->received + CLOCK_TOLERANCE_SECONDS;
    bool unset = reading->time >= 0 && reading->time < year_seconds && !intake_is_table(ingest) &&
                 (session->progress.first_time > 10 * year_seconds ||
                  (isnan(session->progress.first_time) && ingest->options.gateway));
    if (settings->clock == SESSION_CLOCK_WALL && (ahead || unset))
        return READING_WRONG_CLOCK;
    if (!settings_allow_value(&session->quantities[quantity].settings, reading->value))
        return READING_OUT_OF_RANGE;
    return READING_IN_MAP;
}

/* Why the offer cannot be taken, or NULL. */
static char *objection(const struct session *session, const struct raw_reading *offer, int node,
                       int quantity, const char *name)
{
    if (offer->fault)
        return g_strdup(offer->fault);
    if (node < 0)
        return g_strdup_printf("there is no node '%s'", offer->node);
    if (quantity < 0 && (name || !isnan(offer->value))) { /* a failure may be the whole node's */
        struct session_status status = session_status(session);
        g_autoptr(GError) unknown = NULL;
        quantity_require(&status, name, &unknown);
        return g_strdup(unknown->message);
    }
    if (fabs(offer->value) > largest_value)
        return g_strdup_printf("value %g is beyond ±1e100", offer->value);
    if (offer->id && (!*offer->id || strlen(offer->id) > READING_MAX_ID))
        return g_strdup_printf("id must have 1 to %d bytes", READING_MAX_ID);
    return NULL;
}

/* InfluxDB's clients, and whoever corrects a file, expect the last word to stand. */
static bool replaces_earlier(const struct ingest *ingest)
{
    return intake_is_table(ingest) || g_str_equal(ingest->options.source, "influx");
}

/* An id that may recur stays with its first reading, and the later ones go by their content. */
static bool is_new(struct ingest *ingest, const struct raw_reading *offer, struct gathered *new)
{
    enum id_use id = offer->id ? intake_look_up_id(ingest, &new->record) : ID_NEW;
    if (id == ID_REUSED && !offer->id_may_recur) {
        g_autofree char *reason =
            g_strdup_printf("id '%s' is taken by a reading with other content", offer->id);
        ingest_reject(ingest, offer->position, offer->node, reason);
        return false;
    }
    if (id == ID_REUSED)
        new->record.id = NULL;
    bool by_content = (!offer->id || offer->id_may_recur) && !isnan(offer->time);
    bool replaces = !offer->id && replaces_earlier(ingest);
    if (id == ID_REPEATED || (by_content && intake_knows_content(ingest, new, replaces))) {
        ingest->duplicates++;
        return false;
    }
    if (!(offer->time <= ingest->session->progress.expired_until))
        return true;
    ingest_reject(ingest, offer->position, offer->node,
                  "readings of this time have been deleted by retention_seconds, so it cannot be "
                  "told from a duplicate");
    return false;
}

static void gather(struct ingest *ingest, struct gathered *new)
{
    if (ingest->count == ingest->room) {
        ingest->room = MAX(4, 4 * ingest->room);
        ingest->chunk = g_renew(struct gathered, ingest->chunk, ingest->room);
        intake_forget_contents(ingest);
    }
    if (!new->failure && !ingest->options.dry_run) {
        double *latest = &ingest->session->nodes[new->node].sensors[new->quantity].latest_stored;
        *latest = fmax(*latest, new->record.time); /* only a bound, so it may rise early */
    }
    if (new->record.id && !new->failure) {
        char *id = g_string_chunk_insert(ingest->strings, new->record.id);
        new->same_id = GPOINTER_TO_SIZE(g_hash_table_lookup(ingest->ids, id));
        g_hash_table_insert(ingest->ids, id, GSIZE_TO_POINTER(ingest->count + 1));
        new->record.id = id;
    }
    if (ingest->vacancy)
        vacancy_fill(ingest->vacancy, new);
    ingest->chunk[ingest->count++] = *new;
}

static const char *keep_cause(struct ingest *ingest, const char *cause)
{
    g_autofree char *cut = intake_shortened(cause);
    return g_string_chunk_insert(ingest->strings, cut);
}

bool ingest_flush(struct ingest *ingest, GError **error)
{
    replacements_find(ingest);
    if (!ingest->options.dry_run)
        intake_seek_vacancy(ingest);
    if (!intake_give_back_reader(ingest, error))
        return false;
    if (ingest->options.dry_run)
        return rehearsal_apply(ingest, error);
    ingest->importing = true;
    intake_apply(ingest);
    intake_save_import(ingest);
    return true;
}

/* A commit rewrites the rows of the nodes that it has read, which cost more than the readings. */
static size_t chunk_size(const struct ingest *ingest)
{
    size_t sensors = (size_t)ingest->session->graph->node_count * quantity_count(ingest->session);
    return ingest->importing
               ? CLAMP(READINGS_A_SENSOR * sensors, INGEST_CHUNK_READINGS, INGEST_LARGEST_CHUNK)
               : INGEST_CHUNK_READINGS;
}

bool ingest_offer(struct ingest *ingest, const struct raw_reading *offer)
{
    struct session *session = ingest->session;
    int node = offer->fault ? -1 : session_find_node(session, offer->node);
    const char *name = offer->quantity ? offer->quantity : ingest->options.quantity;
    int quantity = quantity_find(session->quantities, quantity_count(session), name);
    g_autofree char *reason = objection(session, offer, node, quantity, name);
    if (reason) {
        ingest_reject(ingest, offer->position, offer->node, reason);
        return true;
    }
    if (ingest->count >= chunk_size(ingest))
        return false;

    bool untimed = isnan(offer->time), failed = isnan(offer->value);
    struct ingest_arrival arrival =
        ingest->options.arrival ? *ingest->options.arrival
                                : (struct ingest_arrival){session->wall_time, session_now(session)};
    struct gathered new = {
        .record = {session->record.session, 0, session->nodes[node].record.id,
                   untimed ? arrival.time : offer->time + 0.0, offer->value + 0.0, READING_IN_MAP,
                   untimed ? READING_UNTIMED : 0, arrival.received, offer->id, NULL, NAN, NAN, NAN,
                   NAN, NAN, NAN},
        .node = node,
        .quantity = failed && !name ? QUANTITY_ANY : quantity,
        .frame = offer->frame,
    };
    if (failed) {
        new.failure = keep_cause(ingest, offer->cause ? offer->cause : "no value");
    } else {
        new.record.quantity = session->quantities[quantity].record.number;
        new.record.status = judge(ingest, quantity, &new.record);
    }
    if (failed || is_new(ingest, offer, &new))
        gather(ingest, &new);
    return true;
}

void ingest_count_waiting(struct ingest *ingest, int64_t values)
{
    ingest->waiting += values;
}

void ingest_count_lost(struct ingest *ingest, int64_t messages)
{
    struct session *session = ingest->session;
    if (messages && ingest->options.gateway)
        gateway_edit(session, gateway_named(session, ingest->options.gateway))->lost += messages;
}

const char *ingest_gateway(const struct ingest *ingest)
{
    return ingest->options.gateway;
}

/* ---- Beginning and finishing ---- */

static bool take_receipt(const struct receipt_record *receipt, void *data)
{
    struct ingest *ingest = data;
    ingest->first_outcome = g_str_equal(receipt->digest, ingest->digest)
                                ? json_loads(receipt->outcome, 0, NULL)
                                : json_null();
    return false;
}

static struct receipt_record receipt_of(const struct ingest *ingest)
{
    const struct ingest_options *options = &ingest->options;
    return (struct receipt_record){
        ingest->session->record.session, options->gateway ? options->gateway : "",
        options->idempotency_key, ingest->digest, ingest->session->wall_time};
}

static void write_receipt(struct db *db, void *record)
{
    db_save_receipt(db, record);
}

/* The first try may be in this very batch of tasks. */
static bool awaits_commit(const struct changes *changes, const char *key)
{
    for (unsigned i = 0; changes && i < changes->writes->len; i++) {
        const struct extra_write *extra = &g_array_index(changes->writes, struct extra_write, i);
        if (extra->write == write_receipt &&
            g_str_equal(((struct receipt_record *)extra->data)->key, key))
            return true;
    }
    return false;
}

static bool find_receipt(struct ingest *ingest, GError **error)
{
    const char *key = ingest->options.idempotency_key;
    if (!*key || strlen(key) > MAX_KEY_BYTES || !g_utf8_validate(key, -1, NULL))
        return fail(error, SONDE_ERROR_INVALID, "Idempotency-Key must be 1 to %d bytes of text",
                    MAX_KEY_BYTES);
    if (awaits_commit(ingest->session->changes, key) &&
        !session_require_stored(ingest->session, error))
        return false;
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, ingest->options.body);
    ingest->digest = g_strconcat(digest, ingest->options.quantity, NULL);
    struct receipt_record receipt = receipt_of(ingest);
    db_find_receipt(intake_reader(ingest), &receipt, take_receipt, ingest);
    return intake_give_back_reader(ingest, error) &&
           (!json_is_null(ingest->first_outcome) ||
            fail(error, SONDE_ERROR_INVALID, "Idempotency-Key '%s' was used for another body",
                 key));
}

static void save_receipt(struct ingest *ingest, const json_t *outcome)
{
    g_autofree char *text = json_dumps(outcome, JSON_COMPACT);
    struct receipt_record receipt = receipt_of(ingest);
    receipt.gateway = changes_keep(ingest->session, receipt.gateway);
    receipt.key = changes_keep(ingest->session, receipt.key);
    receipt.digest = changes_keep(ingest->session, receipt.digest);
    receipt.outcome = changes_keep(ingest->session, text);
    session_write(ingest->session, write_receipt, g_memdup2(&receipt, sizeof receipt), g_free);
}

struct ingest *ingest_begin(struct session *session, const struct ingest_options *options,
                            GError **error)
{
    bool may_yield = options->body &&
                     g_bytes_get_size(options->body) / LEAST_READING_BYTES > INGEST_CHUNK_READINGS;
    if ((may_yield && !session_require_stored(session, error)) ||
        (options->gateway && !session_check_gateway(session, options->gateway, error)))
        return NULL;
    struct session_status status = session_status(session);
    if (options->quantity && quantity_require(&status, options->quantity, error) < 0)
        return NULL;
    g_autoptr(Ingest) ingest = g_new0(struct ingest, 1);
    ingest->session = session;
    ingest->options = *options;
    ingest->first_key = session->progress.last_key + 1;
    ingest->import = (struct table_import){session->record.session,
                                           .first_key = ingest->first_key,
                                           .received = session->wall_time,
                                           .first_time = NAN,
                                           .last_time = NAN,
                                           .undone = NAN};
    ingest->strings = g_string_chunk_new(256);
    ingest->ids = g_hash_table_new(g_str_hash, g_str_equal);
    ingest->rejects.listed = json_array();
    return !options->idempotency_key || find_receipt(ingest, error) ? g_steal_pointer(&ingest)
                                                                    : NULL;
}

void ingest_free(struct ingest *ingest)
{
    if (!ingest)
        return;
    intake_give_back_reader(ingest, NULL);
    intake_forget_contents(ingest);
    g_hash_table_unref(ingest->ids);
    g_clear_pointer(&ingest->settled, g_hash_table_unref);
    g_clear_pointer(&ingest->replacements, g_array_unref);
    intake_end(ingest);
    g_string_chunk_free(ingest->strings);
    rejects_end(ingest);
    rejects_clear(&ingest->rejects);
    g_clear_pointer(&ingest->rehearsed, g_hash_table_unref);
    json_decref(ingest->first_outcome);
    g_free(ingest->digest);
    g_free(ingest->chunk);
    g_free(ingest->vacancy);
    g_free(ingest);
}

bool ingest_is_retry(const struct ingest *ingest)
{
    return ingest->first_outcome;
}

static void mark_ends(struct ingest *ingest)
{
    struct session *session = ingest->session;
    GArray *rows = session_changes(session)->readings;
    for (int q = 0; q < quantity_count(session); q++) {
        int64_t row = (int64_t)rows->len - 1 - (session->progress.last_key - ingest->last_keys[q]);
        if (ingest->last_keys[q] && row >= 0)
            g_array_index(rows, struct reading_record, row).flags |= READING_ENDS_POST;
    }
}

static json_t *describe_outcome(const struct ingest *ingest)
{
    return JSON_OBJECT_OF(
        {"accepted", json_integer(ingest->stored - ingest->held)},
        NUMBER_MEMBER(ingest, duplicates), NUMBER_MEMBER(ingest, held),
        NUMBER_MEMBER(ingest, failed), {"rejected_count", json_integer(ingest->rejects.count)},
        {"rejected", json_incref(ingest->rejects.listed)}, {"causes", rejects_by_cause(ingest)},
        {"dry_run", ingest->options.dry_run ? json_true() : NULL},
        {"waiting", ingest->waiting ? json_integer(ingest->waiting) : NULL},
        {"replaced", replaces_earlier(ingest) ? json_integer(ingest->replaced) : NULL},
        {"import", ingest->import.number ? json_integer(ingest->import.number) : NULL});
}

json_t *ingest_finish(struct ingest *ingest, GError **error)
{
    struct session *session = ingest->session;
    replacements_find(ingest);
    if (!intake_give_back_reader(ingest, error))
        return NULL;
    if (ingest->options.dry_run)
        return rehearsal_apply(ingest, error) ? describe_outcome(ingest) : NULL;
    int64_t stored_before = ingest->stored;
    intake_apply(ingest);
    intake_end(ingest);
    if (ingest->first_outcome)
        return json_incref(ingest->first_outcome);
    ingest->import.complete = true;
    intake_save_import(ingest);
    if (ingest->stored > stored_before) {
        mark_ends(ingest);
        clock_moved(session); /* the data clock may have moved */
    }
    rejects_end(ingest);
    g_autoptr(json_t) outcome = describe_outcome(ingest);
    if (ingest->digest)
        save_receipt(ingest, outcome);
    return tracking_refit_now(session, error) ? g_steal_pointer(&outcome) : NULL;
}
