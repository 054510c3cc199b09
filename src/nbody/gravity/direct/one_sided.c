#include "nbody/gravity/direct/one_sided.h"

#include "kernels/direct/table.h"

/* The sources that are gathered at a time. They fit a core's second-level cache. */
enum { PIECE = 1 << 14 };

Status one_sided_create(ParticleStore *store, double least_mass, OneSided *one_sided)
{
    Memory *memory = store->memory;
    one_sided->least_mass = least_mass;
    MEMORY_TAKE_IN(memory, IN_HOST, one_sided->before, store->slabs.ranks + 1);
    MEMORY_TAKE_IN(memory, IN_HOST, one_sided->offsets, store->slabs.ranks + 1);
    MEMORY_TAKE(memory, one_sided->piece, size_min(store->masses.massive, PIECE));
    memory_take_zeroed(memory, 1, sizeof(int64_t), &one_sided->fault);
    MEMORY_TAKE_IN(memory, IN_PINNED, one_sided->fault_on_host, 1);
    return memory_check(memory);
}

Status one_sided_plan(ParticleStore *store, OneSided *one_sided)
{
    int64_t own;
    TRY(store_list_by_mass(store, one_sided->least_mass, &one_sided->chosen, &own));
    return world_offsets(store->runtime->world, own, one_sided->before);
}

static Status gather_piece(OneSided *one_sided, const ParticleStore *store, Gravity gravity,
                           Range piece)
{
    Runtime *runtime = store->runtime;
    Stream *compute = runtime->compute;
    int64_t *offsets = one_sided->offsets;
    for (int rank = 0; rank <= runtime->world->size; rank++) {
        offsets[rank] = size_min(size_max(one_sided->before[rank] - piece.first, 0), piece.count);
    }
    int rank = runtime->world->rank;
    SourcesPack pack = {.slab = store_active_range(store),
                        .softenings = store_active(store)->softenings,
                        .constant = gravity.constant,
                        .position = store_active(store)->arrays.position,
                        .mass = store_active(store)->arrays.mass,
                        .count = offsets[rank + 1] - offsets[rank]};
    if (pack.count > 0) {
        pack.chosen = (int64_t *)one_sided->chosen.data +
                      (piece.first + offsets[rank] - one_sided->before[rank]);
        pack.sources = one_sided->piece + offsets[rank];
        TRY_COMPUTE(compute, "pack", direct_kernels(runtime->device).sources_pack(compute, &pack));
    }
    return comm_all_gather_v(runtime->comm, compute, one_sided->piece, sizeof(Source), offsets);
}

/* Leaves no fault on the device. */
static Status fetch_outcome(OneSided *one_sided, Runtime *runtime, ForceOutcome *outcome)
{
    Stream *compute = runtime->compute;
    TRY(comm_reduce(runtime->comm, compute, one_sided->fault, 1, REDUCE_MAX));
    TRY(stream_copy(compute, one_sided->fault_on_host, one_sided->fault, sizeof(int64_t)));
    TRY(runtime_synchronize(runtime));
    int64_t fault = *one_sided->fault_on_host;
    *outcome = fault ? (ForceOutcome){FORCES_TOO_CLOSE, INT64_MAX - fault}
                     : (ForceOutcome){FORCES_GOOD, -1};
    return fault ? stream_zero(compute, one_sided->fault, sizeof(int64_t)) : OK;
}

Status one_sided_evaluate(OneSided *one_sided, ParticleStore *store, Gravity gravity,
                          bool with_potential, bool adds, ForceOutcome *outcome)
{
    Runtime *runtime = store->runtime;
    Stream *compute = runtime->compute;
    OneSidedSum sum = {.slab = store_active_range(store),
                       .softenings = store_active(store)->softenings,
                       .position = store_active(store)->arrays.position,
                       .sources = one_sided->piece,
                       .acceleration = store_active(store)->arrays.acceleration,
                       .potential = with_potential ? store_active(store)->arrays.potential : NULL,
                       .fault = one_sided->fault};

    /* Without any source, one empty piece sets the forces to zero. */
    int64_t sources = one_sided->before[runtime->world->size];
    for (int64_t first = 0; first == 0 || first < sources; first += PIECE) {
        sum.source_count = (int)size_min(PIECE, sources - first);
        sum.adds = adds || first > 0;
        TRY(gather_piece(one_sided, store, gravity, (Range){first, sum.source_count}));
        TRY_COMPUTE(compute, "one-sided sum",
                    direct_kernels(runtime->device).one_sided_sum(compute, &sum));
    }
    return fetch_outcome(one_sided, runtime, outcome);
}
