/* How work passes between the HTTP thread and the others. */
#include "internal.h"

#include "sonde/base/memory.h"

#include <sys/eventfd.h>

void server_wake(struct http_server *server)
{
    server->woken = true;
    (void)eventfd_write(server->wake_fd, 1);
}

void server_resume(struct http_request *request)
{
    struct http_server *server = request->server;
    request->link.data = request;
    g_mutex_lock(&server->lock);
    bool first = g_queue_is_empty(&server->ready);
    g_queue_push_tail_link(&server->ready, &request->link);
    g_mutex_unlock(&server->lock);
    if (first)
        server_wake(server);
}

bool server_borrow(struct http_server *server)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    server->borrowed += !server->draining;
    return !server->draining;
}

void server_give_back(struct http_server *server)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    server->borrowed--;
    g_cond_broadcast(&server->changed);
}

struct job {
    GFunc work;
    void *first, *second;
};

void server_run_job(void *data, G_GNUC_UNUSED void *unused)
{
    g_autofree struct job *job = data;
    job->work(job->first, job->second);
    memory_release();
}

void server_run_on_helper(struct http_server *server, GFunc work, void *first, void *second)
{
    struct job job = {work, first, second};
    g_thread_pool_push(server->helpers, g_memdup2(&job, sizeof job), NULL);
}
