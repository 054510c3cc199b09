#include "kernels/math/bodies.h"
#include "kernels/cpu/cpu.h"

static void run_leapfrog(const void *arguments, int threads)
{
    const Leapfrog *step = arguments;
#pragma omp parallel for num_threads(host_threads_for(step->count, threads))
    for (int64_t i = 0; i < 3 * step->count; i++) {
        leapfrog_at(step, i);
    }
}

static Status leapfrog(Stream *stream, const Leapfrog *step)
{
    int64_t bytes = BYTES_OF(double, 3 * step->count);
    Access accesses[] = {READS(step->acceleration, bytes), WRITES(step->velocity, bytes),
                         WRITES(step->position, step->drift != 0 ? bytes : 0)};
    return CPU_LAUNCH(stream, "leapfrog", run_leapfrog, step, accesses);
}

static void run_invariants(const void *arguments, int threads)
{
    const Invariants *bodies = arguments;
#pragma omp parallel for num_threads(host_threads_for(bodies->count, threads))
    for (int64_t first = 0; first < bodies->count; first += bodies->tile) {
        double sums[INVARIANT_COUNT] = {0};
        for (int64_t body = first; body < size_min(first + bodies->tile, bodies->count); body++) {
            invariants_add(bodies, body, sums);
        }
#pragma omp critical(invariants)
        for (int k = 0; k < INVARIANT_COUNT; k++) {
            exact_sum_add(&bodies->sums[k], sums[k]);
        }
    }
}

static Status invariants(Stream *stream, const Invariants *bodies)
{
    int64_t bytes = BYTES_OF(double, bodies->count);
    Access accesses[] = {READS(bodies->position, 3 * bytes), READS(bodies->velocity, 3 * bytes),
                         READS(bodies->mass, bytes), READS(bodies->potential, bytes),
                         WRITES(bodies->sums, BYTES_OF(ExactSum, INVARIANT_COUNT))};
    return CPU_LAUNCH(stream, "invariants", run_invariants, bodies, accesses);
}

void cpu_add_body_kernels(Kernels *kernels)
{
    kernels->leapfrog = leapfrog;
    kernels->invariants = invariants;
}
