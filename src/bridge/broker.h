/* The connection to the broker, in MQTT 3.1.1, which is all that The Things Stack speaks. One
 * thread. Nothing leaves before broker_flush(), not even the acknowledgement of a message. */
#pragma once

#include "context.h"

enum { BROKER_MOST_PAYLOAD = 64 << 10 };

struct delivery {
    char *topic;
    GBytes *payload; /* cut off one byte beyond the limit */
    int packet_id;   /* 0 under QoS 0 */
    bool retained;
    double received; /* left for arrivals_stamp() */
};

struct broker;

struct broker *broker_new(const struct broker_options *options, const char *default_id,
                          GError **error);
void broker_free(struct broker *broker);                 /* accepts NULL; says goodbye */
const char *broker_address(const struct broker *broker); /* HOST:PORT */

/* Both apply to every connection from now on. The topic holds "online" or "offline". */
void broker_subscribe(struct broker *broker, const char *filter);
void broker_show_presence(struct broker *broker, const char *topic);

/* Counts the connections from 1, and is 0 between them. */
unsigned broker_connection(const struct broker *broker);
/* Whether the broker had kept this client's session, and so may deliver messages again. */
bool broker_resumed(const struct broker *broker);

/* Connects if that is due, and waits up to `seconds` for messages, or for input on `wake_fd`. Gives
 * the deliveries that are at hand. */
GPtrArray *broker_receive(struct broker *broker, int wake_fd, double seconds);

/* False without a connection. */
bool broker_publish(struct broker *broker, const char *topic, const char *payload, int qos,
                    bool retain);
bool broker_is_sending(const struct broker *broker);
void broker_flush(struct broker *broker);
/* Drops the connection with nothing acknowledged, so that the broker keeps the latest messages. */
void broker_refuse(struct broker *broker, const char *reason);
