/* The Hermite scheme's light kernels. The pairs are in hermite_pairs_cpu.c. */
#include "kernels/common/cpu.h"
#include "kernels/integrate/hermite_math.h"
#include "kernels/integrate/table.h"

CPU_EACH(HermiteJob, hermite_begin_at, it->count)

static Status begin(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {READS(job->desired_step, BYTES_OF(double, job->count)),
                         WRITES(job->level, BYTES_OF(int32_t, job->count)),
                         WRITES(job->clock, sizeof(HermiteClock))};
    return CPU_LAUNCH(stream, "levels", run_hermite_begin_at, job, accesses);
}

static void run_advance(const void *arguments, int threads)
{
    (void)threads;
    hermite_advance_at(arguments, 0);
}

static Status advance(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {WRITES(job->clock, sizeof(HermiteClock))};
    return CPU_LAUNCH(stream, "advance", run_advance, job, accesses);
}

CPU_EACH(HermiteJob, hermite_predict_at, HERMITE_TILE * it->tile_count)

static Status predict(Stream *stream, const HermiteJob *job)
{
    int64_t bytes = BYTES_OF(double, job->count);
    Access accesses[] = {
        WRITES(job->position, 3 * bytes),
        READS(job->velocity, 3 * bytes),
        READS(job->acceleration, 3 * bytes),
        READS(job->jerk, 3 * bytes),
        READS(job->mass, bytes),
        READS(job->level, BYTES_OF(int32_t, job->count)),
        READS(job->tiles, BYTES_OF(HermiteTile, job->tile_count)),
        WRITES(job->clock, sizeof(HermiteClock)),
        WRITES(job->sources, hermite_source_bytes(job)),
        WRITES(job->targets, BYTES_OF(HermiteTarget, hermite_most_targets(job))),
    };
    return CPU_LAUNCH(stream, "predict", run_hermite_predict_at, job, accesses);
}

CPU_EACH(HermiteJob, hermite_correct_at, it->ranks * it->capacity)

static Status correct(Stream *stream, const HermiteJob *job)
{
    int64_t bytes = BYTES_OF(double, job->count);
    Access accesses[] = {
        WRITES(job->position, 3 * bytes),
        WRITES(job->velocity, 3 * bytes),
        WRITES(job->acceleration, 3 * bytes),
        WRITES(job->jerk, 3 * bytes),
        WRITES(job->desired_step, bytes),
        WRITES(job->level, BYTES_OF(int32_t, job->count)),
        WRITES(job->clock, sizeof(HermiteClock)),
        WRITES(job->forces, BYTES_OF(HermiteForce, job->ranks * job->capacity)),
    };
    return CPU_LAUNCH(stream, "correct", run_hermite_correct_at, job, accesses);
}

void cpu_add_hermite_kernels(IntegrateKernels *kernels)
{
    kernels->hermite_begin = begin;
    kernels->hermite_advance = advance;
    kernels->hermite_predict = predict;
    kernels->hermite_correct = correct;
}
