/* How the sorted layout makes its order. For this folder only. */
#pragma once

#include "nbody/particles/sorted.h"

/* The particles on their way through a migration and a sort. */
typedef struct {
    int64_t count; /* in the buffer, with those that have left */
    int64_t keyed; /* the first so many have their keys */
    int64_t below; /* of those that have left, so many went to lower ranks */
    Buckets buckets;
} Unsorted;

typedef struct {
    /* Of all but the particles themselves. */
    void (*count_memory)(Memory *memory, double particles, double cells);

    /* Finds room for the buckets' copies, and queues them. It may find the keys meanwhile. */
    Status (*fill_buckets)(SortedParticles *sorted, Unsorted *unsorted);

    /* Whether arrivals may bring the buffer up to this count. */
    bool (*has_room)(const SortedParticles *sorted, int64_t count);

    /* Sets the points and the starts too. */
    Status (*sort)(SortedParticles *sorted, Unsorted unsorted);
} Sorter;

extern const Sorter OPEN_SORTER;
extern const Sorter BOX_SORTER;

/* In open space, a buffer of particles takes its turn as the sort's scratch. */
static inline void sorter_reserve_particles(Memory *memory, double count, int64_t kept,
                                            Buffer *buffer)
{
    memory_reserve_keeping(memory, count * sizeof(Particle) + SORT_OWN_BYTES,
                           BYTES_OF(Particle, kept), buffer);
}

static inline bool sorter_holds_particles(const Buffer *buffer, int64_t count)
{
    return BYTES_OF(Particle, count) + SORT_OWN_BYTES <= buffer->bytes;
}
