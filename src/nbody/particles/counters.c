#include "nbody/particles/counters.h"

#include <stdlib.h>
#include <string.h>

static Status allocate_on_host(int64_t capacity, Counters *counters)
{
    TRY(ALLOCATE(counters->all, capacity));
    return device_allocate_pinned(counters->runtime->device, BYTES_OF(int64_t, capacity),
                                  &counters->own);
}

void counters_take(Memory *memory, int64_t capacity, Counters *counters)
{
    *counters = (Counters){.runtime = memory->runtime};
    memory_take_zeroed(memory, (double)capacity, sizeof(int64_t), &counters->on_device);
    if (memory->runtime && !memory->status) {
        memory->status = allocate_on_host(capacity, counters);
    }
}

void counters_destroy(Counters *counters)
{
    if (counters->runtime) {
        device_release_pinned(counters->runtime->device, counters->own);
        free(counters->all);
    }
}

Status counters_fetch(Counters *counters, int64_t count)
{
    Runtime *runtime = counters->runtime;
    int64_t bytes = BYTES_OF(int64_t, count);
    TRY(stream_copy(runtime->compute, counters->own, counters->on_device, bytes));
    TRY(stream_zero(runtime->compute, counters->on_device, bytes));
    return runtime_synchronize(runtime);
}

Status counters_collect(Counters *counters, int64_t count)
{
    TRY(counters_fetch(counters, count));
    memcpy(counters->all, counters->own, (size_t)count * sizeof(int64_t));
    return world_reduce(counters->runtime->world, counters->all, (int)count, REDUCE_SUM);
}
