#include "nbody/particles/counters.h"

#include <string.h>

void counters_take(Memory *memory, int64_t capacity, Counters *counters)
{
    *counters = (Counters){.runtime = memory->runtime};
    memory_take_zeroed(memory, (double)capacity, sizeof(int64_t), &counters->on_device);
    MEMORY_TAKE_IN(memory, IN_PINNED, counters->own, capacity);
    MEMORY_TAKE_IN(memory, IN_HOST, counters->all, capacity);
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
