#include "device/topology.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static hwloc_topology_t loaded;
static int load_error;

static void load(void)
{
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                          HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                          HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
    if (hwloc_topology_init(&loaded) != 0 || hwloc_topology_set_flags(loaded, flags) != 0 ||
        hwloc_topology_set_cache_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_NONE) != 0 ||
        hwloc_topology_load(loaded) != 0) {
        load_error = errno;
        loaded = NULL;
    }
}

Status topology_get(hwloc_topology_t *topology)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *topology = loaded;
    return loaded ? OK : failure("hwloc cannot describe this node: %s", strerror(load_error));
}

CoreSet core_set_of_bitmap(hwloc_const_bitmap_t bitmap)
{
    CoreSet set = {0};
    for (int i = hwloc_bitmap_first(bitmap); i >= 0 && i < CPU_SETSIZE;
         i = hwloc_bitmap_next(bitmap, i)) {
        CPU_SET(i, &set);
    }
    return set;
}

void core_set_format(const CoreSet *set, char *text, size_t bytes)
{
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    *text = '\0';
    if (bitmap && hwloc_bitmap_from_ulongs(bitmap, sizeof *set / sizeof(unsigned long),
                                           (const unsigned long *)set) == 0) {
        hwloc_bitmap_list_snprintf(text, bytes, bitmap);
    }
    hwloc_bitmap_free(bitmap);
}

static void describe(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, Affinity *affinity)
{
    *affinity = (Affinity){.node_threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
                           .allowed = core_set_of_bitmap(allowed)};
    for (hwloc_obj_t thread = NULL; (thread = hwloc_get_next_obj_inside_cpuset_by_type(
                                         topology, allowed, HWLOC_OBJ_PU, thread));) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread);
        CPU_SET(hwloc_bitmap_first((core ? core : thread)->cpuset), &affinity->physical);
    }
    for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_covering_cpuset_by_type(
                                       topology, allowed, HWLOC_OBJ_NUMANODE, node));) {
        CPU_SET(node->os_index, &affinity->numa_nodes);
    }
}

Status topology_affinity(Affinity *affinity)
{
    hwloc_topology_t topology;
    TRY(topology_get(&topology));
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    Status status = OK;
    if (allowed && hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0) {
        describe(topology, allowed, affinity);
    } else {
        status = failure("hwloc cannot tell which cores this process has: %s", strerror(errno));
    }
    hwloc_bitmap_free(allowed);
    return status;
}
