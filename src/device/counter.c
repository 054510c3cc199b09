#include "device/counter.h"

#include "base/host.h"
#include "base/sizes.h"

#include <math.h>
#include <sched.h>
#include <time.h>

/* Waking a thread costs more than a small kernel, so a waiter stays awake this long first. */
static const double SPIN_SECONDS = 30e-6;

void counter_start(Counter *counter, const Device *device)
{
    *counter = (Counter){.device = device,
                         .awaited = INT64_MAX,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .raised = PTHREAD_COND_INITIALIZER};
}

void counter_raise(Counter *counter)
{
    if (++counter->value >= counter->awaited) {
        pthread_mutex_lock(&counter->mutex);
        counter->awaited = INT64_MAX;
        pthread_cond_broadcast(&counter->raised);
        pthread_mutex_unlock(&counter->mutex);
    }
}

static void counter_sleep(Counter *counter, int64_t value, double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)(seconds * 1e9);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;

    pthread_mutex_lock(&counter->mutex);
    counter->awaited = size_min(counter->awaited, value);
    if (counter->value < value) {
        pthread_cond_timedwait(&counter->raised, &counter->mutex, &until);
    }
    pthread_mutex_unlock(&counter->mutex);
}

bool counter_await(Counter *counter, int64_t value, double patience)
{
    if (counter->value >= value) {
        return true;
    }
    double start = host_seconds();
    while (counter->value < value) {
        double waited = host_seconds() - start;
        if (waited >= patience) {
            return false;
        }
        if (waited >= SPIN_SECONDS) {
            counter_sleep(counter, value, fmin(patience - waited, 1));
        } else if (!device_occupies_host(counter->device)) {
            sched_yield();
        }
    }
    return true;
}
