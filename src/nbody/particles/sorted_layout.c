/* The layout of sorted.h, as the particle store calls it. */
#include "kernels/particles/table.h"
#include "nbody/particles/input_order.h"
#include "nbody/particles/layout.h"

/* The cuts may move before it is restored, so it leaves out the forces. */
static void take_stash(Memory *memory, double count, Stash *copy)
{
    memory_take_in(memory, IN_HUGE_PAGES, count, sizeof(Particle), &copy->state);
}

static void count_memory(Memory *memory, StoreShape shape)
{
    sorted_count_memory(memory, shape.partition, shape.particles, shape.cells);
    take_stash(memory, shape.particles, &(Stash){0});
    input_order_count_memory(memory, shape.particles);
}

static Status upload(ParticleStore *store)
{
    TRY(sorted_create(store->memory, store->masses.total, &store->sorted));
    return input_order_upload(&store->sorted, &store->host);
}

static Status download(ParticleStore *store, bool with_potential)
{
    (void)with_potential;
    return input_order_download(&store->sorted, store->slabs.elements, &store->host);
}

static Status kick_drift(ParticleStore *store, KickDrift move, bool drifts)
{
    ParticlesAdvance step = {.keep = move.keep,
                             .kick = move.kick,
                             .drift = move.drift,
                             .field = store->field,
                             .squared_step = 2 * move.kick * store->watch.last_drift,
                             .softenings = store->watch.softenings,
                             .worst = store->watch.worst};
    return sorted_kick_drift(&store->sorted, step, drifts);
}

static Status add_invariants(ParticleStore *store)
{
    const SortedParticles *sorted = &store->sorted;
    const Partition *partition = &sorted->partition;
    int side = partition_is_periodic(partition) ? partition->grid.width : 1;
    ParticlesInvariants slab = {.count = sorted->count,
                                .columns = sorted_own_cells(sorted).count / side,
                                .side = side,
                                .starts = sorted->starts.data,
                                .particles = sorted->particles.data,
                                .forces = sorted->forces.data,
                                .potential_unit = sorted->units.potential,
                                .sums = store->sums,
                                .field = store->field};
    return particle_kernels(store->runtime->device)
        .particles_invariants(store->runtime->compute, &slab);
}

static Status stash(ParticleStore *store, Stash *copy)
{
    const SortedParticles *sorted = &store->sorted;
    copy->count = sorted->count;
    take_stash(&copy->memory, (double)copy->count, copy);
    TRY(memory_check(&copy->memory));
    return runtime_copy(store->runtime, copy->state, sorted->particles.data,
                        BYTES_OF(Particle, copy->count));
}

static Status restore(ParticleStore *store, const Stash *copy)
{
    TRY(sorted_replace(&store->sorted, copy->count));
    return stream_copy(store->runtime->compute, store->sorted.particles.data, copy->state,
                       BYTES_OF(Particle, copy->count));
}

const ParticleLayout SORTED_LAYOUT = {
    .count_memory = count_memory,
    .upload = upload,
    .download = download,
    .kick_drift = kick_drift,
    .add_invariants = add_invariants,
    .stash = stash,
    .restore = restore,
};
