/* Preloaded into the daemon to fail its writes and move its clock. The test steers it through the
 * file named by $SABOTAGE, which both map. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static struct {
    atomic_long clock_shift; /* seconds by which the wall clock is wrong */
    atomic_long passed;      /* seconds gone by in a moment, for timers too */
    atomic_long error;       /* the errno to fail with; 0 lets everything through */
    atomic_long spared;      /* calls that succeed first */
    atomic_long failed;      /* calls that have failed */
} * orders;

__attribute__((constructor)) static void read_orders(void)
{
    const char *path = getenv("SABOTAGE");
    int file = path ? open(path, O_RDWR) : -1;
    orders = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

static bool must_fail(void)
{
    long error = orders->error;
    if (!error || orders->spared-- > 0)
        return false;
    orders->failed++;
    errno = (int)error;
    return true;
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset)
{
    return must_fail() ? -1 : REAL(pwrite64)(file, data, size, offset);
}

int fdatasync(int file)
{
    return must_fail() ? -1 : REAL(fdatasync)(file);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = REAL(clock_gettime)(clock, now);
    if (orders && clock == CLOCK_REALTIME)
        now->tv_sec += orders->clock_shift + orders->passed;
    if (orders && clock == CLOCK_BOOTTIME) /* the runtime's steady time, but not the sockets' */
        now->tv_sec += orders->passed;
    return status;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int status = REAL(gettimeofday)(now, zone);
    if (orders)
        now->tv_sec += orders->clock_shift + orders->passed;
    return status;
}
