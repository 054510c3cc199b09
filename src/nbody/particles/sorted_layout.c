/* The layout of sorted.h, as the particle store calls it. */
#include "kernels/particles/table.h"
#include "nbody/particles/input_order.h"
#include "nbody/particles/layout.h"

/* The host holds a stash, and the pieces of a download. */
static double count_memory(Memory *memory, StoreShape shape)
{
    sorted_count_memory(memory, shape.partition, shape.particles, shape.cells);
    return shape.particles * sizeof(Particle) + input_order_bytes(shape.particles);
}

static Status upload(ParticleStore *store)
{
    TRY(sorted_create(store->memory, store->total_mass, &store->sorted));
    return input_order_upload(&store->sorted, &store->host);
}

static Status download(ParticleStore *store, bool with_potential)
{
    (void)with_potential;
    return input_order_download(&store->sorted, store->slabs.elements, &store->host);
}

static Status kick_drift(ParticleStore *store, KickDrift move, bool drifts)
{
    return sorted_kick_drift(&store->sorted, move, drifts);
}

static Status add_invariants(ParticleStore *store)
{
    const SortedParticles *sorted = &store->sorted;
    const Partition *partition = &sorted->partition;
    int side = partition_is_periodic(partition) ? partition->grid.side : 1;
    ParticlesInvariants slab = {.count = sorted->count,
                                .columns = sorted_own_parts(sorted).count *
                                           partition_part_cells(partition) / side,
                                .side = side,
                                .starts = sorted->starts.data,
                                .particles = sorted->particles.data,
                                .forces = sorted->forces.data,
                                .potential_unit = sorted->units.potential,
                                .sums = store->sums};
    return particle_kernels(store->runtime->device)
        .particles_invariants(store->runtime->compute, &slab);
}

/* The cuts may move before it is restored, so it leaves out the forces. */
typedef struct {
    int64_t count;
    Particle particles[];
} Stash;

static Status stash(ParticleStore *store, void **copy)
{
    const SortedParticles *sorted = &store->sorted;
    int64_t bytes = BYTES_OF(Particle, sorted->count);
    TRY(host_allocate_large(1, sizeof(Stash) + (size_t)bytes, copy));
    Stash *kept = *copy;
    kept->count = sorted->count;
    TRY(stream_copy(store->runtime->compute, kept->particles, sorted->particles.data, bytes));
    return runtime_synchronize(store->runtime);
}

static Status restore(ParticleStore *store, void *copy)
{
    const Stash *kept = copy;
    TRY(sorted_replace(&store->sorted, kept->count));
    return stream_copy(store->runtime->compute, store->sorted.particles.data, kept->particles,
                       BYTES_OF(Particle, kept->count));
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
