/* The node's cores, and where this process may run among them, from hwloc. */
#pragma once

#include "base/sizes.h"

#include <hwloc.h>
#include <sched.h>

/* Hardware threads or NUMA nodes, by the operating system's numbers. Unlike hwloc's own bitmap, it
 * holds no pointer, so ranks can send it to each other. */
typedef cpu_set_t CoreSet;

static inline bool core_sets_meet(const CoreSet *a, const CoreSet *b)
{
    CoreSet both;
    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

/* Such as "0-15,32-47". */
void core_set_format(const CoreSet *set, char *text, size_t bytes);

typedef struct {
    int node_threads;   /* the node's hardware threads */
    CoreSet allowed;    /* those that the calling thread may run on */
    CoreSet physical;   /* the first hardware thread of each core that has one of those */
    CoreSet numa_nodes; /* that have one of those */
} Affinity;

Status topology_affinity(Affinity *affinity);

/* Loaded at the first call, and kept. It leaves out caches and devices, which are slow to find. */
Status topology_get(hwloc_topology_t *topology);

CoreSet core_set_of_bitmap(hwloc_const_bitmap_t bitmap);
