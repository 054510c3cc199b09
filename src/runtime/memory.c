#include "runtime/memory.h"

#include <stdlib.h>

/* Into a place of the list, which may be the one after its last. */
static Status allocate(Memory *memory, int64_t place, double bytes, void **pointer)
{
    TRY(RESERVE(memory->held, memory->held_capacity, place + 1));
    memory->held_count = size_max(memory->held_count, place + 1);
    *pointer = memory->held[place] = NULL;
    TRY(device_allocate(memory->runtime->device, (int64_t)bytes, pointer));
    memory->held[place] = *pointer;
    return OK;
}

void memory_take(Memory *memory, double count, size_t item_bytes, void *pointer)
{
    double bytes = count * (double)item_bytes;
    if (!memory->runtime) {
        memory->bytes += bytes;
    } else if (!memory->status) {
        memory->status = allocate(memory, memory->held_count, bytes, pointer);
    }
}

void memory_take_zeroed(Memory *memory, double count, size_t item_bytes, void *pointer)
{
    memory_take(memory, count, item_bytes, pointer);
    if (memory->runtime && !memory->status) {
        memory->status = stream_zero(memory->runtime->compute, *(void **)pointer,
                                     (int64_t)(count * (double)item_bytes));
    }
}

static double with_headroom(double bytes, int ranks)
{
    return ranks > 1 ? 1.125 * bytes : bytes;
}

static Status grow(Memory *memory, double bytes, Buffer *buffer)
{
    Runtime *runtime = memory->runtime;
    TRY(runtime_synchronize(runtime));
    int64_t place = 0;
    while (place < memory->held_count && memory->held[place] != buffer->data) {
        place++;
    }
    device_release(runtime->device, buffer->data);
    buffer->bytes = (int64_t)with_headroom(bytes, runtime->world->size);
    return allocate(memory, place, (double)buffer->bytes, &buffer->data);
}

void memory_reserve(Memory *memory, double count, size_t item_bytes, Buffer *buffer)
{
    double bytes = count * (double)item_bytes;
    if (!memory->runtime) {
        memory->bytes += with_headroom(bytes, memory->ranks);
    } else if (!memory->status && (!buffer->data || bytes > (double)buffer->bytes)) {
        memory->status = grow(memory, bytes, buffer);
    }
}

Status memory_check(Memory *memory)
{
    Status status = memory->status;
    memory->status = OK;
    return status;
}

void memory_release(Memory *memory)
{
    for (int64_t h = 0; h < memory->held_count; h++) {
        device_release(memory->runtime->device, memory->held[h]);
    }
    free(memory->held);
    status_free(memory->status);
    *memory = (Memory){.runtime = memory->runtime};
}
