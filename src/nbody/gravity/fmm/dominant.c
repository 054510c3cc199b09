#include "nbody/gravity/fmm/dominant.h"

#include "kernels/fmm/table.h"

Status dominant_create(SortedParticles *sorted, const MassSurvey *masses, Dominant *dominant)
{
    *dominant = (Dominant){
        .sorted = sorted, .count = masses->dominant, .least_mass = masses->least_dominant};
    if (dominant->count == 0) {
        return OK;
    }
    MEMORY_TAKE(sorted->memory, dominant->indices, dominant->count);
    MEMORY_TAKE(sorted->memory, dominant->bodies, dominant->count);
    counters_take(sorted->memory, 1, &dominant->not_finite);
    TRY(memory_check(sorted->memory));
    return runtime_copy(sorted->runtime, dominant->indices, masses->dominant_index,
                        BYTES_OF(int64_t, dominant->count));
}

static DominantSet set_of(const Dominant *dominant)
{
    const SortedParticles *sorted = dominant->sorted;
    return (DominantSet){.count = sorted->count,
                         .particles = sorted->particles.data,
                         .points = sorted->points.data,
                         .softenings = sorted->partition.decomposition.softenings,
                         .inverse_length = sorted->partition.decomposition.inverse_length,
                         .dominant = dominant->count,
                         .bodies = dominant->bodies};
}

/* Ranks give zeros for the bodies of others, so an integer sum gives the whole list. */
Status dominant_extract(Dominant *dominant)
{
    if (dominant->count == 0) {
        return OK;
    }
    Runtime *runtime = dominant->sorted->runtime;
    Stream *compute = runtime->compute;
    DominantExtract job = {set_of(dominant), dominant->least_mass, dominant->indices};
    int64_t bytes = BYTES_OF(PairSource, dominant->count);
    TRY(stream_zero(compute, dominant->bodies, bytes));
    TRY_COMPUTE(compute, "dominant bodies",
                fmm_kernels(runtime->device).dominant_extract(compute, &job));
    return comm_reduce(runtime->comm, compute, (int64_t *)dominant->bodies,
                       bytes / (int64_t)sizeof(int64_t), REDUCE_SUM);
}

Status dominant_add_forces(Dominant *dominant, bool *is_finite)
{
    if (dominant->count == 0) {
        return OK;
    }
    SortedParticles *sorted = dominant->sorted;
    Runtime *runtime = sorted->runtime;
    sorted->remainders = sorted->spare.data;
    DominantSum job = {set_of(dominant), sorted->forces.data, sorted->remainders,
                       dominant->not_finite.on_device};
    TRY_COMPUTE(runtime->compute, "dominant bodies",
                fmm_kernels(runtime->device).dominant_sum(runtime->compute, &job));
    TRY(counters_collect(&dominant->not_finite, 1));
    *is_finite = *is_finite && dominant->not_finite.all[0] == 0;
    return OK;
}
