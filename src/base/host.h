/* What the operating system says of this machine: time, memory and names. */
#pragma once

#include "base/sizes.h"

/* Seconds on a clock that never steps back. */
double host_seconds(void);

/* A signal may end it early. */
void host_sleep(double seconds);

/* Never early, and from now on this thread wakes as punctually as the kernel can. */
void host_sleep_exactly(double seconds);

/* The bytes that this process's control groups allow, of version 1 or 2; infinity without a limit.
 * `root` goes before the system's paths. */
double host_control_group_limit(const char *root);

/* Bytes that the node's processes may still take together, within the job's control group. */
double host_memory_available(void);

/* Of the node, or of the job's control group if that is less. */
double host_memory_total(void);

typedef struct {
    const char *name; /* as in "ulimit -v" */
    double bytes;     /* infinity without a limit */
    double left;
} MappingLimit;

/* The tightest limit on the memory that this process may map, used or not. */
MappingLimit host_mapping_limit(void);

/* The most that this process has held in memory so far, in bytes. */
int64_t host_memory_peak(void);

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

/* The same in all containers of one machine, unlike the name. */
HostName host_identity(void);

void host_processor_name(char *name, size_t bytes);
