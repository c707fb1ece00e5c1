/* InfluxDB line protocol: measurement[,tag=value...] field=value[,field=value...] [timestamp] */
#include "reader.h"

#include "sonde/formats/timestamp.h"

#include <errno.h>
#include <math.h>

enum { MAX_LINE_BYTES = 1 << 20 };

/* A timestamp counts seconds / parts. */
struct precision {
    const char *name;
    gint64 parts;
    double seconds;
};

struct pair {
    const char *key, *text; /* text is NULL for a number */
    double number;
};

struct point {
    char *at;  /* in a copy of the line, which is cut up and unescaped in place */
    char stop; /* what ended the last token */
    const char *measurement;
    GArray *tags, *fields; /* of struct pair */
    double time;
};

/* Reads up to the first of `stops` that is not escaped. */
static const char *take_token(struct point *point, const char *stops, const char *escapable)
{
    char *token = point->at, *in = token, *out = token;
    for (;;) {
        size_t plain = strcspn(in, stops); /* the backslash is one of them */
        if (out != in)
            memmove(out, in, plain);
        in += plain;
        out += plain;
        if (*in != '\\')
            break;
        in += in[1] && strchr(escapable, in[1]);
        *out++ = *in++;
    }
    point->stop = *in;
    point->at = in + (*in != 0);
    *out = 0;
    return token;
}

static bool read_tags(struct point *point, GError **error)
{
    while (point->stop == ',') {
        struct pair tag = {take_token(point, "\\,= ", ",= ")};
        if (point->stop == '=')
            tag.text = take_token(point, "\\, ", ",= ");
        if (!*tag.key || !tag.text || !*tag.text)
            return fail(error, SONDE_ERROR_SYNTAX, "the tag '%s' needs a name and a value",
                        EXCERPT(tag.key));
        g_array_append_val(point->tags, tag);
    }
    return true;
}

static bool read_whole(const char *text, gint64 *number)
{
    char *end = NULL;
    errno = 0;
    *number = g_ascii_strtoll(text, &end, 10);
    return g_ascii_isdigit(text[*text == '-']) && errno == 0 && !*end;
}

static bool read_field_value(struct point *point, struct pair *field, GError **error)
{
    static const char *const booleans[] = {"t", "T",     "true",  "True",  "TRUE", "f",
                                           "F", "false", "False", "FALSE", NULL};
    if (*point->at == '"') {
        point->at++;
        field->text = take_token(point, "\\\"", "\\\"");
        if (point->stop != '"' || *take_token(point, "\\, ", ""))
            return fail(error, SONDE_ERROR_SYNTAX,
                        "the string of field '%s' is not closed properly", EXCERPT(field->key));
        return true;
    }
    char *text = (char *)take_token(point, "\\, ", "");
    if (*text != '+' && number_parse(text, &field->number))
        return true;
    size_t sign = *text == '-', end = sign + strspn(text + sign, "0123456789");
    if (end > sign && (g_str_equal(text + end, "i") || (g_str_equal(text + end, "u") && !sign))) {
        text[end] = 0;
        if (number_parse(text, &field->number) && fabs(field->number) <= 0x1p64)
            return true;
    }
    field->text = text;
    return g_strv_contains(booleans, text) ||
           fail(error, SONDE_ERROR_SYNTAX, "field '%s' has the value '%s', which is not a number",
                EXCERPT(field->key), EXCERPT(text));
}

static bool read_fields(struct point *point, GError **error)
{
    point->at += strspn(point->at, " ");
    do {
        struct pair field = {take_token(point, "\\,= ", ",= ")};
        if (point->stop != '=' || !*field.key)
            return fail(error, SONDE_ERROR_SYNTAX, "a field such as value=21.5 is missing");
        if (!read_field_value(point, &field, error))
            return false;
        g_array_append_val(point->fields, field);
    } while (point->stop == ',');
    return true;
}

static bool read_point(struct point *point, const struct precision *precision, GError **error)
{
    g_array_set_size(point->tags, 0);
    g_array_set_size(point->fields, 0);
    point->measurement = take_token(point, "\\, ", ", ");
    if (!*point->measurement)
        return fail(error, SONDE_ERROR_SYNTAX, "the measurement is missing");
    if (!read_tags(point, error) || !read_fields(point, error))
        return false;
    const char *stamp = point->at + strspn(point->at, " ");
    gint64 count = 0;
    point->time = NAN;
    if (!*stamp)
        return true;
    if (!read_whole(stamp, &count))
        return fail(error, SONDE_ERROR_SYNTAX, "the timestamp '%s' is not a 64-bit whole number",
                    EXCERPT(stamp));
    gint64 parts = precision->parts, whole = count / parts;
    point->time = ((double)whole + (double)(count % parts) / (double)parts) * precision->seconds;
    /* Seconds or milliseconds read as a finer unit fall within the first weeks of 1970. */
    bool early = parts > 1 && count >= 100000000 && whole < 5000000;
    if (early || point->time >= TIMESTAMP_LATEST)
        return fail(error, SONDE_ERROR_INVALID,
                    "the timestamp %s falls %s: set precision to its unit, s, ms, us or ns", stamp,
                    early ? "in early 1970" : "past the year 2200");
    return timestamp_check(point->time, error);
}

/* The tag that the mapping names, else `node`, else the one usual tag that names a node. */
static const char *find_node(struct feed_reader *reader, const char *node_tag,
                             const struct point *point, GError **error)
{
    static const char *const usual[] = {"nodeid",    "sensor", "sensorid", "station",
                                        "stationid", "device", "deviceid", "devicename",
                                        "deveui",    "id",     "entityid", NULL};
    const struct pair *tags = (struct pair *)point->tags->data;
    for (unsigned i = 0; i < point->tags->len; i++)
        if (g_str_equal(tags[i].key, node_tag ? node_tag : "node"))
            return feed_find_node(reader, tags[i].text, error);
    const char *found = NULL, *tried = NULL;
    for (unsigned i = 0; i < point->tags->len && !node_tag; i++) {
        if (text_find_heading(tags[i].key, usual) < 0)
            continue;
        const char *node = feed_find_node(reader, tried = tags[i].text, NULL);
        if (node && found && node != found) {
            found = tried = NULL;
            break;
        }
        found = node ? node : found;
    }
    if (!found && !tried)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "the point has no tag '%s': feed.influx.node_tag names the tag with the node",
                    node_tag ? EXCERPT(node_tag) : "node");
    return found || !tried ? found : feed_find_node(reader, tried, error);
}

static void add_point(struct feed_reader *reader, const char *node_tag, const struct point *point,
                      int64_t line)
{
    g_autoptr(GError) fault = NULL;
    struct raw_reading item = {line, find_node(reader, node_tag, point, &fault),
                               .time = point->time};
    for (unsigned i = 0; i < point->fields->len; i++) {
        const struct pair *pair = &g_array_index(point->fields, struct pair, i);
        struct field field = {{point->measurement, pair->key}};
        item.value = pair->number;
        item.fault = fault        ? fault->message
                     : pair->text ? "the field is a string or a boolean, not a number"
                                  : NULL;
        if ((pair->text ? feed_offer_if_named : feed_offer)(reader, &item, &field) && fault)
            break;
    }
}

/* The spellings of both versions of InfluxDB. */
static const struct precision *find_precision(const char *name)
{
    static const struct precision precisions[] = {
        {"ns", 1000000000, 1}, {"n", 1000000000, 1}, {"us", 1000000, 1}, {"u", 1000000, 1},
        {"ms", 1000, 1},       {"s", 1, 1},          {"m", 1, 60},       {"h", 1, 3600}};
    for (size_t i = 0; i < G_N_ELEMENTS(precisions); i++)
        if (g_str_equal(name && *name ? name : "ns", precisions[i].name))
            return &precisions[i];
    return NULL;
}

static const char *end_of_line(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', end - at);
    return newline ? newline : end;
}

/* From inside a string, its closing quotation mark; NULL unless the field ends there too. */
static const char *end_of_string(const char *at, const char *end)
{
    for (; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end && (at + 1 == end || at[1] == ',' || g_ascii_isspace(at[1])) ? at : NULL;
}

/* A point ends at the first line break outside its strings. A string that is never closed ends with
 * its line, so that it costs one point and not the rest of the batch. */
static const char *end_of_point(const char *at, const char *end)
{
    const char *line_end = end_of_line(at, end);
    while (at < line_end && g_ascii_isspace(*at))
        at++;
    if (!memchr(at, '"', line_end - at) || *at == '#')
        return line_end;
    for (bool in_fields = false; at < end && *at != '\n'; at++) {
        const char *next = at + 1 < end ? at + 1 : "";
        if (*at == '\\' && *next && strchr(",= ", *next)) {
            at++;
        } else if (*at == '=' && *next == '"' && in_fields) {
            const char *close = end_of_string(next + 1, end);
            if (!close)
                return end_of_line(at, end);
            at = close;
        } else {
            in_fields |= *at == ' ';
        }
    }
    return at;
}

bool read_line_protocol(struct feed_reader *reader, GError **error)
{
    const struct precision *precision = find_precision(reader->message->precision);
    if (!precision)
        return fail(error, SONDE_ERROR_SYNTAX, "precision must be ns, us, ms, s, m or h");
    const char *node_tag = feed_setting(reader, "node_tag"), *text = reader->message->text;
    size_t length = reader->message->length;
    g_autoptr(GString) copy = g_string_new(NULL);
    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(struct pair));
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct pair));
    struct point point = {.tags = tags, .fields = fields};
    text_skip_mark(&text, &length);
    const char *end = text + length;
    for (int64_t line = 1; text < end && !reader->full;) {
        const char *stop = end_of_point(text, end);
        size_t size = stop - text;
        GError *fault = NULL;
        if (size > MAX_LINE_BYTES || !g_utf8_validate_len(text, size, NULL)) {
            fault = g_error_new(SONDE_ERROR, SONDE_ERROR_SYNTAX, "the line is %s",
                                size > MAX_LINE_BYTES ? "longer than 1 MiB" : "not UTF-8 text");
        } else {
            point.at = g_strstrip(
                g_string_append_len(g_string_truncate(copy, 0), text, (gssize)size)->str);
            if (*point.at && *point.at != '#' && read_point(&point, precision, &fault))
                add_point(reader, node_tag, &point, line);
        }
        if (fault)
            feed_add_fault(reader, line, fault);
        for (line++; (text = end_of_line(text, stop)) < stop; text++)
            line++;
        text += text < end;
    }
    return true;
}
