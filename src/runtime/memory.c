#include "runtime/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct HeldArray {
    MemorySpace space;
    void *data;
    double bytes;
    bool is_pinned_later;
} HeldArray;

static bool is_counter(const Memory *memory)
{
    return memory->ranks > 0;
}

static Device *device_of(const Memory *memory)
{
    return memory->device ? memory->device : memory->runtime->device;
}

static void add_bytes(Memory *memory, MemorySpace space, double bytes)
{
    *(space == IN_DEVICE ? &memory->held.device : &memory->held.host) += bytes;
}

static Status allocate(Memory *memory, MemorySpace space, double bytes, void **pointer)
{
    *pointer = NULL;
    if (!(bytes < 0x1p63)) {
        return host_exhausted(bytes);
    }
    int64_t size = (int64_t)bytes;
    TRY(RESERVE(memory->arrays, memory->array_capacity, memory->array_count + 1));
    TRY(space == IN_DEVICE   ? device_allocate(device_of(memory), size, pointer)
        : space == IN_PINNED ? device_allocate_pinned(device_of(memory), size, pointer)
        : space == IN_HOST   ? host_allocate(size, 1, pointer)
                             : host_allocate_large(size, 1, pointer));
    memory->arrays[memory->array_count++] = (HeldArray){space, *pointer, bytes, false};
    add_bytes(memory, space, bytes);
    return OK;
}

static void free_array(const Memory *memory, const HeldArray *array)
{
    if (array->space == IN_DEVICE) {
        device_release(device_of(memory), array->data);
    } else if (array->space == IN_PINNED) {
        device_release_pinned(device_of(memory), array->data);
    } else {
        if (array->is_pinned_later) {
            device_unpin(device_of(memory), array->data);
        }
        free(array->data);
    }
}

/* The last array takes its place in the list. */
static void release(Memory *memory, HeldArray *array)
{
    free_array(memory, array);
    add_bytes(memory, array->space, -array->bytes);
    *array = memory->arrays[--memory->array_count];
}

/* The memory must hold it. */
static HeldArray *find(const Memory *memory, const void *data)
{
    HeldArray *array = memory->arrays;
    while (array->data != data) {
        array++;
    }
    return array;
}

void memory_take_in(Memory *memory, MemorySpace space, double count, size_t item_bytes,
                    void *pointer)
{
    double bytes = count * (double)item_bytes;
    if (is_counter(memory)) {
        add_bytes(memory, space, bytes);
    } else if (!memory->status) {
        memory->status = allocate(memory, space, bytes, pointer);
    }
}

void memory_take_zeroed(Memory *memory, double count, size_t item_bytes, void *pointer)
{
    memory_take(memory, count, item_bytes, pointer);
    if (!is_counter(memory) && !memory->status) {
        memory->status = stream_zero(memory->runtime->compute, *(void **)pointer,
                                     (int64_t)(count * (double)item_bytes));
    }
}

static double with_headroom(const Memory *memory, double bytes)
{
    int ranks = is_counter(memory) ? memory->ranks : memory->runtime->world->size;
    const double little = 16 << 20;
    return ranks > 1 ? bytes + fmax(bytes / 16, fmin(bytes / 8, little)) : bytes;
}

static Status grow(Memory *memory, double bytes, Buffer *buffer)
{
    Runtime *runtime = memory->runtime;
    TRY(runtime_synchronize(runtime));
    if (buffer->data) {
        release(memory, find(memory, buffer->data));
    }
    bytes = floor(bytes);
    TRY(allocate(memory, IN_DEVICE, bytes, &buffer->data));
    buffer->bytes = (int64_t)bytes;
    return OK;
}

/* It takes `room` if the buffer has less than `bytes`. */
static void reserve(Memory *memory, double bytes, double room, Buffer *buffer)
{
    if (is_counter(memory)) {
        add_bytes(memory, IN_DEVICE, room);
    } else if (!memory->status && (!buffer->data || bytes > (double)buffer->bytes)) {
        memory->status = grow(memory, room, buffer);
    }
}

void memory_reserve(Memory *memory, double count, size_t item_bytes, Buffer *buffer)
{
    double bytes = count * (double)item_bytes;
    reserve(memory, bytes, with_headroom(memory, bytes), buffer);
}

void memory_reserve_exactly(Memory *memory, double count, size_t item_bytes, Buffer *buffer)
{
    reserve(memory, count * (double)item_bytes, count * (double)item_bytes, buffer);
}

void memory_reserve_about(Memory *memory, double count, size_t item_bytes, Buffer *buffer)
{
    double needed = count * (double)item_bytes;
    memory_reserve(memory, needed > (double)buffer->bytes ? needed + floor(needed / 16) : needed, 1,
                   buffer);
}

static Status grow_keeping(Memory *memory, double bytes, int64_t kept, Buffer *buffer)
{
    Buffer larger = {0};
    TRY(grow(memory, with_headroom(memory, bytes), &larger));
    TRY(runtime_copy(memory->runtime, larger.data, buffer->data, kept));
    release(memory, find(memory, buffer->data));
    *buffer = larger;
    return OK;
}

void memory_reserve_keeping(Memory *memory, double bytes, int64_t kept, Buffer *buffer)
{
    if (kept == 0) {
        memory_reserve(memory, bytes, 1, buffer);
    } else if (!memory->status && bytes > (double)buffer->bytes) {
        memory->status = grow_keeping(memory, bytes, kept, buffer);
    }
}

void *memory_borrow(Memory *memory, Arena *arena, double count, size_t item_bytes, Buffer *own)
{
    const double alignment = 256;
    double bytes = count * (double)item_bytes;
    double skipped = (double)((uintptr_t)arena->data % (uintptr_t)alignment);
    double first = ceil((skipped + arena->used) / alignment) * alignment - skipped;
    if (first + bytes > arena->bytes) {
        memory_reserve(memory, count, item_bytes, own);
        return own->data;
    }
    arena->used = first + bytes;
    return arena->data ? arena->data + (int64_t)first : NULL;
}

Status memory_extend(Memory *memory, int64_t bytes, void *pointer)
{
    HeldArray *array = find(memory, *(void **)pointer);
    void *longer = realloc(array->data, (size_t)bytes);
    if (!longer) {
        return host_exhausted((double)bytes);
    }
    add_bytes(memory, array->space, (double)bytes - array->bytes);
    *array = (HeldArray){array->space, longer, (double)bytes, false};
    *(void **)pointer = longer;
    return OK;
}

void memory_pin(Memory *memory, void *data)
{
    HeldArray *array = find(memory, data);
    array->is_pinned_later = device_pin(device_of(memory), data, (int64_t)array->bytes);
}

void memory_release_one(Memory *memory, void *data)
{
    release(memory, find(memory, data));
}

Status memory_check(Memory *memory)
{
    Status status = memory->status;
    memory->status = OK;
    return status;
}

void memory_release(Memory *memory)
{
    for (int64_t a = 0; a < memory->array_count; a++) {
        free_array(memory, &memory->arrays[a]);
    }
    memory_abandon(memory);
}

void memory_abandon(Memory *memory)
{
    free(memory->arrays);
    status_free(memory->status);
    *memory = (Memory){.runtime = memory->runtime, .device = memory->device};
}

void memory_count_stage(Memory *counter, const Memory *stage)
{
    Footprint peak = memory_peak(stage);
    counter->stage.device = fmax(counter->stage.device, peak.device);
    counter->stage.host = fmax(counter->stage.host, peak.host);
}
