/* How each network is told to change a device's reporting, and how it says that it has. */
#pragma once

#include "../context.h"
#include "../topic.h"
#include "template.h"

struct network;

/* What --source and --downlink describe together. */
struct device_type {
    const struct network *network;
    double least, most; /* intervals */
    bool on_change;
    bool acknowledges; /* else a command shows only in the gaps between uplinks */
    int daily_limit;
    char *answers;                 /* the filter of the acknowledgements' topics */
    struct byte_template template; /* LoRaWAN */
    char *base, **attribute; /* Zigbee: the topics' first levels; endpoint, cluster and name */
    double units;            /* of the attribute, in one of the sensor's */
};

bool device_type_init(struct device_type *type, const char *source, const struct pattern *uplinks,
                      const struct downlink_options *options, GError **error);
void device_type_clear(struct device_type *type);

/* The nearest that the device can do. */
struct reporting device_fit(const struct device_type *type, struct reporting wanted);

double device_frame_counter(const struct device_type *type, const json_t *uplink); /* or NAN */

struct downlink {
    const char *uplink_topic, *device;
    struct reporting reporting;
    const char *token; /* a UUID, which an acknowledgement repeats */
    double expires;    /* wall time */
};

/* The message, and in *topic where it goes. The caller frees both. */
char *device_command(const struct device_type *type, const struct downlink *downlink, char **topic);

/* The token of the command that the answer acknowledges, or NULL. */
const char *device_acknowledged(const struct device_type *type, const json_t *answer);
