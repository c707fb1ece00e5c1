/* A broker repeats a message only at the start of a resumed session, in order, and under the same
 * packet id. So a file with one record for each id is enough to know it. */
#include "arrivals.h"

#include "sonde/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PACKET_IDS = 1 << 16 };

struct record {
    guint8 digest[8]; /* of the topic and the payload */
    gint64 microseconds;
};

struct arrivals {
    int fd;
    struct retry writing;
    gint64 latest;
    unsigned connection;
    bool repeating;            /* nothing new has come on this connection yet */
    bool repeated[PACKET_IDS]; /* an id that comes twice on one connection is new the second time */
};

struct arrivals *arrivals_open(const struct context *context, GError **error)
{
    g_autofree char *path = g_build_filename(context->folder, "arrivals", NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_with_errno(error, "open", path);
        return NULL;
    }
    struct arrivals *arrivals = g_new0(struct arrivals, 1);
    arrivals->fd = fd;
    arrivals->writing.what = "noting arrivals";
    return arrivals;
}

void arrivals_close(struct arrivals *arrivals)
{
    if (arrivals)
        close(arrivals->fd);
    g_free(arrivals);
}

static void digest(const struct delivery *delivery, struct record *record)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 whole[32];
    size_t length = 0, size = sizeof whole;
    const guchar *payload = g_bytes_get_data(delivery->payload, &length);
    g_checksum_update(sum, (const guchar *)delivery->topic, (gssize)strlen(delivery->topic) + 1);
    g_checksum_update(sum, payload, (gssize)length);
    g_checksum_get_digest(sum, whole, &size);
    memcpy(record->digest, whole, sizeof record->digest);
}

/* Gives a repeated message's record its first time, and writes any other's. */
static bool recall_or_note(struct arrivals *arrivals, int id, struct record *record)
{
    off_t place = id * (off_t)sizeof *record;
    struct record known = {0};
    arrivals->repeating = arrivals->repeating && !arrivals->repeated[id] &&
                          pread(arrivals->fd, &known, sizeof known, place) == sizeof known &&
                          memcmp(known.digest, record->digest, sizeof known.digest) == 0;
    if (!arrivals->repeating)
        return pwrite(arrivals->fd, record, sizeof *record, place) == sizeof *record;
    arrivals->repeated[id] = true;
    *record = known;
    return true;
}

/* No two are alike, or equal values in one batch would pass for one reading. */
static gint64 next_stamp(struct arrivals *arrivals)
{
    gint64 now = g_get_real_time();
    bool set_back = now < arrivals->latest - G_USEC_PER_SEC;
    return arrivals->latest = set_back ? now : MAX(now, arrivals->latest + 1);
}

void arrivals_stamp(struct arrivals *arrivals, const struct broker *broker, GPtrArray *deliveries)
{
    if (arrivals->connection != broker_connection(broker)) {
        arrivals->connection = broker_connection(broker);
        arrivals->repeating = broker_resumed(broker);
        memset(arrivals->repeated, 0, sizeof arrivals->repeated);
    }
    bool noted = false, ok = true;
    for (unsigned i = 0; i < deliveries->len; i++) {
        struct delivery *delivery = deliveries->pdata[i];
        struct record record = {.microseconds = next_stamp(arrivals)};
        if (delivery->packet_id) {
            digest(delivery, &record);
            ok &= recall_or_note(arrivals, delivery->packet_id % PACKET_IDS, &record);
            noted = true;
        }
        delivery->received = (double)record.microseconds / G_USEC_PER_SEC;
    }
    /* On a full disk it goes on: a reading that may count twice is better than none. */
    if (noted && !(ok && fdatasync(arrivals->fd) == 0))
        retry_failed(&arrivals->writing, g_strerror(errno));
    else if (noted)
        retry_worked(&arrivals->writing);
}
