#include "nbody/integrate/massless.h"

#include "kernels/integrate/table.h"

/* About this many bodies have a shadow in each whole step. */
enum { SAMPLE = 64 };

void massless_take_arrays(Memory *memory, SystemSpec spec, int64_t own, int64_t segments,
                          Massless *massless)
{
    MasslessJob *job = &massless->job;
    job->massive_count = spec.bodies - spec.massless;
    MEMORY_TAKE(memory, job->massive, job->massive_count);
    massless->has_any = spec.massless > 0;
    if (!massless->has_any) {
        return;
    }
    job->stride = size_max(1, spec.massless / SAMPLE);
    int64_t shadows = size_divide_up(own, job->stride);
    MEMORY_TAKE(memory, job->paths.segment, segments);
    MEMORY_TAKE(memory, job->paths.polynomial, segments * job->massive_count);
    MEMORY_TAKE(memory, job->shadows, shadows);
    MEMORY_TAKE(memory, job->progress, own + shadows);
    MEMORY_TAKE(memory, job->lost, 3 * (own + shadows));
    MEMORY_TAKE(memory, job->report, 1);
    MEMORY_TAKE(memory, massless->earlier, 6 * own);
}

static Status upload_massive(const Massless *massless, const BodyState *bodies)
{
    return runtime_copy(massless->system->runtime, massless->job.massive, bodies,
                        BYTES_OF(BodyState, massless->job.massive_count));
}

Status massless_start(System *system, const RadauJob *massive, Massless *massless)
{
    const ParticleStore *store = &system->particles;
    MasslessJob *job = &massless->job;
    massless->system = system;
    job->scheme = massive->scheme;
    job->field = massive->field;
    job->tolerance = massive->tolerance;
    job->softenings = system->gravity.softenings;
    job->bodies = store->host.range;
    job->all_bodies = store->slabs.elements;
    job->position = store->arrays.position;
    job->velocity = store->arrays.velocity;
    job->mass = store->arrays.mass;
    return upload_massive(massless, massive->bodies);
}

static Status copy_state(const Massless *massless, bool to_store)
{
    const MasslessJob *job = &massless->job;
    Stream *compute = massless->system->runtime->compute;
    double *arrays[] = {job->position, job->velocity};
    int64_t bytes = BYTES_OF(double[3], job->bodies.count);
    for (int64_t a = 0; massless->has_any && a < COUNT_OF(arrays); a++) {
        double *copy = massless->earlier + 3 * a * job->bodies.count;
        TRY(to_store ? stream_copy(compute, arrays[a], copy, bytes)
                     : stream_copy(compute, copy, arrays[a], bytes));
    }
    return OK;
}

Status massless_begin(Massless *massless, double span, int64_t turn)
{
    if (!massless->has_any) {
        return OK;
    }
    Runtime *runtime = massless->system->runtime;
    MasslessJob *job = &massless->job;
    job->span = span;
    job->first_sampled = job->stride - 1 - (job->bodies.first + turn) % job->stride;
    job->shadow_count =
        size_divide_up(size_max(0, job->bodies.count - job->first_sampled), job->stride);
    TRY(copy_state(massless, false));
    TRY(stream_zero(runtime->compute, job->lost,
                    BYTES_OF(double[3], job->bodies.count + job->shadow_count)));
    return integrate_kernels(runtime->device).massless_cast(runtime->compute, job);
}

/* Runs a kernel, and gives all ranks its report. */
static Status launch(Massless *massless, Status (*kernel)(Stream *, const MasslessJob *),
                     MasslessReport *report)
{
    Runtime *runtime = massless->system->runtime;
    MasslessJob *job = &massless->job;
    TRY(stream_zero(runtime->compute, job->report, sizeof *report));
    TRY_COMPUTE(runtime->compute, "massless bodies", kernel(runtime->compute, job));
    TRY(runtime_copy(runtime, report, job->report, sizeof *report));
    int64_t *words = (int64_t *)report;
    TRY(world_reduce(runtime->world, words, 1, REDUCE_SUM));
    return world_reduce(runtime->world, words + 1, sizeof *report / sizeof *words - 1, REDUCE_MAX);
}

Status massless_follow(Massless *massless, const Paths *paths, int64_t *culprit)
{
    if (!massless->has_any) {
        return OK;
    }
    System *system = massless->system;
    Stream *compute = system->runtime->compute;
    MasslessJob *job = &massless->job;
    job->paths.segments = paths->segments;
    job->paths.duration = paths->duration;
    TRY(stream_copy(compute, job->paths.segment, paths->segment,
                    BYTES_OF(PathSegment, paths->segments)));
    TRY(stream_copy(compute, job->paths.polynomial, paths->polynomial,
                    BYTES_OF(PathPolynomial, paths->segments * job->massive_count)));
    TRY(stream_zero(compute, job->progress,
                    BYTES_OF(MasslessProgress, job->bodies.count + job->shadow_count)));
    MasslessReport report;
    do {
        TRY(launch(massless, integrate_kernels(system->runtime->device).massless_advance, &report));
        system->tally.counts[COUNT_BODY_STEPS] += report.steps;
        TRY(report.is_unfinished ? system_poll_interrupt(system) : OK);
    } while (report.is_unfinished && !report.fault && !system->is_interrupted);
    *culprit = report.fault ? job->all_bodies - report.fault : -1;
    return OK;
}

Status massless_check(Massless *massless)
{
    System *system = massless->system;
    MasslessReport report = {0};
    if (massless->has_any) {
        TRY(launch(massless, integrate_kernels(system->runtime->device).massless_compare, &report));
    }
    system->tally.massless_error = fmax(system->tally.massless_error, double_of_bits(report.error));
    return OK;
}

Status massless_place_massive(Massless *massless, const BodyState *bodies)
{
    Runtime *runtime = massless->system->runtime;
    TRY(upload_massive(massless, bodies));
    return integrate_kernels(runtime->device).massive_place(runtime->compute, &massless->job);
}

Status massless_give_up(Massless *massless)
{
    return copy_state(massless, true);
}
