#include "crew.h"

#include "sonde/formats/json_text.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { OUTBOX_MESSAGES = 1000 };

struct hand {
    struct crew *crew;
    void (*work)(struct crew *, void *);
    void *data;
    GDestroyNotify free_data;
    GThread *thread;
};

struct letter {
    char *topic, *payload;
    bool retain;
};

struct crew {
    const struct context *context;
    GPtrArray *hands;
    int wake_fd;

    GMutex lock; /* of the rest */
    GCond changed;
    GQueue outbox;
    unsigned connection;
    bool new_readings;
};

static void free_letter(void *data)
{
    struct letter *letter = data;
    g_free(letter->topic);
    g_free(letter->payload);
    g_free(letter);
}

static void dismiss(void *data)
{
    struct hand *hand = data;
    if (hand->thread)
        g_thread_join(hand->thread);
    hand->free_data(hand->data);
    g_free(hand);
}

struct crew *crew_new(const struct context *context)
{
    struct crew *crew = g_new(struct crew, 1);
    *crew = (struct crew){context, g_ptr_array_new_with_free_func(dismiss),
                          eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->changed);
    return crew;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    g_mutex_lock(&crew->lock);
    g_cond_broadcast(&crew->changed);
    g_mutex_unlock(&crew->lock);
    g_ptr_array_unref(crew->hands);
    g_queue_clear_full(&crew->outbox, free_letter);
    g_mutex_clear(&crew->lock);
    g_cond_clear(&crew->changed);
    close(crew->wake_fd);
    g_free(crew);
}

void crew_hire(struct crew *crew, void (*work)(struct crew *, void *), void *data,
               GDestroyNotify free_data)
{
    struct hand hand = {crew, work, data, free_data};
    g_ptr_array_add(crew->hands, g_memdup2(&hand, sizeof hand));
}

static void *run_hand(void *data)
{
    struct hand *hand = data;
    hand->work(hand->crew, hand->data);
    return NULL;
}

/* Signals are left to the first thread, whose waits they cut short. */
void crew_start(struct crew *crew)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (unsigned i = 0; i < crew->hands->len; i++) {
        struct hand *hand = crew->hands->pdata[i];
        hand->thread = g_thread_new("bridge", run_hand, hand);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int crew_wake_fd(const struct crew *crew)
{
    return crew->wake_fd;
}

/* While the socket is full, the outbox waits, and so do those who fill it. */
void crew_serve(struct crew *crew, struct broker *broker, bool stored_readings)
{
    eventfd_t ignored = 0;
    eventfd_read(crew->wake_fd, &ignored);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&crew->lock);
    bool sends = crew->outbox.length && !broker_is_sending(broker);
    if (sends || stored_readings || crew->connection != broker_connection(broker))
        g_cond_broadcast(&crew->changed);
    crew->connection = broker_connection(broker);
    crew->new_readings |= stored_readings;
    for (struct letter *letter = NULL; sends && (letter = g_queue_pop_head(&crew->outbox));) {
        broker_publish(broker, letter->topic, letter->payload, 0, letter->retain);
        free_letter(letter);
    }
}

static bool is_stopping(const struct crew *crew)
{
    return *crew->context->stopping;
}

static bool wait_for(struct crew *crew, double seconds, bool *flag)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&crew->lock);
    while (!is_stopping(crew) && !*flag && g_cond_wait_until(&crew->changed, &crew->lock, deadline))
        continue;
    *flag = false;
    return !is_stopping(crew);
}

bool crew_sleep(struct crew *crew, double seconds)
{
    return wait_for(crew, seconds, &(bool){false});
}

bool crew_await_readings(struct crew *crew, double seconds)
{
    return wait_for(crew, seconds, &crew->new_readings);
}

unsigned crew_await_broker(struct crew *crew)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&crew->lock);
    while (!is_stopping(crew) && !crew->connection)
        g_cond_wait(&crew->changed, &crew->lock);
    return is_stopping(crew) ? 0 : crew->connection;
}

void crew_publish(struct crew *crew, char *topic, json_t *payload, bool retain)
{
    GString *text = payload ? text_of_tree(payload, 0) : g_string_new(NULL);
    struct letter letter = {topic, g_strchomp(g_string_free(text, false)), retain};
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&crew->lock);
    while (!is_stopping(crew) && crew->outbox.length >= OUTBOX_MESSAGES)
        g_cond_wait(&crew->changed, &crew->lock);
    g_queue_push_tail(&crew->outbox, g_memdup2(&letter, sizeof letter));
    eventfd_write(crew->wake_fd, 1);
}
