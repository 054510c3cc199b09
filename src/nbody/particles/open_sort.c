/* The sort in open space. The particles move to the spare buffer, and the two change roles.
 * While some are parked, the others are copied back instead. */
#include "kernels/particles/table.h"
#include "nbody/particles/sorter.h"

enum { KEY_BYTES = 2 * (sizeof(uint64_t) + sizeof(int32_t)) }; /* before a sort, and after */

_Static_assert(SORT_BYTES_EACH <= sizeof(Particle), "the spare particles are the sort's scratch");

static void reserve_for_keys(Memory *memory, double count, SortedParticles *sorted)
{
    sorter_reserve_particles(memory, count, 0, &sorted->spare);
    memory_reserve(memory, count, KEY_BYTES, &sorted->keys);
}

static void reserve_for_sorted(Memory *memory, double count, double cells, SortedParticles *sorted)
{
    memory_reserve(memory, count, sizeof(PointMass), &sorted->points);
    memory_reserve(memory, count, sizeof(Force), &sorted->forces);
    memory_reserve(memory, cells + 1, sizeof(int32_t), &sorted->starts);
}

static void count_memory(Memory *memory, double particles, double cells)
{
    SortedParticles sorted = {0};
    reserve_for_keys(memory, particles, &sorted);
    reserve_for_sorted(memory, particles, cells, &sorted);
}

static Status reserve_keys(SortedParticles *sorted, int64_t count)
{
    TRY(sorted_check_count(count));
    reserve_for_keys(sorted->memory, (double)count, sorted);
    return memory_check(sorted->memory);
}

/* The buffer has the keys before and after the sort, and then their order likewise. */
static ParticlesKey keys_of(const SortedParticles *sorted, Range run)
{
    uint64_t *keys = sorted->keys.data;
    return (ParticlesKey){.run = run,
                          .decomposition = sorted->partition.decomposition,
                          .particles = sorted->particles.data,
                          .keys = keys,
                          .order = (int32_t *)(keys + 2 * (sorted->keys.bytes / KEY_BYTES))};
}

static Status fill_buckets(SortedParticles *sorted, Unsorted *unsorted)
{
    Runtime *runtime = sorted->runtime;
    TRY(reserve_keys(sorted, sorted->count));
    unsorted->buckets.copies = sorted->spare.data;
    unsorted->keyed = sorted->count;
    ParticlesKey key = keys_of(sorted, (Range){0, sorted->count});
    key.buckets = unsorted->buckets;
    TRY_COMPUTE(runtime->compute, "keys",
                particle_kernels(runtime->device).particles_key(runtime->compute, &key));
    return OK;
}

static bool has_room(const SortedParticles *sorted, int64_t count)
{
    return sorter_holds_particles(&sorted->particles, count) &&
           sorter_holds_particles(&sorted->spare, count) && count * KEY_BYTES <= sorted->keys.bytes;
}

static Status sort(SortedParticles *sorted, Unsorted unsorted)
{
    Runtime *runtime = sorted->runtime;
    Stream *compute = runtime->compute;
    const Decomposition *decomposition = &sorted->partition.decomposition;
    int64_t count = unsorted.count;
    Range cells = sorted_own_cells(sorted);
    reserve_for_sorted(sorted->memory, (double)sorted->count, (double)cells.count, sorted);
    TRY(reserve_keys(sorted, count));

    int64_t all_cells = (int64_t)decomposition->domain_cells * decomposition->kinds;
    ParticlesKey key = keys_of(sorted, (Range){unsorted.keyed, count - unsorted.keyed});
    SortKeys sorting = {.count = count,
                        .bits = bits_to_hold((uint64_t)all_cells) + CELL_CURVE_BITS,
                        .keys = key.keys,
                        .order = key.order,
                        .sorted_keys = key.keys + count,
                        .sorted_order = key.order + count,
                        .scratch = sorted->spare.data};
    ParticlesPermute permute = {.count = sorted->count,
                                .inverse_length = decomposition->inverse_length,
                                .mass_scale = sorted->mass_scale,
                                .keys = sorting.sorted_keys + unsorted.below,
                                .order = sorting.sorted_order + unsorted.below,
                                .particles = key.particles,
                                .unsorted = count,
                                .permuted = sorted->spare.data,
                                .points = sorted->points.data};
    CellsFind find = {sorted->count, CELL_CURVE_BITS, cells.first,
                      cells.count,   permute.keys,    sorted->starts.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    TRY(particle_kernels(runtime->device).particles_key(compute, &key));
    TRY(particle_kernels(runtime->device).sort_keys(compute, &sorting));
    TRY(particle_kernels(runtime->device).particles_permute(compute, &permute));
    TRY(particle_kernels(runtime->device).cells_find(compute, &find));

    if (sorted->parked > 0) {
        TRY(stream_copy(compute, sorted->particles.data, sorted->spare.data,
                        BYTES_OF(Particle, sorted->count)));
    } else {
        sorted->particles = sorted->spare;
        sorted->spare = sorted->storage;
        sorted->storage = sorted->particles;
    }
    return span_end(compute);
}

const Sorter OPEN_SORTER = {count_memory, fill_buckets, has_room, sort};
