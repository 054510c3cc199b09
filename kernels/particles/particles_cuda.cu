#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#include "kernels/particles/particles_math.h"

static Status kick_drift(Stream *stream, const ArraysKickDrift *step)
{
    return launch_each<ArraysKickDrift, kick_drift_at>(stream, "kick and drift", step,
                                                       step->bodies.count);
}

static Status particles_advance(Stream *stream, const ParticlesAdvance *job)
{
    return launch_each<ParticlesAdvance, particles_advance_at>(stream, "advance", job, job->count);
}

static Status particles_find(Stream *stream, const ParticlesFind *job)
{
    return launch_each<ParticlesFind, particles_find_at>(stream, "find", job, job->from.count);
}

static Status histogram_top(Stream *stream, const HistogramTop *job)
{
    return launch_each<HistogramTop, histogram_top_at>(stream, "extent", job, EXPONENT_BINS + 1);
}

static Status subgrids_start(Stream *stream, const SubgridsStart *job)
{
    return launch_each<SubgridsStart, subgrids_start_at>(stream, "first subgrid", job, 1, WARP);
}

static Status particles_count(Stream *stream, const ParticlesCount *job)
{
    return launch_each<ParticlesCount, particles_count_at>(stream, "decomposition", job,
                                                           job->count);
}

static Status segments_find(Stream *stream, const SegmentsFind *job)
{
    return launch_each<SegmentsFind, segments_find_at>(
        stream, "segments", job, segments_tier_size(job->most_entries, job->tier), 2 * WARP);
}

static Status entries_number(Stream *stream, const EntriesNumber *job)
{
    return launch_each<EntriesNumber, entries_number_at>(
        stream, "domain cells", job, int64_t{ENTRY_LANES} * job->decomposition.domain_cells);
}

static Status particles_key(Stream *stream, const ParticlesKey *job)
{
    return launch_each<ParticlesKey, particles_key_at>(stream, "keys", job, job->run.count);
}

static Status particles_permute(Stream *stream, const ParticlesPermute *job)
{
    return launch_each<ParticlesPermute, particles_permute_at>(stream, "arrange", job, job->count);
}

static Status cells_find(Stream *stream, const CellsFind *job)
{
    return launch_each<CellsFind, cells_find_at>(stream, "find cells", job, job->cells + 1);
}

void cuda_add_particle_kernels(ParticleKernels *kernels)
{
    kernels->kick_drift = kick_drift;
    kernels->particles_advance = particles_advance;
    kernels->particles_find = particles_find;
    kernels->histogram_top = histogram_top;
    kernels->subgrids_start = subgrids_start;
    kernels->entries_number = entries_number;
    kernels->particles_count = particles_count;
    kernels->segments_find = segments_find;
    kernels->particles_key = particles_key;
    kernels->particles_permute = particles_permute;
    kernels->cells_find = cells_find;
}
