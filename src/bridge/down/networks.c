#include "networks.h"

#include "sonde/formats/number.h"
#include "sonde/formats/timestamp.h"

enum { DAY = 86400, DAILY_LIMIT = 8 }; /* The Things Network allows 10, its own frames included */
static const char token_prefix[] = "sonde:";

enum family { LORAWAN, ZIGBEE, TASMOTA };

struct network {
    const char *source;
    enum family family;
    const char *uplink_end, *command_end, *answer_end; /* of their topics */
    double usual_least;                                /* interval, unless the user gives one */
    json_t *(*command)(const struct device_type *, const struct downlink *);
    const char *(*acknowledged)(const json_t *answer);
    double (*counter)(const json_t *uplink);
};

static const struct preset {
    enum family family;
    const char *name, *text;
    double least, most;
} presets[] = {
    {LORAWAN, "dragino", "1:01{interval:u24be}", 6, 0xffffff},
    {LORAWAN, "milesight", "85:FF03{interval:u16le}", 1, 64800},
    {LORAWAN, "milesight-pt100",
     "85:FF02{sample_interval:u16le}FF03{interval:u16le}FF06550000{delta*10:i16le}00000000", 1,
     64800},
    {ZIGBEE, "temperature", "1/msTemperatureMeasurement/measuredValue", 1, 65534},
    {ZIGBEE, "temperature-change", "1/msTemperatureMeasurement/measuredValue/100", 1, 65534},
    {ZIGBEE, "humidity", "1/msRelativeHumidity/measuredValue", 1, 65534},
    {ZIGBEE, "humidity-change", "1/msRelativeHumidity/measuredValue/100", 1, 65534},
    {TASMOTA, "teleperiod", "", 10, 3600},
};

/* ---- The Things Stack and ChirpStack ---- */

static json_t *base64_of(const struct device_type *type, const struct downlink *downlink)
{
    g_autoptr(GByteArray) bytes = template_encode(&type->template, &downlink->reporting);
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    return json_string(text);
}

static json_t *ttn_command(const struct device_type *type, const struct downlink *downlink)
{
    return json_pack("{s[{si so ss sb so* s[s+]}]}", "downlinks", "f_port", type->template.port,
                     "frm_payload", base64_of(type, downlink), "priority", "NORMAL", "confirmed",
                     type->acknowledges, "confirmed_retry",
                     type->acknowledges ? json_pack("{si}", "max_attempts", 1) : NULL,
                     "correlation_ids", token_prefix, downlink->token);
}

static const char *ttn_acknowledged(const json_t *answer)
{
    const json_t *ids = json_object_get(json_object_get(answer, "downlink_ack"), "correlation_ids");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        if (id && g_str_has_prefix(id, token_prefix))
            return id + strlen(token_prefix);
    }
    return NULL;
}

static double ttn_counter(const json_t *uplink)
{
    return member_number(json_object_get(uplink, "uplink_message"), "f_cnt");
}

/* Its queue can only be added to, so a command expires instead of being replaced. */
static json_t *chirpstack_command(const struct device_type *type, const struct downlink *downlink)
{
    return json_pack("{ss ss sb si so so}", "id", downlink->token, "devEui", downlink->device,
                     "confirmed", type->acknowledges, "fPort", type->template.port, "data",
                     base64_of(type, downlink), "expiresAt",
                     timestamp_to_json(ceil(downlink->expires)));
}

static const char *chirpstack_acknowledged(const json_t *answer)
{
    return json_is_true(json_object_get(answer, "acknowledged"))
               ? member_text(answer, "queueItemId")
               : NULL;
}

static double chirpstack_counter(const json_t *uplink)
{
    return member_number(uplink, "fCnt");
}

/* ---- Zigbee2MQTT and Tasmota ---- */

/* A change is reported no sooner than the minimum, so with the two alike only time counts. */
static json_t *zigbee_command(const struct device_type *type, const struct downlink *downlink)
{
    const struct reporting *reporting = &downlink->reporting;
    return json_pack("{ss sI ss ss si si sI ss}", "id", downlink->device, "endpoint",
                     (json_int_t)g_ascii_strtoll(type->attribute[0], NULL, 10), "cluster",
                     type->attribute[1], "attribute", type->attribute[2], "minimum_report_interval",
                     (int)(type->on_change ? reporting->sample_interval : reporting->interval),
                     "maximum_report_interval", (int)reporting->interval, "reportable_change",
                     (json_int_t)(type->on_change ? llround(reporting->delta * type->units) : 1),
                     "transaction", downlink->token);
}

static const char *zigbee_acknowledged(const json_t *answer)
{
    if (g_strcmp0(member_text(answer, "status"), "ok") == 0)
        return member_text(answer, "transaction");
    log_warning("command_failed", "reason", member_text(answer, "error"));
    return NULL;
}

static json_t *tasmota_command(const struct device_type *type G_GNUC_UNUSED,
                               const struct downlink *downlink)
{
    return json_integer((json_int_t)downlink->reporting.interval);
}

/* Five minutes keep a node at SF7 within The Things Network's 30 s of airtime a day. */
static const struct network networks[] = {
    {"ttn", LORAWAN, "/up", "/down/replace", "/down/ack", 300, ttn_command, ttn_acknowledged,
     ttn_counter},
    {"chirpstack", LORAWAN, "/event/up", "/command/down", "/event/ack", 300, chirpstack_command,
     chirpstack_acknowledged, chirpstack_counter},
    {"zigbee2mqtt", ZIGBEE, "/{node...}", "/bridge/request/device/reporting/configure",
     "/bridge/response/device/reporting/configure", 60, zigbee_command, zigbee_acknowledged},
    {"tasmota", TASMOTA, "/SENSOR", "/TelePeriod", NULL, 10, tasmota_command},
};

/* ---- Setting up ---- */

static bool read_attribute(struct device_type *type, const char *text, GError **error)
{
    type->attribute = g_strsplit(text, "/", -1);
    unsigned count = g_strv_length(type->attribute);
    type->on_change = count == 4;
    return (g_regex_match_simple("^[0-9]{1,3}/\\w+/\\w+(/|\\z)", text, G_REGEX_RAW, 0) &&
            (count == 3 ||
             (count == 4 && number_parse(type->attribute[3], &type->units) && type->units > 0))) ||
           fail(error, SONDE_ERROR_INVALID,
                "give temperature, humidity, either with -change, or "
                "ENDPOINT/CLUSTER/ATTRIBUTE[/SCALE]");
}

static bool read_device(struct device_type *type, const char *name, GError **error)
{
    enum family family = type->network->family;
    struct preset chosen = {family, NULL, name, 1, family == ZIGBEE ? 65534 : INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
        if (presets[i].family == family && g_str_equal(presets[i].name, name))
            chosen = presets[i];
    type->least = chosen.least;
    type->most = chosen.most;
    if (family == TASMOTA)
        return chosen.name || fail(error, SONDE_ERROR_INVALID, "Tasmota has only teleperiod");
    if (family == ZIGBEE)
        return read_attribute(type, chosen.text, error);
    if (!strchr(chosen.text, ':'))
        return fail(error, SONDE_ERROR_INVALID,
                    "give dragino, milesight, milesight-pt100, or a template such as "
                    "2:01{interval:u24be}");
    bool ok = template_parse(&type->template, chosen.text, error);
    type->on_change = type->template.has_delta;
    return ok;
}

static char *with_end(const char *topic, const char *old_end, const char *new_end)
{
    return g_strdup_printf("%.*s%s", (int)(strlen(topic) - strlen(old_end)), topic, new_end);
}

static bool find_topics(struct device_type *type, const struct pattern *uplinks, GError **error)
{
    const struct network *network = type->network;
    bool zigbee = network->family == ZIGBEE;
    const char *end =
        zigbee && g_str_has_suffix(uplinks->text, "/{node}") ? "/{node}" : network->uplink_end;
    if (!g_str_has_suffix(uplinks->text, end) ||
        (network->family == TASMOTA && !strstr(uplinks->text, "tele/")))
        return fail(error, SONDE_ERROR_INVALID,
                    "the topic must be shaped like the source's own, and end in %s", end);
    type->base = zigbee ? with_end(uplinks->text, end, "") : NULL;
    if (zigbee && strpbrk(type->base, "+{"))
        return fail(error, SONDE_ERROR_INVALID, "Zigbee2MQTT's base topic must be spelt out");
    if (type->acknowledges)
        type->answers = zigbee ? g_strconcat(type->base, network->answer_end, NULL)
                               : with_end(uplinks->filter, end, network->answer_end);
    return true;
}

bool device_type_init(struct device_type *type, const char *source, const struct pattern *uplinks,
                      const struct downlink_options *options, GError **error)
{
    *type = (struct device_type){0};
    for (size_t i = 0; i < G_N_ELEMENTS(networks); i++)
        if (g_strcmp0(networks[i].source, source) == 0)
            type->network = &networks[i];
    if (!type->network)
        return fail(error, SONDE_ERROR_INVALID,
                    "it needs --source ttn, chirpstack, zigbee2mqtt or tasmota");
    if (!read_device(type, options->device, error))
        return false;
    type->acknowledges = type->on_change || type->network->family == ZIGBEE;
    /* The Things Stack may send a confirmed frame a second time. */
    bool doubled = type->acknowledges && type->network->command == ttn_command;
    type->daily_limit =
        options->daily_limit > 0 ? options->daily_limit : DAILY_LIMIT / (1 + doubled);
    double most = isnan(options->most_interval) ? DAY : options->most_interval;
    double least = isnan(options->least_interval) ? fmin(type->network->usual_least, most)
                                                  : options->least_interval;
    if (!(least <= most && least <= type->most && most >= type->least))
        return fail(error, SONDE_ERROR_INVALID,
                    "no interval from %g to %g s is among the device's, from %g to %g s", least,
                    most, type->least, type->most);
    type->least = fmax(type->least, least);
    type->most = fmin(type->most, most);
    return find_topics(type, uplinks, error);
}

void device_type_clear(struct device_type *type)
{
    template_clear(&type->template);
    g_free(type->answers);
    g_free(type->base);
    g_strfreev(type->attribute);
}

/* ---- Commands ---- */

struct reporting device_fit(const struct device_type *type, struct reporting wanted)
{
    wanted.interval = CLAMP(wanted.interval, type->least, type->most);
    if (type->on_change) /* each sample may be sent */
        wanted.sample_interval = CLAMP(wanted.sample_interval, type->least, wanted.interval);
    if (type->network->family == LORAWAN)
        return template_fit(&type->template, wanted, type->least);
    return (struct reporting){
        floor(wanted.interval),
        type->on_change ? CLAMP(floor(wanted.delta * type->units), 1, G_MAXINT16) / type->units
                        : NAN,
        floor(wanted.sample_interval)};
}

double device_frame_counter(const struct device_type *type, const json_t *uplink)
{
    return type->network->counter ? type->network->counter(uplink) : NAN;
}

char *device_command(const struct device_type *type, const struct downlink *downlink, char **topic)
{
    const struct network *network = type->network;
    *topic = type->base
                 ? g_strconcat(type->base, network->command_end, NULL)
                 : with_end(downlink->uplink_topic, network->uplink_end, network->command_end);
    if (network->family == TASMOTA) {
        char *prefix = g_str_has_prefix(*topic, "tele/") ? *topic : g_strrstr(*topic, "tele/");
        for (int i = 0; prefix && i < 4; i++)
            prefix[i] = "cmnd"[i];
    }
    json_auto_t *command = network->command(type, downlink);
    return json_dumps(command, JSON_COMPACT | JSON_ENCODE_ANY);
}

const char *device_acknowledged(const struct device_type *type, const json_t *answer)
{
    return type->network->acknowledged(answer);
}
