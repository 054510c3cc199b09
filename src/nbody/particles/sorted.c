#include "nbody/particles/sorted.h"

#include "comm/slabs.h"
#include "kernels/particles/table.h"

#include <stdlib.h>

enum { KEY_BYTES = 2 * (sizeof(uint64_t) + sizeof(int32_t)) }; /* before a sort, and after */

_Static_assert(SORT_BYTES_EACH <= sizeof(Particle), "the spare particles are the sort's scratch");

static void reserve_particles(Memory *memory, double count, Buffer *buffer)
{
    memory_reserve(memory, count * sizeof(Particle) + SORT_OWN_BYTES, 1, buffer);
}

static void reserve_for_keys(Memory *memory, double count, SortedParticles *sorted)
{
    reserve_particles(memory, count, &sorted->spare);
    memory_reserve(memory, count, KEY_BYTES, &sorted->keys);
}

static void reserve_for_sorted(Memory *memory, double count, double cells, SortedParticles *sorted)
{
    memory_reserve(memory, count, (size_t)partition_point_bytes(&sorted->partition),
                   &sorted->points);
    memory_reserve(memory, count, sizeof(Force), &sorted->forces);
    memory_reserve(memory, cells + 1, sizeof(int32_t), &sorted->starts);
}

void sorted_count_memory(Memory *memory, PartitionKind kind, double particles, double cells)
{
    SortedParticles sorted = {.partition.kind = kind};
    reserve_particles(memory, particles, &sorted.particles);
    reserve_for_keys(memory, particles, &sorted);
    reserve_for_sorted(memory, particles, cells, &sorted);
}

Status sorted_create(Memory *memory, double total_mass, SortedParticles *sorted)
{
    *sorted = (SortedParticles){.runtime = memory->runtime,
                                .memory = memory,
                                .mass_scale = total_mass > 0 ? 1 / total_mass : 1};
    return ALLOCATE(sorted->cuts, memory->runtime->world->size + 1);
}

void sorted_destroy(SortedParticles *sorted)
{
    exchange_destroy(sorted->migration);
    all_to_all_free(&sorted->migration_plan);
    free(sorted->cuts);
}

Status sorted_set_partition(SortedParticles *sorted, Partition partition, int64_t own_counts)
{
    sorted->partition = partition;
    sorted->histogram_count = histogram_bins(&partition) + 1 + own_counts;
    counters_take(sorted->memory, sorted->histogram_count, &sorted->histogram);
    return memory_check(sorted->memory);
}

/* A kernel may count up to a warp past the last particle. */
Status sorted_check_count(int64_t count)
{
    return count > INT32_MAX - 32
               ? failure("a rank would have 2^31 bodies or more; it takes more ranks")
               : OK;
}

Status sorted_replace(SortedParticles *sorted, int64_t count)
{
    TRY(sorted_check_count(count));
    sorted->count = count;
    sorted->is_sorted = false;
    reserve_particles(sorted->memory, (double)count, &sorted->particles);
    return memory_check(sorted->memory);
}

static Status advance(SortedParticles *sorted, ParticlesAdvance step, bool drifts)
{
    step.count = sorted->count;
    step.partition = sorted->partition;
    step.particles = sorted->particles.data;
    step.remainders = step.forces ? sorted->remainders : NULL;
    step.histogram = drifts ? sorted->histogram.on_device : NULL;
    sorted->has_histogram = drifts;
    return particle_kernels(sorted->runtime->device)
        .particles_advance(sorted->runtime->compute, &step);
}

Status sorted_kick_drift(SortedParticles *sorted, ParticlesAdvance step, bool drifts)
{
    step.units = sorted->units;
    step.forces = sorted->forces.data;
    return advance(sorted, step, drifts);
}

Status sorted_queue_histogram(SortedParticles *sorted)
{
    if (!sorted->has_histogram) {
        TRY_COMPUTE(sorted->runtime->compute, "histogram",
                    advance(sorted, (ParticlesAdvance){0}, true));
    }
    sorted->has_histogram = false;
    return OK;
}

Status sorted_take_histogram(SortedParticles *sorted, bool *is_finite)
{
    TRY(sorted_queue_histogram(sorted));
    TRY(counters_collect(&sorted->histogram, sorted->histogram_count));
    *is_finite = sorted->histogram.all[histogram_bins(&sorted->partition)] == 0;
    return OK;
}

void sorted_cut(SortedParticles *sorted, const int64_t *work_before)
{
    Slabs even = {partition_parts(&sorted->partition), 1, sorted->runtime->world->size,
                  work_before};
    for (int rank = 0; rank < even.ranks; rank++) {
        sorted->cuts[rank + 1] = range_end(slabs_tiles(even, rank));
    }
}

/* The particles on their way through a sort. */
typedef struct {
    int64_t count; /* in the buffer */
    int64_t keyed; /* the first so many have their keys */
    int64_t below; /* of those that have left, so many sort before the own */
} Unsorted;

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
                          .partition = sorted->partition,
                          .particles = sorted->particles.data,
                          .keys = keys,
                          .order = (int32_t *)(keys + 2 * (sorted->keys.bytes / KEY_BYTES))};
}

static Range own_cells(const SortedParticles *sorted)
{
    int64_t part_cells = partition_part_cells(&sorted->partition);
    Range parts = sorted_own_parts(sorted);
    return (Range){parts.first * part_cells, parts.count * part_cells};
}

/* Turns the counts of a rank's parts into their first places from `place` on. Returns their sum. */
static int64_t place_parts(const SortedParticles *sorted, int rank, int64_t place, int64_t *held)
{
    int64_t sum = 0;
    for (int64_t part = sorted->cuts[rank]; part < sorted->cuts[rank + 1]; part++) {
        int64_t count = held[part];
        held[part] = place + sum;
        sum += count;
    }
    return sum;
}

/* Finds the present particles' keys, and copies those outside the `staying` cells to the spare
 * buffer, each part's from its first place on. */
static Status queue_buckets(SortedParticles *sorted, const int64_t *first_places, Range staying)
{
    Runtime *runtime = sorted->runtime;
    Stream *compute = runtime->compute;
    int64_t parts = partition_parts(&sorted->partition);
    memory_reserve(sorted->memory, (double)parts, sizeof(int64_t), &sorted->next);
    TRY(reserve_keys(sorted, sorted->count));
    ParticlesKey key = keys_of(sorted, (Range){0, sorted->count});
    key.staying = staying;
    key.next = sorted->next.data;
    key.bucketed = sorted->spare.data;
    TRY(stream_copy(compute, key.next, first_places, BYTES_OF(int64_t, parts)));
    TRY_COMPUTE(compute, "keys", particle_kernels(runtime->device).particles_key(compute, &key));
    return OK;
}

/* The particles that leave get the first places, in the order of their ranks. The hosts swap their
 * numbers while the device copies them there. */
static Status plan_migration(SortedParticles *sorted, int64_t *held)
{
    World *world = sorted->runtime->world;
    int64_t *leaving;
    TRY(ALLOCATE(leaving, world->size));
    int64_t place = 0;
    for (int rank = 0; rank < world->size; rank++) {
        leaving[rank] = rank == world->rank ? 0 : place_parts(sorted, rank, place, held);
        place += leaving[rank];
    }
    place_parts(sorted, world->rank, place, held);
    Status status = queue_buckets(sorted, held, own_cells(sorted));
    status = status ? status : all_to_all_plan(world, leaving, &sorted->migration_plan);
    free(leaving);
    return status;
}

static bool has_room(const SortedParticles *sorted, int64_t count)
{
    return BYTES_OF(Particle, count) + SORT_OWN_BYTES <=
               size_min(sorted->particles.bytes, sorted->spare.bytes) &&
           count * KEY_BYTES <= sorted->keys.bytes;
}

/* Those that leave are copied to the spare buffer, and sent from there. Usually the arrivals fit
 * behind the present particles, so no other moves, and the sort puts those that have left aside.
 * If not, those that stay take the same way, and come back to a buffer of the new size. */
static Status migrate(SortedParticles *sorted, int64_t *held, Unsorted *unsorted)
{
    Runtime *runtime = sorted->runtime;
    Stream *compute = runtime->compute;
    const AllToAll *plan = &sorted->migration_plan;
    TRY(plan_migration(sorted, held));
    int64_t present = sorted->count;
    int64_t staying = present - plan->sends.items;
    int64_t arriving = plan->receives.items;
    bool fits = has_room(sorted, present + arriving);
    TRY(sorted_check_count(fits ? present + arriving : present));
    TRY(fits ? OK : queue_buckets(sorted, held, (Range){0}));

    TRY(sorted_replace(sorted, staying + arriving));
    int64_t below = peer_list_items(&plan->sends, runtime->world->rank).first;
    *unsorted =
        fits ? (Unsorted){present + arriving, present, below} : (Unsorted){sorted->count, 0, 0};
    Particle *particles = sorted->particles.data;
    Particle *bucketed = sorted->spare.data;
    AllToAllArray array = {plan, sizeof(Particle), bucketed,
                           particles + unsorted->count - arriving};
    TRY(all_to_all_exchange(runtime->comm, "migration", &array, 1, &sorted->migration));
    TRY(exchange_begin(sorted->migration, compute));
    if (!fits) {
        TRY_COMPUTE(compute, "keys",
                    stream_copy(compute, particles, bucketed + plan->sends.items,
                                BYTES_OF(Particle, staying)));
    }
    return exchange_end(sorted->migration, compute);
}

static Status sort(SortedParticles *sorted, Unsorted unsorted)
{
    Runtime *runtime = sorted->runtime;
    Stream *compute = runtime->compute;
    const Partition *partition = &sorted->partition;
    int64_t count = unsorted.count;
    Range cells = own_cells(sorted);
    reserve_for_sorted(sorted->memory, (double)sorted->count, (double)cells.count, sorted);
    TRY(reserve_keys(sorted, count));

    int curve_bits = partition_curve_bits(partition);
    int64_t all_cells = partition_parts(partition) * partition_part_cells(partition);
    ParticlesKey key = keys_of(sorted, (Range){unsorted.keyed, count - unsorted.keyed});
    SortKeys sorting = {.count = count,
                        .bits = bits_to_hold((uint64_t)all_cells) + curve_bits,
                        .keys = key.keys,
                        .order = key.order,
                        .sorted_keys = key.keys + count,
                        .sorted_order = key.order + count,
                        .scratch = sorted->spare.data};
    ParticlesPermute permute = {.count = sorted->count,
                                .partition = *partition,
                                .mass_scale = sorted->mass_scale,
                                .keys = sorting.sorted_keys + unsorted.below,
                                .order = sorting.sorted_order + unsorted.below,
                                .particles = key.particles,
                                .unsorted = count,
                                .permuted = sorted->spare.data,
                                .points = sorted->points.data};
    CellsFind find = {sorted->count, curve_bits,   cells.first,
                      cells.count,   permute.keys, sorted->starts.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    TRY(particle_kernels(runtime->device).particles_key(compute, &key));
    TRY(particle_kernels(runtime->device).sort_keys(compute, &sorting));
    TRY(particle_kernels(runtime->device).particles_permute(compute, &permute));
    TRY(particle_kernels(runtime->device).cells_find(compute, &find));

    Buffer before = sorted->particles;
    sorted->particles = sorted->spare;
    sorted->spare = before;
    sorted->is_sorted = true;
    return span_end(compute);
}

Status sorted_migrate_and_sort(SortedParticles *sorted, int64_t *held)
{
    Unsorted unsorted = {sorted->count, 0, 0};
    TRY(sorted->runtime->world->size > 1 ? migrate(sorted, held, &unsorted) : OK);
    return sort(sorted, unsorted);
}
