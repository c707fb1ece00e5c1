#include "work.h"

#include <unistd.h>

struct crew {
    const char *title;
    work_function *work;
    void *data;
    int count;
    bool terminal;

    GMutex lock;
    double done;    /* in parts, summed over the threads */
    int64_t speaks; /* the next time to print */
    bool spoke;
    GError *error;
};

struct part {
    struct crew *crew;
    int index;
    double share;
};

/* A terminal gets a bar; a log gets a line every few seconds. */
static bool report(void *data, double share)
{
    struct part *part = data;
    struct crew *crew = part->crew;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    crew->done += fmax(share - part->share, 0);
    part->share = fmax(share, part->share);
    int64_t now = g_get_monotonic_time();
    if (now >= crew->speaks) {
        static const char bar[] = "==============================";
        int width = sizeof bar - 1;
        double whole = crew->done / crew->count;
        if (crew->terminal)
            g_printerr("\r%s: [%-*.*s] %.0f%%", crew->title, width, (int)(whole * width), bar,
                       100 * whole);
        else
            g_printerr("%s: %.0f%%\n", crew->title, 100 * whole);
        crew->speaks = now + (crew->terminal ? G_USEC_PER_SEC / 10 : 3 * G_USEC_PER_SEC);
        crew->spoke = true;
    }
    return !crew->error;
}

static void run_part(void *data, void *shared)
{
    struct part *part = data;
    struct crew *crew = shared;
    g_autoptr(GError) error = NULL;
    if (crew->work(crew->data, part->index, &(struct monitor){report, part}, &error)) {
        report(part, 1);
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    if (!crew->error)
        crew->error = g_steal_pointer(&error);
}

bool work_run(const char *title, int count, work_function *work, void *data, GError **error)
{
    struct crew crew = {title,
                        work,
                        data,
                        count,
                        isatty(STDERR_FILENO),
                        .speaks = g_get_monotonic_time() + G_USEC_PER_SEC / 4};
    g_mutex_init(&crew.lock);
    g_autofree struct part *parts = g_new(struct part, count);
    GThreadPool *pool =
        count > 1 ? g_thread_pool_new(run_part, &crew, (int)g_get_num_processors(), true, NULL)
                  : NULL;
    for (int k = 0; k < count; k++) {
        parts[k] = (struct part){&crew, k};
        if (pool)
            g_thread_pool_push(pool, &parts[k], NULL);
        else
            run_part(&parts[k], &crew);
    }
    if (pool)
        g_thread_pool_free(pool, false, true);
    g_mutex_clear(&crew.lock);
    if (crew.spoke && crew.terminal)
        g_printerr("\r\033[K");
    if (crew.error)
        g_propagate_error(error, crew.error);
    return !crew.error;
}
