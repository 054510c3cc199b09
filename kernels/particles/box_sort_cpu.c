#include "kernels/common/cpu.h"
#include "kernels/particles/box_sort_math.h"
#include "kernels/particles/table.h"

CPU_EACH(BoxWeigh, box_weigh_at, it->count)
CPU_EACH(BoxKey, box_key_at, it->run.count)
CPU_EACH(BoxRekey, box_rekey_at, it->count)
CPU_EACH(BoxBreakTies, box_break_ties_at, it->count)
CPU_EACH(BoxPermute, first_halves_at, 2 * it->count)
CPU_EACH(BoxPermute, second_halves_at, 2 * it->count)
CPU_EACH(BoxPermute, halves_join_at, 2 * it->count)

static Status weigh(Stream *stream, const BoxWeigh *job)
{
    int tiles = job->slots ? grid_tile_count(&job->partition.grid) : 0;
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->count)),
                         READS(job->costs, BYTES_OF(int32_t, job->costs ? job->count : 0)),
                         READS(job->slots, BYTES_OF(int32_t, tiles)),
                         WRITES(job->weights, BYTES_OF(int64_t, job->weight_count))};
    return CPU_LAUNCH(stream, "weigh", run_box_weigh_at, job, accesses);
}

static Status key(Stream *stream, const BoxKey *job)
{
    const ColumnCuts *columns = &job->partition.columns;
    int64_t keyed = job->keys ? range_end(job->run) : 0;
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, range_end(job->run))),
                         READS(columns->cuts, BYTES_OF(int32_t, columns->ranks + 1)),
                         WRITES(job->keys, BYTES_OF(uint64_t, keyed)),
                         WRITES(job->order, BYTES_OF(int32_t, keyed))};
    TRY(cpu_declare_buckets(stream, &job->buckets, columns->ranks));
    return CPU_LAUNCH(stream, "keys", run_box_key_at, job, accesses);
}

static Status rekey(Stream *stream, const BoxRekey *job)
{
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->count)),
                         WRITES(job->keys, BYTES_OF(uint64_t, job->count)),
                         WRITES(job->order, BYTES_OF(int32_t, job->count))};
    return CPU_LAUNCH(stream, "keys", run_box_rekey_at, job, accesses);
}

static Status break_ties(Stream *stream, const BoxBreakTies *job)
{
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->unsorted)),
                         READS(job->keys, BYTES_OF(uint64_t, job->count)),
                         READS(job->order, BYTES_OF(int32_t, job->count)),
                         WRITES(job->settled, BYTES_OF(int32_t, job->count)),
                         WRITES(job->is_too_long, sizeof(int64_t))};
    return CPU_LAUNCH(stream, "ties", run_box_break_ties_at, job, accesses);
}

static void run_permute(const void *arguments, int threads)
{
    run_first_halves_at(arguments, threads);
    run_second_halves_at(arguments, threads);
    run_halves_join_at(arguments, threads);
}

static Status permute(Stream *stream, const BoxPermute *job)
{
    Access accesses[] = {READS(job->order, BYTES_OF(int32_t, job->count)),
                         WRITES(job->particles, BYTES_OF(Particle, job->unsorted)),
                         WRITES(job->halves, BYTES_OF(Quarter, 2 * job->count)),
                         WRITES(job->points, BYTES_OF(Point, job->count))};
    return CPU_LAUNCH(stream, "arrange", run_permute, job, accesses);
}

void cpu_add_box_sort_kernels(ParticleKernels *kernels)
{
    kernels->box_weigh = weigh;
    kernels->box_key = key;
    kernels->box_rekey = rekey;
    kernels->box_break_ties = break_ties;
    kernels->box_permute = permute;
}
