/* Device memory, described once.
 *
 * A module lists its arrays in one function that takes a Memory. Given one with a runtime, that
 * function allocates them. Given one without, it only adds up their sizes, for any rank count and
 * on any machine. So an estimate cannot drift from the allocation:
 *
 *     static void take_arrays(Memory *memory, Thing *thing)
 *     {
 *         MEMORY_TAKE(memory, thing->values, thing->count);
 *         memory_reserve(memory, thing->count, sizeof(Node), &thing->nodes);
 *     }
 *
 * Counts are doubles, since a plan may be past any integer, and a prediction need not be whole. */
#pragma once

#include "runtime/runtime.h"

/* Start it zeroed but for `runtime`, and call memory_release afterwards, once the streams are
 * idle. */
typedef struct {
    Runtime *runtime; /* NULL only counts */
    int ranks;        /* of the plan, if it only counts */
    double bytes;     /* counted so far */

    Status status; /* the first failure; later calls then do nothing */
    void **held;
    int64_t held_count;
    int64_t held_capacity;
} Memory;

static inline Memory memory_counter(int ranks)
{
    return (Memory){.ranks = ranks};
}

/* An array with no defined contents, or one that the compute stream fills with zeros. */
void memory_take(Memory *memory, double count, size_t item_bytes, void *pointer);
void memory_take_zeroed(Memory *memory, double count, size_t item_bytes, void *pointer);

#define MEMORY_TAKE(memory, pointer, count)                                                        \
    memory_take(memory, (double)(count), sizeof *(pointer), &(pointer))

/* An array that grows. Start it zeroed. */
typedef struct {
    void *data;
    int64_t bytes;
} Buffer;

/* Several ranks' shares of a problem change, so their buffers get an eighth more than they need. If
 * the buffer must grow, this waits for the compute stream, and the contents are lost. No exchange
 * of it may be under way. */
void memory_reserve(Memory *memory, double count, size_t item_bytes, Buffer *buffer);

/* Hands over the failure of any call so far. */
Status memory_check(Memory *memory);

void memory_release(Memory *memory);
