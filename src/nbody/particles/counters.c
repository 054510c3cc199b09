#include "nbody/particles/counters.h"

#include <string.h>

void counters_take(Memory *memory, int64_t capacity, Counters *counters)
{
    *counters = (Counters){.runtime = memory->runtime};
    memory_take_zeroed(memory, (double)capacity, sizeof(int64_t), &counters->on_device);
    MEMORY_TAKE_IN(memory, IN_PINNED, counters->own, capacity);
    MEMORY_TAKE_IN(memory, IN_PINNED, counters->all, capacity);
}

Status counters_fetch(Counters *counters, Stream *stream, int64_t count)
{
    int64_t bytes = BYTES_OF(int64_t, count);
    TRY(stream_copy(stream, counters->own, counters->on_device, bytes));
    TRY(stream_zero(stream, counters->on_device, bytes));
    return comm_synchronize(counters->runtime->comm, stream);
}

/* Where the host would have to drive the devices' reduction, its own is quicker. */
Status counters_collect(Counters *counters, int64_t count)
{
    Runtime *runtime = counters->runtime;
    int64_t bytes = BYTES_OF(int64_t, count);
    if (runtime->world->size == 1 || !comm_runs_on_streams(runtime->comm)) {
        TRY(counters_fetch(counters, runtime->compute, count));
        memcpy(counters->all, counters->own, (size_t)bytes);
        return runtime->world->size > 1
                   ? world_reduce(runtime->world, counters->all, (int)count, REDUCE_SUM)
                   : OK;
    }
    TRY(stream_copy(runtime->compute, counters->own, counters->on_device, bytes));
    TRY(comm_reduce(runtime->comm, runtime->compute, counters->on_device, count, REDUCE_SUM));
    TRY(stream_copy(runtime->compute, counters->all, counters->on_device, bytes));
    TRY(stream_zero(runtime->compute, counters->on_device, bytes));
    return runtime_synchronize(runtime);
}
