/* The Hermite scheme's light kernels. The pairs are in hermite_pairs_cpu.c. */
#include "kernels/common/cpu.h"
#include "kernels/integrate/hermite_math.h"
#include "kernels/integrate/table.h"

#define BODIES(ACCESS, job)                                                                        \
    ACCESS((job)->position, BYTES_OF(double[3], (job)->count)),                                    \
        ACCESS((job)->velocity, BYTES_OF(double[3], (job)->count)),                                \
        ACCESS((job)->residue, BYTES_OF(double[3], (job)->count)),                                 \
        ACCESS((job)->acceleration, BYTES_OF(double[3], (job)->count)),                            \
        ACCESS((job)->jerk, BYTES_OF(double[3], (job)->count)),                                    \
        ACCESS((job)->desired_step, BYTES_OF(double, (job)->count)),                               \
        ACCESS((job)->guide, BYTES_OF(HermiteGuide, (job)->count)),                                \
        ACCESS((job)->past, BYTES_OF(HermitePast, (job)->count)),                                  \
        ACCESS((job)->neglect, BYTES_OF(HermiteNeglect, (job)->count)),                            \
        ACCESS((job)->partner, BYTES_OF(int64_t, (job)->count)),                                   \
        ACCESS((job)->level, BYTES_OF(int32_t, (job)->count)),                                     \
        ACCESS((job)->barred, BYTES_OF(uint32_t, (job)->count)),                                   \
        READS((job)->mass, BYTES_OF(double, (job)->count)),                                        \
        READS((job)->body_at, BYTES_OF(int32_t, (job)->places)),                                   \
        ACCESS((job)->clock, sizeof(HermiteClock))

#define REQUESTS(ACCESS, job)                                                                      \
    ACCESS((job)->surroundings, BYTES_OF(HermiteSurroundings, hermite_source_places(job))),        \
        ACCESS((job)->crowd, BYTES_OF(HermiteCrowded, hermite_source_places(job))),                \
        ACCESS((job)->requests, BYTES_OF(int32_t, hermite_source_places(job)))

CPU_EACH(HermiteJob, hermite_begin_at, it->count)

static Status begin(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {BODIES(WRITES, job)};
    return CPU_LAUNCH(stream, "levels", run_hermite_begin_at, job, accesses);
}

static void run_advance(const void *arguments, int threads)
{
    (void)threads;
    hermite_regroup(arguments, 0, 1);
    hermite_claim_multiples(arguments, 0, 1);
    hermite_form_multiples(arguments, 0, 1);
    hermite_advance_clock(arguments);
}

static Status advance(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {BODIES(WRITES, job), REQUESTS(WRITES, job),
                         READS(job->tiles, BYTES_OF(HermiteTile, job->tile_count)),
                         READS(job->sources, hermite_source_bytes(job))};
    return CPU_LAUNCH(stream, "advance", run_advance, job, accesses);
}

CPU_EACH(HermiteJob, hermite_predict_at, it->places)

static Status predict(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {
        BODIES(WRITES, job),
        WRITES(job->sources, hermite_source_bytes(job)),
        WRITES(job->source_residue, BYTES_OF(double[3], job->places)),
        WRITES(job->binaries, BYTES_OF(HermiteBinarySource, hermite_most_binaries(job))),
        WRITES(job->targets, BYTES_OF(HermiteTarget, hermite_most_targets(job))),
    };
    return CPU_LAUNCH(stream, "predict", run_hermite_predict_at, job, accesses);
}

CPU_EACH(HermiteJob, hermite_correct_at, it->ranks * it->capacity)

static Status correct(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {
        BODIES(WRITES, job),
        REQUESTS(WRITES, job),
        READS(job->sources, hermite_source_bytes(job)),
        READS(job->source_residue, BYTES_OF(double[3], job->places)),
        WRITES(job->forces, BYTES_OF(HermiteForce, job->ranks * job->capacity)),
    };
    return CPU_LAUNCH(stream, "correct", run_hermite_correct_at, job, accesses);
}

CPU_EACH(HermiteJob, hermite_export_at, it->own.count)

static Status export(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {BODIES(READS, job),
                         WRITES(job->own_position, BYTES_OF(double[3], job->own.count)),
                         WRITES(job->own_velocity, BYTES_OF(double[3], job->own.count))};
    return CPU_LAUNCH(stream, "export", run_hermite_export_at, job, accesses);
}

void cpu_add_hermite_kernels(IntegrateKernels *kernels)
{
    kernels->hermite_begin = begin;
    kernels->hermite_advance = advance;
    kernels->hermite_predict = predict;
    kernels->hermite_correct = correct;
    kernels->hermite_export = export;
}
