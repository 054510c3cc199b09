#include "nbody/gravity/fmm/few.h"

#include "kernels/fmm/table.h"

static int64_t most_active(const ParticleStore *store)
{
    return size_min(store->runtime->device->kind == DEVICE_GPU ? 4096 : 256,
                    store->slabs.elements - 1);
}

bool few_active_suffice(const ParticleStore *store, int64_t active)
{
    return active <= most_active(store);
}

double few_active_seconds(DeviceKind device, int64_t active)
{
    double pairs = (double)active * (double)active;
    return device == DEVICE_GPU ? 8e-5 + 5e-12 * pairs : 5e-5 + 5e-9 * pairs;
}

static Status take_arrays(ParticleStore *store, FewActive *few)
{
    MEMORY_TAKE_IN(store->memory, IN_HOST, few->offsets, store->slabs.ranks + 1);
    MEMORY_TAKE(store->memory, few->sources, most_active(store));
    MEMORY_TAKE(store->memory, few->ordered, most_active(store));
    return memory_check(store->memory);
}

static Status follow_active(FewActive *few, ParticleStore *store)
{
    if (few->planned_changes == store->levels.changes) {
        return OK;
    }
    few->planned_changes = store->levels.changes;
    TRY(few->offsets ? OK : take_arrays(store, few));
    return world_offsets(store->runtime->world, store->sorted.count, few->offsets);
}

Status few_active_evaluate(FewActive *few, ParticleStore *store)
{
    Runtime *runtime = store->runtime;
    Stream *compute = runtime->compute;
    const SortedParticles *sorted = &store->sorted;
    const Decomposition *decomposition = &sorted->partition.decomposition;
    TRY(follow_active(few, store));
    Range own = {few->offsets[runtime->world->rank], sorted->count};
    FewPack pack = {own.count,
                    sorted->particles.data,
                    decomposition->softenings,
                    decomposition->inverse_length,
                    sorted->mass_scale,
                    few->sources + own.first};
    FewSum sum = {few->offsets[runtime->world->size],
                  own,
                  few->sources,
                  few->ordered,
                  sorted->forces.data,
                  sorted->remainders};
    TRY_COMPUTE(compute, "pack", fmm_kernels(runtime->device).few_pack(compute, &pack));
    TRY(comm_all_gather_v(runtime->comm, compute, few->sources, sizeof(PairSource), few->offsets));
    TRY_COMPUTE(compute, "few pairs", fmm_kernels(runtime->device).few_sum(compute, &sum));
    return OK;
}
