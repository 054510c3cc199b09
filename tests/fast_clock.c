/* Preloaded, this makes the program's monotonic clock run ten times as fast, so that a test need
 * not sit out a time limit. If $FAST_CLOCK_AFTER names a file, the clock keeps its pace until that
 * file exists. Launchers, which inherit the preload, keep the real clock. */
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { RATE = 10, NANOSECONDS = 1000000000 };

/* Returns when the clock became fast, or 0 if it has not yet. */
static int64_t fast_since(int64_t now)
{
    static _Atomic int64_t since;
    const char *cue = getenv("FAST_CLOCK_AFTER");
    int error = errno;
    if (!since && (!cue || access(cue, F_OK) == 0)) {
        atomic_compare_exchange_strong(&since, &(int64_t){0}, now);
    }
    errno = error;
    return since;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result != 0 || clock != CLOCK_MONOTONIC ||
        strcmp(program_invocation_short_name, "slabwise") != 0) {
        return result;
    }
    int64_t now = time->tv_sec * NANOSECONDS + time->tv_nsec;
    int64_t since = fast_since(now);
    if (since && now > since) {
        now = since + RATE * (now - since);
        *time = (struct timespec){now / NANOSECONDS, now % NANOSECONDS};
    }
    return 0;
}
