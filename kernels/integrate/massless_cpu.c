#include "kernels/common/cpu.h"
#include "kernels/integrate/massless_math.h"
#include "kernels/integrate/table.h"

/* Bodies differ in their steps, so threads take a few at a time. */
static void run_advance(const void *arguments, int threads)
{
    const MasslessJob *job = arguments;
    int64_t elements = job->bodies.count + job->shadow_count;
#pragma omp parallel for schedule(dynamic, 16)                                                     \
    num_threads(host_threads_for(256 * elements, threads))
    for (int64_t element = 0; element < elements; element++) {
        massless_advance_at(job, element);
    }
}

CPU_EACH(MasslessJob, massless_cast_at, it->shadow_count)
CPU_EACH(MasslessJob, massless_compare_at, it->shadow_count)
CPU_EACH(MasslessJob, massive_place_at, it->massive_count)

#define ARRAYS(ACCESS, job)                                                                        \
    ACCESS((job)->position, BYTES_OF(double[3], (job)->bodies.count)),                             \
        ACCESS((job)->velocity, BYTES_OF(double[3], (job)->bodies.count))

static Status advance(Stream *stream, const MasslessJob *job)
{
    int64_t segments = job->paths.segments;
    Access accesses[] = {
        ARRAYS(WRITES, job),
        READS(job->mass, BYTES_OF(double, job->bodies.count)),
        READS(job->massive, BYTES_OF(BodyState, job->massive_count)),
        READS(job->paths.segment, BYTES_OF(PathSegment, segments)),
        READS(job->paths.polynomial, BYTES_OF(PathPolynomial, segments * job->massive_count)),
        WRITES(job->shadows, BYTES_OF(Shadow, job->shadow_count)),
        WRITES(job->progress, BYTES_OF(MasslessProgress, job->bodies.count + job->shadow_count)),
        WRITES(job->lost, BYTES_OF(double[3], job->bodies.count + job->shadow_count)),
        WRITES(job->report, sizeof(MasslessReport)),
    };
    return CPU_LAUNCH(stream, "massless steps", run_advance, job, accesses);
}

static Status cast(Stream *stream, const MasslessJob *job)
{
    Access accesses[] = {ARRAYS(READS, job),
                         WRITES(job->shadows, BYTES_OF(Shadow, job->shadow_count))};
    return CPU_LAUNCH(stream, "cast shadows", run_massless_cast_at, job, accesses);
}

static Status compare(Stream *stream, const MasslessJob *job)
{
    Access accesses[] = {ARRAYS(READS, job), READS(job->mass, BYTES_OF(double, job->bodies.count)),
                         READS(job->shadows, BYTES_OF(Shadow, job->shadow_count)),
                         WRITES(job->report, sizeof(MasslessReport))};
    return CPU_LAUNCH(stream, "compare shadows", run_massless_compare_at, job, accesses);
}

static Status place(Stream *stream, const MasslessJob *job)
{
    Access accesses[] = {ARRAYS(WRITES, job),
                         READS(job->massive, BYTES_OF(BodyState, job->massive_count))};
    return CPU_LAUNCH(stream, "place massive bodies", run_massive_place_at, job, accesses);
}

void cpu_add_massless_kernels(IntegrateKernels *kernels)
{
    kernels->massless_advance = advance;
    kernels->massless_cast = cast;
    kernels->massless_compare = compare;
    kernels->massive_place = place;
}
