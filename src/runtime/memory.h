/* Memory, described once.
 *
 * A module lists its arrays in one function that takes a Memory. Given a counter, that function
 * only adds up their sizes, for any rank count and on any machine. Given any other Memory, it
 * allocates them. So an estimate cannot drift from the allocation:
 *
 *     static void take_arrays(Memory *memory, Thing *thing)
 *     {
 *         MEMORY_TAKE(memory, thing->values, thing->count);
 *         MEMORY_TAKE_IN(memory, IN_PINNED, thing->copy, thing->count);
 *         memory_reserve(memory, thing->count, sizeof(Node), &thing->nodes);
 *     }
 *
 * Counts are doubles, since a plan may be past any integer, and a prediction need not be whole. */
#pragma once

#include "runtime/runtime.h"

typedef enum {
    IN_DEVICE, /* these two have no defined contents */
    IN_PINNED,
    IN_HOST, /* these two start zeroed, and need no device */
    IN_HUGE_PAGES,
} MemorySpace;

typedef struct {
    double device;
    double host; /* pinned memory included */
} Footprint;

/* Start it zeroed but for `runtime`, and call memory_release afterwards, once the streams are
 * idle. */
typedef struct {
    Runtime *runtime; /* may be NULL if all its arrays are in the host's own memory */
    Device *device;   /* NULL for the runtime's */
    int ranks;        /* of a counter's plan; else 0 */
    Footprint held;
    Footprint stage; /* a counter's largest; see memory_count_stage */

    Status status; /* the first failure; later calls then do nothing */
    struct HeldArray *arrays;
    int64_t array_count;
    int64_t array_capacity;
} Memory;

void memory_take_in(Memory *memory, MemorySpace space, double count, size_t item_bytes,
                    void *pointer);

static inline void memory_take(Memory *memory, double count, size_t item_bytes, void *pointer)
{
    memory_take_in(memory, IN_DEVICE, count, item_bytes, pointer);
}

/* An array on the device, which the compute stream fills with zeros. */
void memory_take_zeroed(Memory *memory, double count, size_t item_bytes, void *pointer);

#define MEMORY_TAKE_IN(memory, space, pointer, count)                                              \
    memory_take_in(memory, space, (double)(count), sizeof *(pointer), &(pointer))
#define MEMORY_TAKE(memory, pointer, count) MEMORY_TAKE_IN(memory, IN_DEVICE, pointer, count)

/* An array on the device that grows. Start it zeroed. */
typedef struct {
    void *data;
    int64_t bytes;
} Buffer;

/* Several ranks' shares of a problem change, so their buffers get an eighth more than they need, or
 * a sixteenth if they are large. If the buffer must grow, this waits for the compute stream, and
 * the contents are lost. No exchange of it may be under way. */
void memory_reserve(Memory *memory, double count, size_t item_bytes, Buffer *buffer);

/* The same without headroom, for a size that seldom grows. */
void memory_reserve_exactly(Memory *memory, double count, size_t item_bytes, Buffer *buffer);

/* As memory_reserve, for a size that changes at every step. A new buffer costs a wait, so it gets
 * more. */
void memory_reserve_about(Memory *memory, double count, size_t item_bytes, Buffer *buffer);

/* The same as memory_reserve, but it keeps the buffer's first bytes. */
void memory_reserve_keeping(Memory *memory, double bytes, int64_t kept, Buffer *buffer);

/* Room on the device that its owner leaves free for a while. A counter's has no `data`. */
typedef struct {
    char *data;
    double bytes;
    double used;
} Arena;

/* Returns an array in the arena if it fits, and else in `own`, which it reserves. */
void *memory_borrow(Memory *memory, Arena *arena, double count, size_t item_bytes, Buffer *own);

/* Lengthens an array that this memory has in the host's own, and keeps its contents. */
Status memory_extend(Memory *memory, int64_t bytes, void *pointer);

/* Speeds up the copies of an array that this memory has in the host's own, and that stays as long
 * as it is. Once its pages are filled, that is many times as quick as taking pinned memory. */
void memory_pin(Memory *memory, void *data);

/* Frees one of its arrays, once the streams are done with it. */
void memory_release_one(Memory *memory, void *data);

/* Hands over the failure of any call so far. */
Status memory_check(Memory *memory);

/* It may be used again afterwards. */
void memory_release(Memory *memory);

/* Frees none of the arrays: after a failed transfer, MPI may still use them. */
void memory_abandon(Memory *memory);

/* A counter holds nothing, so it may be copied, and needs no release. */
static inline Memory memory_counter(int ranks)
{
    return (Memory){.ranks = ranks};
}

/* Adds the peak of another counter as a stage: arrays that are held only for a while. A counter's
 * stages never overlap, so only the largest counts. */
void memory_count_stage(Memory *counter, const Memory *stage);

static inline Footprint memory_peak(const Memory *counter)
{
    return (Footprint){counter->held.device + counter->stage.device,
                       counter->held.host + counter->stage.host};
}
