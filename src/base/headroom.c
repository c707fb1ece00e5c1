/* What Linux says that the process may still take. */
#include "sonde/base/memory.h"

#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TEXT_BYTES = 8192, KILOBYTE = 1024 };

/* Empty if it cannot be read. */
static const char *read_text(char text[TEXT_BYTES], const char *folder, const char *name)
{
    char path[PATH_MAX];
    g_snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
    text[MAX(size, 0)] = '\0';
    if (file >= 0)
        close(file);
    return text;
}

/* The number after `key` at the start of a line. */
static double number_after(const char *text, const char *key, double otherwise)
{
    for (const char *line = text; line; line = strchr(line, '\n'), line += line != NULL) {
        if (!g_str_has_prefix(line, key))
            continue;
        char *end = NULL;
        double number = g_ascii_strtod(line + strlen(key), &end);
        return end > line + strlen(key) ? number : otherwise;
    }
    return otherwise;
}

static const struct hierarchy {
    const char *controller; /* as in /proc/self/cgroup */
    const char *mount, *limit, *usage, *active_cache, *inactive_cache;
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "active_file ", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_active_file ", "total_inactive_file "},
};

/* The process's group, and each above it. */
static void measure_groups(const char *root, const char *groups, const struct hierarchy *kind,
                           struct memory_room *room)
{
    const char *group = strstr(groups, kind->controller);
    if (!group)
        return;
    group += strlen(kind->controller);
    char folder[PATH_MAX], text[TEXT_BYTES];
    g_snprintf(folder, sizeof folder, "%s%s%.*s", root, kind->mount, (int)strcspn(group, "\n"),
               group);
    size_t top = strlen(root) + strlen(kind->mount);
    for (char *end = strchr(folder, '\0'); end && end >= folder + top; end = strrchr(folder, '/')) {
        *end = '\0';
        double limit = number_after(read_text(text, folder, kind->limit), "", INFINITY);
        if (limit > 0x1p60) /* as version 1 says none */
            continue;
        double used = number_after(read_text(text, folder, kind->usage), "", 0);
        read_text(text, folder, "memory.stat");
        used -= number_after(text, kind->active_cache, 0);
        used -= number_after(text, kind->inactive_cache, 0);
        room->limit = fmin(room->limit, limit);
        room->resident = fmin(room->resident, limit - used);
    }
}

static void measure_process(const char *root, int resource, const char *key,
                            struct memory_room *room)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return;
    char text[TEXT_BYTES];
    double used = KILOBYTE * number_after(read_text(text, root, "proc/self/status"), key, 0);
    room->limit = fmin(room->limit, (double)limit.rlim_cur);
    room->addresses = fmin(room->addresses, (double)limit.rlim_cur - used);
}

struct memory_room memory_measure(const char *root)
{
    char text[TEXT_BYTES];
    read_text(text, root, "proc/meminfo");
    struct memory_room room = {
        (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
        KILOBYTE *
            (number_after(text, "MemAvailable:", INFINITY) + number_after(text, "SwapFree:", 0)),
        INFINITY,
    };
    read_text(text, root, "proc/self/cgroup");
    for (size_t k = 0; k < G_N_ELEMENTS(hierarchies); k++)
        measure_groups(root, text, &hierarchies[k], &room);
    measure_process(root, RLIMIT_DATA, "VmData:", &room);
    measure_process(root, RLIMIT_AS, "VmSize:", &room);
    return room;
}
