#include "template.h"

enum { MOST_BYTES = 51 }; /* at EU868's slowest rate */
enum { LAST_PORT = 223 }; /* the rest are reserved */
static const double rounding = 1e-9;

/* A field, or one byte as it stands. */
struct part {
    int bytes, literal;
    glong member; /* its offset in struct reporting; -1 for a literal */
    double units; /* of the field, in a second or in the sensor's unit */
    double most;
    bool little_endian;
};

static bool read_field(const char *text, struct part *part, GError **error)
{
    enum { NAME = 1, OPERATOR, FACTOR, SIGN, BITS, ORDER };
    g_auto(GStrv) found =
        g_regex_split_simple("^(interval|delta|sample_interval)(?:([*/"
                             "])([0-9]+(?:\\.[0-9]+)?))?:([ui])(8|16|24|32)(be|le|)\\z",
                             text, 0, 0);
    if (g_strv_length(found) <= ORDER || (*found[BITS] != '8' && !*found[ORDER]))
        return fail(error, SONDE_ERROR_INVALID,
                    "{%s} is not a field such as {interval:u24be}, {interval/60:u8}, "
                    "{sample_interval:u16le} or {delta*10:i16le}",
                    text);
    double factor = *found[FACTOR] ? g_ascii_strtod(found[FACTOR], NULL) : 1;
    int bits = (int)g_ascii_strtoll(found[BITS], NULL, 10);
    *part =
        (struct part){.bytes = bits / 8,
                      .member = *found[NAME] == 'i'   ? offsetof(struct reporting, interval)
                                : *found[NAME] == 'd' ? offsetof(struct reporting, delta)
                                                      : offsetof(struct reporting, sample_interval),
                      .units = *found[OPERATOR] == '/' ? 1 / factor : factor,
                      .most = ldexp(1, bits - (*found[SIGN] == 'i')) - 1,
                      .little_endian = *found[ORDER] == 'l'};
    return isnormal(factor) ||
           fail(error, SONDE_ERROR_INVALID, "{%s} needs a factor above 0", text);
}

static bool read_part(const char **at, struct part *part, GError **error)
{
    const char *text = *at, *end = strchr(text, '}');
    if (*text == '{' && end) {
        g_autofree char *field = g_strndup(text + 1, end - text - 1);
        *at = end + 1;
        return read_field(field, part, error);
    }
    if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is neither a hexadecimal byte nor a {field}",
                    text);
    *part =
        (struct part){1, 16 * g_ascii_xdigit_value(text[0]) + g_ascii_xdigit_value(text[1]), -1};
    *at += 2;
    return true;
}

static int count_fields(const struct byte_template *template, glong member)
{
    int count = 0;
    for (unsigned i = 0; i < template->parts->len; i++)
        count += g_array_index(template->parts, struct part, i).member == member;
    return count;
}

bool template_parse(struct byte_template *template, const char *text, GError **error)
{
    char *end = NULL;
    guint64 port = g_ascii_strtoull(text, &end, 10);
    *template = (struct byte_template){(int)port, g_array_new(false, false, sizeof(struct part))};
    if (*end != ':' || port < 1 || port > LAST_PORT)
        return fail(error, SONDE_ERROR_INVALID,
                    "a template begins with a port from 1 to %d, as in 2:01{interval:u24be}",
                    LAST_PORT);
    int bytes = 0;
    for (const char *at = end + 1; *(at += strspn(at, " "));) {
        struct part part;
        if (!read_part(&at, &part, error))
            return false;
        g_array_append_val(template->parts, part);
        bytes += part.bytes;
    }
    if (bytes > MOST_BYTES)
        return fail(error, SONDE_ERROR_INVALID, "a command has at most %d bytes", MOST_BYTES);
    int deltas = count_fields(template, offsetof(struct reporting, delta));
    int samples = count_fields(template, offsetof(struct reporting, sample_interval));
    template->has_delta = deltas > 0;
    return (count_fields(template, offsetof(struct reporting, interval)) > 0 &&
            !deltas == !samples) ||
           fail(error, SONDE_ERROR_INVALID,
                "a template needs {interval}, and {delta} and {sample_interval} both or neither");
}

void template_clear(struct byte_template *template)
{
    g_clear_pointer(&template->parts, g_array_unref);
}

struct reporting template_fit(const struct byte_template *template, struct reporting wanted,
                              double least_interval)
{
    for (unsigned i = 0; i < template->parts->len; i++) {
        const struct part *part = &g_array_index(template->parts, struct part, i);
        if (part->member < 0)
            continue;
        double *value = G_STRUCT_MEMBER_P(&wanted, part->member);
        double least =
            value == &wanted.interval ? ceil(least_interval * part->units - rounding) : 1;
        double units = fmax(floor(*value * part->units + rounding), fmax(least, 1));
        *value = fmin(units, part->most) / part->units;
    }
    return wanted;
}

GByteArray *template_encode(const struct byte_template *template, const struct reporting *fitted)
{
    GByteArray *bytes = g_byte_array_new();
    for (unsigned i = 0; i < template->parts->len; i++) {
        const struct part *part = &g_array_index(template->parts, struct part, i);
        double units =
            part->member < 0
                ? part->literal
                : round(G_STRUCT_MEMBER(const double, fitted, part->member) * part->units);
        for (int k = 0; k < part->bytes; k++) {
            guint8 byte = (guint64)units >> 8 * (part->little_endian ? k : part->bytes - 1 - k);
            g_byte_array_append(bytes, &byte, 1);
        }
    }
    return bytes;
}
