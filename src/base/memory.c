#include "sonde/base/memory.h"

#include <malloc.h>
#include <math.h>

enum {
    MEBIBYTE = 1 << 20,
    MARGIN = 16 * MEBIBYTE, /* for all that is too small to claim */
    /* OpenBLAS maps this much for each thread that is in it at once, touches little of it, and
     * spins for ever if it cannot. The first is mapped at the start. */
    BLAS_BUFFER = 128 * MEBIBYTE,
    FRESH_MICROSECONDS = 50000,
    PATIENCE_SECONDS = 5,
};

static struct {
    GMutex lock;
    GCond released;
    struct memory_room room;
    int64_t measured;
    double claimed, granted; /* in force; and since the room was measured */
    int claimants;
    void (*relieve)(size_t bytes, void *data);
    void *relief_data;
} ledger;
static _Thread_local double own_claim;

static void measure(void)
{
    ledger.room = memory_measure("");
    ledger.measured = g_get_monotonic_time();
    ledger.granted = 0;
}

/* A measurement takes tens of microseconds, so it serves until it is old or much has been granted.
 */
static void refresh(double wanted)
{
    if (g_get_monotonic_time() - ledger.measured > FRESH_MICROSECONDS ||
        ledger.granted + wanted > fmin(ledger.room.resident, ledger.room.addresses) / 4)
        measure();
}

/* What a claim has already allocated counts twice, which errs on the safe side. */
static double spare(void)
{
    double addresses = ledger.room.addresses - (double)ledger.claimants * BLAS_BUFFER;
    return fmin(ledger.room.resident, addresses) - ledger.claimed - MARGIN;
}

static void withdraw(void)
{
    if (own_claim == 0)
        return;
    ledger.claimed -= own_claim;
    ledger.claimants--;
    g_cond_broadcast(&ledger.released);
}

/* The allocator keeps addresses that it has no use for. Half of them are taken to be usable. */
static void measure_closely(void)
{
    malloc_trim(0);
    measure();
    if (isfinite(ledger.room.addresses))
        ledger.room.addresses += (double)mallinfo2().fordblks / 2;
}

static bool find_room(double wanted)
{
    refresh(wanted);
    int64_t deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    while (spare() < wanted && ledger.claimants > 0 &&
           g_cond_wait_until(&ledger.released, &ledger.lock, deadline))
        refresh(wanted);
    if (spare() < wanted)
        measure_closely();
    if (spare() < wanted && ledger.relieve) {
        size_t lacking = (size_t)(wanted - spare());
        g_mutex_unlock(&ledger.lock);
        ledger.relieve(2 * lacking, ledger.relief_data); /* not all that is freed can be used */
        g_mutex_lock(&ledger.lock);
        measure_closely();
    }
    return spare() >= wanted;
}

bool memory_claim(size_t bytes, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ledger.lock);
    withdraw(); /* so that two threads never wait for each other */
    bool fits = find_room(own_claim + (double)bytes);
    if (!fits)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE,
                    "memory is short: this may take %.0f MiB, and %.0f are free",
                    ceil((own_claim + (double)bytes) / MEBIBYTE),
                    floor(fmax(spare(), 0) / MEBIBYTE));
    own_claim += fits ? (double)bytes : 0;
    ledger.granted += fits ? (double)bytes : 0;
    ledger.claimed += own_claim;
    ledger.claimants += own_claim > 0;
    return fits;
}

void memory_release(void)
{
    if (own_claim == 0)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ledger.lock);
    withdraw();
    own_claim = 0;
}

double memory_spare(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ledger.lock);
    refresh(0);
    return fmin(ledger.room.resident, ledger.room.addresses) - ledger.claimed - MARGIN;
}

void memory_set_relief(void (*relieve)(size_t bytes, void *data), void *data)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&ledger.lock);
    ledger.relieve = relieve;
    ledger.relief_data = data;
}
