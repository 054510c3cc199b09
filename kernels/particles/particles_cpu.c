#include "kernels/common/cpu.h"
#include "kernels/particles/particles_math.h"
#include "kernels/particles/table.h"

CPU_EACH(ParticlesAdvance, particles_advance_at, it->count)
CPU_EACH(ParticlesCount, particles_count_at, it->count)
CPU_EACH(ParticlesKey, particles_key_at, it->run.count)
CPU_EACH(ParticlesPermute, particles_permute_at, it->count)
CPU_EACH(CellsFind, cells_find_at, it->cells + 1)

CPU_EACH(ArraysKickDrift, kick_drift_at, it->bodies.count)

static Status kick_drift(Stream *stream, const ArraysKickDrift *step)
{
    int64_t bytes = BYTES_OF(double, 3 * step->bodies.count);
    Access accesses[] = {READS(step->acceleration, bytes), WRITES(step->velocity, bytes),
                         step->drift != 0 ? (Access)WRITES(step->position, bytes)
                                          : (Access)READS(step->position, bytes),
                         WRITES(step->earlier, step->worst ? bytes : 0),
                         WRITES(step->worst, BYTES_OF(int64_t, step->worst != NULL))};
    return CPU_LAUNCH(stream, "kick and drift", run_kick_drift_at, step, accesses);
}

static Status advance(Stream *stream, const ParticlesAdvance *job)
{
    Access accesses[] = {
        READS(job->remainders, BYTES_OF(Force, job->remainders ? job->count : 0)),
        READS(job->forces, BYTES_OF(Force, job->forces ? job->count : 0)),
        WRITES(job->particles, BYTES_OF(Particle, job->count)),
        WRITES(job->worst, BYTES_OF(int64_t, job->worst != NULL)),
        WRITES(job->histogram,
               BYTES_OF(int64_t, job->histogram ? histogram_bins(&job->partition) + 1 : 0))};
    return CPU_LAUNCH(stream, "advance", run_particles_advance_at, job, accesses);
}

CPU_EACH(ParticlesFind, particles_find_at, it->from.count)

static Status particles_find(Stream *stream, const ParticlesFind *job)
{
    const ParticlesAdvance *from = &job->from;
    Access accesses[] = {
        READS(from->particles, BYTES_OF(Particle, from->count)),
        READS(from->forces, BYTES_OF(Force, from->count)),
        READS(from->remainders, BYTES_OF(Force, from->remainders ? from->count : 0)),
        READS(job->indices, BYTES_OF(int64_t, job->count)),
        WRITES(job->found, BYTES_OF(BodyForce, job->count))};
    return CPU_LAUNCH(stream, "find", run_particles_find_at, job, accesses);
}

#define READS_DECOMPOSITION(decomposition)                                                         \
    READS((decomposition).subgrid, BYTES_OF(Subgrid, (decomposition).subgrids)),                   \
        READS((decomposition).entry, BYTES_OF(int32_t, (decomposition).entries))

CPU_EACH(HistogramTop, histogram_top_at, EXPONENT_BINS + 1)

static Status histogram_top(Stream *stream, const HistogramTop *job)
{
    Access accesses[] = {WRITES(job->histogram, BYTES_OF(int64_t, EXPONENT_BINS + 1)),
                         WRITES(job->highest, sizeof(int64_t))};
    return CPU_LAUNCH(stream, "extent", run_histogram_top_at, job, accesses);
}

CPU_EACH(SubgridsStart, subgrids_start_at, 1)

static Status subgrids_start(Stream *stream, const SubgridsStart *job)
{
    Access accesses[] = {
        WRITES(job->highest, sizeof(int64_t)), WRITES(job->reported, sizeof(int64_t)),
        WRITES(job->round, sizeof(SubgridRound)), WRITES(job->subgrid, sizeof(Subgrid))};
    return CPU_LAUNCH(stream, "first subgrid", run_subgrids_start_at, job, accesses);
}

static Status count_in_subgrids(Stream *stream, const ParticlesCount *job)
{
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->count)),
                         READS(job->costs, BYTES_OF(int32_t, job->costs ? job->count : 0)),
                         READS_DECOMPOSITION(job->decomposition),
                         READS(job->round, sizeof(SubgridRound)),
                         WRITES(job->counts, BYTES_OF(int64_t, job->most_entries))};
    return CPU_LAUNCH(stream, "decomposition", run_particles_count_at, job, accesses);
}

CPU_EACH(SegmentsFind, segments_find_at, segments_tier_size(it->most_entries, it->tier))

static Status find_segments(Stream *stream, const SegmentsFind *job)
{
    const Decomposition *decomposition = &job->decomposition;
    int64_t entries = job->most_entries;
    Access accesses[] = {
        READS(job->all, BYTES_OF(int64_t, entries)),
        READS(job->own, BYTES_OF(int64_t, entries)),
        WRITES(job->sums, BYTES_OF(EntryLoad, segments_tier_start(entries, SEGMENT_TIERS + 1))),
        WRITES(job->segments, BYTES_OF(FoundSegment, entries)),
        WRITES(job->round, BYTES_OF(SubgridRound, 2)),
        WRITES(decomposition->subgrid, BYTES_OF(Subgrid, decomposition->subgrids)),
        WRITES(decomposition->entry, BYTES_OF(int32_t, decomposition->entries))};
    return CPU_LAUNCH(stream, "segments", run_segments_find_at, job, accesses);
}

CPU_EACH(EntriesNumber, entries_number_at, (int64_t)ENTRY_LANES * it->decomposition.domain_cells)

static Status entries_number(Stream *stream, const EntriesNumber *job)
{
    const Decomposition *decomposition = &job->decomposition;
    Access accesses[] = {READS(job->runs, BYTES_OF(EntryRun, decomposition->domain_cells)),
                         WRITES(decomposition->entry, BYTES_OF(int32_t, decomposition->entries))};
    return CPU_LAUNCH(stream, "domain cells", run_entries_number_at, job, accesses);
}

Status cpu_declare_buckets(Stream *stream, const Buckets *buckets, int64_t parts)
{
    Access accesses[] = {WRITES(buckets->next, BYTES_OF(int64_t, buckets->copies ? parts : 0)),
                         WRITES(buckets->copies, BYTES_OF(Particle, buckets->count))};
    return stream_declare(stream, "buckets", accesses, COUNT_OF(accesses));
}

static Status key(Stream *stream, const ParticlesKey *job)
{
    Range run = job->run;
    Access accesses[] = {READS(job->particles + run.first, BYTES_OF(Particle, run.count)),
                         READS_DECOMPOSITION(job->decomposition),
                         WRITES(job->keys + run.first, BYTES_OF(uint64_t, run.count)),
                         WRITES(job->order + run.first, BYTES_OF(int32_t, run.count))};
    TRY(cpu_declare_buckets(stream, &job->buckets, job->decomposition.domain_cells));
    return CPU_LAUNCH(stream, "keys", run_particles_key_at, job, accesses);
}

static Status permute(Stream *stream, const ParticlesPermute *job)
{
    Access accesses[] = {READS(job->keys, BYTES_OF(uint64_t, job->count)),
                         READS(job->order, BYTES_OF(int32_t, job->count)),
                         READS(job->particles, BYTES_OF(Particle, job->unsorted)),
                         WRITES(job->permuted, BYTES_OF(Particle, job->count)),
                         WRITES(job->points, BYTES_OF(PointMass, job->count))};
    return CPU_LAUNCH(stream, "arrange", run_particles_permute_at, job, accesses);
}

static Status find(Stream *stream, const CellsFind *job)
{
    Access accesses[] = {READS(job->keys, BYTES_OF(uint64_t, job->count)),
                         WRITES(job->starts, BYTES_OF(int32_t, job->cells + 1))};
    return CPU_LAUNCH(stream, "find cells", run_cells_find_at, job, accesses);
}

void cpu_add_particle_kernels(ParticleKernels *kernels)
{
    kernels->kick_drift = kick_drift;
    kernels->particles_advance = advance;
    kernels->particles_find = particles_find;
    kernels->histogram_top = histogram_top;
    kernels->subgrids_start = subgrids_start;
    kernels->entries_number = entries_number;
    kernels->particles_count = count_in_subgrids;
    kernels->segments_find = find_segments;
    kernels->particles_key = key;
    kernels->particles_permute = permute;
    kernels->cells_find = find;
}
