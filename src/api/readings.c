/* Readings in, as JSON or CSV. */
#include "handlers.h"
#include "sonde/api/exchange.h"
#include "sonde/formats/table.h"

enum { MAX_NAME_BYTES = 400 };

/* ---- JSON ---- */

/* A name is text, but a whole number is taken as its digits. */
static bool read_name(json_t *reading, const char *name, char digits[NUMBER_SIZE],
                      const char **value, GError **error)
{
    json_t *member = field_get(reading, name);
    if (!json_is_integer(member))
        return field_text(reading, "", name, READING_MAX_ID, value, error);
    g_snprintf(digits, NUMBER_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(member));
    *value = digits;
    return true;
}

struct parsed_reading {
    struct raw_reading offer;
    char node_digits[NUMBER_SIZE], id_digits[NUMBER_SIZE];
};

static bool parse_reading(json_t *json, const struct settings *settings,
                          struct parsed_reading *parsed, GError **error)
{
    struct raw_reading *offer = &parsed->offer;
    double frame = -1;
    if (!json_is_object(json))
        return fail(error, SONDE_ERROR_INVALID, "a reading must be a JSON object");
    if (!read_name(json, "node", parsed->node_digits, &offer->node, error) ||
        !field_only(json, "",
                    NAMES("node", "value", "values", "quantity", "time", "id", "error", "frame"),
                    error) ||
        !field_whole(json, "", "frame", 0, UINT32_MAX, &frame, error) ||
        !field_text(json, "", "quantity", QUANTITY_MAX_NAME, &offer->quantity, error) ||
        !read_name(json, "id", parsed->id_digits, &offer->id, error) ||
        !field_number(json, "", "value", -INFINITY, INFINITY, &offer->value, error) ||
        !field_text(json, "", "error", SIZE_MAX, &offer->cause, error) ||
        !api_field_time(json, settings, "time", &offer->time, error))
        return false;
    offer->frame = (int64_t)frame + 1;
    if (!offer->node)
        return fail(error, SONDE_ERROR_INVALID, "node is missing");
    json_t *values = field_get(json, "values");
    if (values && (json_object_get(json, "value") || offer->quantity || offer->cause))
        return fail(error, SONDE_ERROR_INVALID,
                    "values takes the place of quantity, value and error");
    if (values)
        return json_object_size(values) > 0 ||
               fail(error, SONDE_ERROR_INVALID,
                    "values must be an object of one or more numbers, by quantity");
    if (!json_object_get(json, "value") && !offer->cause)
        return fail(error, SONDE_ERROR_INVALID, "value is missing (null reports a failure)");
    if (offer->cause && field_get(json, "value"))
        return fail(error, SONDE_ERROR_INVALID, "a reading has a value or an error, not both");
    return true;
}

/* Each stands or falls alone. */
static bool offer_values(struct ingest *ingest, struct raw_reading offer, json_t *values,
                         GError **error)
{
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at)) {
        g_autoptr(GError) fault = NULL;
        offer.quantity = json_object_iter_key(at);
        offer.value = NAN;
        if (!field_number(values, "values.", offer.quantity, -INFINITY, INFINITY, &offer.value,
                          &fault))
            ingest_reject(ingest, offer.position, offer.node, fault->message);
        else if (!api_offer(ingest, &offer, error))
            return false;
    }
    return true;
}

static bool read_json(struct call *call, struct ingest *ingest, GError **error)
{
    if (g_bytes_get_size(http_body(call->request)) == 0)
        return fail(error, SONDE_ERROR_SYNTAX, "the body is empty");
    g_autoptr(json_t) body = api_json_body(call->request, error);
    size_t count = json_is_object(body) ? 1 : json_array_size(body);
    for (size_t i = 0; i < count; i++) {
        struct parsed_reading parsed = {
            .offer = {.position = (int64_t)i, .time = NAN, .value = NAN}};
        g_autoptr(GError) fault = NULL;
        json_t *json = json_is_object(body) ? body : json_array_get(body, i);
        json_t *values = field_get(json, "values");
        if (!parse_reading(json, session_settings(call->session), &parsed, &fault))
            ingest_reject(ingest, parsed.offer.position, parsed.offer.node, fault->message);
        else if (values ? !offer_values(ingest, parsed.offer, values, error)
                        : !api_offer(ingest, &parsed.offer, error))
            return false;
    }
    return body;
}

/* ---- CSV ---- */

static bool offer_cell(void *ingest, const struct raw_reading *cell, GError **error)
{
    return api_offer(ingest, cell, error);
}

static void reject_line(void *ingest, size_t line, const char *reason)
{
    ingest_reject(ingest, (int64_t)line, NULL, reason);
}

/* In a dry run, call->data is the account to be filled. */
static bool read_table(struct call *call, struct ingest *ingest, GError **error)
{
    const struct http_request *request = call->request;
    const struct settings *settings = session_settings(call->session);
    struct table_words words = exchange_table_words(request);
    words.dates = words.dates ? words.dates : (char *)settings->date_order;
    const char *names[SESSION_MAX_QUANTITIES + 1] = {NULL};
    for (int q = 0; settings->quantities && q < settings->quantity_count; q++) {
        names[q] = session_quantity(call->session, q)->settings.name;
        if (words.quantity && !g_ascii_strcasecmp(words.quantity, names[q]))
            words.quantity = (char *)names[q];
    }
    struct table_options options = {session_graph(call->session), *names ? names : NULL,
                                    settings->zone};
    size_t size = 0;
    const char *text = g_bytes_get_data(http_body(request), &size);
    bool ok = table_options_parse(&options, &words, error) &&
              table_read(text, size, &options,
                         &(struct table_sink){offer_cell, reject_line, ingest, call->data}, error);
    if (words.zone && options.zone && options.zone != settings->zone)
        g_time_zone_unref(options.zone);
    return ok;
}

/* ---- Any format ---- */

static const struct reading_format {
    const char *media_type, *source;
    bool by_line;
    api_body_reader *read;
} formats[] = {
    {"text/csv", "csv", true, read_table},
    {"text/tab-separated-values", "csv", true, read_table},
    {"application/senml+json", "senml", false, exchange_read_senml},
    {NULL, "json", false, read_json}, /* whatever else it calls itself, as curl -d does */
};

/* Makes the reply a problem if there were rejects and nothing else. */
static bool refuse_if_all_rejected(struct call *call)
{
    json_t *first = json_array_get(json_object_get(call->json, "rejected"), 0);
    for (const char *const *name = NAMES("accepted", "duplicates", "held", "failed", "waiting");
         *name; name++)
        if (!first || json_integer_value(json_object_get(call->json, *name)))
            return false;
    const char *reason = json_string_value(json_object_get(first, "reason"));
    json_int_t count = json_integer_value(json_object_get(call->json, "rejected_count"));
    json_int_t line = json_integer_value(json_object_get(first, "line"));
    g_autofree char *place = line ? g_strdup_printf("line %lld: ", line) : g_strdup("");
    json_t *detail = count == 1 ? json_sprintf("%s%s", place, reason)
                                : json_sprintf("all %lld were rejected, the first so: %s%s", count,
                                               place, reason);
    json_object_set_new(call->json, "detail", detail);
    call->problem = json_string_value(detail);
    call->status = 422;
    return true;
}

static bool rehearse(struct call *call, const struct reading_format *format, GError **error)
{
    g_autoptr(json_t) account = json_object();
    call->data = account;
    bool ok = api_ingest(call, format->source, format->by_line, format->read, error);
    call->data = NULL;
    if (!ok)
        return exchange_refuse_table(call, account, error);
    json_object_set(call->json, "table", account);
    refuse_if_all_rejected(call);
    return true;
}

bool post_readings(struct call *call, GError **error)
{
    const struct reading_format *format = formats;
    while (format->media_type && !g_str_equal(format->media_type, http_media_type(call->request)))
        format++;
    gint64 count = 0;
    struct next_request next = {
        .gateway = http_query(call->request, "gateway"), .lease = true, .time = NAN};
    if (!http_query_integer(call->request, "next", 0, MODEL_MAX_PICKS, &count, error) ||
        !http_identify_gateway(call->request, &next.gateway, error))
        return false;
    const char *name = http_query(call->request, "name");
    if (name && strlen(name) > MAX_NAME_BYTES)
        return fail(error, SONDE_ERROR_INVALID, "name has over %d bytes", MAX_NAME_BYTES);
    bool dry_run = false;
    if (!http_query_flag(call->request, "dry_run", &dry_run, error))
        return false;
    if (dry_run)
        return rehearse(call, format, error);
    next.gateway = next.gateway ? next.gateway : DEFAULT_GATEWAY;
    next.count = (int)count;
    /* Nothing may be refused once the readings are in, so the gateway is checked first. */
    if ((count && !session_check_gateway(call->session, next.gateway, error)) ||
        !api_ingest(call, format->source, format->by_line, format->read, error))
        return false;
    return refuse_if_all_rejected(call) || !count || answer_next(call, &next, 0, error);
}
