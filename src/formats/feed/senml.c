/* SenML in JSON (RFC 8428). */
#include "reader.h"

#include "sonde/formats/timestamp.h"

#include <math.h>

enum { LATEST_VERSION = 10, MAX_NAME_BYTES = 1024, MAX_NAME_PARTS = 8 };
static const double relative_below = 268435456; /* 2^28 */

/* Each holds from its record on, until it appears again. */
struct bases {
    const char *name, *unit;
    double time, value, version;
};

/* Faults that make the whole pack unusable, as a bad base would carry into later records. */
static bool read_bases(const json_t *record, bool first, struct bases *bases, GError **error)
{
    if (!json_is_object(record))
        return fail(error, SONDE_ERROR_INVALID, "it is not an object");
    const char *label = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)record, label, value)
    {
        double version = bases->version;
        const char **text = g_str_equal(label, "bn")   ? &bases->name
                            : g_str_equal(label, "bu") ? &bases->unit
                                                       : NULL;
        double *number = g_str_equal(label, "bt")     ? &bases->time
                         : g_str_equal(label, "bv")   ? &bases->value
                         : g_str_equal(label, "bver") ? &bases->version
                                                      : NULL;
        if (g_str_has_suffix(label, "_"))
            return fail(error, SONDE_ERROR_INVALID, "the field '%s' must be understood, and is not",
                        EXCERPT(label));
        if ((text && !json_is_string(value)) || (number && !json_is_number(value)))
            return fail(error, SONDE_ERROR_INVALID, "%s must be a %s", label,
                        text ? "string" : "number");
        if (text)
            *text = json_string_value(value);
        if (number)
            *number = json_number_value(value);
        if (bases->version > LATEST_VERSION || (!first && bases->version != version))
            return fail(error, SONDE_ERROR_INVALID,
                        "bver must be at most %d, and the same throughout", LATEST_VERSION);
    }
    return true;
}

/* A name is a node, or a node and a quantity, which meet at a colon, a slash or the end of the base
 * name. The longest node wins. */
static bool split_name(struct feed_reader *reader, char *name, size_t base_length,
                       struct raw_reading *item, const char **quantity, GError **error)
{
    *quantity = "";
    if ((item->node = feed_find_node(reader, name, NULL)))
        return true;
    for (size_t cut = strlen(name), tries = 0; cut-- > 1 && tries < MAX_NAME_PARTS;) {
        char held = name[cut];
        bool separator = strchr(cut + 1 == base_length ? ":/._-" : ":/", held) != NULL;
        if (!separator && cut != base_length)
            continue;
        tries++;
        name[cut] = 0;
        item->node = feed_find_node(reader, name, NULL);
        name[cut] = held;
        /* "s1" and then "0" is the node s10, and no quantity of s1. */
        if (item->node && !g_ascii_isdigit(held)) {
            *quantity = name + cut + separator;
            return true;
        }
    }
    *quantity = NULL;
    return (item->node = feed_find_node(reader, name, error)) != NULL;
}

static bool check_types(const json_t *record, GError **error)
{
    static const char *const labels[] = {"n", "u", "t", "v"};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        const json_t *value = json_object_get(record, labels[i]);
        bool failed = i == 3 && json_is_null(value);
        if (value && !failed && (i < 2 ? !json_is_string(value) : !json_is_number(value)))
            return fail(error, SONDE_ERROR_INVALID, "%s must be a %s", labels[i],
                        i < 2 ? "string" : "number");
    }
    return true;
}

static void read_record(struct feed_reader *reader, const json_t *record, const struct bases *bases,
                        int64_t position)
{
    const json_t *value = json_object_get(record, "v");
    const char *own_name = json_string_value(json_object_get(record, "n"));
    const char *unit = json_string_value(json_object_get(record, "u"));
    int others = !!json_object_get(record, "vs") + !!json_object_get(record, "vb") +
                 !!json_object_get(record, "vd");
    if (!value && (others || json_object_get(record, "s") || !json_object_get(record, "n"))) {
        reader->batch->ignored += others || json_object_get(record, "s");
        return;
    }
    double time = bases->time + json_number_value(json_object_get(record, "t"));
    struct raw_reading item = {
        position,
        .time = time == 0               ? NAN
                : time < relative_below ? reader->message->now + time
                                        : time,
        .value = json_is_number(value) ? bases->value + json_number_value(value) : NAN};
    struct field field = {.labels[LABEL_UNIT] = unit ? unit : bases->unit};
    g_autoptr(GError) fault = NULL;
    char name[MAX_NAME_BYTES];
    size_t base_length = g_strlcpy(name, bases->name, sizeof name);
    if (g_strlcat(name, own_name ? own_name : "", sizeof name) >= sizeof name)
        item.fault = "the name is longer than 1023 bytes";
    else if (!check_types(record, &fault) ||
             !split_name(reader, name, base_length, &item, &field.labels[LABEL_NAME], &fault) ||
             (!isnan(item.time) && !timestamp_check(item.time, &fault)))
        item.fault = fault->message;
    else if (!value || others)
        item.fault = "a record has exactly one of v, vs, vb and vd";
    else if (isinf(item.value))
        item.fault = "the value is too large";
    feed_offer(reader, &item, &field);
}

bool read_senml(struct feed_reader *reader, const json_t *pack, GError **error)
{
    if (!json_is_array(pack))
        return fail(error, SONDE_ERROR_INVALID, "a SenML pack is an array of records");
    struct bases bases = {"", "", .version = LATEST_VERSION};
    for (size_t i = 0; i < json_array_size(pack); i++) {
        const json_t *record = json_array_get(pack, i);
        if (!read_bases(record, i == 0, &bases, error)) {
            g_prefix_error(error, "record %zu: ", i);
            return false;
        }
        if (strnlen(bases.name, MAX_NAME_BYTES) == MAX_NAME_BYTES)
            return fail(error, SONDE_ERROR_INVALID, "record %zu: bn is too long", i);
        read_record(reader, record, &bases, (int64_t)i);
    }
    return true;
}
