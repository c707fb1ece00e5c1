/* InfluxDB line protocol: measurement[,tag=value...] field=value[,field=value...] [timestamp] */
#include "../text/text.h"
#include "reader.h"

#include "sonde/formats/timestamp.h"

#include <errno.h>
#include <math.h>

enum { MAX_LINE_BYTES = 1 << 20 };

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

static bool read_point(struct point *point, gint64 per_second, GError **error)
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
    gint64 seconds = count / per_second;
    point->time = (double)seconds + (double)(count % per_second) / (double)per_second;
    /* Seconds or milliseconds read as a finer unit fall within the first weeks of 1970. */
    if (point->time >= TIMESTAMP_LATEST || (per_second > 1 && count >= 1e8 && seconds < 5e6))
        return fail(error, SONDE_ERROR_INVALID,
                    "the timestamp %s falls %s: set precision to its unit, s, ms, us or ns", stamp,
                    seconds < 5e6 ? "in early 1970" : "past the year 2200");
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
    const struct pair *fields = (struct pair *)point->fields->data;
    const char *wanted = reader->wanted[1];
    for (unsigned i = 0; i < point->fields->len && !wanted; i++)
        wanted = g_str_equal(fields[i].key, "value") ? "value" : NULL;
    g_autoptr(GError) fault = NULL;
    struct feed_item item = {line, find_node(reader, node_tag, point, &fault), .time = point->time};
    for (unsigned i = 0; i < point->fields->len; i++) {
        if (wanted ? !g_str_equal(fields[i].key, wanted) : fields[i].text != NULL) {
            reader->batch->ignored++;
            continue;
        }
        item.value = fields[i].number;
        item.fault = fault            ? fault->message
                     : fields[i].text ? "the field is a string or a boolean, not a number"
                                      : NULL;
        item.labels[0] = point->measurement;
        item.labels[1] = fields[i].key;
        feed_add(reader, &item);
        if (fault)
            break;
    }
}

static bool find_precision(const char *name, gint64 *per_second, GError **error)
{
    static const char *const names[] = {"s", "ms", "us", "ns"};
    *per_second = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++, *per_second *= 1000)
        if (g_str_equal(name && *name ? name : "ns", names[i]))
            return true;
    return fail(error, SONDE_ERROR_SYNTAX, "precision must be s, ms, us or ns");
}

bool read_line_protocol(struct feed_reader *reader, const char *text, size_t length, GError **error)
{
    gint64 per_second = 0;
    if (!find_precision(reader->options->precision, &per_second, error))
        return false;
    const char *node_tag = feed_setting(reader, "node_tag");
    g_autoptr(GString) copy = g_string_new(NULL);
    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(struct pair));
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct pair));
    struct point point = {.tags = tags, .fields = fields};
    text_skip_mark(&text, &length);
    const char *end = text + length;
    for (int64_t line = 1; text < end && !reader->full; line++) {
        const char *newline = memchr(text, '\n', end - text), *start = text;
        size_t size = (newline ? newline : end) - start;
        text = newline ? newline + 1 : end;
        GError *fault = NULL;
        if (size > MAX_LINE_BYTES || !g_utf8_validate_len(start, size, NULL)) {
            fault = g_error_new(SONDE_ERROR, SONDE_ERROR_SYNTAX, "the line is %s",
                                size > MAX_LINE_BYTES ? "longer than 1 MiB" : "not UTF-8 text");
        } else {
            point.at = g_strstrip(
                g_string_append_len(g_string_truncate(copy, 0), start, (gssize)size)->str);
            if (*point.at && *point.at != '#' && read_point(&point, per_second, &fault))
                add_point(reader, node_tag, &point, line);
        }
        if (fault)
            feed_add_fault(reader, line, fault);
    }
    return true;
}
