#include "nbody/particles/counters.h"

#include <stdlib.h>
#include <string.h>

Status tally_create(Runtime *runtime, int64_t capacity, Tally *tally)
{
    *tally = (Tally){.runtime = runtime};
    int64_t bytes = BYTES_OF(int64_t, capacity);
    TRY(ALLOCATE(tally->all, capacity));
    TRY(runtime_allocate_zeroed(runtime, bytes, &tally->on_device));
    return device_allocate_pinned(runtime->device, bytes, &tally->own);
}

void tally_destroy(Tally *tally)
{
    if (tally->runtime) {
        device_release(tally->runtime->device, tally->on_device);
        device_release_pinned(tally->runtime->device, tally->own);
        free(tally->all);
    }
}

Status tally_fetch(Tally *tally, int64_t count)
{
    Runtime *runtime = tally->runtime;
    int64_t bytes = BYTES_OF(int64_t, count);
    TRY(stream_copy(runtime->compute, tally->own, tally->on_device, bytes));
    TRY(stream_zero(runtime->compute, tally->on_device, bytes));
    return runtime_synchronize(runtime);
}

Status tally_collect(Tally *tally, int64_t count)
{
    TRY(tally_fetch(tally, count));
    memcpy(tally->all, tally->own, (size_t)count * sizeof(int64_t));
    return world_reduce(tally->runtime->world, tally->all, (int)count, REDUCE_SUM);
}
