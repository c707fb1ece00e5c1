#include "envelope.h"

#include "sonde/formats/timestamp.h"

#include <inttypes.h>
#include <math.h>

struct envelope envelope_open(const json_t *message)
{
    const json_t *head = json_object_get(message, "mqtt");
    if (!json_is_number(json_object_get(head, "received")))
        return (struct envelope){message, .received = NAN};
    const char *quiet = json_string_value(json_object_get(head, "quiet"));
    json_int_t lost = json_integer_value(json_object_get(head, "lost"));
    return (struct envelope){json_object_get(message, "payload"),
                             json_string_value(json_object_get(head, "topic")),
                             json_string_value(json_object_get(head, "node")),
                             json_string_value(json_object_get(head, "fault")),
                             json_number_value(json_object_get(head, "received")),
                             CLAMP(lost, 0, G_MAXINT32),
                             quiet,
                             g_strcmp0(quiet, "node") == 0};
}

bool envelope_check(const struct envelope *envelope, GError **error)
{
    if (envelope->lost)
        return fail(error, SONDE_ERROR_INVALID,
                    "%" PRId64 " messages were lost: the bridge could neither post nor spool them",
                    envelope->lost);
    if (envelope->fault)
        return fail(error, SONDE_ERROR_INVALID, "%s", envelope->fault);
    return isnan(envelope->received) || timestamp_check(envelope->received, error);
}
