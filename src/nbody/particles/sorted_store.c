#include "nbody/particles/sorted_store.h"

#include "kernels/particles/table.h"
#include "nbody/particles/input_order.h"

double swarm_method_host_bytes(double particles)
{
    return particles * sizeof(Particle) + homing_bytes(particles);
}

Status swarm_method_move(System *system, Move move, bool drifts)
{
    return swarm_move(system->state, move, drifts);
}

Status swarm_method_add_invariants(System *system)
{
    const Swarm *swarm = system->state;
    const Partition *partition = &swarm->partition;
    int side = partition_is_periodic(partition) ? partition->grid.side : 1;
    ParticlesInvariants slab = {.count = swarm->count,
                                .columns = swarm_own_parts(swarm).count *
                                           partition_part_cells(partition) / side,
                                .side = side,
                                .starts = swarm->starts.data,
                                .particles = swarm->particles.data,
                                .forces = swarm->forces.data,
                                .potential_unit = swarm->units.potential,
                                .sums = system->sums};
    return particle_kernels(system->runtime->device)
        .particles_invariants(system->runtime->compute, &slab);
}

Status swarm_method_download(System *system, bool with_potential)
{
    (void)with_potential;
    return homing_download(system->state, system->slabs.elements, &system->host);
}

typedef struct {
    int64_t count;
    Particle particles[];
} Stash;

Status swarm_method_stash(System *system, void **copy)
{
    const Swarm *swarm = system->state;
    int64_t bytes = BYTES_OF(Particle, swarm->count);
    TRY(host_allocate_large(1, sizeof(Stash) + (size_t)bytes, copy));
    Stash *kept = *copy;
    kept->count = swarm->count;
    TRY(stream_copy(system->runtime->compute, kept->particles, swarm->particles.data, bytes));
    return runtime_synchronize(system->runtime);
}

/* The cuts may have moved, so the forces are found again. They come out the same. */
Status swarm_method_restore(System *system, void *copy)
{
    Swarm *swarm = system->state;
    const Stash *kept = copy;
    ForceOutcome outcome;
    TRY(swarm_replace(swarm, kept->count));
    TRY(stream_copy(system->runtime->compute, swarm->particles.data, kept->particles,
                    BYTES_OF(Particle, kept->count)));
    return system->method->evaluate(system, false, &outcome);
}

Status swarm_method_take_census(System *system, ForceOutcome *outcome)
{
    bool is_finite;
    TRY(swarm_take_census(system->state, &is_finite));
    *outcome = (ForceOutcome){is_finite ? SCALE_FITS : SCALE_TOO_CLOSE, -1};
    return OK;
}

Status swarm_method_find_collision(System *system, ForceOutcome *outcome)
{
    const Bodies *host = &system->host;
    TRY(swarm_method_download(system, true));
    int64_t first = INT64_MAX;
    for (int64_t i = host->range.count - 1; i >= 0; i--) {
        const double *a = &host->acceleration[3 * i];
        first = isfinite(host->potential[i] + a[0] + a[1] + a[2]) ? first : host->range.first + i;
    }
    TRY(world_reduce(system->runtime->world, &first, 1, REDUCE_MIN));
    *outcome = (ForceOutcome){first == INT64_MAX ? SCALE_FITS : SCALE_TOO_CLOSE, first};
    return OK;
}
