/* What the operating system says of this machine: time, memory and cores. */
#pragma once

#include "base/sizes.h"

/* Seconds on a clock that never steps back. */
double host_seconds(void);

void host_sleep(double seconds);

/* Bytes that the node's processes may still take together, within the job's control group. */
double host_memory_available(void);

/* Bytes that this process may map (ulimit -v); infinity without a limit. */
double host_memory_process_limit(void);

/* The most that this process has held in memory so far, in bytes. */
int64_t host_memory_peak(void);

enum { CORE_SET_WORDS = 16 };

typedef struct {
    uint64_t words[CORE_SET_WORDS];
} CoreSet;

/* The cores that this process may run on. */
CoreSet host_cores_allowed(void);

/* The cores next to a PCI device such as "0000:3b:00.0"; empty if unknown. */
CoreSet host_cores_near(const char *pci_address);

int host_cores_online(void);

/* From one up to `threads`, for a light loop over `count` elements: waking them has to pay. */
static inline int host_threads_for(int64_t count, int threads)
{
    return (int)size_max(1, size_min(threads, 1 + count / 8192));
}

/* Ends the OpenMP threads that the caller's loops have left idle. While they live, OpenMP counts
 * them against the cores, and every other team sleeps between its loops. */
void host_dismiss_threads(void);

typedef struct {
    char text[64];
} HostName;

HostName host_name(void);

void host_processor_name(char *name, size_t bytes);

int core_set_count(const CoreSet *set);
bool core_sets_meet(const CoreSet *a, const CoreSet *b);
void core_set_add(CoreSet *set, long core);
