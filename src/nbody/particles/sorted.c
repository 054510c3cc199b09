#include "nbody/particles/sorted.h"

#include "comm/slabs.h"
#include "kernels/particles/table.h"
#include "nbody/particles/sorter.h"

#include <stdlib.h>

static const Sorter *sorter_for(PartitionKind kind)
{
    return kind == PARTITION_COLUMNS ? &BOX_SORTER : &OPEN_SORTER;
}

void sorted_count_memory(Memory *memory, PartitionKind kind, double particles, double cells)
{
    sorter_reserve_particles(memory, particles, 0, &(Buffer){0});
    sorter_for(kind)->count_memory(memory, particles, cells);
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

static void view_active(SortedParticles *sorted)
{
    int64_t skipped = BYTES_OF(Particle, sorted->parked);
    sorted->particles =
        (Buffer){(char *)sorted->storage.data + skipped, sorted->storage.bytes - skipped};
}

Status sorted_replace(SortedParticles *sorted, int64_t count)
{
    TRY(sorted_check_count(count));
    sorted->count = count;
    sorted->is_sorted = false;
    sorter_reserve_particles(sorted->memory, (double)(sorted->parked + count), sorted->parked,
                             &sorted->storage);
    view_active(sorted);
    return memory_check(sorted->memory);
}

/* A drift may have left the histogram of other particles. */
Status sorted_park(SortedParticles *sorted, int64_t parked)
{
    sorted->count += sorted->parked - parked;
    sorted->parked = parked;
    sorted->is_sorted = sorted->has_histogram = false;
    view_active(sorted);
    TRY(sorted_check_count(sorted->count));
    return stream_zero(sorted->runtime->compute, sorted->histogram.on_device,
                       BYTES_OF(int64_t, sorted->histogram_count));
}

ParticlesAdvance sorted_with_forces(const SortedParticles *sorted, ParticlesAdvance step)
{
    step.count = sorted->count;
    step.partition = sorted->partition;
    step.particles = sorted->particles.data;
    step.units = sorted->units;
    step.forces = sorted->forces.data;
    step.remainders = sorted->remainders;
    return step;
}

static Status advance(SortedParticles *sorted, ParticlesAdvance step, bool drifts)
{
    step.histogram = drifts ? sorted->histogram.on_device : NULL;
    sorted->has_histogram = drifts;
    return particle_kernels(sorted->runtime->device)
        .particles_advance(sorted->runtime->compute, &step);
}

Status sorted_kick_drift(SortedParticles *sorted, ParticlesAdvance step, bool drifts)
{
    return advance(sorted, sorted_with_forces(sorted, step), drifts);
}

Status sorted_queue_histogram(SortedParticles *sorted)
{
    if (!sorted->has_histogram) {
        ParticlesAdvance stay = {.count = sorted->count,
                                 .partition = sorted->partition,
                                 .particles = sorted->particles.data};
        TRY_COMPUTE(sorted->runtime->compute, "histogram", advance(sorted, stay, true));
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

/* Copies the `count` particles outside the `staying` parts to the buckets, each part's from its
 * first place on. */
static Status queue_buckets(SortedParticles *sorted, const int64_t *first_places, Range staying,
                            int64_t count, Unsorted *unsorted)
{
    int64_t parts = partition_parts(&sorted->partition);
    memory_reserve(sorted->memory, (double)parts, sizeof(int64_t), &sorted->next);
    TRY(memory_check(sorted->memory));
    TRY(stream_copy(sorted->runtime->compute, sorted->next.data, first_places,
                    BYTES_OF(int64_t, parts)));
    unsorted->buckets = (Buckets){staying, sorted->next.data, NULL, count};
    return sorter_for(sorted->partition.kind)->fill_buckets(sorted, unsorted);
}

/* The particles that leave get the first places, in the order of their ranks. The hosts swap their
 * numbers while the device copies them there. */
static Status plan_migration(SortedParticles *sorted, int64_t *held, Unsorted *unsorted)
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
    Status status = queue_buckets(sorted, held, sorted_own_parts(sorted), place, unsorted);
    status = status ? status : all_to_all_plan(world, leaving, &sorted->migration_plan);
    free(leaving);
    return status;
}

/* Those that leave are copied to the buckets, and sent from there. Usually the arrivals fit behind
 * the present particles, so no other moves, and the sort puts those that have left aside. If not,
 * those that stay take the same way, and come back to a buffer of the new size. */
static Status migrate(SortedParticles *sorted, int64_t *held, Unsorted *unsorted)
{
    Runtime *runtime = sorted->runtime;
    Stream *compute = runtime->compute;
    const AllToAll *plan = &sorted->migration_plan;
    TRY(plan_migration(sorted, held, unsorted));
    comm_add_traffic(runtime->comm, traffic_of_counts(runtime->world->size, plan->sends.count));
    int64_t present = sorted->count;
    int64_t staying = present - plan->sends.items;
    int64_t arriving = plan->receives.items;
    bool fits = sorter_for(sorted->partition.kind)->has_room(sorted, present + arriving);
    TRY(sorted_check_count(fits ? present + arriving : present));
    TRY(fits ? OK : queue_buckets(sorted, held, (Range){0}, present, unsorted));

    TRY(sorted_replace(sorted, staying + arriving));
    unsorted->count = (fits ? present : staying) + arriving;
    unsorted->keyed = fits ? unsorted->keyed : 0;
    unsorted->below = fits ? peer_list_items(&plan->sends, runtime->world->rank).first : 0;
    Particle *particles = sorted->particles.data;
    Particle *copies = unsorted->buckets.copies;
    AllToAllArray array = {plan, sizeof(Particle), copies, particles + unsorted->count - arriving};
    TRY(all_to_all_exchange(runtime->comm, "migration", &array, 1, &sorted->migration));
    TRY(exchange_begin(sorted->migration, compute));
    if (!fits) {
        TRY_COMPUTE(compute, "keys",
                    stream_copy(compute, particles, copies + plan->sends.items,
                                BYTES_OF(Particle, staying)));
    }
    return exchange_end(sorted->migration, compute);
}

Status sorted_migrate_and_sort(SortedParticles *sorted, int64_t *held)
{
    Unsorted unsorted = {.count = sorted->count};
    TRY(sorted->runtime->world->size > 1 ? migrate(sorted, held, &unsorted) : OK);
    TRY(sorter_for(sorted->partition.kind)->sort(sorted, unsorted));
    sorted->is_sorted = sorted->has_points = true;
    return OK;
}
