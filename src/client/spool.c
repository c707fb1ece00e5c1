#include "sonde/client/spool.h"

#include "sonde/base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096 };

struct spool {
    char *folder;
    int lock;
    GQueue names; /* oldest first */
    guint64 last_number;
    json_t *batch;
    guint64 disk_bytes;
};

static guint64 file_bytes(const struct spool *spool, const char *name)
{
    struct stat file;
    return fstatat(spool->lock, name, &file, 0) == 0 ? (guint64)file.st_size : 0;
}

static guint64 disk_bytes(const struct spool *spool, const char *name)
{
    return (file_bytes(spool, name) + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static void release(struct spool *spool, const char *name)
{
    guint64 bytes = disk_bytes(spool, name);
    spool->disk_bytes -= MIN(bytes, spool->disk_bytes);
}

static int by_name(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static bool take_folder(struct spool *spool, GError **error)
{
    if (g_mkdir_with_parents(spool->folder, 0700) != 0 ||
        (spool->lock = open(spool->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_with_errno(error, "open", spool->folder);
    if (flock(spool->lock, LOCK_EX | LOCK_NB) != 0)
        return fail(error, SONDE_ERROR_CONFLICT, "another gateway or bridge is using %s",
                    spool->folder);
    g_autoptr(GDir) folder = g_dir_open(spool->folder, 0, error);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        char *end = NULL;
        guint64 number = g_ascii_strtoull(name, &end, 10);
        if (end == name + 16 && g_str_equal(end, ".json")) {
            g_queue_push_tail(&spool->names, g_strdup(name));
            spool->disk_bytes += disk_bytes(spool, name);
            spool->last_number = MAX(spool->last_number, number);
        }
    }
    g_queue_sort(&spool->names, by_name, NULL);
    return folder;
}

struct spool *spool_open(const char *folder, GError **error)
{
    g_autoptr(Spool) spool = g_new(struct spool, 1);
    *spool = (struct spool){g_strdup(folder), -1, G_QUEUE_INIT, g_get_real_time()};
    return take_folder(spool, error) ? g_steal_pointer(&spool) : NULL;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->lock >= 0)
        close(spool->lock);
    g_queue_clear_full(&spool->names, g_free);
    json_decref(spool->batch);
    g_free(spool->folder);
    g_free(spool);
}

unsigned spool_size(const struct spool *spool)
{
    return spool->names.length;
}

guint64 spool_disk_bytes(const struct spool *spool)
{
    return spool->disk_bytes;
}

bool spool_add(struct spool *spool, const json_t *result, GError **error)
{
    g_autofree char *name = g_strdup_printf("%016" G_GUINT64_FORMAT ".json", ++spool->last_number);
    g_autofree char *path = g_build_filename(spool->folder, name, NULL);
    g_autofree char *text = json_dumps(result, JSON_COMPACT);
    if (!file_replace(path, text, error))
        return false;
    spool->disk_bytes += disk_bytes(spool, name);
    g_queue_push_tail(&spool->names, g_steal_pointer(&name));
    return true;
}

static void set_aside(struct spool *spool, const char *name, const char *reason)
{
    g_autofree char *place = g_build_filename("rejected", name, NULL);
    mkdirat(spool->lock, "rejected", 0700);
    release(spool, name);
    bool moved = renameat(spool->lock, name, spool->lock, place) == 0;
    g_printerr("%s: %s/%s: %s\n", g_get_prgname(), spool->folder, moved ? place : name, reason);
}

json_t *spool_batch(struct spool *spool)
{
    if (spool->batch)
        return spool->batch;
    spool->batch = json_array();
    GList *link = spool->names.head;
    guint64 bytes = 0;
    while (link && json_array_size(spool->batch) < SPOOL_BATCH && bytes < SPOOL_BATCH_BYTES) {
        bytes += file_bytes(spool, link->data);
        GList *next = link->next;
        g_autofree char *path = g_build_filename(spool->folder, link->data, NULL);
        if (json_array_append_new(spool->batch, json_load_file(path, 0, NULL)) != 0) {
            set_aside(spool, link->data, "the file is damaged");
            g_free(link->data);
            g_queue_delete_link(&spool->names, link);
        }
        link = next;
    }
    return spool->batch;
}

void spool_settle(struct spool *spool, const json_t *rejects)
{
    for (size_t i = 0; i < json_array_size(rejects); i++) {
        const json_t *reject = json_array_get(rejects, i);
        size_t index = json_integer_value(json_object_get(reject, "index"));
        const char *reason = json_string_value(json_object_get(reject, "reason"));
        if (index < json_array_size(spool->batch))
            set_aside(spool, g_queue_peek_nth(&spool->names, index), reason ? reason : "rejected");
    }
    for (size_t i = 0; i < json_array_size(spool->batch); i++) {
        g_autofree char *name = g_queue_pop_head(&spool->names);
        release(spool, name);
        unlinkat(spool->lock, name, 0); /* one that stays is sent again later, as a duplicate */
    }
    g_clear_pointer(&spool->batch, json_decref);
}
